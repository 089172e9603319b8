//! From a job's record back to the options of `qsub` that made it.
//!
//! The record has what the command line, the script's `#$` lines and the site's defaults came to.

use super::tasks;
use crate::{
    model::Words,
    source::scheduler::sge::{
        jobs,
        record::{Item, Record, kind},
        resources,
    },
};

/// The value of `-A` for a job that gives none.
const USUAL_ACCOUNT: &str = "sge";

/// The record adds this to the value of `-p`.
const BASE_PRIORITY: u32 = 1024;

/// The bits of `JB_mail_options`, and their letters for `-m`.
const MAIL_OCCASIONS: [(u32, char); 4] = [
    (0x8_0000, 'b'),
    (0x10_0000, 'e'),
    (0x4_0000, 'a'),
    (0x40_0000, 's'),
];

/// The same for `JB_checkpoint_attr` and `-c`.
const CHECKPOINT_OCCASIONS: [(u32, char); 4] = [(0x1, 'm'), (0x2, 's'), (0x4, 'x'), (0x10, 'r')];

/// The count of cores that stands for one for each slot.
const CORES_BY_SLOTS: &str = "2147483647";

/// Collects options as words.
#[derive(Default)]
pub struct Options(pub Words);

impl Options {
    /// Adds nothing for an empty value.
    pub fn add(&mut self, option: &str, value: &str) {
        if !value.is_empty() {
            self.add_if(true, &[option, value]);
        }
    }

    fn add_if(&mut self, is_wanted: bool, words: &[&str]) {
        if is_wanted {
            let words = words.iter().map(|&word| word.to_owned());
            self.0.words.extend(words);
        }
    }

    fn add_list(&mut self, option: &str, items: &[String]) {
        if items.iter().any(|item| item.contains(',')) {
            self.0.doubt = Some(format!(
                "a value of {option} holds a comma, which would split it"
            ));
        }
        self.add(option, &items.join(","));
    }

    fn add_resources(&mut self, requests: &[(String, String)]) {
        match resources::list(requests) {
            Ok(list) => self.add("-l", &list),
            Err(why) => self.0.doubt = Some(format!("{why}, so its list of -l is left out")),
        }
    }

    pub fn add_account(&mut self, account: &str) {
        if account != USUAL_ACCOUNT {
            self.add("-A", account);
        }
    }

    /// What a job would like, and can do without.
    pub fn add_wishes(&mut self, requests: &[(String, String)], queues: &[String]) {
        let has_any = !requests.is_empty() || !queues.is_empty();

        self.add_if(has_any, &["-soft"]);
        self.add_resources(requests);
        self.add_list("-q", queues);
        self.add_if(has_any, &["-hard"]);
    }
}

/// `others`, after a `-l` with these hard requests.
pub fn with_resources(requests: &[(String, String)], others: &Words) -> Words {
    let mut options = Options::default();
    options.add_resources(requests);

    let Options(Words { words, doubt }) = options;
    Words {
        words: [words.as_slice(), &others.words].concat(),
        doubt: doubt.or_else(|| others.doubt.clone()),
    }
}

/// All but those of the request, the directory, the tasks, the dependencies and the variables.
pub fn of(record: &Record) -> Words {
    let mut options = Options::default();

    options.add_if(record.is(kind::BINARY), &["-b", "y"]);
    options.add_if(record.is(kind::NO_SHELL), &["-shell", "n"]);
    options.add_list("-S", &paths(record, "shell_list"));
    options.add_list("-i", &paths(record, "stdin_path_list"));
    options.add_list("-o", &paths(record, "stdout_path_list"));
    options.add_list("-e", &paths(record, "stderr_path_list"));
    options.add_if(record.is_set("JB_merge_stderr"), &["-j", "y"]);

    options.add_account(&record.text("JB_account"));
    options.add_list("-ac", &context(record));
    add_mail(&mut options, record);
    add_scheduling(&mut options, record);
    add_restarts(&mut options, record);

    if let Some([instance, strategy]) = binding(record) {
        options.add_if(true, &["-binding", &instance, &strategy]);
    }
    options.add_wishes(
        &record.requests("soft_resource_list"),
        &record.column("soft_queue_list", "QR_name"),
    );

    options.0
}

/// What [`of`] leaves out, or passes on although it may defeat a rerun.
pub fn caveats(record: &Record) -> Vec<String> {
    let has_time = |field| jobs::time(&record.text(field)).is_some();
    let requests = record.requests("hard_resource_list");
    let has_request = |wanted| requests.iter().any(|(name, _)| name == wanted);

    let caveats = [
        (
            has_time("JB_execution_time"),
            "Its time to start (-a) is left out.",
        ),
        (has_time("JB_deadline"), "Its deadline (-dl) is left out."),
        (
            has_request("s_rt") || has_request("s_vmem"),
            "Its soft limit (s_rt or s_vmem) is among the options, and does not grow by itself.",
        ),
        (
            record.is(kind::BINARY),
            "It runs a command (-b y), which stands in for the script.",
        ),
    ];

    let applying = caveats.into_iter().filter(|(applies, _)| *applies);
    applying.map(|(_, caveat)| caveat.to_owned()).collect()
}

