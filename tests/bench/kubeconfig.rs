//! One context against `kubectl auth whoami`, many contexts with some dead, and a large audit log.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    net::TcpListener,
    path::Path,
    process::Command,
};

use kubectl_capi_lab::{
    Options, Plane, Proxy,
    bench::{self, ROUND_TRIP, median, once, report},
    kubeconfig,
};
use serde_json::json;

fn ours(files: impl AsRef<std::ffi::OsStr>, line: &str) -> Command {
    let mut command = bench::plugin("kubeconfig", env!("CARGO_BIN_EXE_kubectl-capi-kubeconfig"));
    command
        .env("KUBECONFIG", files)
        .args(line.split_whitespace());
    command
}

fn main() {
    let plane = Plane::start("bench", Options::default());
    let distant = Proxy::start(&plane, ROUND_TRIP);
    for (place, file) in [
        ("loopback", &plane.kubeconfig),
        ("30 ms away", &distant.kubeconfig),
    ] {
        let [own, theirs] = [
            &ours(file, ""),
            plane
                .kubectl()
                .env("KUBECONFIG", file)
                .args(["auth", "whoami"]),
        ]
        .map(|run| median(11, run));
        assert_eq!((own.code, theirs.code), (0, 0));
        report(&format!("one context, {place}"), own);
        report(&format!("kubectl auth whoami, {place}"), theirs);
    }

    // It never accepts, so a handshake with it lasts until the deadline.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let dead = format!("https://{}", silent.local_addr().unwrap());
    let files = (0..50).map(|n| {
        let (path, server) = (
            plane.dir.join(format!("context-{n}")),
            if n % 5 == 0 { &dead } else { &distant.url },
        );
        fs::write(
            &path,
            kubeconfig(
                &format!("c{n}"),
                server,
                &plane.ca.cert,
                &plane.admin.as_user(),
            ),
        )
        .unwrap();
        path
    });
    let files = std::env::join_paths(files).unwrap();
    report(
        "one dead context (one timeout)",
        once(&ours(&files, "--context c0")),
    );
    report(
        "50 contexts, 10 of them dead",
        once(&ours(&files, "--all-contexts")),
    );

    for mebibytes in [10, 1000] {
        let log = plane.dir.join("audit.log");
        write_log(&log, mebibytes);
        let run = median(1, ours("/dev/null", "who pod/web-7 --audit-log").arg(&log));
        assert_eq!(run.code, 0);
        report(
            &format!("who, in a modelled audit log of {mebibytes} MiB"),
            run,
        );
    }
}

/// One event in a thousand is about each Pod.
fn write_log(path: &Path, mebibytes: usize) {
    let (mut file, mut size) = (BufWriter::new(File::create(path).unwrap()), 0);
    let template = json!({
        "auditID": "ID", "stage": "ResponseComplete", "verb": "patch", "user": {"username": "a"},
        "objectRef": {"resource": "pods", "namespace": "default", "name": "NAME"},
        "responseStatus": {"code": 200},
        "stageTimestamp": "2026-07-09T10:29:23Z", "annotations": {"reason": "x".repeat(700)},
    });
    let template = format!("{template}\n").replace("\"ID\"", "\"SERIAL\"");
    for n in 0.. {
        let line = template
            .replace("SERIAL", &n.to_string())
            .replace("NAME", &format!("web-{}", n % 1000));
        file.write_all(line.as_bytes()).unwrap();
        size += line.len();
        if size >> 20 >= mebibytes {
            break;
        }
    }
    file.flush().unwrap();
}
