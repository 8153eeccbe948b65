//! What was not heard is not taken for health, and a connection that fails is mended.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use kubectl_capi_lab::{Fault, Kubelet, Options, Plane, Proxy, Relay, Run, block_on, kubeconfig};
use kubectl_capi_shared::{
    cli::ConnectionArgs,
    client::{Client, Error, Request},
    kubeconfig::Kubeconfig,
};
use serde_json::{Value, json};

use crate::{
    column,
    lab::{self, LAB, why_with, with_kubeconfig},
    world::World,
};

/// Has the first `times` requests for `path` meet the fault. Gives the count of all of them.
fn fail(proxy: &Proxy, path: &'static str, times: usize, fault: Fault) -> Arc<AtomicUsize> {
    let count = Arc::new(AtomicUsize::new(0));
    let seen = count.clone();
    proxy.before(move |call| {
        (call.path.contains(path) && seen.fetch_add(1, Ordering::Relaxed) < times)
            .then(|| fault.clone())
    });
    count
}

#[test]
fn a_wait_ends_only_on_a_look_that_read_the_workload_cluster_or_was_refused() {
    let plane = Plane::start("quiet", Options::default());
    World::healthy().load(&plane, true, "default");
    let (management, workload) = (lab::proxy(), Proxy::start(&plane, Duration::ZERO));
    let text = fs::read_to_string(&workload.kubeconfig).unwrap();
    with_kubeconfig(World::healthy(), &text).load(&LAB.management, false, "quiet");
    let gaps = || {
        let args = ["quiet/demo", "--wait", "--timeout", "5m", "-o", "json"];
        let report = why_with(&management.kubeconfig, &args)
            .run()
            .exits(0)
            .json();
        column(&report["gaps"], "code").join(" ")
    };
    // Each fault outlasts one request's own retries.
    for (proxy, path, times, fault) in [
        (&management, "/secrets/", 1, Fault::Status(500)),
        (&workload, "/persistentvolumeclaims", 1, Fault::Status(500)),
        (&workload, "/nodes", 11, Fault::Status(429)),
        (&workload, "/api", 40, Fault::Cut),
    ] {
        let count = fail(proxy, path, times, fault);
        assert_eq!(gaps(), "", "{path}");
        assert!(count.load(Ordering::Relaxed) > times, "{path}");
    }
    fail(&workload, "/storageclasses", usize::MAX, Fault::Status(403));
    assert_eq!(gaps(), "forbidden");
}

#[test]
fn a_gateways_404_is_a_gap_and_no_absence() {
    let proxy = lab::proxy();
    let ask = |name| why_with(&proxy.kubeconfig, &[name, "-n", "log-only", "-o", "json"]).run();
    assert_eq!(ask("other").json()["verdict"], "absent");
    for body in ["<html>Not Found</html>", "404 page not found\n"] {
        for path in ["/clusters/", "/acmeclusters/"] {
            fail(&proxy, path, usize::MAX, Fault::Body(404, body.into()));
            let finished = ask("demo").exits(2).says("a proxy or gateway answered 404");
            assert!(!column(&finished.json()["findings"], "severity").contains(&"error"));
        }
    }
}

#[test]
fn a_wrong_date_header_changes_no_answer() {
    let proxy = lab::proxy();
    for hours in [-1, 1] {
        let before = Timestamp::now();
        let date = before + SignedDuration::from_hours(hours);
        proxy.set_header("date", &date.strftime("%a, %d %b %Y %T GMT").to_string());
        let args = ["fine/demo", "--skip-workload", "-o", "json"];
        let report = why_with(&proxy.kubeconfig, &args).run().exits(0).json();
        let judged_at: Timestamp = report["observedAt"].as_str().unwrap().parse().unwrap();
        assert!(
            (before.as_second()..=Timestamp::now().as_second()).contains(&judged_at.as_second())
        );
    }
}

#[test]
fn a_busy_log_is_read_further_back_and_is_a_gap_where_that_fails() {
    let plane = Plane::start("busy", Options::default());
    crate::world::install_cluster_api(&plane);
    let world = World::healthy().with_yaml("[no-infrastructure]");
    world.load(&plane, false, "team");
    let line = |seconds, name: &str, words: &str| {
        let time = Timestamp::now() + SignedDuration::from_secs(seconds);
        let keys = format!("controllerKind=\"AcmeCluster\" AcmeCluster=\"team/{name}\"");
        format!(
            "{time} E0101 00:00:00.000000 1 c.go:1] \"Reconciler error\" err=\"{words}\" {keys}\n"
        )
    };
    let log = line(1, "demo", "panic: nil map") + &line(2, "other", "slow").repeat(3001);
    Kubelet::start(&plane, "host").set_log("acme-system/acme-0/manager", false, &log);
    let proxy = Proxy::start(&plane, Duration::ZERO);
    let ask = |more: &[&str]| {
        let mut why = why_with(&proxy.kubeconfig, &["--skip-workload", "-o", "json"]);
        why.args(more).run()
    };
    ask(&[]).exits(1).says("panic: nil map");

    fail(&proxy, "tailLines=50000", usize::MAX, Fault::Status(500));
    let saved = tempfile::tempdir().unwrap();
    let path = saved.path().to_str().unwrap();
    for flag in ["--save", "--from"] {
        ask(&[flag, path]).says("older logs of acme-system/acme-0");
    }
}

