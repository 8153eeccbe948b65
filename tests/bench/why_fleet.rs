//! A management cluster on a real API server, made of what `tests/why/recorded` has from real
//! controllers: their objects, Events and log lines.

use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

use jiff::{SignedDuration, Timestamp};
use kubectl_capi_lab::{Kubelet, Options, Plane};
use kubectl_capi_shared::{
    discovery::{Discovery, Resource},
    documents,
};
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::world::merge;

/// The namespace and the name of the healthy recording's Cluster.
pub const HEALTHY: &str = "well";
/// Each with the namespace and name of its Cluster.
const RECORDED_FAULTS: [(&str, &str); 4] = [
    ("instance-type", "type"),
    ("instance-terminated", "gone"),
    ("machine-pool", "pool"),
    ("values-template", "values"),
];
/// As many as `why` reads.
const LOG_LINES: usize = 3000;

pub struct Fleet {
    pub plane: Plane,
    /// Each is a namespace with its one Cluster's name.
    pub stuck: Vec<(String, String)>,
    pub healthy: Vec<(String, String)>,
    original: Recording,
}

struct Recording {
    /// By their paths.
    files: BTreeMap<String, String>,
    age: SignedDuration,
}

impl Recording {
    fn read(name: &str) -> Self {
        let path = format!("../../tests/why/recorded/{name}.tar.gz");
        let file = File::open(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
        let mut files = BTreeMap::new();
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(file));
        for mut entry in archive.entries().unwrap().map(Result::unwrap) {
            let mut text = String::new();
            entry.read_to_string(&mut text).unwrap();
            files.insert(entry.path().unwrap().display().to_string(), text);
        }
        let manifest = &documents::parse(&files["snapshot.yaml"]).unwrap()[0];
        let captured = manifest["capturedAt"].as_str().unwrap().parse().unwrap();
        let age = Timestamp::now().duration_since(captured);
        Self { files, age }
    }

    fn under(&self, folder: &str) -> impl Iterator<Item = (&str, &str)> {
        let files = self.files.iter();
        files.filter_map(move |(path, text)| Some((path.strip_prefix(folder)?, text.as_str())))
    }

    /// All but those that the server makes itself, or that were redacted.
    fn objects(&self) -> Vec<Value> {
        let left_out = ["apiservices", "customresourcedefinitions", "secrets"];
        let files = self.under("management/objects/");
        files
            .filter(|(name, _)| !left_out.iter().any(|kind| name.starts_with(kind)))
            .flat_map(|(_, text)| documents::objects(documents::parse(text).unwrap()))
            .collect()
    }
}

fn shifted(text: &str, by: SignedDuration) -> String {
    let time = Regex::new(r"[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}").unwrap();
    let later = |found: &Captures| {
        let time: Timestamp = format!("{}Z", &found[0]).parse().unwrap();
        (time + by).strftime("%FT%T").to_string()
    };
    time.replace_all(text, later).into_owned()
}

impl Fleet {
    pub fn start() -> Self {
        let mut fleet = Self {
            plane: Plane::start("bench", Options::default()),
            stuck: Vec::new(),
            healthy: vec![(HEALTHY.into(), HEALTHY.into())],
            original: Recording::read("healthy"),
        };
        let faults = RECORDED_FAULTS.map(|(name, _)| Recording::read(name));
        define(&fleet.plane, &faults[0]);
        for recording in faults.iter().chain([&fleet.original]) {
            let mut objects = recording.objects();
            // Nothing here renews them.
            objects.retain(|object| object["kind"] != "Lease");
            fleet.store(&json!(objects).to_string(), recording.age);
        }
        (fleet.stuck).extend(RECORDED_FAULTS.map(|(_, name)| (name.into(), name.into())));
        // Only this one has core's log.
        let core = Recording::read("v1.9-remediation-loop");
        serve_logs(&fleet.plane, faults.iter().chain([&core]));
        let modelled = documents::parse(include_str!("faults.yaml")).unwrap();
        for (namespace, patches) in modelled[0].as_object().unwrap() {
            fleet.copy([namespace.clone()], patches);
            fleet.stuck.push((namespace.clone(), HEALTHY.into()));
        }
        fleet
    }

