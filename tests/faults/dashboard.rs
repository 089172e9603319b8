//! What the dashboard must show while a command misbehaves.

use crate::common::{Home, Site, Terminal, eventually};
use hpctop::config::{Section, Verb};

/// How the screen says that something has gone wrong.
const SIGNS_OF_TROUBLE: [&str; 12] = [
    "✕ ",
    "▲ local:",
    "◐ local",
    "out of order",
    "no answer",
    "without end",
    "it was killed",
    "it printed nothing",
    "cannot ",
    "outcome unknown",
    "not changed: ",
    "unmeasured",
];

const USER_COMMAND: &str =
    "[[command]]\nname = 'tool'\nkey = 'U'\non = 'job'\nrun = 'echo \"inside-$HPCTOP_JOB_ID\"'";

/// One run of the dashboard.
#[derive(Debug, Clone, Copy)]
pub enum Tour {
    /// Also waits for what no key asks for: the use of a running job, and the log of a failed one.
    Views,
    /// Opens the inspector on a running job, and waits for the end of its log.
    Inspector,
    /// Looks for the ports of a running job, whose log has a URL.
    Ports,
    /// Runs a command of the user's inside a job, and waits for its page to say how it ended.
    UserCommand,
    /// A verb, the job that it is used on, and what the screen then shows if all is well.
    Job(Verb, &'static str, &'static str),
}

/// Each view's verb, its title, and what it shows if all is well.
pub fn views(site: Site) -> Vec<(Verb, &'static str, &'static str)> {
    let (nodes, gpus) = match site {
        Site::Slurm(_) => ("2 nodes", "2 free"),
        Site::GridEngine => ("5 nodes", "1 free"),
        Site::Torque => ("8 nodes", "11 free"),
        Site::OpenPbs => ("8 nodes", "4 free"),
        Site::Server => return vec![(Verb::Gpus, "Free now", "2 free")],
    };
    vec![
        (Verb::Overview, "╭ Jobs", "trainer"),
        // The Overview has the titles of Nodes and Jobs too, so neither comes next.
        (Verb::Gpus, "Free now", gpus),
        (Verb::Nodes, "╭ Nodes", nodes),
        (Verb::Jobs, "╭ Jobs · mine", "5 waiting"),
        (Verb::Everyone, "╭ Jobs · everyone", "theirs"),
        (Verb::Queues, "╭ Queues", "open"),
        (Verb::History, "╭ History", "loser"),
        (Verb::Quotas, "╭ Quotas", "57%"),
        (Verb::Scan, "What fills", "job.log"),
    ]
}

impl Tour {
    pub fn all(site: Site) -> Vec<Self> {
        let mut tours = vec![
            Self::Views,
            Self::Job(Verb::Details, "waiter", "job.sh"),
            Self::Job(Verb::Details, "parked", "job.sh"),
            Self::Job(Verb::Details, "trainer", "job.sh"),
            Self::Job(Verb::Record, "trainer", "Marked_Record"),
            Self::Job(Verb::Script, "trainer", "python train.py"),
            Self::Job(Verb::Log, "trainer", "last line"),
            Self::Job(Verb::Cancel, "waiter", ": cancelled"),
            Self::Job(Verb::Hold, "waiter", ": held"),
            Self::Job(Verb::Release, "parked", ": released"),
            Self::Job(Verb::TimeLimit, "trainer", "limited to 2h"),
            Self::Job(Verb::Modify, "waiter", "changed: time 1h"),
            Self::Job(Verb::Resubmit, "trainer", "submitted again as 80"),
            Self::Job(Verb::Signal, "trainer", "sent USR1"),
            Self::Job(Verb::Requeue, "trainer", ": requeued"),
            Self::Job(Verb::ClearError, "broken", ": cleared"),
            Self::Inspector,
            Self::Ports,
            Self::UserCommand,
        ];

        tours.retain(|tour| match tour {
            Self::Views => true,
            _ if site == Site::Server => false,
            // The simulated PBS sites do not say where a job runs.
            Self::UserCommand | Self::Ports => !matches!(site, Site::Torque | Site::OpenPbs),
            Self::Job(Verb::Signal, ..) => site != Site::GridEngine,
            Self::Job(Verb::Requeue, ..) => !matches!(site, Site::Torque | Site::OpenPbs),
            Self::Job(Verb::ClearError, ..) => site == Site::GridEngine,
            Self::Job(Verb::Script, ..) => site != Site::Slurm("17.11.2"),
            Self::Job(..) | Self::Inspector => true,
        });
        tours
    }

