//! Saves and moves 3 clusters with 30 Machines at 30 ms a round trip, and compares with
//! `clusterctl move` if that is on PATH.
//!
//! The API servers are real. No controllers or webhooks run, for either tool.

#[path = "../pivot/fleet.rs"]
mod fleet;
#[path = "../pivot/side.rs"]
#[allow(dead_code)]
mod side;

use std::process::Command;

use kubectl_capi_lab::{
    Plane, Proxy,
    bench::{self, Measured, ROUND_TRIP},
    command,
};
use serde_json::json;

const CLUSTERS: [&str; 3] = ["one", "two", "three"];
const RUNS: usize = 3;

struct Stage {
    planes: [Plane; 2],
    proxies: [Proxy; 2],
}

impl Stage {
    fn new() -> Self {
        let planes = ["boot", "mgmt"].map(|name| side::start(name, "v1beta2", Vec::new()));
        for plane in &planes {
            plane.define(
                &[("clusterctl.cluster.x-k8s.io/v1alpha3", "Provider", true)],
                &json!({}),
            );
        }
        Self {
            proxies: [0, 1].map(|i| Proxy::start(&planes[i], ROUND_TRIP)),
            planes,
        }
    }

    /// Moves a new namespace, and checks that all of it arrived.
    fn measure(&self, namespace: &str, mut tool: Command) -> (Measured, String) {
        let fleet = CLUSTERS
            .iter()
            .fold(fleet::Fleet::new(namespace), |fleet, name| {
                fleet.cluster(name, 10)
            });
        side::load(&self.planes[0], &fleet.objects);
        tool.args(["-n", namespace, "--kubeconfig"])
            .arg(&self.proxies[0].kubeconfig);
        let measured = bench::once(tool.arg("--to-kubeconfig").arg(&self.proxies[1].kubeconfig));
        let held = self
            .planes
            .each_ref()
            .map(|plane| side::objects(plane, namespace).len());
        assert_eq!((measured.code, held), (0, [0, fleet.objects.len()]));
        let calls = self.proxies.each_ref().map(Proxy::take_calls).concat();
        let writes = calls.iter().filter(|call| call.is_write()).count();
        (
            measured,
            format!(
                "{measured}, {} objects, {} requests, {writes} writes",
                held[1],
                calls.len()
            ),
        )
    }
}

/// Saves a new namespace with each tool, and checks that both wrote every object.
fn back_up(stage: &Stage) {
    let fleet = CLUSTERS
        .iter()
        .fold(fleet::Fleet::new("saved"), |fleet, name| {
            fleet.cluster(name, 10)
        });
    side::load(&stage.planes[0], &fleet.objects);
    let measure = |mut tool: Command| {
        let folder = tempfile::tempdir().unwrap();
        tool.args(["-n", "saved", "--kubeconfig"])
            .arg(&stage.proxies[0].kubeconfig);
        let measured = bench::once(tool.arg("--to-directory").arg(folder.path()));
        let files = std::fs::read_dir(folder.path()).unwrap().count();
        assert!(measured.code == 0 && files >= fleet.objects.len());
        measured
    };
    let pivot = |_| {
        let mut pivot = bench::plugin("pivot", env!("CARGO_BIN_EXE_kubectl-capi-pivot"));
        pivot.arg("--all");
        measure(pivot)
    };
    let mut runs: Vec<_> = (0..RUNS).map(pivot).collect();
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let ours = &runs[RUNS / 2];
    bench::report("pivot --all --to-directory", ours);
    if let Some(clusterctl) = clusterctl_move(stage) {
        let theirs = measure(clusterctl);
        bench::report("clusterctl move --to-directory", theirs);
        bench::report(
            "clusterctl's time over ours, for a backup",
            format!("{:.1}", theirs.seconds / ours.seconds),
        );
    }
    drop(stage.proxies[0].take_calls());
}

fn clusterctl_move(stage: &Stage) -> Option<Command> {
    let mut clusterctl = command(which::which("clusterctl").ok()?);
    clusterctl
        .arg("move")
        .env("HOME", &stage.planes[0].dir)
        .env("CLUSTERCTL_DISABLE_VERSIONCHECK", "true");
    Some(clusterctl)
}

fn main() {
    let stage = Stage::new();
    back_up(&stage);
    let pivot = |run| {
        let mut pivot = bench::plugin("pivot", env!("CARGO_BIN_EXE_kubectl-capi-pivot"));
        pivot.args(["--all", "--yes", "--no-wait"]);
        stage.measure(&format!("pivot-{run}"), pivot)
    };
    let mut runs: Vec<_> = (0..=RUNS).map(pivot).skip(1).collect();
    runs.sort_by(|a, b| a.0.seconds.total_cmp(&b.0.seconds));
    let (ours, summary) = &runs[RUNS / 2];
    bench::report("pivot --all --no-wait", summary);

    let Some(clusterctl) = clusterctl_move(&stage) else {
        return bench::report("clusterctl move", "not on PATH");
    };
    let (theirs, summary) = stage.measure("clusterctl", clusterctl);
    bench::report("clusterctl move", summary);
    bench::report(
        "clusterctl's time over ours",
        format!("{:.1}", theirs.seconds / ours.seconds),
    );
}
