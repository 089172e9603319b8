//! A small scheduler: jobs arrive, start where there is room, end, and obey the actions.

use super::{
    USER,
    sites::{Own, Plan, Rack},
};
use crate::model::{
    Action, ArrayPart, Dependency, GpuGroup, Job, JobState, JobUsage, Node, NodeState, Outcome,
    ParsedId, Placement, Target, TaskSet, Text, Time, WaitReason,
};
use fastrand::Rng;

const GROUPS: [&str; 6] = ["astro", "bio", "chem", "geo", "nlp", "phys"];
const NAMES: [&str; 10] = [
    "relax", "assembly", "nbody", "finetune", "docking", "cfd-wing", "seismic", "mcmc", "pretrain",
    "segment",
];
const ARRAY_LIMIT: usize = 3;
const MAX_FINISHED: usize = 400;

struct Simulated {
    job: Job,
    rack: usize,
    /// How long it runs once started.
    lasts: u64,
}

pub struct World {
    plan: &'static Plan,
    random: Rng,
    jobs: Vec<Simulated>,
    next_number: u64,
    pub began: Time,
    now: Time,
}

impl World {
    pub fn new(plan: &'static Plan, now: Time) -> Self {
        let mut world = Self {
            plan,
            random: Rng::with_seed(plan.first_id),
            jobs: Vec::new(),
            next_number: plan.first_id,
            began: now,
            now,
        };
        plan.own.iter().for_each(|own| world.submit(USER, own));
        for (rack, Rack(_, nodes, ..)) in plan.nodes.iter().enumerate() {
            (0..nodes * 3 / 2).for_each(|_| world.arrive(rack, true));
        }
        for (age, own) in plan.own.iter().cycle().take(plan.own.len() * 2).enumerate() {
            world.add_past(own, age as u64);
        }
        world
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().map(|simulated| &simulated.job)
    }

    fn submit(&mut self, user: &str, own: &Own) {
        let (number, [elapsed, lasts, limit]) = (self.next_number, own.times);
        self.next_number += self.random.u64(1..6);
        let &Rack(_, _, queue, cpus, _, model) = &self.plan.nodes[own.rack];
        let cpus = if own.gpus > 0 {
            own.gpus * 4
        } else if own.tasks > 1 {
            2
        } else {
            cpus / [1, 2, 2, 4][self.random.usize(..4)]
        };
        for task in (1..=own.tasks).map(|task| Some(task).filter(|_| own.tasks > 1)) {
            let job = Job {
                id: self.plan.id(number, task).into(),
                parsed_id: ParsedId::new(number, task.unwrap_or(0)),
                number,
                array: task.map(|task| {
                    Box::new(ArrayPart {
                        id: number.to_string().into(),
                        tasks: TaskSet::one(task),
                        limit: Some(ARRAY_LIMIT as u32),
                        notation: None,
                    })
                }),
                name: own.name.into(),
                user: user.into(),
                account: if user == USER {
                    "lab"
                } else {
                    user.trim_end_matches(char::is_numeric)
                }
                .into(),
                queue: queue.into(),
                state: if own.wait == Some(WaitReason::HeldByUser) {
                    JobState::Held
                } else {
                    JobState::Pending
                },
                wait: own.wait,
                cpus: Some(cpus),
                gpus: Some(own.gpus),
                gpu_type: if own.gpus > 0 { model } else { "" }.into(),
                memory: Some(u64::from(cpus) << 32),
                node_count: Some(1),
                submitted: Some(self.now - elapsed as Time - 240),
                expected: (own.wait == Some(WaitReason::Resources)).then_some(self.now + 90),
                time_limit: Some(limit),
                ..Job::default()
            };
            self.jobs.push(Simulated {
                job,
                rack: own.rack,
                lasts: lasts + u64::from(task.unwrap_or(0)) * 7,
            });
            self.try_start(self.jobs.len() - 1, self.now - elapsed as Time);
        }
    }

    fn arrive(&mut self, rack: usize, under_way: bool) {
        let user = format!(
            "{}{}",
            GROUPS[self.random.usize(..GROUPS.len())],
            self.random.u8(1..4)
        );
        let lasts = self.random.u64(120..40_000);
        let elapsed = if under_way {
            lasts.saturating_sub(self.random.u64(20..2400))
        } else {
            0
        };
        let gpus = self.plan.nodes[rack].4.min(self.random.u32(1..4));
        let name = NAMES[self.random.usize(..NAMES.len())];
        self.submit(
            &user,
            &Own {
                name,
                rack,
                gpus,
                tasks: 1,
                times: [elapsed, lasts, lasts.div_ceil(14_400) * 14_400],
                wait: None,
            },
        );
    }

