//! Measures whole commands for the benchmarks. Peak memory needs GNU time.

use std::{
    ffi::OsString,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use kubectl_capi_shared::{output, report::Exit};

/// The latency that the benchmarks add to each round trip.
pub const ROUND_TRIP: Duration = Duration::from_millis(30);

#[derive(Clone, Copy, Debug)]
pub struct Measured {
    pub seconds: f64,
    /// User and system time.
    pub cpu_seconds: f64,
    pub peak_mib: f64,
    pub code: i32,
}

impl std::fmt::Display for Measured {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.3} s, {:.1} MiB", self.seconds, self.peak_mib)
    }
}

/// The `kubectl-capi` that `KUBECTL_CAPI_BINARY` names, to be measured in place of cargo's build.
pub fn named_suite() -> Option<OsString> {
    std::env::var_os("KUBECTL_CAPI_BINARY")
}

/// One of the four commands: that of [`named_suite`], or else the single binary `built`.
pub fn plugin(name: &str, built: &str) -> Command {
    let Some(suite) = named_suite() else {
        return crate::command(built);
    };
    let mut command = crate::command(suite);
    command.arg(name);
    command
}

/// One run. `command` comes from [`crate::command`].
pub fn once(command: &Command) -> Measured {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut timed = crate::command(which::which("time").expect("GNU time on PATH"));
    timed
        .args(["-f", "%M %U %S", "-o"])
        .arg(report.path())
        .arg(command.get_program())
        .args(command.get_args());
    timed
        .envs(
            command
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let started = Instant::now();
    let code = timed.status().unwrap().code().unwrap_or(-1);
    let seconds = started.elapsed().as_secs_f64();
    let text = std::fs::read_to_string(report.path()).unwrap();
    let words = text.lines().last().unwrap().split(' ');
    let numbers: Vec<f64> = words.map(|word| word.parse().unwrap()).collect();
    Measured {
        seconds,
        cpu_seconds: numbers[1] + numbers[2],
        peak_mib: numbers[0] / 1024.0,
        code,
    }
}

/// The run with the median time, after one to warm up.
pub fn median(runs: usize, command: &Command) -> Measured {
    let mut all: Vec<_> = (0..=runs).map(|_| once(command)).skip(1).collect();
    all.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    all[all.len() / 2]
}

/// One line of a benchmark's results.
pub fn report(what: &str, result: impl std::fmt::Display) {
    output::print(&format!("{what:<58} {result}\n"), Exit::Ok);
}
