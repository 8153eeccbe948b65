//! `--wait`, as a bootstrap script uses it.

use std::time::Duration;

use kubectl_capi_lab::{Options, Plane, Proxy, Run, wait};

use crate::{
    lab::{self, why_with},
    world::World,
};

#[test]
fn it_outlasts_a_missing_cluster_a_restart_and_a_cause_that_clears() {
    let plane = Plane::start("boot", Options::default());
    crate::world::install_cluster_api(&plane);
    let proxy = Proxy::start(&plane, Duration::ZERO);
    let asks_for = |path: &str| {
        proxy.take_calls();
        wait(path, || {
            proxy
                .take_calls()
                .iter()
                .any(|call| call.path.contains(path))
                .then_some(())
        });
    };
    let mut waiting = why_with(
        &proxy.kubeconfig,
        &[
            "demo",
            "-n",
            "team",
            "--wait",
            "--timeout",
            "10m",
            "--skip-workload",
            "-v",
            "1",
        ],
    );
    let waiter = std::thread::spawn(move || waiting.run());
    // Each look asks once, so the second request shows that the first look has its answer.
    asks_for("/clusters/demo");
    asks_for("/clusters/demo");
    plane.stop_apiserver();
    asks_for("/apis");
    plane.start_apiserver();
    World::firing("version-skew").load(&plane, false, "team");
    asks_for("/events");
    asks_for("/machines");
    assert!(!waiter.is_finished());
    World::healthy().load(&plane, false, "team");
    waiter
        .join()
        .unwrap()
        .exits(0)
        .says("… There is no Cluster demo")
        .says("team/demo is healthy");
}

#[test]
fn a_timeout_exits_3_with_the_last_answer() {
    let finished = lab::why(&[
        "demo",
        "-n",
        "no-cni",
        "--wait",
        "--timeout",
        "1s",
        "-o",
        "json",
    ])
    .run()
    .exits(3);
    assert_eq!(
        (
            finished.json()["verdict"].as_str(),
            finished.json()["exitCode"].as_i64(),
            finished.stderr.as_str()
        ),
        (Some("stuck"), Some(3), "")
    );
}

#[test]
fn until_deleted_waits_for_the_cluster_to_go() {
    let plane = &lab::LAB.management;
    World::healthy().load(plane, false, "leaving");
    let until = |timeout| {
        let flags = [
            "--wait",
            "--until",
            "deleted",
            "--skip-workload",
            "--timeout",
            timeout,
        ];
        lab::why(&[&["leaving/demo"], &flags[..]].concat()).run()
    };
    until("1s").exits(3);
    let delete = [
        "delete",
        "clusters.cluster.x-k8s.io",
        "demo",
        "-n",
        "leaving",
    ];
    plane.kubectl().args(delete).run().exits(0);
    until("1m").exits(0).says("leaving/demo is gone");
}
