//! What a live server and a snapshot both offer.

use jiff::Timestamp;
use kubectl_capi_shared::{
    client,
    discovery::{Discovery, Resource},
    report::{GapCode, Source},
};

use crate::evidence::{Failure, Found, LogRead, Read, Unreached, log::Log};

/// How much of a log's end is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Usual,
    Longer,
}

impl Reach {
    /// In lines and in bytes.
    pub fn size(self) -> (usize, usize) {
        match self {
            Self::Usual => (3000, 8 << 20),
            Self::Longer => (50_000, 64 << 20),
        }
    }

    pub fn mark_cut(self, log: &mut Log) {
        let (lines, bytes) = self.size();
        log.has_more = self == Self::Usual;
        log.cut = Some(Failure {
            code: GapCode::Skipped,
            status: None,
            why: format!("only {lines} lines or {} MiB are read", bytes >> 20),
        });
    }
}

/// One API server, live or recorded.
pub trait EvidenceSource: Sized {
    fn origin(&self) -> Source;
    /// The clock that findings are judged at.
    fn now(&self) -> Timestamp;
    /// What is served, and whether that is all.
    async fn discover(&self) -> Result<(Discovery, bool), client::Error>;
    /// Lists or gets. `resource` is none for a kind that discovery does not know.
    async fn read(&self, resource: Option<&Resource>, read: &Read) -> Found;
    async fn logs(&self, read: &LogRead, reach: Reach) -> Result<Log, Failure>;
    /// Says that this will probably be asked for, so that a distant source can start on it.
    fn expect_read(&self, _: Resource, _: Read) {}
    /// The same for a log, at its usual reach.
    fn expect_log(&self, _: LogRead) {}
    fn needs_kubeconfig_secret(&self) -> bool;
    /// Opens a Cluster's workload cluster.
    async fn probe(&self, namespace: &str, cluster: &str) -> Result<Self, Unreached>;
}
