//! How far a new interactive job has come, going by what passes through its terminal.

use crate::{
    model::{Text, log},
    source::scheduler::SubmitTools,
    transport::Overseer,
};
use foldhash::HashSet;
use tokio::sync::watch;

const CTRL_C: u8 = 3;

/// How many bytes are kept of what the tool has said.
const MOST_SAID: usize = 8 << 10;

/// So many lines are quoted from each end of that. A complaint may come before a page of usage, or
/// after a site's banner.
const LINES_QUOTED: usize = 2;
const MOST_QUOTED_PER_LINE: usize = 200;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Phase {
    /// The tool has named no job. It may still have started one.
    #[default]
    Submitting,
    Waiting(Text),
    /// The user has pressed Ctrl-C while it waited.
    Unwanted(Text),
    /// The terminal is the job's, so no id is read from it.
    Running,
}

#[derive(Debug, Default)]
struct Heard {
    phase: Phase,
    /// The end of what was printed before the user's first answer.
    said: Vec<u8>,
    /// The user has pressed a key at what may be the job's shell.
    is_answered: bool,
    is_in_mid_line: bool,
}

/// Its watchers are woken only by a new phase.
#[derive(Debug)]
pub struct Progress {
    tools: &'static SubmitTools,
    /// The numbers of the jobs that the user had before. The terminal may name one, since a profile
    /// may print an old log, and another cluster has the same numbers.
    older_jobs: HashSet<u64>,
    heard: watch::Sender<Heard>,
}

impl Progress {
    pub fn new(tools: &'static SubmitTools, older_jobs: HashSet<u64>) -> Self {
        Self {
            tools,
            older_jobs,
            heard: watch::Sender::default(),
        }
    }

    pub fn phase(&self) -> Phase {
        self.heard.borrow().phase.clone()
    }

    /// The first phase, from this one on, that `is_wanted`.
    pub async fn reaches(&self, is_wanted: impl Fn(&Phase) -> bool) -> Phase {
        let mut changes = self.heard.subscribe();
        _ = changes.wait_for(|heard| is_wanted(&heard.phase)).await;

        self.phase()
    }

    /// For when a listing knows of the start, and the tool has not said so in any known words.
    pub fn note_start(&self) {
        self.advance(|heard| matches!(heard.phase, Phase::Waiting(_)).then_some(Phase::Running));
    }

    /// Whether the tool has left a line unfinished. The caller then ends it.
    pub fn take_open_line(&self) -> bool {
        let mut is_open = false;
        self.advance(|heard| {
            is_open = std::mem::take(&mut heard.is_in_mid_line);
            None
        });
        is_open
    }

    pub fn is_answered(&self) -> bool {
        self.heard.borrow().is_answered
    }

    /// What the tool has said, as one line without escapes.
    pub fn quotation(&self) -> String {
        let heard = self.heard.borrow();
        let lines = heard.said.split(|&byte| matches!(byte, b'\r' | b'\n'));
        let mut lines: Vec<String> = lines
            .map(log::plain)
            .map(|line| line.trim().chars().take(MOST_QUOTED_PER_LINE).collect())
            .filter(|line: &String| !line.is_empty())
            .collect();

        if lines.len() > 2 * LINES_QUOTED {
            let middle = LINES_QUOTED..lines.len() - LINES_QUOTED;
            lines.splice(middle, ["…".to_owned()]);
        }
        lines.join(" ")
    }

    fn advance(&self, next: impl FnOnce(&mut Heard) -> Option<Phase>) {
        self.heard.send_if_modified(|heard| {
            let Some(phase) = next(heard) else {
                return false;
            };

            heard.phase = phase;
            true
        });
    }

    fn is_new(&self, id: &str) -> bool {
        let digits = id.split(|c: char| !c.is_ascii_digit()).next();
        let number = digits.and_then(|digits| digits.parse().ok());

        number.is_some_and(|number: u64| !self.older_jobs.contains(&number))
    }

