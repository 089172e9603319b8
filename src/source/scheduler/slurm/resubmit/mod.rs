//! Running a job again: how it was submitted, and the `sbatch` that does so once more.
//!
//! No one source has it all. The controller has the script and the present request, but forgets a
//! job soon after its end. Accounting has the command line without its quoting, and at some sites
//! the script. The script's `#SBATCH` lines have the rest.

mod gpus;
pub mod options;
pub mod request;
mod table;
