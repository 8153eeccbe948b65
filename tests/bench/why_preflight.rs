//! `why --preflight` on one large modelled cluster, on real API servers. `NODES=50` makes it
//! smaller.

use kubectl_capi_lab::{
    Options, Plane,
    bench::{self, report},
};
use kubectl_capi_shared::encoding::encode_base64;
use serde_json::{Value, json};

use crate::world::{World, install_cluster_api};

const PODS_PER_NODE: usize = 30;
pub const REPLICAS: usize = 10;
/// All apps share it, which is the worst case for matching budgets to Pods.
const NAMESPACE: &str = "apps";
const MOST_CPU_SECONDS: f64 = 3.0;

/// The objects named `w-0`, once for each further worker.
pub fn more_workers(objects: Vec<Value>, nodes: usize) -> Vec<Value> {
    let worker = objects.iter().filter(|it| it["metadata"]["name"] == "w-0");
    let copies = worker.map(Value::to_string).flat_map(|text| {
        (1..nodes).map(move |n| serde_json::from_str(&text.replace("w-0", &format!("w-{n}"))))
    });
    copies.map(Result::unwrap).collect()
}

/// A Deployment, its budget and its Pods. Only the first app's budget allows no eviction.
pub fn app(number: usize, nodes: usize) -> Vec<Value> {
    let name = format!("app-{number}");
    let selector = json!({"matchLabels": {"component": "server", "name": name}});
    let container = json!({"name": "main", "image": "app:1", "ports": [{"containerPort": 8080}],
        "env": [{"name": "MODE", "value": "serve"}, {"name": "LEVEL", "value": "info"}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}}});
    let metadata = json!({"name": name, "namespace": NAMESPACE});
    let allowed = number.min(1);
    let mut objects = vec![
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata,
            "spec": {"replicas": REPLICAS, "selector": selector, "template": {
                "metadata": {"labels": selector["matchLabels"]},
                "spec": {"containers": [container]}}},
            "status": {"replicas": REPLICAS, "readyReplicas": REPLICAS}}),
        json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata,
            "spec": {"selector": selector, "maxUnavailable": allowed},
            "status": {"observedGeneration": 1, "expectedPods": REPLICAS,
                "currentHealthy": REPLICAS, "desiredHealthy": REPLICAS - allowed,
                "disruptionsAllowed": allowed}}),
    ];
    let since = "2026-01-01T00:00:00Z";
    let conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"]
        .map(|name| json!({"type": name, "status": "True", "lastTransitionTime": since}));
    objects.extend((0..REPLICAS).map(|replica| {
        let node = format!("w-{}", (number * REPLICAS + replica) % nodes);
        json!({"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": format!("{name}-h-{replica}"), "namespace": NAMESPACE,
                "labels": {"component": "server", "name": name, "pod-template-hash": "h"},
                "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet",
                    "name": format!("{name}-h"), "uid": name, "controller": true}]},
            "spec": {"nodeName": node, "containers": [container]},
            "status": {"phase": "Running", "conditions": conditions, "containerStatuses": [
                {"name": "main", "image": "app:1", "imageID": "", "ready": true, "restartCount": 0,
                 "state": {"running": {"startedAt": since}}}]}})
    }));
    objects
}

pub fn run() {
    let nodes: usize = std::env::var("NODES").map_or(500, |text| text.parse().unwrap());
    let [management, workload] = ["mgmt", "demo"].map(|it| Plane::start(it, Options::default()));
    install_cluster_api(&management);
    let kubeconfig = encode_base64(std::fs::read(&workload.kubeconfig).unwrap());
    let size = json!({"spec": {"replicas": nodes},
        "status": {"replicas": nodes, "readyReplicas": nodes, "upToDateReplicas": nodes}});
    let world = World::healthy().with(&json!({
        "Secret demo-kubeconfig": {"data": {"value": kubeconfig}},
        "MachineDeployment demo-md": size, "MachineSet demo-md-a": size,
    }));
    let put = |plane: &Plane, objects: &[Value]| {
        (objects.chunks(100)).for_each(|chunk| drop(plane.put_all(chunk)));
    };
    for (plane, is_workload) in [(&management, false), (&workload, true)] {
        world.load(plane, is_workload, "team");
        put(plane, &more_workers(world.side(is_workload), nodes));
    }
    workload.namespace(NAMESPACE);
    let pods = nodes * PODS_PER_NODE;
    let apps = (0..pods / REPLICAS).flat_map(|number| app(number, nodes));
    put(&workload, &apps.collect::<Vec<_>>());

    let mut why = crate::why();
    why.args(["demo", "-n", "team", "--preflight"])
        .env("KUBECONFIG", &management.kubeconfig)
        .env("HOME", &management.dir);
    let measured = bench::median(3, &why);
    let cpu = measured.cpu_seconds;
    report(
        &format!("why --preflight, {nodes} Nodes and {pods} Pods"),
        format!("{measured}, {cpu:.2} s of CPU (at most {MOST_CPU_SECONDS})"),
    );
    assert_eq!(measured.code, 1, "the one strict budget must be found");
}
