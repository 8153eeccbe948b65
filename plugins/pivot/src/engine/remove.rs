//! Deletes an object so that its controller never takes it for a request to destroy the real thing.

use kubectl_capi_shared::client::Error;
use serde_json::Value;

use crate::{model::Key, store::Store};

/// Lost races after which an object that is known to be paused is deleted first and cleared after.
const RACES_IF_PAUSED: usize = 3;
const MOST_RACES: usize = 12;

#[derive(Debug, PartialEq, Eq)]
pub enum Removal {
    Gone,
    /// Its controller puts its finalizer back every time, and does not say that it is paused.
    Contested,
}

/// An object without finalizers goes at once, and never shows a `deletionTimestamp`. But controllers put their
/// finalizers back even when paused, so the delete holds only for the version that had none.
pub async fn remove(
    store: &impl Store,
    key: &Key,
    uid: &str,
    version: Option<&str>,
    clear: &Value,
) -> Result<Removal, Error> {
    let race = async {
        let delete = async |version| match store.delete(key, uid, version).await {
            Err(Error::Api { code: 409, .. }) => Ok(false),
            deleted => deleted.map(|()| true),
        };
        if version.is_some() && delete(version).await? {
            return Ok(Removal::Gone);
        }
        for races in 1..=MOST_RACES {
            let cleared = store.patch(key, clear).await?;
            if cleared.finalizers.is_empty() {
                match store.delete(key, uid, Some(&cleared.version)).await {
                    Err(Error::Api { code: 409, .. }) if !cleared.terminating => {}
                    deleted => return deleted.map(|()| Removal::Gone),
                }
            }
            if races >= RACES_IF_PAUSED && cleared.reports_paused == Some(true) {
                store.delete(key, uid, None).await?;
                return store.patch(key, clear).await.map(|_| Removal::Gone);
            }
        }
        Ok(Removal::Contested)
    };
    match race.await {
        Err(Error::Api { code: 404, .. }) => Ok(Removal::Gone),
        outcome => outcome,
    }
}
