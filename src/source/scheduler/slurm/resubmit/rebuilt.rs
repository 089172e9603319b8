//! The options that the controller's record of a job amounts to.

use super::{controller::Remembered, gpus, options::Options};
use crate::source::scheduler::slurm::amounts;

/// The options whose values the record gives as they are typed, and a value that says nothing.
const PLAIN_OPTIONS: [(&str, &str, &str); 11] = [
    ("--qos", "QOS", "normal"),
    ("--constraint", "Features", ""),
    ("--prefer", "Prefer", ""),
    ("--reservation", "Reservation", ""),
    ("--licenses", "Licenses", ""),
    ("--nodelist", "ReqNodeList", ""),
    ("--exclude", "ExcNodeList", ""),
    ("--time-min", "TimeMin", ""),
    ("--tmp", "MinTmpDiskNode", "0"),
    ("--nice", "Nice", "0"),
    ("--mail-type", "MailType", ""),
];

impl Remembered {
    /// The options for the CPUs, memory and GPUs that it has now. They are spelled like those that
    /// it `asked` with.
    pub fn resource_options(&self, asked: &Options) -> Options {
        let mut options = Options::default();

        let cpus = self.count("CPUs/Task");
        let cpus = cpus.filter(|&cpus| cpus > 1 || asked.has("--cpus-per-task"));
        let follows_others = !self.gpus("CpusPerTres").is_empty() || asked.has("--tres-per-task");
        if let Some(cpus) = cpus.filter(|_| !follows_others) {
            options.set("--cpus-per-task", cpus);
        }

        let per_node = self.setting("MinMemoryNode");
        let mut requests = vec![
            ("--mem", per_node.trim_start_matches('0').to_owned()),
            ("--mem-per-cpu", self.setting("MinMemoryCPU").to_owned()),
            ("--gpus", self.gpus("TresPerJob")),
        ];
        let is_per_gpu = amounts::is_memory_per_gpu(per_node, |key| self.setting(key));
        if is_per_gpu && asked.memory_option().is_none_or(|it| it == "--mem-per-gpu") {
            requests.push(("--mem-per-gpu", self.gpus("MemPerTres")));
        }
        if !asked.has("--tres-per-task") {
            requests.push(("--gpus-per-task", self.gpus("TresPerTask")));
        }
        if asked.has("--gpus-per-node") {
            requests.push(("--gpus-per-node", self.gpus("TresPerNode")));
        } else {
            // The first is its name in 17.11.
            let lists = ["Gres", "TresPerNode"].map(|key| gpus::as_gres(self.setting(key)));
            requests.extend(lists.map(|list| ("--gres", list)));
        }

        for (name, value) in requests {
            if !value.is_empty() {
                options.set(name, value);
            }
        }
        options
    }

    fn gpus(&self, key: &str) -> String {
        gpus::in_gres(self.setting(key))
    }

    /// The other options that the record shows, for a job whose command line is lost.
    pub fn other_options(&self, has_started: bool) -> Options {
        let mut options = self.layout(has_started);

        for (name, key, usual) in PLAIN_OPTIONS {
            let value = self.setting(key);
            if !value.is_empty() && value != usual {
                options.set(name, value);
            }
        }
        if options.has("--mail-type") && !self.setting("MailUser").is_empty() {
            options.set("--mail-user", self.setting("MailUser"));
        }

        // Before 26.05, `OverSubscribe` tells both.
        match (self.setting("Exclusive"), self.setting("OverSubscribe")) {
            ("NODE", _) | ("", "NO") => options.set_flag("--exclusive"),
            (whose @ ("USER" | "MCS" | "TOPO"), _) | ("", whose @ ("USER" | "MCS" | "TOPO")) => {
                options.set("--exclusive", whose.to_lowercase());
            }
            (_, "YES") => options.set_flag("--oversubscribe"),
            _ => {}
        }
        if self.setting("Requeue") == "0" {
            options.set_flag("--no-requeue");
        }
        if self.setting("Contiguous") == "1" {
            options.set_flag("--contiguous");
        }
        if !self.comment.is_empty() {
            options.set("--comment", &self.comment);
        }

        options.append(self.streams());
        options
    }

    fn layout(&self, has_started: bool) -> Options {
        let mut options = Options::default();
        let tasks = self.count("NumTasks").unwrap_or(1);

        // Tasks that have shared one node may depend on that.
        let nodes = self.setting("NumNodes");
        if !matches!(nodes, "" | "1" | "1-1") || (has_started && tasks > 1) {
            options.set("--nodes", nodes);
        }
        if tasks > 1 || !self.gpus("TresPerTask").is_empty() {
            options.set("--ntasks", tasks);
        }

        let per_node = self.setting("NtasksPerN:B:S:C").split(':').next();
        let shares = [
            ("--ntasks-per-node", per_node.unwrap_or_default().to_owned()),
            ("--cpus-per-gpu", self.gpus("CpusPerTres")),
            ("--gpus-per-socket", self.gpus("TresPerSocket")),
        ];
        for (name, value) in shares {
            if !matches!(value.as_str(), "" | "0") {
                options.set(name, value);
            }
        }
        options
    }

    fn streams(&self) -> Options {
        // Before 24.11, squeue fills in the default, and for a task it does so wrongly.
        let filled_in = format!("slurm-{}.out", self.number);
        let usual_logs = ["slurm-%j.out", "slurm-%A_%a.out", &filled_in];

        let streams: [(&str, &str, &[&str]); 3] = [
            ("--input", &self.stdin, &["/dev/null"]),
            ("--output", &self.stdout, &usual_logs),
            ("--error", &self.stderr, &[self.relative(&self.stdout)]),
        ];

        let mut options = Options::default();
        for (name, path, usual) in streams {
            let path = self.relative(path);
            if !path.is_empty() && !usual.contains(&path) {
                options.set(name, path);
            }
        }
        options
    }
}
