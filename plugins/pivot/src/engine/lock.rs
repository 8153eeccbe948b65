//! The journal's two ConfigMaps. Whoever is named in them holds the lock; every write is guarded by `resourceVersion`.

use std::time::{Duration, Instant};

use kubectl_capi_shared::{
    client::Error,
    journal::{self, Holder, Journal, Side},
};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::{Halt, Pace};
use crate::{
    model::{Item, Key, SIDES, Sides},
    store::{Store, is_transient},
};

const HEARTBEAT: Duration = Duration::from_secs(4);
/// A holder that has not renewed the lock for this long writes nothing until it has.
const LEASE: Duration = Duration::from_secs(10);

pub fn record_key(namespace: &str, name: &str) -> Key {
    Key::new("", "ConfigMap", namespace, name)
}

/// One of our ConfigMaps, to be created or to replace `version`.
pub async fn store_record(store: &impl Store, key: &Key, data: Value, version: Option<&str>) -> Result<Item, Error> {
    let metadata = json!({"name": key.name, "namespace": key.namespace, "labels": {journal::LABEL: key.name}, "resourceVersion": version});
    let body = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    if version.is_some() { store.replace(key, &body).await } else { store.create(key, &body).await }
}

pub struct Lock<'a, S> {
    /// The sides that keep a journal.
    stores: Sides<Option<&'a S>>,
    key: Key,
    me: Holder,
    pace: Pace,
    held: Mutex<Held>,
    renewed: std::cell::Cell<Option<Instant>>,
}

struct Held {
    /// As the side that decides last stored it.
    journal: Journal,
    versions: Sides<Option<String>>,
    /// We have given the lock up, or lost it.
    over: bool,
}

impl<'a, S: Store> Lock<'a, S> {
    /// Writes nothing. `versions` are those of the journals that are to be taken over.
    pub fn new(
        stores: Sides<Option<&'a S>>,
        key: Key,
        me: Holder,
        journal: Journal,
        versions: Sides<Option<String>>,
        pace: Pace,
    ) -> Self {
        Self { stores, key, me, pace, held: Mutex::new(Held { journal, versions, over: false }), renewed: None.into() }
    }

    pub fn namespace(&self) -> &str {
        &self.key.namespace
    }

    pub async fn journal(&self) -> Journal {
        self.held.lock().await.journal.clone()
    }

    /// Stores the journal on both sides, the source first.
    pub async fn save(&self, journal: &Journal) -> Result<(), Halt> {
        self.save_held(&mut *self.held.lock().await, journal).await
    }

    async fn save_held(&self, held: &mut Held, journal: &Journal) -> Result<(), Halt> {
        let started = Instant::now();
        for side in SIDES {
            let Some(store) = self.stores[side] else { continue };
            if held.over {
                return Err(Halt::Locked(side));
            }
            let holder = Some(Holder { heartbeat: store.now(), ..self.me.clone() });
            let data = Journal { side, holder, ..journal.clone() }.to_data();
            let stored = self.put(side, store, &data, held.versions[side].clone()).await;
            held.over = matches!(stored, Err(Halt::Locked(_))) && self.renewed.get().is_some();
            held.versions[side] = Some(stored?);
            held.journal = journal.clone();
        }
        self.renewed.set(Some(started));
        Ok(())
    }

    async fn put(&self, side: Side, store: &S, data: &Value, mut version: Option<String>) -> Result<String, Halt> {
        let mut failures = 0;
        loop {
            let error = match store_record(store, &self.key, data.clone(), version.as_deref()).await {
                Ok(stored) => return Ok(stored.version),
                Err(error) => error,
            };
            let may_pass = is_transient(&error);
            if may_pass {
                // The write, or an earlier one of ours, may have been applied with its answer lost.
                match store.get(&self.key).await {
                    Ok(Some(found)) if found.content["data"] == *data => return Ok(found.version),
                    Ok(Some(found)) if self.is_mine(&found) => version = Some(found.version),
                    Ok(found) if found.as_ref().map(|found| &found.version) != version.as_ref() => {
                        return Err(Halt::Locked(side));
                    }
                    _ => {}
                }
            }
            if !may_pass || !self.pace.retry(&mut failures).await {
                return Err(Halt::request(side, "write the journal", error));
            }
        }
    }

    fn is_mine(&self, record: &Item) -> bool {
        Journal::from_data(record.at("data"))
            .is_ok_and(|found| found.holder.is_some_and(|holder| holder.run == self.me.run))
    }

    async fn renew_if_older(&self, age: Duration) -> Result<(), Halt> {
        let is_due = || self.renewed.get().is_none_or(|at| at.elapsed() >= age);
        if !is_due() {
            return Ok(());
        }
        let mut held = self.held.lock().await;
        let journal = held.journal.clone();
        if is_due() { self.save_held(&mut held, &journal).await } else { Ok(()) }
    }

    /// Called before each write, so that a run that was asleep does not go on after another has taken over.
    pub async fn ensure(&self) -> Result<(), Halt> {
        self.renew_if_older(LEASE).await
    }

    /// Keeps the lock while the work waits on other things. Ends only when the lock is lost.
    pub async fn beat(&self) -> Halt {
        loop {
            tokio::time::sleep(HEARTBEAT / 4).await;
            if let Err(lost @ Halt::Locked(_)) = self.renew_if_older(HEARTBEAT).await {
                return lost;
            }
        }
    }

    /// Deletes the journals, the source's last.
    pub async fn unlock(&self) -> Result<(), Halt> {
        let mut held = self.held.lock().await;
        for side in SIDES.into_iter().rev() {
            let Some(store) = self.stores[side] else { continue };
            let delete = async || match store.get(&self.key).await? {
                Some(found) if self.is_mine(&found) => store.delete(&self.key, &found.uid, Some(&found.version)).await,
                _ => Ok(()),
            };
            self.pace.persist(delete).await.map_err(|error| Halt::request(side, "delete the journal", error))?;
        }
        held.over = true;
        Ok(())
    }

    /// Lets the next run take over at once, from any host. Returns the journal as it is stored, if it could be read.
    pub async fn release(&self) -> Option<Journal> {
        let mut decisive = None;
        for side in SIDES.into_iter().rev() {
            let Some(store) = self.stores[side] else { continue };
            let found = store.get(&self.key).await.ok().flatten();
            decisive = found.as_ref().and_then(|found| Journal::from_data(found.at("data")).ok());
            if let Some((found, journal)) = found.filter(|found| self.is_mine(found)).zip(decisive.clone()) {
                // If this fails, the heartbeat runs out instead.
                let _ =
                    store_record(store, &self.key, Journal { holder: None, ..journal }.to_data(), Some(&found.version))
                        .await;
            }
        }
        decisive
    }
}