    fn add_past(&mut self, own: &Own, age: u64) {
        let lasts = own.times[2] / [1, 2, 9, 3, 14][age as usize % 5];
        self.next_number = self.plan.first_id - 3 * age - 5;
        self.submit(
            USER,
            &Own {
                tasks: 1,
                wait: Some(WaitReason::HeldByUser),
                times: [lasts + (age + 1) * 31_000, lasts, own.times[2]],
                ..*own
            },
        );
        let place = self.jobs.len() - 1;
        let job = &mut self.jobs[place].job;
        (job.started, job.nodes) = (job.submitted, node_name(&self.plan.nodes[own.rack], 0));
        let end = job.started.unwrap_or(0) + lasts as Time;
        self.finish(place, end);
        self.next_number = self.jobs().map(|job| job.number + 1).max().unwrap_or(0);
    }

    fn try_start(&mut self, place: usize, at: Time) {
        let (job, rack) = (
            &self.jobs[place].job,
            &self.plan.nodes[self.jobs[place].rack],
        );
        let running = || self.jobs().filter(|other| other.state == JobState::Running);
        let blocked = job.wait == Some(WaitReason::Dependency)
            && running().any(|other| other.number == self.plan.first_id);
        if job.state != JobState::Pending || blocked || job.expected > Some(self.now) {
            return self.name_state(place);
        }
        let throttled = job.array.is_some()
            && running().filter(|other| other.number == job.number).count() >= ARRAY_LIMIT;
        // Other users leave the last node of each kind alone, so that there is something to find free.
        let usable = (0..rack.1 - u32::from(job.user != USER))
            .filter(|&index| !throttled && outage(index).is_none());
        let room = usable.map(|index| node_name(rack, index)).find_map(|node| {
            let (cpus, devices) = self.taken(&node);
            let devices: Vec<_> = (0..rack.4)
                .filter(|device| !devices.contains(device))
                .take(job.gpus? as usize)
                .collect();
            (cpus + job.cpus? <= rack.3 && devices.len() as u32 == job.gpus?).then_some(Placement {
                node,
                gpus: job.gpus?,
                devices,
            })
        });
        let job = &mut self.jobs[place].job;
        match room {
            Some(room) => {
                (
                    job.state,
                    job.wait,
                    job.expected,
                    job.started,
                    job.nodes,
                    job.placements,
                ) = (
                    JobState::Running,
                    None,
                    None,
                    Some(at),
                    room.node.clone(),
                    [room].into(),
                )
            }
            None => {
                job.wait = Some(if throttled {
                    WaitReason::ArrayLimit
                } else {
                    WaitReason::Resources
                })
            }
        }
        self.name_state(place);
    }

    fn name_state(&mut self, place: usize) {
        let job = &mut self.jobs[place].job;
        job.native_state = job.state.name().to_uppercase().into();
    }

    /// The CPUs and devices in use on a node.
    fn taken(&self, node: &str) -> (u32, Vec<u32>) {
        let here = || {
            self.jobs()
                .filter(|job| job.state == JobState::Running && job.nodes == node)
        };
        (
            here().filter_map(|job| job.cpus).sum(),
            here()
                .flat_map(|job| {
                    job.placements
                        .iter()
                        .flat_map(|place| place.devices.clone())
                })
                .collect(),
        )
    }

    fn finish(&mut self, place: usize, at: Time) {
        let (luck, job) = (self.random.f64(), &mut self.jobs[place].job);
        let elapsed = job.started.map_or(0, |started| at - started) as u64;
        (job.state, job.reason, job.exit_code) = match luck {
            _ if Some(elapsed) >= job.time_limit => (JobState::Failed, "timeout".into(), None),
            ..0.1 => (JobState::Failed, "out of memory".into(), None),
            ..0.2 => (JobState::Failed, Text::default(), Some(1)),
            _ => (JobState::Completed, Text::default(), Some(0)),
        };
        let peak_memory = job
            .memory
            .map(|size| (size as f64 * (1.05 - luck).min(1.0)) as u64);
        job.usage = Some(Box::new(JobUsage {
            cpu_seconds: job
                .cpus
                .map(|cpus| f64::from(cpus) * elapsed as f64 * luck.sqrt()),
            peak_memory,
            memory_is_estimate: false,
        }));
        (job.ended, job.wait) = (Some(at), None);
        self.name_state(place);
    }

