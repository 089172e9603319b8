//! The failures that `squeue` and `sinfo` report on stderr, while they exit with 0.

use crate::{
    source::{Error, Result},
    transport::Output,
};

/// An unknown user always gives status 0, and a controller that does not answer sometimes does.
const SIGNS_OF_FAILURE: [&str; 3] = ["Invalid user", "timed out", "Unable to contact"];

/// Whether the tool does not know one of the fields that it was asked for.
pub fn refuses_a_field(output: &Output) -> bool {
    output.stderr.contains("format specification")
}

/// Fails if the tool did, whatever its exit status.
pub fn check(tool: &str, output: &Output) -> Result<()> {
    let has_complained = SIGNS_OF_FAILURE
        .iter()
        .any(|sign| output.stderr.contains(sign));
    if output.status != 0 || has_complained {
        return Err(Error::of(tool, output));
    }

    Ok(())
}
