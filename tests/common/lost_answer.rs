//! An array with known failures, and a submit command whose link drops before it has answered.

use super::Run;

/// Each task notes its arguments. While the file `broken` is there, tasks 2 and 3 fail, and task 5
/// keeps the array in the queue.
pub const SCRIPT: &str = r#"task=${SLURM_ARRAY_TASK_ID:-${SGE_TASK_ID:-$PBS_ARRAYID}}
cd "${PBS_O_WORKDIR:-.}"
if [ -e broken ]; then
  case $task in 2 | 3) exit 3 ;; 5) touch started; exec sleep 250 ;; esac
else
  echo "$task:$*" >>ran
fi"#;

/// It is one plain word, so that no scheduler's record leaves it in doubt.
pub const ARGUMENT: &str = "rate=0.5";

/// The sorted lines of the file `ran`, once just the failed tasks have run again.
pub const RERUN: &str = "2:rate=0.5\n3:rate=0.5";

/// Stands first on the PATH under the name of a submit command. It runs the real one, notes its
/// answer in the file `answers`, and ends the link that it was started through: an SSH session, or
/// hpctop's own shell on this machine.
pub const DROPS_LINK: &str = r#"PATH=${PATH#*:} "${0##*/}" "$@" >>answers || exit
pid=$$
while [ "$pid" -gt 1 ]; do
  parent=$(ps -o ppid= -p "$pid" | tr -d ' ')
  case $(ps -o comm= -p "$pid"):$(ps -o comm= -p "$parent") in
    *sshd*:* | *:hpctop) kill "$pid"; exec sleep 5 ;;
  esac
  pid=$parent
done"#;

/// The id that `hpctop resubmit` has found. `answers` is what the scheduler had said.
#[track_caller]
pub fn found_id(run: Run, answers: &str) -> String {
    let run = run.expect(0, "Looking for the job");
    let run = run.expect(0, "the answer was lost, but it is the one new job");
    assert!(!run.stderr.contains("names no job"), "{run:#?}");
    let id = run.stdout.trim();

    let number = |text: &str| text.split(['.', '[']).next().unwrap().to_owned();
    let made: Vec<_> = answers.lines().map(number).collect();
    assert_eq!(made, [number(id)], "{run:#?}");

    id.to_owned()
}
