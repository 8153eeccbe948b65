//! What was read from an API server: each object is found, absent, or a gap.

pub mod admin_kubeconfig;
pub mod admit;
pub mod clock;
pub mod kinds;
pub mod log;
mod log_entry;
mod profiles;
mod read;
mod read_plan;
pub mod reads;
pub mod secrets;
mod store;
pub mod writers;

pub use profiles::Profiles;
pub use read::{Failure, Found, LogRead, Read, Scope, Unreached};
pub use read_plan::{Priority, ReadPlan};
pub use store::{Lookup, Store};
