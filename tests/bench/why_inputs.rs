//! The memory that `--from` takes, under an address space of 4 GB. The inputs are modelled.
//!
//! `INPUT_PERCENT=10` makes each a tenth as large.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
};

use flate2::{Compression, write::GzEncoder};
use kubectl_capi_lab::{
    bench::{self, report},
    command,
};
use kubectl_capi_shared::documents::to_yaml;
use serde_json::{Value, json};

use crate::world::{World, merge};

const MIB: usize = 1 << 20;
/// Stands for an object's number in its pattern.
const NUMBER: &str = "NNNNNN";

fn scaled(full: usize) -> usize {
    let percent = std::env::var("INPUT_PERCENT").map_or(100, |it| it.parse().unwrap());
    full * percent / 100
}

fn measure(what: &str, input: &Path, bytes: usize, code: i32) {
    let mut capped = command("sh");
    capped.args(["-c", "ulimit -v 4000000; exec \"$@\"", "sh"]);
    let why = crate::why();
    capped
        .arg(why.get_program())
        .args(why.get_args())
        .arg("--from");
    let measured = bench::once(capped.arg(input));
    assert_eq!(measured.code, code, "{what}");
    let size = bytes as f64 / MIB as f64;
    report(
        &format!("{what}, {size:.0} MiB"),
        format!(
            "{:.1} s of CPU, {:.0} MiB, {:.2} times the input",
            measured.cpu_seconds,
            measured.peak_mib,
            measured.peak_mib / size
        ),
    );
}

#[derive(Clone, Copy)]
enum Form {
    /// As `kubectl get -o json` prints it.
    Indented,
    /// As the server sends it. The same objects take the least room so.
    Compact,
    Yaml,
}

/// A List with so many copies of each pattern. Returns its size.
fn write_list(path: &Path, form: Form, patterns: &[(Value, usize)]) -> usize {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let (start, separator, end) = match form {
        Form::Yaml => ("apiVersion: v1\nitems:\n", "", "kind: List\n"),
        _ => (
            r#"{"apiVersion":"v1","items":["#,
            ",",
            r#"],"kind":"List"}"#,
        ),
    };
    let mut before = start;
    for (pattern, count) in patterns {
        let text = match form {
            Form::Indented => format!("{pattern:#}").replace("  ", "    "),
            Form::Compact => pattern.to_string(),
            Form::Yaml => to_yaml(&[pattern]).unwrap(),
        };
        for number in 0..*count {
            let copy = text.replace(NUMBER, &format!("n{number:05}"));
            write!(file, "{before}{copy}").unwrap();
            before = separator;
        }
    }
    write!(file, "{end}").unwrap();
    file.flush().unwrap();
    fs::metadata(path).unwrap().len() as usize
}

fn conditions(now: &str, states: &[(&str, &str)]) -> Value {
    let one = |(name, status): &(&str, &str)| json!({"type": name, "status": status, "reason": name, "lastTransitionTime": now});
    states.iter().map(one).collect()
}

fn metadata(now: &str, namespace: &str, labels: Value) -> Value {
    json!({"name": format!("app-{NUMBER}"), "namespace": namespace, "labels": labels,
        "uid": format!("6f1d0c5e-8a54-4a0b-9d53-2c7e1b{NUMBER}"), "resourceVersion": "812734",
        "creationTimestamp": now})
}

/// Nodes, and ten times as many crashing Pods, all of which are read.
fn crashing_pods(now: &str, pods: usize) -> Vec<(Value, usize)> {
    let (labels, image) = (
        json!({"app": "agent"}),
        "registry.example.com/agent:v1.42.0",
    );
    let spec = json!({"nodeName": "app-n00000", "restartPolicy": "Always", "containers": [{
        "name": "agent", "image": image, "args": ["--port=8080"], "imagePullPolicy": "IfNotPresent",
        "resources": {"limits": {"memory": "256Mi"}, "requests": {"cpu": "100m"}},
        "volumeMounts": [{"name": "token", "mountPath": "/var/run/secrets", "readOnly": true}]}],
        "tolerations": [{"key": "node.kubernetes.io/not-ready", "operator": "Exists"}],
        "volumes": [{"name": "token", "projected": {"sources": [{"configMap": {"name": "ca"}}]}}]});
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata(now, "", json!({})),
        "status": {"conditions": conditions(now, &[("Ready", "True"), ("DiskPressure", "False")])}});
    let mut set = json!({"apiVersion": "apps/v1", "kind": "DaemonSet",
        "metadata": metadata(now, "kube-system", json!({})),
        "spec": {"selector": {"matchLabels": labels}, "template": {"spec": spec}},
        "status": {"desiredNumberScheduled": pods, "numberReady": 0}});
    set["metadata"]["name"] = "agent".into();
    let states = [
        ("PodScheduled", "True"),
        ("Initialized", "True"),
        ("Ready", "False"),
    ];
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": spec,
        "metadata": metadata(now, "kube-system", labels),
        "status": {"phase": "Running", "conditions": conditions(now, &states),
            "containerStatuses": [{"name": "agent", "image": image, "restartCount": 12,
                "state": {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 5m0s"}},
                "lastState": {"terminated": {"exitCode": 1, "finishedAt": now}}}]}});
    pod["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "controller": true}]);
    vec![(set, 1), (node, pods / 10), (pod, pods)]
}

/// A stuck cluster's own objects, and copies of these, with a number for the worker's name.
fn with_copies(world: &World, keys: &[&str], count: usize) -> Vec<(Value, usize)> {
    let copy = |key: &&str| {
        let text = world.objects[*key]
            .to_string()
            .replace("w-0", &format!("w-{NUMBER}"));
        (serde_json::from_str(&text).unwrap(), count)
    };
    let own = world.side(false).into_iter().map(|object| (object, 1));
    own.chain(keys.iter().map(copy)).collect()
}

