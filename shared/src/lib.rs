//! What the `kubectl capi` commands share: kubeconfigs, the API client, the object model and reports.

pub mod certs;
pub mod cli;
pub mod client;
pub mod discovery;
pub mod documents;
pub mod gitops;
mod holder;
pub mod journal;
pub mod kubeconfig;
pub mod lists;
pub mod net;
pub mod object;
pub mod output;
pub mod rbac;
pub mod redact;
pub mod report;
pub mod shadow;
pub mod text;
