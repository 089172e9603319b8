//! The generic polled source, on its own.

use super::{fake::Cluster, pass};
use crate::{
    config::Host,
    poll::{
        Demand, Need, Session, SourceName, Store,
        pace::seconds,
        sources::{AfterRead, Poller, Source, Trigger},
    },
    source::{Error, Partial},
};
use std::{
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{sync::watch, time::Instant};

#[derive(Clone, Copy, PartialEq)]
enum Reply {
    Good,
    Bad,
    Last,
}

/// A connection on which a test polls a source of its own.
struct Bench {
    poller: Poller,
    demand: watch::Sender<Demand>,
    began: Instant,
    /// The second at which each read was made.
    reads: Arc<Mutex<Vec<u64>>>,
}

impl Bench {
    async fn new(min_interval: Duration) -> Self {
        let host = Host {
            min_interval: Some(min_interval),
            ..Host::named("a")
        };
        let context = Arc::new(Cluster::default().context());
        let store = Arc::new(Store::new(host, context, None));

        let demand = watch::Sender::new(queues(Need::Shown));
        let poller = Poller {
            session: Arc::new(store.connect(None).await.unwrap()),
            demand: demand.subscribe(),
            refreshes: watch::channel(()).1,
        };
        Self {
            poller,
            demand,
            began: Instant::now(),
            reads: Arc::default(),
        }
    }

    /// A source that is read every 10 s while the queues are shown. After `replies`, all are good.
    fn source(&self, replies: &'static [Reply]) -> Source {
        let began = self.began;
        let reads = self.reads.clone();

        let read = move |session: Arc<Session>| {
            let mut reads = reads.lock().unwrap();
            let reply = replies.get(reads.len()).copied().unwrap_or(Reply::Good);
            reads.push(began.elapsed().as_secs());

            let result = match reply {
                Reply::Bad => Err(Error::Unreachable("down".to_owned())),
                Reply::Good | Reply::Last => Ok(Partial::default()),
            };
            session.record(result, |snapshot| &mut snapshot.queues);

            std::future::ready(match reply {
                Reply::Last => AfterRead::Stop,
                Reply::Good | Reply::Bad => AfterRead::Continue,
            })
        };

        Source::new(
            SourceName::Queues,
            |now| (now.demand.queues == Need::Shown).then_some(seconds(10)),
            read,
        )
    }

    fn start(&self, source: Source) {
        let poller = self.poller.clone();
        tokio::spawn(async move { poller.poll(source).await });
    }

    fn reads(&self) -> Vec<u64> {
        self.reads.lock().unwrap().clone()
    }

    fn shown_pace(&self) -> Option<Duration> {
        self.poller.snapshot().queues.pace
    }
}

fn queues(need: Need) -> Demand {
    Demand {
        queues: need,
        ..Demand::default()
    }
}

#[tokio::test(start_paused = true)]
async fn a_source_is_read_only_while_it_is_needed() {
    let bench = Bench::new(Duration::ZERO).await;
    bench.start(bench.source(&[]));
    pass(25).await;
    assert_eq!(bench.shown_pace(), Some(seconds(10)));

    bench.demand.send_replace(queues(Need::None));
    pass(76).await;
    assert_eq!(bench.shown_pace(), None);

    bench.demand.send_replace(queues(Need::Shown));
    pass(15).await;
    assert_eq!(bench.reads(), [0, 10, 20, 101, 111]);
}

#[tokio::test(start_paused = true)]
async fn the_sites_rule_slows_only_the_sources_that_obey_it() {
    let obeying = Bench::new(seconds(30)).await;
    let exempt = Bench::new(seconds(30)).await;
    obeying.start(obeying.source(&[]));
    exempt.start(exempt.source(&[]).ignoring_min_interval());
    pass(35).await;

    assert_eq!(obeying.reads(), [0, 30]);
    assert_eq!(obeying.shown_pace(), Some(seconds(30)));
    assert_eq!(exempt.reads(), [0, 10, 20, 30]);
}

#[tokio::test(start_paused = true)]
async fn only_a_source_that_has_worked_is_retried_sooner() {
    use Reply::{Bad, Good};

    let bench = Bench::new(Duration::ZERO).await;
    let source = bench.source(&[Bad, Good, Bad, Bad, Good]);
    bench.start(source.retrying_every(seconds(2)));
    pass(35).await;

    assert_eq!(bench.reads(), [0, 10, 20, 22, 24, 34]);
}

#[tokio::test(start_paused = true)]
async fn a_source_that_stops_shows_no_pace() {
    let bench = Bench::new(Duration::ZERO).await;
    bench.start(bench.source(&[Reply::Good, Reply::Last]));
    pass(60).await;

    assert_eq!(bench.reads(), [0, 10]);
    assert_eq!(bench.shown_pace(), None);
}

#[tokio::test(start_paused = true)]
async fn a_triggered_source_waits_for_its_snapshot() {
    let bench = Bench::new(Duration::ZERO).await;
    let trigger = Trigger::Snapshot(|now| now.snapshot.skew != 0);
    bench.start(bench.source(&[]).triggered_by(trigger));

    for skew in [0, 0, 7] {
        pass(20).await;
        let store = &bench.poller.session.store;
        store.change(|snapshot| snapshot.skew = skew);
    }
    pass(60).await;

    assert_eq!(bench.reads(), [60]);
}
