//! Parsing, sorting, filtering and drawing at scale: `cargo bench`.

#![allow(clippy::unwrap_used)]

mod drawing;
mod replay;

use criterion::{Criterion, criterion_group, criterion_main};
use hpctop::{
    app::{
        App,
        job_rows::{JobQuery, JobRows, Sort},
        typed_filter::TypedFilter,
    },
    config::{Column, Config, Host, Rates},
    model::{GpuGroup, Inventory, Job, Node, NodeState, Survey},
    poll::{Link, Snapshot},
    source::{
        scheduler::pbs::{self, Flavour, record::Format},
        scheduler::slurm::jobs::{Known, Listing},
    },
};
use std::{sync::Arc, time::Duration};

const TOKEN: &str = "~5e1f09ab";
const CHUNK: usize = 64 << 10;
const NOW: i64 = 1_798_100_000;

fn squeue(count: usize) -> Vec<u8> {
    let record = |number: usize| {
        let (id, name) = (1_000_000 + number, number * 7919 % 100_003);
        let (state, node) = if number % 3 == 2 {
            ("PENDING|Priority", String::new())
        } else {
            ("RUNNING|None", format!("node{}", number % 10_000))
        };
        let gpus = if number.is_multiple_of(6) {
            "gres:gpu:a100:1"
        } else {
            "N/A"
        };
        // A few jobs wait for an earlier one of the same user, so that trees are arranged too.
        let dependency = if number % 48 == 2 && number >= 500 {
            format!("afterok:{}(unfulfilled)", id - 500)
        } else {
            "(null)".to_owned()
        };
        format!(
            "{id}|{id}|gpu|user{}|lab|{dependency}|{state}|1000|1798000000|1798000060|1798604860|7-00:00:00|1|{node}|1|cpu=4,mem=16G,node=1|{gpus}|N/A|N/A|0|run-{name}|\n",
            number % 500
        )
    };
    (0..count)
        .map(record)
        .collect::<String>()
        .replace('|', TOKEN)
        .into_bytes()
}

fn parse_squeue(bytes: &[u8], known: &mut Known) -> Vec<Arc<Job>> {
    let mut listing = Listing::new(TOKEN, known);
    bytes.chunks(CHUNK).for_each(|chunk| listing.push(chunk));
    listing.finish().unwrap().value
}

/// Four GPUs each.
fn nodes(count: u32) -> Vec<Arc<Node>> {
    let node = |number: u32| Node {
        name: format!("node{number}").into(),
        state: NodeState::by_load(number % 5 * 8, 32),
        queues: vec![format!("part{}", number / 500).into(), "gpu".into()],
        cpus_total: Some(32),
        cpus_used: Some(number % 5 * 8),
        gpus: vec![GpuGroup {
            model: "a100".into(),
            total: 4,
            used: Some(number % 5),
            devices: (0..number % 5).collect(),
        }],
        ..Node::default()
    };
    (0..count).map(node).map(Arc::new).collect()
}

fn inventory(nodes: &[Arc<Node>], jobs: &[Arc<Job>]) -> Inventory {
    Inventory::new(
        Survey {
            nodes,
            jobs,
            ..Survey::default()
        }
        .gpus(),
        jobs,
        true,
        None,
    )
}

fn app(jobs: usize, node_count: u32) -> App {
    let (jobs, nodes) = (
        parse_squeue(&squeue(jobs), &mut Known::default()),
        nodes(node_count),
    );
    let mut host = Snapshot {
        link: Link::Up,
        inventory: Arc::new(inventory(&nodes, &jobs)),
        ..Snapshot::new(Host::named("big"))
    };
    (host.mine.value, host.nodes.value) = (Some(Arc::new(jobs)), Some(Arc::new(nodes)));
    host.history = host.mine.clone();
    App::new(Config::default(), vec![Arc::new(host)], NOW)
}

fn parsing(criterion: &mut Criterion) {
    let (bytes, mut known) = (squeue(100_000), Known::default());
    criterion.bench_function("parse/slurm 100k, first", |bench| {
        bench.iter(|| parse_squeue(&bytes, &mut Known::default()))
    });
    criterion.bench_function("parse/slurm 100k, again", |bench| {
        bench.iter(|| parse_squeue(&bytes, &mut known))
    });

    let captures = [
        (
            "torque",
            "torque-6.1.3/qstat-x-t.xml",
            Format::Xml,
            Flavour::Torque,
            32,
        ),
        (
            "pbs",
            "openpbs-23.06.06/qstat-f-w-t.txt",
            Format::Text,
            Flavour::OpenPbs,
            31,
        ),
    ];
    for (name, file, format, flavour, jobs) in captures {
        let bytes = std::fs::read(format!("tests/samples/{file}"))
            .unwrap()
            .repeat(10_000usize.div_ceil(jobs));
        let parse = || {
            let mut listing = pbs::jobs::Listing::new(format, flavour, "ngpus");
            bytes.chunks(CHUNK).for_each(|chunk| listing.push(chunk));
            listing.finish().unwrap().value
        };
        assert!(parse().len() >= 10_000);
        criterion.bench_function(
            &format!("parse/{name} 10k, {} MB", bytes.len() / 1_000_000),
            |bench| bench.iter(parse),
        );
    }
}

/// What the worker does for the job table.
fn job_rows(app: &App, filter: &TypedFilter, sort: Sort) -> JobRows {
    let query = JobQuery {
        sort: Some(sort),
        ..JobQuery::default()
    };

    JobRows::new(&app.shared.hosts, filter, &query)
}

fn indexing(criterion: &mut Criterion) {
    let app = app(100_000, 0);

    for column in [Column::Id, Column::Name, Column::User, Column::Time] {
        criterion.bench_function(&format!("sort/100k by {}", column.name()), |bench| {
            bench.iter(|| job_rows(&app, &TypedFilter::default(), Sort::by(column)))
        });
    }

    for text in ["r", "z", "run-77", "state:pending user:user7"] {
        let filter = TypedFilter::new(text.to_owned(), &app.shared.config);
        criterion.bench_function(&format!("filter/100k by {text}"), |bench| {
            bench.iter(|| job_rows(&app, &filter, Sort::default()))
        });
    }

    let (nodes, jobs) = (
        nodes(5000),
        parse_squeue(&squeue(30_000), &mut Known::default()),
    );
    criterion.bench_function("status/20k GPUs", |bench| {
        bench.iter(|| inventory(&nodes, &jobs))
    });
}

/// The dearest case: a job's rate hangs on the features of its node.
fn costing(criterion: &mut Criterion) {
    let mut app = app(100_000, 10_000);
    let rates = Rates {
        node: 1.0,
        gpu: 2.0,
        queues: Vec::new(),
        features: vec![("fat".to_owned(), 3.0)],
    };
    Arc::make_mut(&mut app.shared.hosts[0]).host = Arc::new(Host {
        rates: Some(rates),
        ..Host::named("big")
    });

    criterion.bench_function("sort/100k by cost", |bench| {
        bench.iter(|| job_rows(&app, &TypedFilter::default(), Sort::by(Column::Cost)))
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = parsing, indexing, costing, replay::arrays, replay::rerun::failed_tasks, drawing::views, drawing::measured_cards, drawing::an_array, drawing::inspecting
}
criterion_main!(benches);
