//! All the I/O: a live API server and a snapshot behind one interface, and the collector that reads
//! either.

mod ahead;
mod clock;
mod collect;
mod interface;
mod live;
mod requests;
pub mod snapshot;

pub use collect::{collect, open, settle};
pub use interface::EvidenceSource;
pub use live::{Live, WORKLOAD_TIMEOUT};
