//! Every parser, as a function of any bytes. The property tests and the fuzzer share these.
//! What parses goes on through the model's rules, where a wild number would overflow.

#[path = "pbs_requests.rs"]
mod pbs_requests;
#[path = "sge_requests.rs"]
mod sge_requests;
#[path = "usage.rs"]
mod usage;

#[path = "submitting.rs"]
mod submitting;

use hpctop::{
    config::{Config, Key},
    model::{
        self, Cause, Efficiency, Filter, Inventory, Job, Node, Queues, Quota, Scope, Survey,
        TaskSet, Telemetry, hostlist, log::LogText, log::Tail, text, units,
    },
    source::{
        Partial,
        gpu::{cgroup, nvidia::parse as nvidia},
        quota,
        scheduler::{
            self,
            pbs::{self, Flavour, record::Format},
            sge, slurm,
        },
    },
    transport::{self, Batch, frames},
};
use std::sync::Arc;

/// A name, which is also how the names of its samples start, and a parser.
pub type Parser = (&'static str, fn(&[u8]));

pub const ALL: [Parser; 12] = [
    ("slurm", slurm),
    ("torque", |bytes| pbs(bytes, Flavour::Torque)),
    ("openpbs", |bytes| pbs(bytes, Flavour::OpenPbs)),
    ("sge", grid_engine),
    ("nvidia", nvidia),
    ("node", usage::check),
    ("moosefs", quotas),
    ("config", config),
    ("text", plain_text),
    ("frames", frames),
    ("ports", ports),
    ("recorded", submitting::check),
];

/// The separator in the captures of Slurm.
pub const TOKEN: &str = "~k3q9~";
const NOW: i64 = 1_798_216_300;

fn rows<T>(parsed: Option<Partial<Vec<T>>>) -> Vec<T> {
    parsed.map(|parsed| parsed.value).unwrap_or_default()
}

fn judge(
    jobs: impl IntoIterator<Item = Job>,
    nodes: impl IntoIterator<Item = Node>,
    queues: &Queues,
) {
    let jobs: Vec<_> = jobs.into_iter().map(Arc::new).collect();
    let nodes: Vec<_> = nodes.into_iter().map(Arc::new).collect();
    for job in &jobs {
        let used = Efficiency::of(job, job.usage.as_deref(), NOW);
        assert!(
            [used.cpu, used.memory, used.time]
                .into_iter()
                .flatten()
                .all(f64::is_finite)
        );
        assert!(job.tasks() > 0 && job.node_names().len() <= hostlist::MAX_NODES);
        _ = (
            job.situation(),
            job.deadline(),
            used.hint(job, NOW),
            job.submitted.map(|time| units::moment(time, NOW)),
        );
    }
    let gpus = Survey {
        nodes: &nodes,
        jobs: &jobs,
        queues: Some(queues),
        now: NOW,
        ..Survey::default()
    }
    .gpus();
    assert_eq!(
        queues
            .loads(Some(&jobs), Some(&jobs), Some(&nodes), &gpus, NOW)
            .len(),
        queues.list.len()
    );
    let inventory = Inventory::new(gpus, &jobs, true, Some(queues));
    assert_eq!(
        inventory
            .by_model
            .iter()
            .map(|pool| pool.total() as usize)
            .sum::<usize>(),
        inventory.gpus.len()
    );
    queues
        .reservations
        .iter()
        .for_each(|reservation| drop(reservation.describe(NOW)));
}

/// What passes for an id must be harmless as a word of a command.
fn check_id(target: Option<model::Target>) {
    if let Some(model::Target { id, .. }) = target {
        assert!(id.starts_with(|c: char| c.is_ascii_digit()), "{id:?}");
        assert!(
            id.chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-+,:%[]".contains(c)),
            "{id:?}"
        );
    }
}

fn slurm_submission(bytes: &[u8], text: &str) {
    use slurm::resubmit::{
        accounting, controller, invocation::Evidence, options::Options, repoint, request::Request,
    };

    let mut remembered = controller::Remembered::default();
    remembered.add_record(text, "a b=c");
    remembered.command = text.to_owned();
    controller::first_row(bytes);

    let evidence = Evidence {
        line: Some(text),
        remembered: Some(&remembered),
        command_has_arguments: true,
        name: "é`",
        directory: "/w",
        stored: Some(text),
    };
    evidence.submit_directory();

    let given = evidence.read(&[]).options.unwrap_or_default();
    let options = Options::of_script(text).under(&given);
    let options = options.under(&remembered.resource_options(&options));
    let request = Request::new(options.under(&remembered.other_options(true)), Some(3));
    _ = request
        .clone()
        .options_for(&request.describe().resources, "--mem");

    for record in accounting::parse(bytes, TOKEN).unwrap_or_default() {
        request
            .clone()
            .options_to_match(&record.resources(), record.nodes());
    }
    _ = repoint::updates(&repoint::parse(text), 9, 5, &[20]);
    text.lines()
        .for_each(|line| drop(slurm::resubmit::new_id(line)));
}

fn slurm(bytes: &[u8]) {
    _ = slurm::modify::records(&String::from_utf8_lossy(bytes));
    usage::check(bytes);
    let text = String::from_utf8_lossy(bytes);
    let listed = |size: usize| {
        let mut known = slurm::jobs::Known::default();
        let mut listing = slurm::jobs::Listing::new(TOKEN, &mut known);
        bytes.chunks(size).for_each(|chunk| listing.push(chunk));
        listing.finish()
    };
    assert_eq!(
        listed(61),
        listed(usize::MAX),
        "where a chunk ends must not matter"
    );
    let queued = listed(usize::MAX)
        .into_iter()
        .chain(slurm::jobs::parse_old(bytes, &text, TOKEN))
        .flat_map(|jobs| jobs.value);
    let jobs = queued
        .map(Arc::unwrap_or_clone)
        .chain(rows(slurm::history::parse(bytes, TOKEN)));
    let nodes = slurm::nodes::parse(bytes, TOKEN)
        .into_iter()
        .chain(slurm::nodes::parse_old(bytes, &text, TOKEN))
        .flat_map(|nodes| nodes.value);
    let specializations = slurm::nodes::Specializations::parse(&text);
    let nodes = nodes.map(|mut node| {
        if let Some(specializations) = &specializations {
            specializations.deduct_from(&mut node);
        }
        node
    });
    let limits = slurm::queues::Limits {
        associations: text.to_string(),
        qos: text.to_string(),
    };
    judge(
        jobs,
        nodes,
        &slurm::queues::parse(
            &text,
            &text,
            &slurm::queues::Config::parse(&text).unwrap_or_default(),
            &slurm::queues::Member {
                user: "u",
                groups: &[],
                limits: &limits,
                account_tree: &slurm::queues::AccountTree::parse(&text),
                account_check: slurm::queues::AccountCheck::WithParents,
            },
        ),
    );
    slurm::chains::prerequisites(&text);
    slurm_submission(bytes, &text);
    slurm::chains::mark_stuck(&mut rows(listed(usize::MAX)));
    let job = Job {
        nodes: "k80-01".into(),
        ..Job::default()
    };
    assert!(
        slurm::gres::placements(&text, &job)
            .iter()
            .all(|place| place.node == "k80-01")
    );
    assert!(
        slurm::details::logs(&job, "/w", [&text, ""], &Default::default())
            .stdout
            .starts_with('/')
    );
    text.split(['~', '\n'])
        .for_each(|word| check_id(slurm::id::target(word)));
}

fn pbs(bytes: &[u8], flavour: Flavour) {
    usage::check(bytes);
    let text = String::from_utf8_lossy(bytes);
    for format in [Format::Text, Format::Xml] {
        let mut listing = pbs::jobs::Listing::new(format, flavour, "ngpus");
        bytes.chunks(61).for_each(|chunk| listing.push(chunk));
        let mut jobs = rows(listing.finish());
        pbs::moab::mark(&text, &mut jobs);
        let server = pbs::queues::Server::parse(bytes).unwrap_or_default();
        let ties = pbs::nodes::Ties::parse(bytes, &server);
        let site = pbs::queues::Site {
            flavour,
            server: &server,
            gpu_resource: "ngpus",
            user: "u",
            groups: &["g".to_owned()],
        };
        pbs::routing::mark(&text, &mut jobs);
        pbs::forgotten::Memory::of_server(bytes);
        pbs::forgotten::Memory::of_release(&text);
        let nodes = rows(pbs::nodes::parse_torque(bytes))
            .into_iter()
            .map(|node| node.node)
            .chain(rows(pbs::nodes::parse_vnodes(bytes, "ngpus", &ties)));
        let (list, reservations) = (
            rows(pbs::queues::parse(bytes, &site)),
            pbs::queues::reservations(bytes, "u"),
        );
        judge(
            jobs,
            nodes,
            &Queues {
                list,
                reservations,
                balances: pbs::moab::balances(&text),
                ..Queues::default()
            },
        );
        pbs_requests::check(bytes, format, flavour);
        pbs::jobs::with_record(&pbs::record::undo_carets(bytes), format, |record| {
            pbs::details::parse(record, &Job::default(), flavour)
        });
    }
    text.split([' ', '\n'])
        .for_each(|word| check_id(pbs::actions::target(word)));
}

fn grid_engine(bytes: &[u8]) {
    usage::check(bytes);
    let text = String::from_utf8_lossy(bytes);
    let mut cell = sge::Cell::parse(&text, &text, &text, None);
    cell.add_instances(&text);
    let user = sge::access::Membership::parse(&text, "ana", &[]);
    let gpus_left = sge::queue_gpus::parse(&text, "gpu").unwrap_or_default();
    let mut listing = sge::jobs::Listing::new(&cell);
    bytes.chunks(61).for_each(|chunk| listing.push(chunk));
    let jobs = rows(listing.finish())
        .into_iter()
        .chain(rows(sge::history::parse(&text, &cell)));
    let capacity = sge::cell::capacities(&text, "gpu").into_values().max();
    let nodes = rows(sge::hosts::parse(&text, "gpu"))
        .into_iter()
        .map(|host| {
            let mut node = host.with_capacity(capacity);
            sge::queue_gpus::add_to_node(&mut node, &cell, &gpus_left);
            node
        });
    let queues = cell.queues(&text, &user).unwrap_or_default();
    judge(jobs, nodes, &queues.value);
    sge::details::LogMemory::default().learn(&[&Job::default()], &text);
    _ = sge::actions::time_limit_command(7, 60, &text);
    sge_requests::check(&text, &cell);
    sge::details::parse(
        &text,
        &Job {
            state: model::JobState::Pending,
            ..Job::default()
        },
        NOW,
    );
    text.split(['<', '>', '\n'])
        .for_each(|word| check_id(sge::actions::target(word)));
}

fn nvidia(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut cards = [nvidia::cards(&text, &nvidia::FIELDS), nvidia::lost(&text)].concat();
    nvidia::add_processes(&mut cards, &text);
    cards
        .iter_mut()
        .for_each(|card| card.continue_from(None, NOW));
    assert!(
        cards.iter().all(|card: &Telemetry| card.load <= Some(100)
            && (card.load.is_some() || card.quiet.is_none()))
    );
    nvidia::fixed(&text, &text);
    cgroup::job_in(&text);
    assert_eq!(nvidia::identities(&[7], &text, &text, &text).len(), 1);
}

/// Whatever a scan reports, each of its entries is one step down from its folder.
fn scan_reports(bytes: &[u8]) {
    let mut reports = quota::Reports::default();
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        reports.read(line, &mut |_| {});
    }
    let Some(scan) = reports.finish() else {
        return;
    };

    for entry in &scan.folder.entries {
        let path = std::path::Path::new("top").join(&entry.name);
        assert_eq!(path.parent(), Some("top".as_ref()));
    }
    for entry in scan.folder.ranked(model::Measure::Files) {
        assert!(!entry.label().contains(text::is_unsafe));
    }
}