    /// Adds healthy copies until there are this many Clusters.
    pub fn pad(&mut self, to: usize) {
        let names = (self.stuck.len() + self.healthy.len()..to).map(|n| format!("copy-{n}"));
        self.copy(names.clone(), &Value::Null);
        (self.healthy).extend(names.map(|namespace| (namespace, HEALTHY.into())));
    }

    fn copy(&self, namespaces: impl IntoIterator<Item = String>, patches: &Value) {
        let mut objects = self.original.objects();
        objects.retain(|object| object["metadata"]["namespace"] == HEALTHY);
        for object in &mut objects {
            let is_workers = object["metadata"]["name"].to_string().contains("-md-");
            let patch = &patches[object["kind"].as_str().unwrap()];
            if !patch.is_null() && (is_workers || object["kind"] == "Cluster") {
                merge(object, patch);
            }
        }
        let text = json!(objects).to_string();
        let field = |namespace: &str| format!(r#""namespace":"{namespace}""#);
        for namespace in namespaces {
            let copy = text.replace(&field(HEALTHY), &field(&namespace));
            self.store(&copy, self.original.age - SignedDuration::from_mins(30));
        }
    }

    fn store(&self, objects: &str, later_by: SignedDuration) {
        let objects: Vec<Value> = serde_json::from_str(&shifted(objects, later_by)).unwrap();
        self.plane.store_as_is(&objects);
    }
}

/// Defines the recorded server's kinds, with their labels and without their schemas.
fn define(plane: &Plane, recording: &Recording) {
    let document = serde_json::from_str(&recording.files["management/discovery.json"]).unwrap();
    let file = "management/objects/customresourcedefinitions.apiextensions.k8s.io.json";
    let recorded = documents::objects(documents::parse(&recording.files[file]).unwrap());
    let mut kinds = Discovery::from_document(document).resources;
    kinds.retain(|kind| kind.group.ends_with(".x-k8s.io"));
    let inventory = "clusterctl.cluster.x-k8s.io/v1alpha3";
    kinds.push(Resource::new(inventory, "Provider", "providers", true));
    for kind in kinds {
        let is_its = |crd: &&Value| crd["metadata"]["name"] == kind.full_name();
        let labels = recorded.iter().find(is_its);
        plane.define(
            &[(&kind.api_version(), &kind.kind, kind.namespaced)],
            labels.map_or(&json!({}), |crd| &crd["metadata"]["labels"]),
        );
    }
}

/// Gives each controller its recorded lines, after copies of them that are about other namespaces.
fn serve_logs<'r>(plane: &Plane, recordings: impl Iterator<Item = &'r Recording>) {
    let mut by_namespace: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for recording in recordings {
        for (path, text) in recording.under("management/logs/") {
            let lines = by_namespace.entry(path.split('/').next().unwrap());
            (lines.or_default()).extend(shifted(text, recording.age).lines().map(String::from));
        }
    }
    let pods = plane.list("", "Pod", Default::default());
    let kubelet = Kubelet::start(plane, pods[0]["spec"]["nodeName"].as_str().unwrap());
    let namespace = Regex::new(r#"(namespace="|[A-Z][A-Za-z]+=")([a-z]+[/"])"#).unwrap();
    for pod in &pods {
        let [place, name] = ["namespace", "name"].map(|key| pod["metadata"][key].as_str().unwrap());
        let Some(lines) = by_namespace.get_mut(place) else {
            continue;
        };
        lines.sort();
        // One short of the limit, past which `why` would ask for more.
        let others = lines.iter().cycle().take(LOG_LINES - 1 - lines.len());
        let others = others.map(|line| namespace.replace_all(line, "${1}other-$2").into_owned());
        let all = others.chain(lines.iter().cloned());
        let text: String = all.map(|line| line + "\n").collect();
        kubelet.set_log(&format!("{place}/{name}/manager"), false, &text);
    }
}
