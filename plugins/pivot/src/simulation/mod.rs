//! Two management clusters in memory, with a garbage collector and controllers, so that a test can stop at every write.
//! The same things are tried on real servers in `tests/pivot`.

#[path = "../../../../tests/pivot/fleet.rs"]
pub mod fleet;
mod model;

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use kubectl_capi_shared::journal::{self, Census, Endpoint, Journal, Phase, Selection, Side};
pub use model::Model;
use model::Port;

use crate::{
    appliers::{self, Appliers},
    engine::{
        Engine, Halt, Pace,
        lock::{Lock, record_key},
    },
    model::{Key, Look, Sides, Snapshot, cluster_key},
    plan::Plan,
    progress::Progress,
    step::{
        State,
        recover::{self, Intent},
    },
};

pub type World = Sides<Model>;

/// What goes wrong in one run.
#[derive(Clone, Copy, Default)]
pub struct Weather {
    /// Shuffles the writes that are made at once.
    pub seed: u64,
    /// The write, counted from 1, that fails.
    pub failing: Option<usize>,
    /// That write is applied all the same.
    pub applied: bool,
    pub lost: Option<Side>,
}

#[derive(Default)]
pub struct Run {
    /// The world after each write, which is where a kill at that moment leaves it.
    pub history: Vec<World>,
    pub end: World,
    /// The code of whatever refused or stopped it.
    pub stopped: Option<&'static str>,
}

fn journal_key() -> Key {
    record_key(journal::DEFAULT_NAMESPACE, journal::JOURNAL_NAME)
}

/// `names` are Clusters of namespace `a`.
pub fn select(source: &Snapshot, names: &[&str], all: bool) -> Selection {
    let entry = |name: &&str| {
        let cluster = journal::Cluster { namespace: "a".into(), name: (*name).into(), ..Default::default() };
        let item = &source.items[&cluster_key(&cluster)];
        journal::Cluster { uid: item.uid.clone(), paused: item.at("spec.paused").bool(), ..cluster }
    };
    Selection {
        clusters: names.iter().map(entry).collect(),
        all,
        namespaces: ["a".into()].into(),
        ..Selection::default()
    }
}

pub fn stored(model: &Model) -> Option<Journal> {
    model.item(&journal_key()).map(|item| Journal::from_data(item.at("data")).unwrap())
}

fn state(world: &World, lost: Option<Side>) -> State {
    let seen =
        Sides::from_fn(
            |side| if lost == Some(side) { Snapshot::default() } else { world[side].look(&Look::Everything) },
        );
    State { seen, lost, ..State::default() }
}

pub fn begin(world: &World, names: &[&str], all: bool, weather: Weather) -> Run {
    let state = state(world, None);
    let selection = select(&state.seen.source, names, all);
    let plan = Plan::new(&state.seen.source, &selection);
    let suspensions = Appliers::of(&plan, &state.seen.source).found.into_iter().map(appliers::suspension).collect();
    let journal = Journal {
        id: format!("{names:?}"),
        side: Side::Source,
        phase: Phase::Freeze,
        started: jiff::Timestamp::UNIX_EPOCH,
        source: Endpoint::default(),
        target: Endpoint::default(),
        holder: None,
        selection,
        suspensions,
        leaving: Census::default(),
        backup: None,
    };
    drive(world, journal, state, weather)
}

pub fn recover(world: &World, intent: Intent, weather: Weather) -> Run {
    let stored = Sides::from_fn(|side| stored(&world[side]).filter(|_| weather.lost != Some(side)));
    let idle = |stopped| Run { history: Vec::new(), end: world.clone(), stopped };
    let Some(journal) = stored.source.clone().or(stored.target.clone()) else { return idle(None) };
    let state = state(world, weather.lost);
    match recover::phase(intent, &journal, Sides::from_fn(|side| stored[side].as_ref().map(|j| j.phase)), &state) {
        Ok(phase) => drive(world, Journal { phase, ..journal }, state, weather),
        Err(refusal) => idle(Some(refusal.code)),
    }
}

fn drive(world: &World, journal: Journal, state: State, weather: Weather) -> Run {
    let versions = Sides::from_fn(|side| world[side].item(&journal_key()).map(|item| item.version.clone()));
    let run = RefCell::new(Run { history: Vec::new(), end: world.clone(), stopped: None });
    let (writes, dice) = (Cell::new(0), Cell::new(weather.seed));
    let ports = Sides::from_fn(|side| Port { side, run: &run, weather, writes: &writes, dice: &dice });
    let stores = Sides::from_fn(|side| (weather.lost != Some(side)).then_some(&ports[side]));
    let pace = Pace { tick: Duration::ZERO, timeout: Duration::from_secs(60) };
    let lock = Lock::new(
        stores,
        journal_key(),
        journal::Holder::this_process(crate::model::random_id()),
        journal.clone(),
        versions,
        pace,
    );
    let (progress, interrupted) = (Progress::default(), Cell::new(false));
    let engine = Engine { stores, lock: &lock, state, pace, progress: &progress, interrupted: &interrupted };
    let work = async { lock.save(&journal).await.map(|()| engine)?.run().await };
    let outcome = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(work);
    let stopped = outcome.err().map(|halt| match halt {
        Halt::Stopped(findings) => findings[0].code,
        other => panic!("{other:?}"),
    });
    Run { stopped, ..run.take() }
}
