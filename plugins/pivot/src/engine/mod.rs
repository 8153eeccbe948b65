//! Carries out the steps. It decides nothing about the objects: after any doubt it looks again and asks [`step::next`].

mod forward;
pub mod lock;
mod pace;
mod remove;
#[cfg(test)]
mod tests;

use std::{cell::Cell, collections::HashMap, path::Path, time::Instant};

use futures_util::{StreamExt, future::try_join, stream};
use kubectl_capi_shared::{
    client::Error,
    journal::{Journal, Side},
    output,
    report::{Finding, Severity},
};
use lock::Lock;
pub use pace::Pace;
use remove::{Removal, remove};

use crate::{
    backup, findings,
    model::{Item, Key, Look, SIDES, Sides},
    plan::Plan,
    progress::Progress,
    step::{self, Action, State, Step, Write},
    store::{Store, is_transient},
};

/// Below the client's own limit, so that a delete never queues behind other writes while its race is on.
const WRITES_AT_ONCE: usize = 24;
/// Writes to one object in one phase. More means that something keeps undoing them.
const MOST_WRITES: u32 = 12;
/// About three seconds.
const PATIENT_POLLS: u32 = 10;

/// Why a run ended before its pivot did.
#[derive(Debug)]
pub enum Halt {
    Interrupted,
    /// Another run holds this side's journal.
    Locked(Side),
    Request {
        side: Side,
        action: String,
        error: Error,
    },
    Stopped(Vec<Finding>),
}

impl Halt {
    fn request(side: Side, action: impl Into<String>, error: Error) -> Self {
        Self::Request { side, action: action.into(), error }
    }

    fn about(code: &'static str, write: &Write, summary: String, advice: &str) -> Self {
        Self::Stopped(vec![findings::error(code, write.side, &write.key, summary).advise(advice)])
    }
}

pub struct Engine<'a, S> {
    /// None for a lost side.
    pub stores: Sides<Option<&'a S>>,
    pub lock: &'a Lock<'a, S>,
    pub state: State,
    pub pace: Pace,
    pub progress: &'a Progress,
    pub interrupted: &'a Cell<bool>,
}

/// What one phase has used up.
#[derive(Default)]
struct Spent {
    waiting_since: Option<Instant>,
    polls: u32,
    failures: u32,
    writes: HashMap<(bool, Key), u32>,
}