    /// `may_fail` lets the screen show trouble in place of a result.
    pub fn take(self, home: &Home, site: Site, may_fail: bool) -> Result<(), String> {
        // The log of the failed job, where Slurm and where the others put it.
        home.write("slurm-6.out", "KeyError: 'lr'\n");
        home.write("loser.o6", "KeyError: 'lr'\n");

        if matches!(self, Self::UserCommand) {
            home.configure(&(home.read(".config/hpctop/config.toml") + USER_COMMAND));
        }

        let mut visitor = Visitor {
            screen: home.open(""),
            may_fail,
        };
        visitor.screen.shows("1 Overview");

        match self {
            Self::Views => {
                // First, as what follows must not quit before those commands have been sent.
                if site != Site::Server {
                    visitor.wait_for_usage(home)?;
                    visitor.wait_for_causes(home)?;
                }
                visitor.see_views(site)?;
            }
            Self::Inspector => visitor.inspect("trainer", "last line")?,
            Self::UserCommand => visitor.run_command("trainer", "inside-9")?,
            Self::Ports => {
                home.write("job.log", "at http://localhost:6006/\n");
                visitor.find_ports("trainer", ":6006")?;
            }
            Self::Job(Verb::Resubmit, job, result) => visitor.resubmit(job, result)?,
            Self::Job(verb, job, result) => visitor.use_on_job(verb, job, result)?,
        }
        visitor.screen.press("\x03").status();
        Ok(())
    }
}

struct Visitor {
    screen: Terminal,
    may_fail: bool,
}

impl Visitor {
    fn press(&mut self, verb: Verb) -> &mut Terminal {
        self.screen
            .press(&verb.default_keys()[0].replace("enter", "\r"))
    }

    /// Waits for `words` or for trouble, and says whether it was the words.
    fn finds(&mut self, words: &str) -> Result<bool, String> {
        let has_words = |text: &str| text.to_lowercase().contains(&words.to_lowercase());
        let has_trouble =
            |text: &str| self.may_fail && SIGNS_OF_TROUBLE.iter().any(|sign| text.contains(sign));

        match self
            .screen
            .look_for(|text| has_words(text) || has_trouble(text))
        {
            Ok(text) => Ok(has_words(&text)),
            Err(text) => Err(format!(
                "it shows neither {words:?} nor trouble:\n{}",
                squeezed(&text)
            )),
        }
    }

    fn see_views(&mut self, site: Site) -> Result<(), String> {
        let mut has_rows = true;
        for (verb, title, result) in views(site) {
            if verb != Verb::Scan || has_rows {
                self.press(verb).shows(title);
                has_rows = self.finds(result)?;
            }
        }
        Ok(())
    }

    /// The figure shows only after every command that the site needs for it.
    fn wait_for_usage(&mut self, home: &Home) -> Result<(), String> {
        self.press(Verb::Jobs);

        let is_settled = |text: &str| text.contains("500M") || !home.read("misbehaved").is_empty();
        match self.screen.look_for(is_settled) {
            Ok(_) => Ok(()),
            Err(text) => Err(format!(
                "it never shows what the running job uses:\n{}",
                squeezed(&text)
            )),
        }
    }

    /// A fault may keep the log from being read, but the dashboard must go on.
    fn wait_for_causes(&mut self, home: &Home) -> Result<(), String> {
        let is_settled =
            || home.read("sent").contains("hpctop-tail") || !home.read("misbehaved").is_empty();
        if !eventually(is_settled) {
            return Err("it never read the log of the failed job".to_owned());
        }

        self.screen.pause();
        self.press(Verb::History).shows("╭ History");
        let result = if self.may_fail { "loser" } else { "KeyError" };
        self.finds(result).map(drop)
    }

    /// It opens only once the cursor is on `job`, so it asks about no other.
    fn inspect(&mut self, job: &str, result: &str) -> Result<(), String> {
        // A narrow panel may break a sign of trouble in two, but not the start of its line.
        const EXCUSES: [&str; 3] = ["Not read", "cannot read", "The file does not exist"];

        self.press(Verb::Jobs).filter(job);
        if !self.finds(&format!(" {job}  "))? {
            return Ok(());
        }

        self.press(Verb::Inspector);
        let may_fail = self.may_fail;
        let has_outcome = |text: &str| {
            let mut signs = EXCUSES.iter().chain(&SIGNS_OF_TROUBLE);
            text.contains(result) || (may_fail && signs.any(|sign| text.contains(sign)))
        };

        match self.screen.look_for(has_outcome) {
            Ok(_) => Ok(()),
            Err(text) => Err(format!(
                "it shows neither {result:?} nor why not:\n{}",
                squeezed(&text)
            )),
        }
    }