    fn phase_after(&self, heard: &Heard) -> Option<Phase> {
        let said = String::from_utf8_lossy(&heard.said);

        let id = match &heard.phase {
            Phase::Submitting => self.tools.queued_jobs(&said).find(|id| self.is_new(id))?,
            Phase::Waiting(id) => id,
            Phase::Unwanted(_) | Phase::Running => return None,
        };
        if self.tools.tells_of_start(&said, id) {
            return Some(Phase::Running);
        }

        (heard.phase == Phase::Submitting).then(|| Phase::Waiting(id.into()))
    }
}

impl Overseer for Progress {
    fn hear(&self, output: &[u8]) {
        self.advance(|heard| {
            if heard.phase == Phase::Running && heard.is_answered {
                return None;
            }

            heard.is_in_mid_line = !output.ends_with(b"\n");
            heard.said.extend_from_slice(output);
            let next = self.phase_after(heard);

            let excess = heard.said.len().saturating_sub(MOST_SAID);
            heard.said.drain(..excess);
            next
        });
    }

    fn lets_through(&self, keys: &[u8]) -> bool {
        self.advance(|heard| {
            if let Phase::Waiting(id) | Phase::Unwanted(id) = &heard.phase {
                return keys.contains(&CTRL_C).then(|| Phase::Unwanted(id.clone()));
            }
            if heard.said.trim_ascii().is_empty() {
                return None;
            }
            heard.is_answered = true;

            // What a shell prints from here on must never name a job to withdraw.
            let enters_a_line = keys.iter().any(|key| matches!(key, b'\r' | b'\n'));
            (heard.phase == Phase::Submitting && enters_a_line).then_some(Phase::Running)
        });

        !matches!(self.phase(), Phase::Unwanted(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::slurm::templates::TOOLS;

    const QUEUED: &[u8] = b"srun: job 60 queued and waiting for resources\r\n";

    #[test]
    fn ctrl_c_is_taken_only_while_the_job_waits() {
        let waiting = || {
            let progress = Progress::new(&TOOLS, HashSet::default());
            assert!(progress.lets_through(b"\x03"));
            QUEUED.chunks(5).for_each(|piece| progress.hear(piece));
            progress
        };

        let withdrawn = waiting();
        assert!(withdrawn.lets_through(b"ls\r"));
        assert!(!withdrawn.lets_through(b"\x03"));
        assert_eq!(withdrawn.phase(), Phase::Unwanted("60".into()));

        let started = waiting();
        started.hear(b"srun: job 60 has been allocated resources\r\n");
        assert!(started.lets_through(b"\x03"));

        let listed = waiting();
        listed.note_start();
        assert!(listed.lets_through(b"\x03"));
    }

    #[test]
    fn a_job_that_is_named_inside_the_shell_is_not_the_new_one() {
        let progress = Progress::new(&TOOLS, HashSet::default());
        progress.hear(b"me@n1:~$ ");
        progress.lets_through(b"cat old.log\r");
        progress.hear(QUEUED);

        assert_eq!(progress.phase(), Phase::Running);
    }

    #[test]
    fn a_job_that_was_there_before_is_not_the_new_one() {
        let progress = Progress::new(&TOOLS, HashSet::from_iter([7]));

        for id in ["7", "007", "7_1", "7+0", "+7", "all"] {
            progress.hear(format!("srun: job {id} queued and waiting\r\n").as_bytes());
            assert_eq!(progress.phase(), Phase::Submitting, "{id}");
        }

        progress.hear(QUEUED);
        assert_eq!(progress.phase(), Phase::Waiting("60".into()));
    }

    #[test]
    fn both_ends_of_a_long_complaint_are_quoted_without_escapes() {
        let progress = Progress::new(&TOOLS, HashSet::default());
        progress.hear(b"\x1b[31mone\x1b[m\r\ntwo\r\n\r\nthree\r\nfour\r\nfive\r\n");

        assert_eq!(progress.quotation(), "one two … four five");
    }
}
