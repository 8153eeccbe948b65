//! All that the engine asks of a management cluster. The tests put a model behind it, to crash at every write.

use jiff::Timestamp;
use kubectl_capi_shared::{client::Error, journal::Selection};
use serde_json::Value;

use crate::model::{Item, Key, Look, Snapshot};

pub trait Store {
    /// By the server's clock, which two runs on different hosts can agree on.
    fn now(&self) -> Timestamp;
    async fn look(&self, selection: &Selection, look: &Look) -> Result<Snapshot, Error>;
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error>;
    async fn create(&self, key: &Key, body: &Value) -> Result<Item, Error>;
    async fn replace(&self, key: &Key, body: &Value) -> Result<Item, Error>;
    /// A JSON merge patch.
    async fn patch(&self, key: &Key, patch: &Value) -> Result<Item, Error>;
    /// In the background, and only the object with this UID and, if given, this `resourceVersion`.
    async fn delete(&self, key: &Key, uid: &str, version: Option<&str>) -> Result<(), Error>;
}

/// Whether looking again and trying again may help. After some of these the write was applied all the same.
pub fn is_transient(error: &Error) -> bool {
    match error {
        Error::Api { code, .. } => matches!(code, 404 | 408 | 409 | 429 | 500..),
        Error::Dial(_) | Error::Timeout(_) | Error::Cut(_) | Error::Malformed(_) => true,
        _ => false,
    }
}
