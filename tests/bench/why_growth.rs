//! How the cost of `why` grows with one modelled cluster's trouble, read from a snapshot.

use std::{fs, path::Path};

use kubectl_capi_lab::bench::{self, report};
use serde_json::{Value, json};

use crate::{
    why_preflight::{REPLICAS, app, more_workers},
    world::World,
};

const PODS_PER_NODE: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    Well,
    TenantsCrash,
    SystemCrashes,
    NodesDown,
}

fn unwell(mut object: Value, trouble: Trouble) -> Value {
    if trouble == Trouble::SystemCrashes {
        object["metadata"]["namespace"] = "kube-system".into();
    }
    if object["kind"] == "Deployment" {
        object["status"]["readyReplicas"] = 0.into();
    } else if object["kind"] == "Pod" {
        object["status"]["conditions"][3]["status"] = "False".into();
        if trouble != Trouble::NodesDown {
            object["status"]["containerStatuses"] = json!([{"name": "main", "restartCount": 9,
                "state": {"waiting": {"reason": "CrashLoopBackOff"}},
                "lastState": {"terminated": {"exitCode": 1, "reason": "Error"}}}]);
        }
    }
    object
}

fn write(folder: &Path, nodes: usize, trouble: Trouble) {
    let size = json!({"spec": {"replicas": nodes},
        "status": {"replicas": nodes, "readyReplicas": nodes, "upToDateReplicas": nodes}});
    let mut world = World::healthy()
        .with(&json!({"MachineDeployment demo-md": size, "MachineSet demo-md-a": size}));
    if trouble == Trouble::NodesDown {
        world = world.with_yaml(
            "{workload Node w-0: {conditions: [Ready=Unknown NodeStatusUnknown]},
              Machine w-0: {conditions: [Ready=False, NodeHealthy=Unknown]}}",
        );
    }
    world.write(folder);
    let apps = (0..nodes * PODS_PER_NODE / REPLICAS).flat_map(|number| app(number, nodes));
    let apps = apps.map(|it| match trouble {
        Trouble::Well => it,
        _ => unwell(it, trouble),
    });
    for (file, objects) in [
        (
            "management/objects/more",
            more_workers(world.side(false), nodes),
        ),
        (
            "workload/team/demo/objects/more",
            more_workers(world.side(true), nodes),
        ),
        ("workload/team/demo/objects/apps", apps.collect()),
    ] {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        fs::write(folder.join(format!("{file}.json")), list.to_string()).unwrap();
    }
}

pub fn run() {
    for (trouble, code) in [
        (Trouble::Well, 0),
        (Trouble::TenantsCrash, 0),
        (Trouble::SystemCrashes, 1),
        (Trouble::NodesDown, 1),
    ] {
        let [small, large] = [500, 5000].map(|nodes| {
            // It is left there for a profiler.
            let folder =
                Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{trouble:?}-{nodes}"));
            write(&folder, nodes, trouble);
            let mut why = crate::why();
            let measured = bench::once(why.arg("--from").arg(folder));
            assert_eq!(measured.code, code, "{trouble:?}");
            measured
        });
        let (cpu, growth) = (large.cpu_seconds, large.cpu_seconds / small.cpu_seconds);
        report(
            &format!("why, 5,000 Machines and Nodes and 50,000 Pods: {trouble:?}"),
            format!("{large}, {cpu:.1} s of CPU, {growth:.1} times that of a tenth"),
        );
    }
}
