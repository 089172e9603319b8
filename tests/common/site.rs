//! The simulated sites of `tests/sites`, which keep a queue and obey actions.

use super::{Home, repository, sh};
use std::{os::unix::fs::symlink, path::Path, sync::LazyLock};

/// So long ago that the finished jobs ended over an hour ago from the start, and not from the middle of a test.
static EPOCH: LazyLock<u64> = LazyLock::new(|| sh("date +%s").parse::<u64>().unwrap() - 3700);
static USER: LazyLock<String> = LazyLock::new(|| sh("id -un"));

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Site {
    Slurm(&'static str),
    GridEngine,
    Torque,
    OpenPbs,
    /// No scheduler.
    Server,
}

pub const SLURM: Site = Site::Slurm("22.05.8");

impl Site {
    /// Its script, and the tools that the script stands for.
    fn tools(self) -> (&'static str, &'static str) {
        match self {
            Self::Slurm(_) => (
                "slurm",
                "squeue sinfo scontrol scancel sacct sacctmgr sprio sshare sstat srun sbatch",
            ),
            Self::GridEngine => (
                "grid-engine",
                "qstat qhost qconf qacct qdel qhold qrls qmod qalter qsub getent",
            ),
            Self::Torque => (
                "pbs",
                "qstat pbsnodes qdel qhold qrls qsig qalter qsub showq checkjob gbalance",
            ),
            Self::OpenPbs => (
                "pbs",
                "qstat qselect pbsnodes pbs_rstat qdel qhold qrls qsig qalter qsub",
            ),
            Self::Server => ("machine", ""),
        }
    }

    pub fn has_tool(self, name: &str) -> bool {
        self.tools().1.split(' ').any(|tool| tool == name)
    }

    /// Puts its scheduler's tools in `folder`.
    pub fn link_tools(self, folder: &Path) {
        let (script, tools) = self.tools();
        for tool in tools.split_whitespace() {
            symlink(
                repository(&format!("tests/sites/{script}")),
                folder.join(tool),
            )
            .unwrap();
        }
    }

    /// Gives `home` the site's variables, `queue` and `accounting`. tests/sites/common.sh has their form.
    pub fn settle(self, home: &mut Home, queue: &str, accounting: &str) {
        home.variables.extend([
            ("SITES", repository("tests/sites").display().to_string()),
            ("SITE_USER", USER.clone()),
            ("SITE_EPOCH", EPOCH.to_string()),
        ]);
        home.variables.push(match self {
            Self::Slurm(version) => ("SITE_VERSION", version.to_owned()),
            Self::Torque => ("SITE_VERSION", "torque-6.1.3".to_owned()),
            Self::OpenPbs => ("SITE_VERSION", "openpbs-23.06.06".to_owned()),
            Self::GridEngine => ("SGE_ROOT", "/nowhere".to_owned()),
            Self::Server => ("SITE_HAS_CARDS", "1".to_owned()),
        });

        home.write("queue", queue);
        home.write("accounting", accounting);
        home.write("job.log", "first line\nlast line\n");
        home.write("job.sh", "#!/bin/sh\npython train.py\n");
    }

    /// A user whose one host, `here`, is this site.
    pub fn user(self, queue: &str) -> Home {
        let mut home = Home::new();
        self.settle(&mut home, queue, "");
        self.link_tools(&home.path("bin"));
        if !matches!(self, Self::Slurm(_)) {
            // A real Slurm on this machine must not be found.
            home.program("squeue", "exit 127");
        }
        home.configure_local("auto", "");
        home
    }
}

impl Home {
    /// Runs `script` before each call of a site's tool.
    pub fn before(&self, tool: &str, script: &str) {
        std::fs::create_dir_all(self.path("site")).unwrap();
        if !self.path("site").join(tool).exists() {
            std::fs::rename(self.path("bin").join(tool), self.path("site").join(tool)).unwrap();
        }
        self.program(tool, &format!("{script}\nexec ~/site/{tool} \"$@\""));
    }
}
