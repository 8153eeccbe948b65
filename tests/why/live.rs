//! Against real API servers.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use kubectl_capi_lab::{Run, free_port, kubeconfig, wait};
use serde_json::json;

use crate::{
    BINARY, column,
    lab::{LAB, proxy, why, why_with, with_kubeconfig},
    world::World,
};

#[test]
fn real_kubectl_runs_it_and_it_names_the_cause_without_a_write() {
    let proxy = proxy();
    let mut kubectl = LAB.management.kubectl();
    kubectl
        .env("PATH", Path::new(BINARY).parent().unwrap())
        .env("KUBECONFIG", &proxy.kubeconfig);
    let finished = kubectl
        .args(["capi", "why", "demo", "-n", "no-cni"])
        .run()
        .exits(1);
    finished
        .says("HelmChartProxy cilium selects cni=cilium")
        .says("2 Nodes")
        .says("in Git: Flux owns this Cluster")
        .says(&proxy.url);
    let calls = proxy.take_calls();
    assert!(!calls.is_empty() && calls.iter().all(|call| call.method == "GET"));
}

#[test]
fn an_error_that_is_only_in_a_log_is_found() {
    let report = why(&["demo", "-n", "log-only", "-o", "json"])
        .run()
        .exits(1)
        .json();
    assert_eq!(
        report["findings"][0]["summary"],
        "AcmeCluster demo is failing: router quota exceeded, password=REDACTED."
    );
    assert_eq!(report["findings"][0]["evidence"][0]["source"], "log");
}

#[test]
fn a_likely_log_is_read_once_and_without_waiting_for_the_providers_object() {
    let (proxy, is_asked) = (proxy(), AtomicBool::new(false));
    proxy.before(move |call| {
        is_asked.fetch_or(call.path.contains("/acme-0/log"), Ordering::Relaxed);
        if call.path.contains("/acmeclusters/") {
            let log = || is_asked.load(Ordering::Relaxed).then_some(());
            tokio::task::block_in_place(|| wait("the log's request", log));
        }
        None
    });
    why_with(&proxy.kubeconfig, &["demo", "-n", "log-only"])
        .run()
        .exits(1)
        .says("AcmeCluster demo is failing: router quota exceeded");
    let mut calls = proxy.take_calls();
    calls.retain(|call| call.path.contains("/acme-0/log"));
    assert_eq!(calls.len(), 1);
}

#[test]
fn a_healthy_cluster_costs_no_log_event_or_secret_and_a_broken_group_does_not_matter() {
    let proxy = proxy();
    why_with(
        &proxy.kubeconfig,
        &["demo", "-n", "fine", "--skip-workload"],
    )
    .run()
    .exits(0)
    .says("fine/demo is healthy");
    let paths: Vec<_> = proxy
        .take_calls()
        .into_iter()
        .map(|call| call.path)
        .collect();
    assert!(
        !paths.iter().any(
            |path| ["/log", "/events", "/secrets", "customresourcedefinitions"]
                .iter()
                .any(|costly| path.contains(costly))
        ),
        "{paths:#?}"
    );
}

#[test]
fn a_fleet_reads_each_kind_once() {
    let proxy = proxy();
    let list = why_with(&proxy.kubeconfig, &["-A", "--skip-workload", "-o", "json"])
        .run()
        .exits(1)
        .json();
    assert_eq!(
        (&list["kind"], &list["items"][0]["verdict"]),
        (&json!("WhyReportList"), &json!("stuck"))
    );
    let calls = proxy.take_calls();
    for kind in [
        "/clusters",
        "/machines",
        "/acmemachines",
        "/acmeclusters",
        "/kubeadmcontrolplanes",
        "/events",
    ] {
        assert_eq!(
            calls
                .iter()
                .filter(|call| call.path.contains(&format!("{kind}?")))
                .count(),
            1,
            "{kind}"
        );
    }
}

