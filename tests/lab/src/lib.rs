//! Real Kubernetes control planes on loopback, for the tests and benchmarks.
//!
//! Everything here panics on failure: a test that lacks its server fails, and never skips.

pub mod bench;
mod etcd;
mod kubelet;
pub mod pki;
mod plane;
mod process;
pub mod programs;
mod proxy;
mod relay;
mod run;
mod server;

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

pub use kubelet::Kubelet;
pub use plane::{Options, Plane, kubeconfig};
pub use process::free_port;
pub use proxy::{Call, Fault, Proxy};
pub use relay::Relay;
pub use run::{Finished, Run, command};

static RUNTIME: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

/// Runs a future on the lab's runtime, which also carries its proxies and stand-ins.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(future)
}

/// Polls until `check` gives a value. The limit is generous: it ends a hang, and measures nothing.
pub fn wait<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
