//! A folder on one Slurm cluster, in which a test runs jobs and sees what they were given.

use crate::{
    common::{Home, Run, sh, until},
    lab::{self, Cluster, SLURM, Undo},
};
use std::{cell::RefCell, fs, path::PathBuf};

/// A cluster, and what it still knows of a job by the time that the job is submitted again.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    pub cluster: Cluster,
    /// It is the second cluster behind the login.
    pub is_sibling: bool,
    pub is_forgotten: bool,
    pub has_script: bool,
}

impl Site {
    pub const fn remembering(cluster: Cluster) -> Self {
        Self {
            cluster,
            is_sibling: false,
            is_forgotten: false,
            has_script: true,
        }
    }

    pub fn has_accounting(self) -> bool {
        self.cluster == SLURM
    }

    pub fn has_arguments(self) -> bool {
        self.cluster != Cluster::Slurm("24.11")
    }

    fn option(self) -> &'static str {
        if self.is_sibling { "-M sibling" } else { "" }
    }
}

pub fn quoted(words: &[&str]) -> String {
    shlex::try_join(words.iter().copied()).unwrap()
}

/// Its jobs are cancelled, and its folder removed, when it is dropped.
pub struct Bench {
    pub site: Site,
    pub home: Home,
    pub folder: PathBuf,
    cancels: RefCell<Vec<Undo>>,
    _remove: Undo,
}

impl Bench {
    pub fn new(site: Site, folder_name: &str) -> Self {
        let top = site.cluster.run("labuser1", "mktemp -d /tmp/rerun.XXXXXX");
        let bench = Self {
            site,
            home: lab::user(&(site.cluster.host("lab", "login") + "gpu_nodes = 'none'")),
            folder: PathBuf::from(&top).join(folder_name),
            cancels: RefCell::default(),
            _remove: Undo(format!("rm -rf {top}")),
        };

        let folder = quoted(&[bench.folder.to_str().unwrap()]);
        site.cluster.run("labuser1", &format!("mkdir {folder}"));
        bench
    }

    /// As the jobs' owner, in their folder.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let folder = quoted(&[self.folder.to_str().unwrap()]);
        let script = format!("cd {folder} && {script}");
        self.site.cluster.run("labuser1", &script)
    }

    /// A tool of Slurm's, for this cluster.
    #[track_caller]
    pub fn ask(&self, tool: &str, arguments: &str) -> String {
        let (folder, option) = (self.site.cluster.folder(), self.site.option());
        sh(&format!(
            "PATH={folder:?}/bin:$PATH {tool} {option} {arguments}"
        ))
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.join(name), text).unwrap();
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    #[track_caller]
    pub fn submit(&self, words: &[&str]) -> String {
        let (option, words) = (self.site.option(), quoted(words));
        let printed = self.run(&format!("sbatch --parsable {option} {words}"));

        self.own(printed.split(';').next().unwrap())
    }

    #[track_caller]
    fn own(&self, id: &str) -> String {
        assert!(id.parse::<u64>().is_ok(), "{id:?} is no job's id");

        let (folder, option) = (self.site.cluster.folder(), self.site.option());
        let cancel = format!("PATH={folder:?}/bin:$PATH scancel {option} {id}");
        self.cancels.borrow_mut().push(Undo(cancel));
        id.to_owned()
    }

    fn is_listed(&self, id: &str, states: &str) -> bool {
        let ids = self.ask("squeue", &format!("-h -u labuser1 -t {states} -o %F"));
        ids.lines().any(|listed| listed == id)
    }

    pub fn await_end(&self, id: &str) {
        until("the job's end", || !self.is_listed(id, "PD,CF,R,CG"));
    }

    /// Waits until the job has ended, and is in just those records that the site stands for.
    pub fn await_records(&self, id: &str) {
        self.await_end(id);

        if self.site.has_accounting() {
            until("its accounting", || {
                // A record can end before it has its command line.
                let fields = "State%10,SubmitLine%6";
                let records = self.ask("sacct", &format!("-nX -j {id} -o {fields}"));

                let is_whole = |record: &str| {
                    let words: Vec<_> = record.split_whitespace().collect();
                    matches!(words[..], ["COMPLETED" | "FAILED", "sbatc+"])
                };
                !records.is_empty() && records.lines().all(is_whole)
            });
        }
        if self.site.is_forgotten {
            until("the controller to forget it", || !self.is_listed(id, "all"));
        }
    }

    pub fn resubmit(&self, id: &str, words: &[&str]) -> Run {
        let host = if self.site.is_sibling {
            "lab/sibling"
        } else {
            "lab"
        };
        let run = self
            .home
            .run(&format!("resubmit {host} {id} --yes {}", quoted(words)));

        if !words.contains(&"--dry-run") {
            run.stdout.lines().for_each(|id| drop(self.own(id)));
        }
        run
    }

    /// Submits it again, is told `note`, and waits for the new job to end.
    #[track_caller]
    pub fn rerun(&self, id: &str, words: &[&str], note: &str) -> String {
        let run = self.resubmit(id, words).expect(0, note);
        let new = run.stdout.trim_end().to_owned();

        self.await_end(&new);
        new
    }

    /// Those of its tasks that have run, each with the words that it has recorded.
    pub fn runs_of(&self, id: &str) -> Vec<(u32, Vec<String>)> {
        let mut runs = Vec::new();

        for entry in fs::read_dir(&self.folder).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let Some(task) = name.strip_prefix(&format!("ran.{id}.")) else {
                continue;
            };

            let text = fs::read_to_string(self.folder.join(&name)).unwrap();
            let words = text.split_terminator('\0').map(str::to_owned).collect();
            runs.push((task.parse().unwrap(), words));
        }

        runs.sort();
        runs
    }

    /// In minutes.
    pub fn time_limit(&self, id: &str) -> u32 {
        let mut limit = String::new();
        until("its limit", || {
            limit = if self.site.is_forgotten {
                self.ask("sacct", &format!("-nPX -j {id} -o Timelimit"))
            } else {
                self.ask("squeue", &format!("-h -t all -j {id} -o %l"))
            };
            !limit.is_empty()
        });

        let first = limit.lines().next().unwrap();
        first.rsplit(':').nth(1).unwrap().parse().unwrap()
    }
}
