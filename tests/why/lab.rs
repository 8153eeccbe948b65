//! One real management cluster and one real workload cluster, which the live tests share.
//!
//! The workload cluster has no CNI. Each namespace of the management cluster holds one Cluster
//! named `demo`.

use std::{path::Path, process::Command, sync::LazyLock, time::Duration};

use kubectl_capi_lab::{Kubelet, Options, Plane, Proxy};
use kubectl_capi_shared::encoding::encode_base64;
use serde_json::json;

use crate::world::{World, install_cluster_api};

/// An aggregated API that is down leaves a broken group in discovery.
const BROKEN_GROUP: &str = "
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.down.example.com}
spec: {group: down.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, \
insecureSkipTLSVerify: true,
       service: {namespace: default, name: gone}}";

/// Stands wherever a credential can: see `planted` in `fixtures/states.yaml`.
pub const PLANTED: &str = "PLANTED0123456789";

pub struct Lab {
    pub management: Plane,
    pub workload: Plane,
}

pub fn with_kubeconfig(world: World, text: &str) -> World {
    world.with(&json!({"Secret demo-kubeconfig": {"data": {"value": encode_base64(text)}}}))
}

pub static LAB: LazyLock<Lab> = LazyLock::new(|| {
    let [management, workload] = std::thread::scope(|scope| {
        ["mgmt", "demo"]
            .map(|name| scope.spawn(move || Plane::start(name, Options::default())))
            .map(|thread| thread.join().unwrap())
    });
    install_cluster_api(&management);
    management.apply(BROKEN_GROUP);
    let no_cni = World::firing("addon-selects-no-cluster").with(&"planted".into());
    no_cni.load(&workload, true, "default");
    with_kubeconfig(
        no_cni,
        &std::fs::read_to_string(&workload.kubeconfig).unwrap(),
    )
    .load(&management, false, "no-cni");
    World::healthy().load(&management, false, "fine");
    World::healthy()
        .with_yaml("[no-infrastructure]")
        .load(&management, false, "log-only");
    let line = |cluster: &str, error: &str| {
        let time = jiff::Timestamp::now() + Duration::from_secs(1);
        format!(
            "{time} E0101 00:00:00.000000 1 c.go:1] \"Reconciler error\" err=\"{error}\" \
             controllerKind=\"AcmeCluster\" AcmeCluster=\"{cluster}\"\n"
        )
    };
    // Lines are stamped when they are asked for, so that they are fresh however late a test runs.
    let log = move || {
        line(
            "log-only/demo",
            &format!("router quota exceeded, password={PLANTED}"),
        ) + &line("log-only/neighbour", "access denied")
    };
    let kubelet = Kubelet::start(&management, "host");
    kubelet.set_log("acme-system/acme-0/manager", false, &log());
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_secs(5));
            kubelet.set_log("acme-system/acme-0/manager", false, &log());
        }
    });
    Lab {
        management,
        workload,
    }
});

pub fn why_with(kubeconfig: &Path, args: &[&str]) -> Command {
    let mut why = crate::why(args);
    why.env("KUBECONFIG", kubeconfig);
    why
}

/// `why` as the management cluster's admin.
pub fn why(args: &[&str]) -> Command {
    why_with(&LAB.management.kubeconfig, args)
}

pub fn proxy() -> Proxy {
    Proxy::start(&LAB.management, Duration::ZERO)
}
