//! Leaves word on the source of where its Clusters went, and takes old word of them off the target.

use jiff::Timestamp;
use kubectl_capi_shared::{
    client::Error,
    journal::{self, Forwarding, Journal, Side},
    output,
};

use super::lock::{record_key, store_record};
use crate::store::Store;

pub async fn update(store: &impl Store, side: Side, namespace: &str, journal: &Journal) -> Result<(), Error> {
    let key = record_key(namespace, journal::FORWARDING_NAME);
    let stored = store.get(&key).await?;
    let before = match stored.as_ref().map(|stored| Forwarding::from_data(stored.at("data"))) {
        Some(Ok(forwarding)) => forwarding,
        Some(Err(newer @ journal::Error::Version(_))) => {
            output::warning(&format!("the {side}'s record of moved clusters is left as it is: {newer}"));
            return Ok(());
        }
        _ => Forwarding::default(),
    };
    let mut after = before.clone();
    match side {
        Side::Source if before.0.iter().any(|forward| forward.pivot == journal.id) => {}
        Side::Source => {
            after.record(journal, Timestamp::from_second(store.now().as_second()).unwrap_or(journal.started))
        }
        Side::Target => after.forget(journal),
    }
    match stored {
        _ if after == before => Ok(()),
        Some(stored) if after.0.is_empty() => store.delete(&key, &stored.uid, Some(&stored.version)).await,
        _ => store_record(store, &key, after.to_data(), stored.as_ref().map(|stored| stored.version.as_str()))
            .await
            .map(drop),
    }
}