/// Gives a Machine and its parts the bulk that real ones have: 4 KB, and 2 KB each.
fn of_real_size(mut world: World, keys: &[&str]) -> World {
    let now = world.now.to_string();
    for key in keys {
        let count = if key.starts_with("Machine") { 8 } else { 2 };
        let names: Vec<_> = (0..count).map(|n| format!("Step{n}Completed")).collect();
        let passed = conditions(
            &now,
            &Vec::from_iter(names.iter().map(|it| (&**it, "True"))),
        );
        let object = world.objects.get_mut(*key).unwrap();
        let mut all = passed.as_array().unwrap().clone();
        all.extend(
            object["status"]["conditions"]
                .as_array()
                .into_iter()
                .flatten()
                .cloned(),
        );
        let labels = json!({"cluster.x-k8s.io/deployment-name": "demo-md",
            "cluster.x-k8s.io/set-name": "demo-md-a", "machine-template-hash": "3791214821-x7k2p"});
        let annotations = json!({"cluster.x-k8s.io/cloned-from-name": "demo-small",
            "cluster.x-k8s.io/cloned-from-groupkind": "AcmeMachineTemplate.infrastructure.cluster.x-k8s.io"});
        let patch = json!({
            "metadata": {"uid": "6f1d0c5e-8a54-4a0b-9d53-2c7e1b0a77f3", "resourceVersion": "812734",
                "generation": 2, "labels": labels, "annotations": annotations},
            "spec": {"network": {"subnet": "subnet-0a1b2c3d4e5f67890", "zone": "eu-west-1a"}},
            "status": {"conditions": all, "observedGeneration": 2,
                "deprecated": {"v1beta1": {"conditions": passed}}}});
        merge(object, &patch);
    }
    world
}

fn objects(dir: &Path) {
    let world = World::healthy().with_yaml(
        "[worker-unprovisioned,
          {AcmeMachine w-0: {conditions: ['Ready=False CreateFailed: no rack has room']},
           Machine w-0: {conditions: [Available=False NotReady, BootstrapConfigReady=True,
             'InfrastructureReady=False CreateFailed: no rack has room', NodeReady=Unknown,
             UpToDate=True, Paused=False, Deleting=False]},
           Event w-0.17c1f2: {type: Warning, reason: CreateFailed, message: no rack has room, count: 9,
             firstTimestamp: <-20m>, lastTimestamp: <-1m>, source: {component: acme-controller},
             metadata: {uid: 6f1d0c5e-8a54-4a0b-9d53-2c7e1b0a77f3, resourceVersion: '812734'},
             involvedObject: {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: AcmeMachine,
               namespace: team, name: w-0, resourceVersion: '812733'}}}]",
    );
    let (now, file) = (world.now.to_string(), dir.join("list"));
    let pods = crashing_pods(&now, scaled(50_000));
    let parts = ["Machine w-0", "AcmeMachine w-0", "KubeadmConfig w-0"];
    let machines = with_copies(&of_real_size(world.clone(), &parts), &parts, scaled(10_000));
    let events = with_copies(&world, &["Event w-0.17c1f2"], scaled(100_000));
    for (what, form, patterns) in [
        ("Crashing Pods, as JSON", Form::Indented, &pods),
        (
            "Crashing Pods, as JSON without spaces",
            Form::Compact,
            &pods,
        ),
        ("Crashing Pods, as YAML", Form::Yaml, &pods),
        ("Failing Machines, as JSON", Form::Indented, &machines),
        ("Failing Machines, as YAML", Form::Yaml, &machines),
        ("Events, as JSON", Form::Indented, &events),
        ("Events, as YAML", Form::Yaml, &events),
    ] {
        measure(what, &file, write_list(&file, form, patterns), 1);
    }
    // Near the limits on objects and on bytes at once.
    let mut most = crashing_pods(&now, scaled(450_000));
    most[2].0["spec"]["volumes"] = vec![most[2].0["spec"]["volumes"][0].clone(); 12].into();
    let size = write_list(&file, Form::Compact, &most);
    measure("495,000 objects, near both limits", &file, size, 1);
}

fn logs(dir: &Path) {
    let (world, folder) = (World::firing("provider-error"), dir.join("snapshot"));
    let log = folder.join("management/logs/acme-system/acme-0/manager.log");
    let other = format!(
        "{} I0101 00:00:00.000000 1 f.go:9] \"Reconciling\" AcmeMachine=\"other/m\" id=\"{}\"\n",
        world.now,
        "0".repeat(120)
    );
    for size in [20, 200, 900].map(|mib| scaled(mib * MIB)) {
        world.write(&folder);
        let own = fs::read(&log).unwrap();
        let mut file = BufWriter::new(File::create(&log).unwrap());
        (0..size / other.len()).for_each(|_| file.write_all(other.as_bytes()).unwrap());
        file.write_all(&own).and_then(|()| file.flush()).unwrap();
        measure("A log in a folder", &folder, size, 1);
        let archive = dir.join("snapshot.tar.gz");
        pack(&folder, &archive).unwrap();
        measure("A log in a .tar.gz", &archive, size, 1);
    }
}

fn pack(folder: &Path, to: &Path) -> io::Result<()> {
    let mut archive = tar::Builder::new(GzEncoder::new(File::create(to)?, Compression::fast()));
    archive.append_dir_all(".", folder)?;
    archive.into_inner()?.finish().map(drop)
}

pub fn run() {
    let dir = tempfile::tempdir().unwrap();
    objects(dir.path());
    logs(dir.path());
}