    /// It waits for the end of the search, so that every command of that is sent.
    fn find_ports(&mut self, job: &str, result: &str) -> Result<(), String> {
        const EXCUSES: [&str; 2] = ["Cannot ", "It has no log"];

        self.press(Verb::Jobs).filter(job);
        if !self.finds(&format!(" {job}  "))? {
            return Ok(());
        }

        let may_fail = self.may_fail;
        let has_outcome = |text: &str| {
            let has_ended = text.contains("look again") && !text.contains("Looking for");
            let has_excuse = EXCUSES.iter().any(|excuse| text.contains(excuse));
            has_ended && (text.contains(result) || (may_fail && has_excuse))
        };

        match self.press(Verb::Forward).look_for(has_outcome) {
            Ok(_) => Ok(()),
            Err(text) => Err(format!(
                "it shows neither {result:?} nor why not:\n{}",
                squeezed(&text)
            )),
        }
    }

    /// A page must never say that a command is done without what it printed.
    fn run_command(&mut self, job: &str, result: &str) -> Result<(), String> {
        self.press(Verb::Jobs).filter(job);
        if !self.finds(&format!(" {job}  "))? {
            return Ok(());
        }

        let may_fail = self.may_fail;
        let has_outcome = |text: &str| {
            let is_done = text.contains("│ Done.") && text.contains(result);
            is_done || (may_fail && text.contains("│ Failed: "))
        };

        match self.screen.press("U").look_for(has_outcome) {
            Ok(_) => Ok(()),
            Err(text) => Err(format!(
                "it shows neither {result:?} nor why not:\n{}",
                squeezed(&text)
            )),
        }
    }

    /// Whatever goes wrong, before the question or after it, must show in the form.
    fn resubmit(&mut self, job: &str, result: &str) -> Result<(), String> {
        self.press(Verb::Jobs).filter(job);
        if !self.finds(&format!(" {job}  "))? {
            return Ok(());
        }

        self.press(Verb::Resubmit);
        if !self.form_comes_to("enter review")? {
            return Ok(());
        }

        self.screen.press("\r");
        if !self.form_comes_to("y yes")? {
            return Ok(());
        }

        self.screen.confirm();
        self.form_comes_to(result).map(drop)
    }

    /// As [`Self::finds`], but only the form itself can tell of trouble.
    fn form_comes_to(&mut self, words: &str) -> Result<bool, String> {
        const EXCUSES: [&str; 2] = ["│ ✗ ", "Outcome unknown"];

        let may_fail = self.may_fail;
        let has_outcome = |text: &str| {
            let has_excuse = EXCUSES.iter().any(|excuse| text.contains(excuse));
            text.contains(words) || (may_fail && has_excuse)
        };

        match self.screen.look_for(has_outcome) {
            Ok(text) => Ok(text.contains(words)),
            Err(text) => Err(format!(
                "it shows neither {words:?} nor why not:\n{}",
                squeezed(&text)
            )),
        }
    }

    fn use_on_job(&mut self, verb: Verb, job: &str, result: &str) -> Result<(), String> {
        self.press(Verb::Jobs).filter(job);
        if !self.finds(&format!(" {job}  "))? {
            return Ok(());
        }

        let value = match verb {
            Verb::TimeLimit => "2h\r",
            Verb::Signal => "usr1\r",
            Verb::Modify => "1h",
            _ => "",
        };
        self.press(verb).press(value);

        // Its form asks only once it has the command.
        if verb == Verb::Modify {
            if !self.finds("│ $ ")? {
                return Ok(());
            }
            self.screen.press("\r");
        }
        if verb.section() == Section::Actions {
            self.screen.shows("1 job on local").confirm();
        }
        self.finds(result).map(drop)
    }
}

fn squeezed(screen: &str) -> String {
    let lines = screen
        .lines()
        .map(|line| line.split([' ', '│', '─']).filter(|word| !word.is_empty()));
    let lines = lines
        .map(|words| words.collect::<Vec<_>>().join(" "))
        .filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n")
}
