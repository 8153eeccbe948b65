//! `canI` against a loop of `kubectl auth can-i`, and on a log of 1 GB.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    process::Command,
};

use kubectl_capi_lab::{
    Options, Plane, Proxy, Run,
    bench::{self, ROUND_TRIP, median, once, report},
    command, programs,
};

const CAN_I: &str = env!("CARGO_BIN_EXE_kubectl-capi-canI");
/// With four checks for each, and two for a Deployment's health, the profile has just over 40.
const TYPES: &str = "pods services endpoints configmaps secrets serviceaccounts deployments \
    replicasets jobs cronjobs";

fn main() {
    let plane = Plane::start("bench", Options::default());
    profile(&plane);
    logs(&plane);
}

/// The script has our command as `"$0" $1`.
fn shell(script: &str, kubeconfig: &Path, home: &Path) -> Command {
    let mut shell = command("sh");
    shell
        .args(["-c", script])
        .env("KUBECONFIG", kubeconfig)
        .env("HOME", home);
    let ours = bench::plugin("canI", CAN_I);
    shell
        .arg(ours.get_program())
        .args(ours.get_args())
        .env("KUBECTL", programs::path("kubectl"));
    shell
}

/// Every check is refused, which is the slow case: the roles are read to explain it.
fn profile(plane: &Plane) {
    let proxy = Proxy::start(plane, ROUND_TRIP);
    let ours = |flags| {
        shell(
            &format!("\"$0\" $1 --for flux {TYPES} --as ci {flags}"),
            &proxy.kubeconfig,
            &plane.dir,
        )
    };
    let checks = ours("-o json").run().exits(1).json()["checks"].take();
    let checks = checks.as_array().unwrap();
    let line = |check: &serde_json::Value| {
        format!(
            "$KUBECTL auth can-i {} {} --as ci\n",
            check["verb"], check["resource"]
        )
    };
    let theirs = median(
        3,
        &shell(
            &checks.iter().map(line).collect::<String>(),
            &proxy.kubeconfig,
            &plane.dir,
        ),
    );
    let ours = median(9, &ours(""));
    report(
        &format!(
            "canI --for, {} checks, {ROUND_TRIP:?} a round trip",
            checks.len()
        ),
        ours,
    );
    report("  the same by kubectl auth can-i, discovery cached", theirs);
    report(
        "  times faster",
        format!("{:.1}", theirs.seconds / ours.seconds),
    );
}

fn logs(plane: &Plane) {
    let noise = |n| {
        format!(
            r#"I0709 10:29:23.{n:06} 1 controller.go:119] "Reconciling" Machine="default/m-{n}" err="cannot find \"node\" yet""#
        )
    };
    let denial = |n| {
        format!(
            r#"E0709 10:29:23.{n:06} 1 reflector.go:158] "Failed to watch" err="pods is forbidden: User \"ci\" cannot list resource \"pods\" in API group \"\" at the cluster scope""#
        )
    };
    let path = plane.dir.join("log");
    for (what, megabytes, every) in [
        ("10 MB", 10, 1000),
        ("1 GB", 1000, 1000),
        ("1 GB of nothing but denials", 1000, 1),
    ] {
        let lines: String = (0..1000)
            .map(|n| if n % every == 0 { denial(n) } else { noise(n) } + "\n")
            .collect();
        let mut log = BufWriter::new(File::create(&path).unwrap());
        (0..megabytes * 1_000_000 / lines.len())
            .for_each(|_| log.write_all(lines.as_bytes()).unwrap());
        log.flush().unwrap();
        let measured = once(&shell(
            "exec \"$0\" $1 --error - < \"$HOME/log\"",
            &plane.kubeconfig,
            &plane.dir,
        ));
        assert_eq!(measured.code, 1);
        report(&format!("canI --error -, {what}"), measured);
    }
}