    pub fn advance(&mut self, now: Time) {
        if std::mem::replace(&mut self.now, now) == now {
            return;
        }
        for place in 0..self.jobs.len() {
            let Simulated { job, rack, lasts } = &self.jobs[place];
            let (rack, foreign) = (*rack, job.user != USER);
            let end = job
                .started
                .map(|started| started + (*lasts).min(job.time_limit.unwrap_or(*lasts)) as Time);
            match end.filter(|&end| job.state == JobState::Running && end <= now) {
                Some(end) => {
                    self.finish(place, end);
                    (0..u8::from(foreign)).for_each(|_| self.arrive(rack, false));
                }
                None => self.try_start(place, now),
            }
        }
        let mut excess = self
            .jobs()
            .filter(|job| job.is_over())
            .count()
            .saturating_sub(MAX_FINISHED);
        self.jobs.retain(|Simulated { job, .. }| {
            !job.is_over()
                || job.user == USER
                || excess.checked_sub(1).map(|left| excess = left).is_none()
        });
    }

    pub fn obey(&mut self, action: Action, target: &Target) -> Outcome {
        let mut outcome = Outcome::Refused("Invalid job id specified".to_owned());
        for Simulated { job, .. } in self
            .jobs
            .iter_mut()
            .filter(|simulated| target.covers(&simulated.job) && action.applies_to(&simulated.job))
        {
            if job.user != USER {
                return Outcome::Refused("Access/permission denied".to_owned());
            }
            match action {
                Action::Cancel => {
                    (job.state, job.ended, job.wait) = (JobState::Cancelled, Some(self.now), None)
                }
                Action::Hold => {
                    (job.state, job.wait) = (JobState::Held, Some(WaitReason::HeldByUser))
                }
                Action::Release | Action::ClearError => {
                    (job.state, job.wait) = (JobState::Pending, Some(WaitReason::Priority))
                }
                Action::Requeue => {
                    (job.state, job.wait, job.started, job.nodes) = (
                        JobState::Pending,
                        Some(WaitReason::Priority),
                        None,
                        Text::default(),
                    )
                }
                Action::TimeLimit(seconds) => job.time_limit = Some(seconds),
                Action::Signal(_) => {}
            }
            job.native_state = job.state.name().to_uppercase().into();
            outcome = Outcome::Done;
        }
        outcome
    }

    pub fn dependencies(&self, job: &Job) -> Vec<Dependency> {
        if job.wait != Some(WaitReason::Dependency) {
            return Vec::new();
        }

        vec![Dependency {
            condition: "afterany".into(),
            id: self.plan.id(self.plan.first_id, None).into(),
            must_succeed: false,
        }]
    }

    pub fn nodes(&self) -> Vec<Node> {
        let node = |rack: &Rack, index| {
            let &Rack(_, _, queue, cpus, gpus, model) = rack;
            let name = node_name(rack, index);
            let (used, devices) = self.taken(&name);
            let (state, reason) = outage(index).unwrap_or((NodeState::by_load(used, cpus), ""));
            Node {
                name,
                state,
                native_state: state.name().into(),
                reason: reason.into(),
                queues: vec![queue.into()],
                cpus_total: Some(cpus),
                cpus_used: Some(used),
                memory_total: Some(u64::from(cpus) << 32),
                memory_used: Some(u64::from(used) << 32),
                load: Some(used as f32 * 0.94),
                gpus: (gpus > 0)
                    .then(|| GpuGroup {
                        model: model.into(),
                        total: gpus,
                        used: Some(devices.len() as u32),
                        devices,
                    })
                    .into_iter()
                    .collect(),
                ..Node::default()
            }
        };
        self.plan
            .nodes
            .iter()
            .flat_map(|rack| (0..rack.1).map(move |index| node(rack, index)))
            .collect()
    }
}

fn node_name(rack: &Rack, index: u32) -> Text {
    format!("{}{:02}", rack.0, index + 1).into()
}

fn outage(index: u32) -> Option<(NodeState, &'static str)> {
    match index {
        13 | 70 => Some((NodeState::Down, "not responding")),
        33 | 34 => Some((NodeState::Drained, "bad DIMM, ticket 4711")),
        _ => None,
    }
}
