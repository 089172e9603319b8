//! Reads the `qsub` line that Univa's and Altair's accounting keeps, without its quoting.

use super::{
    original::{Original, Program},
    tasks,
};
use crate::source::{
    Result, resolve,
    scheduler::{
        recorded::{self, Hints, KnownOption, Takes},
        sge::{GridEngine, range::TaskRange},
    },
};

const fn option(names: &'static [&'static str], takes: Takes) -> KnownOption {
    KnownOption { names, takes }
}

/// Options that are treated alike share an entry, which goes by its first name.
const OPTIONS: [KnownOption; 12] = [
    option(&["-N"], Takes::Word),
    option(&["-b"], Takes::Word),
    option(&["-t"], Takes::Word),
    option(&["-tc"], Takes::Word),
    option(&["-pe"], Takes::Text),
    option(&["-wd"], Takes::Text),
    option(&["-cwd", "-terse", "-h", "-soft", "-hard"], Takes::Nothing),
    option(
        &["-l", "-q", "-P", "-A", "-masterq", "-ckpt", "-ar", "-sync"],
        Takes::Word,
    ),
    option(&["-a", "-dl", "-hold_jid", "-hold_jid_ad"], Takes::Word),
    option(&["-V", "-notify", "-clear"], Takes::Nothing),
    option(
        &[
            "-j", "-m", "-M", "-r", "-R", "-p", "-js", "-c", "-w", "-now", "-shell", "-pty", "-jc",
            "-par", "-si",
        ],
        Takes::Word,
    ),
    option(
        &[
            "-o", "-e", "-i", "-S", "-v", "-ac", "-sc", "-dc", "-binding", "-jsv", "-C", "-@",
            "-adds", "-mods", "-clears", "-clearp",
        ],
        Takes::Text,
    ),
];

/// The entries whose options accounting has by themselves, or that a rerun must not repeat.
const LEFT_OUT: [&str; 8] = ["-N", "-t", "-tc", "-pe", "-wd", "-cwd", "-l", "-a"];

const LOST_ENVIRONMENT: &str = "The environment of the shell that submitted it is lost.";
const LOST_WAITS: &str = "Its dependencies and its time to start are left out.";

impl GridEngine {
    pub(super) async fn add_command_line(
        &self,
        original: &mut Original,
        command: &str,
    ) -> Result<()> {
        let directory = original.directory.as_deref().unwrap_or("/");
        let scripts = recorded::existing_scripts(&self.shell, directory, command).await?;

        original.add_command_line(command, &scripts);
        Ok(())
    }
}

impl Original {
    /// `scripts` are the parts of `command` that name a file.
    pub fn add_command_line(&mut self, command: &str, scripts: &[String]) {
        let (tool, line) = command.split_once(' ').unwrap_or((command, ""));
        if ["qrsh", "qlogin", "qsh"]
            .iter()
            .any(|name| tool.ends_with(name))
        {
            self.program = Program::Interactive;
            return;
        }

        // `-pe` takes two words.
        let words = line.split(' ').skip_while(|&word| word != "-pe");
        let parallel = words.skip(1).take(2).collect::<Vec<_>>().join(" ");
        let hints = Hints {
            values: &[("-pe", &parallel)],
            scripts,
        };
        let recorded = recorded::split(line, &OPTIONS, &hints);

        // After `-wd`, nothing tells where a relative path started.
        let origin = self.directory.as_deref();
        let origin = origin.filter(|_| recorded.value("-wd").is_none());
        let is_command = recorded.value("-b").is_some_and(|b| b.starts_with('y'));
        self.program = match (recorded.script.clone(), origin) {
            (None, _) => Program::Stdin,
            (Some(command), _) if is_command => Program::Command(command),
            (Some(path), Some(origin)) => Program::Script(resolve(origin, &path)),
            (Some(path), None) if path.starts_with('/') => Program::Script(path),
            (Some(_), None) => Program::Unknown,
        };

        let mut options = recorded.other_options(&LEFT_OUT);
        let mark = take_mark(&mut options.words);

        if let Some(range) = recorded.value("-t").and_then(TaskRange::parse) {
            self.range = Some(range);
            self.tasks = match mark {
                Some(mark) => mark
                    .split_once('=')
                    .and_then(|(_, kept)| tasks::marked(kept)),
                None => Some(range.tasks()),
            };
        }
        let throttle = recorded.value("-tc").and_then(|limit| limit.parse().ok());
        self.request.throttle = throttle.or(self.request.throttle);

        if options
            .words
            .iter()
            .any(|word| word == "-V" || word == "-v")
        {
            self.caveats.push(LOST_ENVIRONMENT.to_owned());
        }
        if recorded.value("-a").is_some() {
            self.caveats.push(LOST_WAITS.to_owned());
        }

        self.options.words.extend(options.words);
        self.options.doubt = options.doubt.or(self.options.doubt.take());
        self.arguments = recorded.arguments;
    }
}

/// Takes out the note of the tasks that an earlier rerun has kept, which is untrue of the next.
fn take_mark(options: &mut Vec<String>) -> Option<String> {
    let is_mark = |pair: &[String]| pair[0] == "-ac" && pair[1].starts_with(tasks::MARK);
    let place = options.windows(2).position(is_mark)?;

    options.drain(place..place + 2).next_back()
}