#[test]
fn a_tenant_gets_the_answer_and_the_gaps() {
    LAB.management.apply(
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant, \
         namespace: no-cni},
          rules: [{verbs: [get, list], resources: ['*'],
                   apiGroups: [cluster.x-k8s.io, addons.cluster.x-k8s.io, \
                   controlplane.cluster.x-k8s.io]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant, \
namespace: no-cni},
          subjects: [{kind: User, name: tenant}],
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}}",
    );
    let tenant = LAB.management.kubeconfig_for("tenant");
    let mut asked = why_with(
        &tenant,
        &[
            "demo",
            "-n",
            "no-cni",
            "-o",
            "json",
            "--workload-kubeconfig",
        ],
    );
    let report = asked.arg(&LAB.workload.kubeconfig).run().exits(1).json();
    assert_eq!(
        (
            &report["findings"][0]["code"],
            &report["findings"][0]["confidence"]
        ),
        (&json!("addon-selects-no-cluster"), &json!("confirmed"))
    );
    assert!(
        column(&report["gaps"], "what").contains(&"Deployments")
            && column(&report["gaps"], "code")
                .iter()
                .all(|code| *code == "forbidden")
    );
    why_with(&tenant, &["demo"])
        .run()
        .exits(2)
        .says("cannot read Clusters");
}

#[test]
fn a_kubeconfig_secret_cannot_make_it_run_a_program() {
    let marker = LAB.management.dir.join("was-run");
    let exec = json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "touch", "args": [marker]}});
    with_kubeconfig(
        World::healthy(),
        &kubeconfig("a", &LAB.workload.url, &LAB.workload.ca.cert, &exec),
    )
    .load(&LAB.management, false, "hostile");
    why(&["demo", "-n", "hostile"])
        .run()
        .exits(0)
        .says("runs the program touch");
    assert!(!marker.exists());
}

#[test]
fn a_workload_cluster_that_never_answers_is_a_gap() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = kubeconfig(
        "a",
        &format!("https://{}", silent.local_addr().unwrap()),
        &LAB.workload.ca.cert,
        &json!({}),
    );
    with_kubeconfig(World::healthy(), &config).load(&LAB.management, false, "far");
    let report = why(&["demo", "-n", "far", "-o", "json"])
        .run()
        .exits(0)
        .json();
    assert_eq!(column(&report["gaps"], "code"), ["unreachable"]);
}

#[test]
fn here_judges_a_cluster_without_cluster_api() {
    let report = why_with(&LAB.workload.kubeconfig, &["--here", "-o", "json"])
        .run()
        .exits(1)
        .json();
    assert_eq!(
        (&report["verdict"], column(&report["findings"], "code")),
        (&json!("degraded"), vec!["cni-missing"])
    );
}

#[test]
fn without_a_way_in_there_is_one_line_and_a_report() {
    let dead = LAB.management.dir.join("dead.kubeconfig");
    std::fs::write(
        &dead,
        kubeconfig(
            "a",
            &format!("https://127.0.0.1:{}", free_port()),
            &LAB.management.ca.cert,
            &json!({}),
        ),
    )
    .unwrap();
    for (kubeconfig, words) in [
        (Path::new("/nonexistent"), "no kubeconfig was found"),
        (
            &dead,
            "connection refused; to see why, run: kubectl capi kubeconfig --context a",
        ),
        (&LAB.workload.kubeconfig, "Cluster API is not installed"),
        (
            &LAB.management.kubeconfig,
            "several namespaces have a Cluster of that name",
        ),
    ] {
        let finished = why_with(kubeconfig, &["demo", "-o", "json"]).run().exits(2);
        assert_eq!(
            (finished.stderr.lines().count(), &finished.json()["verdict"]),
            (1, &json!("unknown"))
        );
        assert!(finished.stderr.contains(words), "{}", finished.stderr);
    }
    why(&["dmeo", "-n", "fine"])
        .run()
        .exits(1)
        .says("Did you mean");
}
