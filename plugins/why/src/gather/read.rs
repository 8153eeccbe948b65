//! What can be asked of a source, and how an answer can fail.

use std::sync::Arc;

use kubectl_capi_shared::{
    client,
    net::Step,
    object::Object,
    report::{Gap, GapCode},
};
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;

/// Which objects of a kind. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<String>,
}

impl Scope {
    /// This scope, and the wider ones whose answers include it.
    pub fn and_wider(&self) -> [Self; 4] {
        let namespace = Self { namespace: self.namespace.clone(), ..Self::default() };
        [self.clone(), namespace, Self { namespace: None, ..self.clone() }, Self::default()]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Read {
    pub group: String,
    pub kind: String,
    #[serde(flatten)]
    pub scope: Scope,
}

impl Read {
    pub fn all((group, kind): Kind) -> Self {
        Self { group: group.into(), kind: kind.into(), scope: Scope::default() }
    }

    /// An empty namespace stands for a cluster-scoped kind, or for all namespaces.
    pub fn within(kind: Kind, namespace: &str) -> Self {
        let namespace = (!namespace.is_empty()).then(|| namespace.to_owned());
        Self { scope: Scope { namespace, ..Scope::default() }, ..Self::all(kind) }
    }

    pub fn one(kind: Kind, namespace: &str, name: &str) -> Self {
        let mut read = Self::within(kind, namespace);
        read.scope.name = Some(name.into());
        read
    }

    pub fn labels(mut self, selector: String) -> Self {
        self.scope.labels = Some(selector);
        self
    }

    pub fn fields(mut self, selector: String) -> Self {
        self.scope.fields = Some(selector);
        self
    }

    pub fn kind(&self) -> Kind<'_> {
        (&self.group, &self.kind)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LogRead {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// The run before this one, which is the one that crashed.
    #[serde(default)]
    pub previous: bool,
}

/// Why something was not read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub code: GapCode,
    pub status: Option<u16>,
    pub why: String,
}

impl Failure {
    pub fn not_collected() -> Self {
        Self { code: GapCode::NotCollected, status: None, why: "not in the input".into() }
    }

    pub fn gap(&self, what: impl Into<String>) -> Gap {
        // The server's sentence starts by repeating the resource.
        let why = self.why.split_once(" is forbidden: ").map_or(self.why.as_str(), |(_, rest)| rest);
        Gap::new(self.code, what, why)
    }
}

impl From<client::Error> for Failure {
    fn from(error: client::Error) -> Self {
        let Gap { code, why, .. } = error.gap("");
        Self { code, status: error.code(), why }
    }
}

/// The answer to a read. An incomplete snapshot gives both the objects that it has and a failure.
#[derive(Clone, Debug, Default)]
pub struct Found {
    pub objects: Vec<Arc<Object>>,
    pub failure: Option<Failure>,
}

impl From<Failure> for Found {
    fn from(failure: Failure) -> Self {
        Self { objects: Vec::new(), failure: Some(failure) }
    }
}

/// Why a workload cluster was not read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreached {
    Skipped,
    NotCollected,
    Failed { step: Step, message: String },
}