/// Each as `[host:]path`. A path with a colon needs another before it.
fn paths(record: &Record, list: &str) -> Vec<String> {
    let path = |item: Item| match (item.text("PN_host"), item.text("PN_path")) {
        (host, path) if host.is_empty() && !path.contains(':') => path,
        (host, path) => format!("{host}:{path}"),
    };

    record.list(list).into_iter().map(path).collect()
}

fn context(record: &Record) -> Vec<String> {
    let entry = |item: Item| match (item.text("VA_variable"), item.text("VA_value")) {
        (name, _) if name == tasks::MARK => None,
        (name, value) if value.is_empty() => Some(name),
        (name, value) => Some(format!("{name}={value}")),
    };

    record
        .list("context")
        .into_iter()
        .filter_map(entry)
        .collect()
}

fn add_mail(options: &mut Options, record: &Record) {
    let occasions = letters(record, "JB_mail_options", MAIL_OCCASIONS);
    if occasions.is_empty() {
        return;
    }

    let address = |item: Item| match (item.text("MR_user"), item.text("MR_host")) {
        (user, host) if host.is_empty() => user,
        (user, host) => format!("{user}@{host}"),
    };
    let addresses: Vec<_> = record.list("mail_list").into_iter().map(address).collect();

    options.add("-m", &occasions);
    options.add_list("-M", &addresses);
}

fn add_scheduling(options: &mut Options, record: &Record) {
    let master_queues = record.column("master_hard_queue_list", "QR_name");
    options.add_list("-masterq", &master_queues);

    // Only a manager can raise a priority, so a job that has a raised one did not ask for it.
    if let Some(priority @ 1..BASE_PRIORITY) = record.integer("JB_priority") {
        options.add("-p", &format!("-{}", BASE_PRIORITY - priority));
    }

    options.add("-js", &unless_zero(record, "JB_jobshare"));
    options.add("-ar", &unless_zero(record, "JB_ar"));
    options.add_if(record.is_set("JB_reserve"), &["-R", "y"]);
    options.add_if(record.is(kind::IMMEDIATE), &["-now", "y"]);
    options.add_if(record.is_set("JB_notify"), &["-notify"]);
}

fn add_restarts(options: &mut Options, record: &Record) {
    match record.integer::<u32>("JB_restart") {
        Some(1) => options.add("-r", "y"),
        Some(2) => options.add("-r", "n"),
        _ => {}
    }

    options.add("-ckpt", &record.text("JB_checkpoint_name"));
    options.add(
        "-c",
        &letters(record, "JB_checkpoint_attr", CHECKPOINT_OCCASIONS),
    );
    options.add("-c", &unless_zero(record, "JB_checkpoint_interval"));
}

/// The two values of `-binding`.
fn binding(record: &Record) -> Option<[String; 2]> {
    let item = *record.list("binding").first()?;
    let cores = item.text("BN_parameter_n");
    let step = item.text("BN_parameter_striding_step_size");
    let start = format!(
        "{},{}",
        item.text("BN_parameter_socket_offset"),
        item.text("BN_parameter_core_offset")
    );

    let strategy = match item.text("BN_strategy").as_str() {
        "linear_automatic" if cores == CORES_BY_SLOTS => "linear".to_owned(),
        "linear_automatic" => format!("linear:{cores}"),
        "linear" => format!("linear:{cores}:{start}"),
        "striding_automatic" => format!("striding:{cores}:{step}"),
        "striding" => format!("striding:{cores}:{step}:{start}"),
        "explicit" => item.text("BN_parameter_explicit"),
        _ => return None,
    };
    let instance = match item.integer::<u32>("BN_type") {
        Some(1) => "pe",
        Some(2) => "env",
        _ => "set",
    };

    Some([instance.to_owned(), strategy])
}

/// The letters of the bits that are set in a field.
fn letters(record: &Record, field: &str, table: [(u32, char); 4]) -> String {
    let bits: u32 = record.integer(field).unwrap_or(0);
    let set = table.into_iter().filter(|(bit, _)| bits & bit != 0);

    set.map(|(_, letter)| letter).collect()
}

fn unless_zero(record: &Record, field: &str) -> String {
    match record.integer::<u64>(field) {
        Some(0) | None => String::new(),
        Some(number) => number.to_string(),
    }
}
