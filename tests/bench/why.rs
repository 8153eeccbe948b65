//! `why` beside `clusterctl describe cluster`, on a real API server 30 ms away.
//!
//! `cargo bench -p kubectl-capi-why`; `CLUSTERS=100` leaves out the largest fleet, and
//! `-- fleets`, `-- preflight`, `-- inputs` or `-- growth` runs that part alone.

mod why_fleet;
mod why_growth;
mod why_inputs;
mod why_preflight;
#[path = "../why/world.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod world;

use std::{collections::BTreeSet, path::Path, process::Command};

use kubectl_capi_lab::{
    Proxy, Relay, Run,
    bench::{self, Measured, ROUND_TRIP, report},
    command,
};
use why_fleet::Fleet;

fn why() -> Command {
    bench::plugin("why", env!("CARGO_BIN_EXE_kubectl-capi-why"))
}

fn measure(what: &str, proxy: &Proxy, runs: usize, command: &Command, code: i32) -> Measured {
    let measured = bench::median(runs, command);
    assert_eq!(measured.code, code, "{what}");
    let (requests, bytes) = (
        proxy.take_calls().len() / (runs + 1),
        proxy.take_bytes() / (runs + 1),
    );
    // The relay cannot see into TLS, and so counts none.
    let counted = (requests > 0).then(|| format!(", {requests} requests, {} KiB", bytes >> 10));
    report(what, format!("{measured}{}", counted.unwrap_or_default()));
    measured
}

fn main() {
    let parts: [(&str, fn()); 4] = [
        ("fleets", fleets),
        ("preflight", why_preflight::run),
        ("inputs", why_inputs::run),
        ("growth", why_growth::run),
    ];
    let is_named = |name: &str| std::env::args().any(|arg| arg == name);
    let is_any_named = parts.iter().any(|(name, _)| is_named(name));
    for (_, run) in parts
        .iter()
        .filter(|(name, _)| !is_any_named || is_named(name))
    {
        run();
    }
}

fn fleets() {
    let mut fleet = Fleet::start();
    fleet.pad(100);
    let proxy = Proxy::start(&fleet.plane, ROUND_TRIP);
    let relay = Relay::start(&fleet.plane, ROUND_TRIP);
    let home = fleet.plane.dir.clone();
    let run = |mut run: Command, kubeconfig: &Path, args: &[&str]| {
        run.args(args)
            .env("KUBECONFIG", kubeconfig)
            .env("HOME", &home)
            .env("CLUSTERCTL_DISABLE_VERSIONCHECK", "true");
        run
    };
    let why = |kubeconfig: &Path, args: &[&str]| {
        run(why(), kubeconfig, &[args, &["--skip-workload"]].concat())
    };
    let clusterctl = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .map(|dir| dir.join("clusterctl"))
        .find(|path| path.is_file());
    let describe = |kubeconfig: &Path, (namespace, name): &(String, String)| {
        let args = ["describe", "cluster", name, "-n", namespace];
        Some(run(command(clusterctl.as_ref()?), kubeconfig, &args))
    };
    let answers = why(&relay.kubeconfig, &["-A", "-o", "json"]).run().json();
    let answers = answers["items"].as_array().unwrap().iter();
    let causes = answers.filter_map(|answer| answer["findings"][0]["code"].as_str());
    report("the causes", format!("{:?}", BTreeSet::from_iter(causes)));

    let protocols = [
        ("HTTP/1.1", &proxy.kubeconfig),
        ("HTTP/2", &relay.kubeconfig),
    ];
    for (protocol, path) in protocols {
        let stuck = fleet.stuck.iter().map(|cluster| (cluster, 1));
        for (cluster @ (namespace, name), code) in stuck.chain([(&fleet.healthy[0], 0)]) {
            let what = format!("why {namespace}/{name}, {protocol}");
            let ours = measure(&what, &proxy, 7, &why(path, &[name, "-n", namespace]), code);
            if let Some(command) = describe(path, cluster) {
                let theirs = measure("  clusterctl describe cluster", &proxy, 3, &command, 0);
                let times = theirs.seconds / ours.seconds;
                report("  times faster", format!("{times:.1}"));
            }
        }
    }
    let [_, hundred] = protocols.map(|(protocol, path)| {
        let what = format!("why -A, 100 clusters, {protocol}");
        let ours = measure(&what, &proxy, 5, &why(path, &["-A"]), 1);
        if clusterctl.is_some() {
            let all = fleet.stuck.iter().chain(&fleet.healthy);
            let runs = all.map(|cluster| bench::once(&describe(path, cluster).unwrap()));
            let runs = runs.inspect(|run| assert_eq!(run.code, 0));
            let seconds: f64 = runs.map(|run| run.seconds).sum();
            let times = seconds / ours.seconds;
            let result = format!("{seconds:.0} s, {times:.0} times as long");
            report("  a loop of clusterctl", result);
            proxy.take_calls();
        }
        ours
    });
    if std::env::var("CLUSTERS").as_deref() != Ok("100") {
        fleet.pad(1000);
        let all = why(&relay.kubeconfig, &["-A"]);
        let large = measure("why -A, 1,000 clusters, HTTP/2", &proxy, 3, &all, 1);
        report(
            "  for 10 times the clusters",
            format!(
                "{:.1} times the time, {:.1} times the memory",
                large.seconds / hundred.seconds,
                large.peak_mib / hundred.peak_mib
            ),
        );
    }
}