fn quotas(bytes: &[u8]) {
    use quota::{beegfs, ceph, df, gpfs, lustre, moosefs, quota_tool, script, zfs};

    let text = String::from_utf8_lossy(bytes);
    let mount = quota::mounts::find(&text, "/m").unwrap_or_default();
    let place = quota::Place {
        directory: "/m".into(),
        mount,
        user: "u".into(),
        group: "g".into(),
        group_id: "1".into(),
        now: NOW,
    };
    scan_reports(bytes);

    let single = [
        df::parse_quota(&text, Some(&text)),
        lustre::parse_quota(&text),
        moosefs::parse_quota(&text),
        ceph::parse_quota(&text),
        zfs::parse_quota(&text),
    ];
    let lists = [
        quota_tool::parse_quotas(&text, &place),
        beegfs::parse_quotas(&text, Scope::User),
        script::parse_quotas(&text),
    ];
    let quotas = single
        .into_iter()
        .flatten()
        .chain(lists.concat())
        .chain(gpfs::parse_rows(&text).into_iter().map(|row| row.quota));
    quotas.for_each(|quota: Quota| {
        assert!(
            quota.fuller().share().is_none_or(f64::is_finite),
            "a limit of 0 is no limit"
        );
        assert_eq!(
            quota.alarm().is_some(),
            quota.state() > model::QuotaState::Ok
        );
    });
}