impl<S: Store> Engine<'_, S> {
    /// Runs the pivot in the lock's journal to its end.
    pub async fn run(mut self) -> Result<(), Halt> {
        let lock = self.lock;
        tokio::select! {
            biased;
            outcome = self.drive() => outcome,
            lost = lock.beat() => Err(lost),
        }
    }

    async fn drive(&mut self) -> Result<(), Halt> {
        let (mut journal, mut spent) = (self.lock.journal().await, Spent::default());
        self.progress.enter(journal.phase);
        loop {
            if self.interrupted.get() {
                return Err(Halt::Interrupted);
            }
            self.state.impatient = spent.polls >= PATIENT_POLLS;
            match step::next(&journal, &self.state) {
                Step::Write(writes) => self.write(&journal, &writes, &mut spent).await?,
                Step::Look(looks) => self.look(&journal, looks).await?,
                Step::Wait { side, look, why } => {
                    let waited = spent.waiting_since.get_or_insert_with(Instant::now).elapsed();
                    if spent.polls > 0 && waited >= self.pace.timeout {
                        return Err(Halt::Stopped(vec![*why]));
                    }
                    self.progress.waiting(&why.summary);
                    self.pace.poll(spent.polls).await;
                    spent.polls += 1;
                    self.look(&journal, Sides::from_fn(|of| (of == side).then(|| look.clone()))).await?;
                }
                Step::Record(next) => {
                    self.lock.save(&next).await?;
                    let before = std::mem::replace(&mut journal, *next);
                    if before.phase == journal.phase {
                        self.look_again(&journal).await?;
                    } else {
                        spent = Spent::default();
                        self.progress.enter(journal.phase);
                    }
                }
                Step::Backup => {
                    let plan = Plan::new(&self.state.seen.source, &journal.selection);
                    let folder = Path::new(journal.backup.as_deref().unwrap_or_default());
                    backup::write(folder, &plan, &journal.id).map_err(|problem| {
                        Halt::Stopped(vec![Finding::new(Severity::Error, "backup-failed", problem)])
                    })?;
                    self.state.backed_up = true;
                }
                Step::Forward => {
                    for (side, store) in SIDES.into_iter().filter_map(|side| Some((side, self.stores[side]?))) {
                        let update = async || forward::update(store, side, self.lock.namespace(), &journal).await;
                        self.pace
                            .persist(update)
                            .await
                            .map_err(|error| Halt::request(side, "record the move", error))?;
                    }
                    self.state.forwarded = true;
                }
                Step::Unlock => return self.lock.unlock().await.inspect(|()| self.progress.complete()),
                Step::Stop(findings) => return Err(Halt::Stopped(findings)),
            }
        }
    }

    async fn look_again(&mut self, journal: &Journal) -> Result<(), Halt> {
        self.look(journal, Sides { source: Some(Look::Everything), target: Some(Look::Movable) }).await
    }

    async fn look(&mut self, journal: &Journal, looks: Sides<Option<Look>>) -> Result<(), Halt> {
        let take = async |side: Side| {
            let Some((store, look)) = self.stores[side].zip(looks[side].as_ref()) else { return Ok(None) };
            let seen = self.pace.persist(async || store.look(&journal.selection, look).await).await;
            seen.map(|seen| Some((look, seen))).map_err(|error| Halt::request(side, "read the objects", error))
        };
        let (source, target) = try_join(take(Side::Source), take(Side::Target)).await?;
        for (side, taken) in SIDES.into_iter().zip([source, target]) {
            if let Some((look, seen)) = taken {
                self.state.seen[side].update(look, seen);
            }
        }
        Ok(())
    }

    async fn write(&mut self, journal: &Journal, writes: &[Write], spent: &mut Spent) -> Result<(), Halt> {
        for write in writes {
            let made = spent.writes.entry((write.side == Side::Source, write.key.clone())).or_default();
            *made += 1;
            if *made > MOST_WRITES {
                let summary =
                    format!("On the {}, something keeps changing {}, or undoing what we write.", write.side, write.key);
                return Err(Halt::about(
                    "keeps-changing",
                    write,
                    summary,
                    "Its managedFields name the writer. Stop it, then resume.",
                ));
            }
        }
        let failed = Cell::new(false);
        let attempt = async |write| {
            // What has begun is finished, so that a stop leaves no object between two of its writes.
            if failed.get() || self.interrupted.get() {
                return None;
            }
            let outcome = self.apply(write).await;
            failed.set(failed.get() || outcome.is_err());
            self.progress.advance();
            Some((write, outcome))
        };
        let outcomes: Vec<_> = stream::iter(writes).map(attempt).buffer_unordered(WRITES_AT_ONCE).collect().await;

        SIDES.into_iter().for_each(|side| self.state.seen[side].fresh = None);
        self.state.backed_up = false;
        let (mut passing, mut progressed) = (None, false);
        for (write, outcome) in outcomes.into_iter().flatten() {
            progressed |= outcome.is_ok();
            match outcome {
                Ok(Some(item)) => self.state.seen[write.side].put(item),
                Ok(None) => drop(self.state.seen[write.side].items.remove(&write.key)),
                Err(Halt::Request { side, action, error }) if may_pass(write, &error) => {
                    output::log(1, || format!("could not {action} on the {side}, and will look again: {error}"));
                    passing = Some(Halt::Request { side, action, error });
                }
                Err(halt) => return Err(halt),
            }
        }
        if progressed {
            spent.failures = 0;
        }
        match passing {
            Some(_) if self.pace.retry(&mut spent.failures).await => self.look_again(journal).await,
            Some(halt) => Err(halt),
            None => Ok(()),
        }
    }

    /// Returns the object as it is now, or none if it is gone.
    async fn apply(&self, write: &Write) -> Result<Option<Item>, Halt> {
        self.lock.ensure().await?;
        let (key, store) = (&write.key, self.stores[write.side].expect("nothing is seen of a lost side"));
        let (verb, outcome) = match &write.action {
            Action::Create(body) => ("create", store.create(key, body).await.map(Some)),
            Action::Replace(body) => ("update", store.replace(key, body).await.map(Some)),
            Action::Patch(patch) => ("patch", store.patch(key, patch).await.map(Some)),
            Action::Remove { uid, version, clear } => match remove(store, key, uid, version.as_deref(), clear).await {
                Ok(Removal::Contested) => {
                    let summary = format!(
                        "The controller of {key} keeps putting its finalizer back, and does not report Paused=True. \
                         If it saw the deletion, it might destroy the real thing."
                    );
                    let advice = format!("Scale that controller to zero on the {}, then go on.", write.side);
                    return Err(Halt::about("finalizer-contested", write, summary, &advice));
                }
                removed => ("delete", removed.map(|_| None)),
            },
        };
        outcome.map_err(|error| Halt::request(write.side, format!("{verb} {} {}", key.kind, key.path()), error))
    }
}

/// A webhook that guards a class or a pool in use judges by a cache, which may still have the users we just deleted.
fn may_pass(write: &Write, error: &Error) -> bool {
    is_transient(error)
        || (matches!(write.action, Action::Remove { .. }) && error.to_string().starts_with("admission webhook"))
}