#[test]
fn most_nodes_down_is_not_healthy_although_they_have_no_machine() {
    let with_strays = |count: usize, condition: &str| {
        let stray = |n| {
            (
                format!("workload Node x-{n}"),
                json!({"conditions": [condition]}),
            )
        };
        let strays: Value = (0..count).map(stray).collect();
        World::healthy().with(&strays).report(&[])
    };
    let silent = "Ready=Unknown NodeStatusUnknown: Kubelet stopped posting node status.";
    let report = with_strays(3, silent);
    assert_eq!(report["verdict"], "degraded");
    assert_eq!(column(&report["findings"], "code"), ["node-not-ready"]);
    let restarting = "Ready=False KubeletNotReady 5s: starting";
    assert_eq!(with_strays(3, restarting)["verdict"], "progressing");
    assert_eq!(with_strays(1, silent)["verdict"], "healthy");
}

#[test]
fn a_claim_without_a_class_counts_although_the_classes_were_not_read() {
    let failed = json!({"in": "workload/team/demo", "group": "storage.k8s.io",
        "resource": "storageclasses", "code": 500, "message": "etcd is away"});
    let change = json!({"workload StorageClass fast": null, "snapshot": {"failed": [failed]}});
    let report = World::firing("no-default-storage-class")
        .with(&change)
        .report(&[]);
    assert_eq!(report["verdict"], "degraded");
    assert_eq!(column(&report["findings"], "confidence"), ["likely"]);
}

fn client(server: &str, user: &Value, timeout: Option<Duration>) -> Client {
    let text = kubeconfig("a", server, &LAB.management.ca.cert, user);
    let args = ConnectionArgs {
        request_timeout: timeout,
        ..ConnectionArgs::default()
    };
    let config = Kubeconfig::parse(text.as_bytes(), None).unwrap();
    block_on(Client::new(config.select(&args).unwrap())).unwrap()
}

fn version(client: &Client) -> Result<Value, Error> {
    block_on(client.json(Request::get("/version")))
}

#[test]
fn a_connection_that_falls_silent_is_replaced() {
    let relay = Relay::start(&LAB.management, Duration::ZERO);
    let admin = LAB.management.admin.as_user();
    let [patient, hasty] =
        [60, 4].map(|it| client(&relay.url, &admin, Some(Duration::from_secs(it))));
    assert!(version(&patient).is_ok() && version(&hasty).is_ok() && patient.is_multiplexed());
    relay.fall_silent();
    assert!(matches!(version(&hasty), Err(Error::Timeout(_))));
    assert!(version(&hasty).is_ok(), "a timeout drops the connection");
    assert!(version(&patient).is_ok(), "so does a ping with no answer");
}

#[test]
fn a_credential_is_renewed_when_it_expires_although_nothing_refused_it() {
    let (proxy, folder) = (lab::proxy(), tempfile::tempdir().unwrap());
    let [plugin, runs] = ["plugin", "runs"].map(|name| folder.path().join(name));
    let (api, end) = (
        "client.authentication.k8s.io/v1",
        Timestamp::now() + Duration::from_secs(4),
    );
    let reply = json!({"apiVersion": api, "kind": "ExecCredential",
        "status": {"token": "t", "expirationTimestamp": end}});
    fs::write(
        &plugin,
        format!("#!/bin/sh\necho >>'{}'\necho '{reply}'\n", runs.display()),
    )
    .unwrap();
    fs::set_permissions(&plugin, fs::Permissions::from_mode(0o700)).unwrap();
    let exec = json!({"exec": {"apiVersion": api, "command": plugin, "interactiveMode": "Never"}});
    let client = client(&proxy.url, &exec, None);
    kubectl_capi_lab::wait("its end", || (Timestamp::now() > end).then_some(()));
    assert!(version(&client).is_ok() && version(&client).is_ok());
    assert_eq!(
        fs::read(runs).unwrap().len(),
        2,
        "once at first, and once at its end"
    );
}

#[test]
fn a_servers_warning_is_shown_once() {
    let proxy = lab::proxy();
    proxy.set_header("warning", r#"299 - "v1beta1 \"Cluster\" is deprecated""#);
    let args = ["fine/demo", "--skip-workload", "-v", "1"];
    let said = why_with(&proxy.kubeconfig, &args).run().exits(0).stderr;
    assert_eq!(
        said.matches("warning: v1beta1 \"Cluster\" is deprecated")
            .count(),
        1,
        "{said}"
    );
}