fn config(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    match Config::parse(&text, &scheduler::names()) {
        Ok(config) => assert!(
            config
                .hosts
                .iter()
                .flat_map(|host| &host.ssh)
                .all(|name| transport::check_destination(name).is_ok())
        ),
        Err(error) => assert!(error.0.starts_with("config.toml, line "), "{error}"),
    }
    for line in text.lines() {
        _ = (
            line.parse::<Key>(),
            Filter::parse(line, &[]).map(|filter| filter.accepts(line, &Job::default())),
        );
    }
}

fn plain_text(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    assert!(!text::clean(&text).contains(text::is_unsafe));
    assert_eq!(
        shlex::split(&transport::quote(&text)),
        Some(vec![text.replace('\0', "")])
    );

    let tools = [
        slurm::templates::TOOLS,
        pbs::templates::TOOLS,
        sge::interactive::TOOLS,
    ];
    for tools in tools {
        let id = tools.queued_jobs(&text).next().unwrap_or_default();
        assert!(!id.contains(char::is_whitespace));
        _ = (tools.tells_of_start(&text, id), tools.is_batch(&text));
    }

    let mut log = LogText::default();
    bytes.chunks(7).for_each(|chunk| log.push(chunk));

    let mut stream = hpctop::model::log::SafeStream::default();
    let streamed: String = bytes.chunks(7).map(|chunk| stream.push(chunk)).collect();
    let streamed = streamed + &stream.finish();

    let lines = log.numbers().map(|number| log.line(number));
    for line in lines.chain(streamed.split(['\n', '\r', '\t'])) {
        let is_style = |rest: &str| {
            rest.strip_prefix('[').is_some_and(|rest| {
                rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
                    .starts_with('m')
            })
        };
        assert!(
            line.split('\x1b').skip(1).all(is_style)
                && !line.contains(|c| c != '\x1b' && text::is_unsafe(c)),
            "{line:?}"
        );
    }
    let output = transport::Output {
        stdout: [b"hpctop-tail err 9 9\n", bytes].concat(),
        ..Default::default()
    };
    let tail: Tail = hpctop::source::tails::parse(&output).unwrap_or_default();
    assert_eq!(tail.bytes, bytes);
    if let Some(Cause { line, summary }) = Cause::in_tail(&tail) {
        assert!(!line.contains(text::is_unsafe) && summary.chars().count() <= 121);
    }
    for word in text.split_whitespace() {
        assert!(hostlist::expand(word, 500).unwrap_or_default().len() <= 500);
        _ = hostlist::contains(word, word);
        assert!(TaskSet::parse(word).is_none_or(|tasks| tasks.meets(&TaskSet::one(tasks.first()))));
        _ = (
            units::parse_bytes(word, 1024).map(units::bytes),
            units::parse_seconds(word).map(units::limit),
        );
    }
}

