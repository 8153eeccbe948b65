//! The size of `kubectl-capi`, and how soon it answers when it has no server to ask.

use std::{
    fs,
    process::{Command, Stdio},
    time::Instant,
};

use kubectl_capi_lab::{
    bench::{named_suite, report},
    command,
};

const RUNS: usize = 201;

/// Timed directly: at this scale, starting GNU time would be a large part of the result.
fn median(command: &mut Command) -> String {
    command.stdout(Stdio::null());
    let mut times = [(); RUNS].map(|()| {
        let started = Instant::now();
        assert!(command.status().unwrap().success());
        started.elapsed()
    });
    times.sort();
    format!("{:.1} ms", times[RUNS / 2].as_secs_f64() * 1e3)
}

fn main() {
    let binary = named_suite().unwrap_or_else(|| env!("CARGO_BIN_EXE_kubectl-capi").into());
    let megabytes = fs::metadata(&binary).unwrap().len() as f64 / 1e6;
    report(
        "kubectl-capi, stripped (target: under 20 MB)",
        format!("{megabytes:.1} MB"),
    );
    report(
        "--help (target: under 10 ms)",
        median(command(&binary).arg("--help")),
    );
    let unchecked = median(
        command(&binary)
            .arg("--help")
            .env("KUBECTL_CAPI_NO_SHADOW_WARNING", "1"),
    );
    report(
        "--help, without the search for shadowing binaries",
        unchecked,
    );
    report(
        "why --help",
        median(command(&binary).args(["why", "--help"])),
    );
    report(
        "completing a finding's code",
        median(command(&binary).args(["__complete", "why", "--explain", ""])),
    );
}