/// The bytes are both a node's reply and a log.
fn ports(bytes: &[u8]) {
    let read = Vec::from_iter(hpctop::source::ports::parse("n1", bytes));
    let search = model::PortSearch::new(&["n1".into()], &read, &model::LoggedUrl::all_in(bytes));

    for offer in &search.offers {
        let url = offer.local_url(9);
        let (scheme, rest) = url.as_str().split_once("://").unwrap();

        assert_eq!(offer.node, "n1");
        assert!(["http", "https"].contains(&scheme) && rest.starts_with("localhost:9/"));
        assert!(
            rest.chars()
                .all(|c| c.is_ascii_graphic() && !"'\"`$;\\".contains(c))
        );
    }
}

fn frames(bytes: &[u8]) {
    bytes
        .split_inclusive(|&byte| byte == b'\n')
        .for_each(|line| drop(frames::parse(line)));

    let mut marks = transport::visit::marks::Filter::new("T");
    let entered = [b"\x1eT:entered\n\x1eT", bytes].concat();
    let passed: usize = entered.chunks(7).map(|chunk| marks.feed(chunk).len()).sum();
    assert!(passed <= entered.len());

    let mut inflater = transport::gzip::Inflater::default();
    let gzip_header = b"\x1f\x8b\x08\0\0\0\0\0\0\x03";
    if inflater.push(&[gzip_header, bytes].concat()).is_ok() {
        _ = inflater.finish();
    }

    assert!(
        Batch::new(["x"], TOKEN)
            .split(bytes)
            .iter()
            .map(|output| output.stdout.len())
            .sum::<usize>()
            <= bytes.len()
    );
    if memchr::memmem::find(bytes, b"END!").is_none() {
        let mut lane = frames::Lane::new("END!");
        let passed: Vec<_> = [bytes, b"END!"]
            .concat()
            .chunks(5)
            .flat_map(|chunk| lane.push(chunk.into()).0)
            .collect();
        assert_eq!(passed, bytes);
    }
}
