//! Modelled clusters, written as changes to one healthy cluster: `fixtures/base.yaml`.
//!
//! A change maps `[workload] KIND [NAMESPACE/]NAME` to a merge patch, or to null to remove the
//! object, and `[workload] log NAMESPACE/POD/FILE` to a log. Shorthands keep the fixtures small:
//!
//! - `<-20m>` is the time 20 minutes ago, and `<ca -12>` a CA bundle that ended 12 days ago;
//! - `conditions: ["Ready=False Reason 20m: message"]` sets conditions by type, and `"Ready=-"`
//!   removes one;
//! - `owner: KIND NAME` sets the owner, and `like: KIND NAME` starts from a copy of another object.

use std::{collections::BTreeMap, fs, path::Path, sync::Mutex};

use jiff::{SignedDuration, Timestamp};
use kubectl_capi_lab::{Plane, pki::Pair};
use kubectl_capi_shared::{
    cli::duration,
    discovery::{Discovery, Resource, plural_of},
    documents,
    encoding::encode_base64,
    object::Kind,
};
use regex::{Captures, Regex};
use serde_json::{Value, json};

pub const NAMESPACE: &str = "team";
pub const CLUSTER: &str = "demo";

/// Each group's kinds; `!` marks those without a namespace. The first `BUILT_IN` need no CRD.
const KINDS: &[(&str, &str)] = &[
    (
        "v1",
        "ConfigMap Event Namespace! Node! PersistentVolume! PersistentVolumeClaim Pod \
         ResourceQuota Secret",
    ),
    ("apps/v1", "DaemonSet Deployment StatefulSet"),
    ("batch/v1", "Job"),
    (
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration!",
    ),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition!"),
    ("apiregistration.k8s.io/v1", "APIService!"),
    ("coordination.k8s.io/v1", "Lease"),
    ("discovery.k8s.io/v1", "EndpointSlice"),
    ("policy/v1", "PodDisruptionBudget"),
    (
        "rbac.authorization.k8s.io/v1",
        "ClusterRole! ClusterRoleBinding!",
    ),
    ("storage.k8s.io/v1", "StorageClass! VolumeAttachment!"),
    (
        "cluster.x-k8s.io/v1beta2",
        "Cluster ClusterClass Machine MachineDeployment MachineDrainRule MachineHealthCheck \
         MachinePool MachineSet",
    ),
    (
        "controlplane.cluster.x-k8s.io/v1beta2",
        "KubeadmControlPlane",
    ),
    (
        "bootstrap.cluster.x-k8s.io/v1beta2",
        "KubeadmConfig KubeadmConfigTemplate",
    ),
    (
        "infrastructure.cluster.x-k8s.io/v1",
        "AcmeCluster AcmeMachine AcmeMachinePool AcmeMachineTemplate AcmeServer",
    ),
    (
        "addons.cluster.x-k8s.io/v1alpha1",
        "ClusterResourceSet ClusterResourceSetBinding HelmChartProxy HelmReleaseProxy",
    ),
    (
        "ipam.cluster.x-k8s.io/v1beta2",
        "IPAddressClaim InClusterIPPool",
    ),
    ("operator.cluster.x-k8s.io/v1alpha2", "CoreProvider"),
    ("runtime.cluster.x-k8s.io/v1beta2", "ExtensionConfig!"),
    ("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
    ("source.toolkit.fluxcd.io/v1", "GitRepository"),
];
const BUILT_IN: usize = 11;

fn resources(groups: &[(&str, &str)]) -> Vec<Resource> {
    let resource = |version: &str, kind: &str| {
        let name = kind.trim_end_matches('!');
        Resource::new(version, name, &plural_of(name), name == kind)
    };
    groups
        .iter()
        .flat_map(|(version, kinds)| kinds.split(' ').map(|kind| resource(version, kind)))
        .collect()
}

/// The kinds that a management cluster needs CRDs for.
fn custom_kinds() -> Vec<Resource> {
    resources(&KINDS[BUILT_IN..])
}

pub fn install_cluster_api(plane: &Plane) {
    for kinds in custom_kinds().chunk_by(|a, b| a.group == b.group) {
        let version = kinds[0].api_version();
        let names: Vec<_> = kinds
            .iter()
            .map(|resource| {
                (
                    version.as_str(),
                    resource.kind.as_str(),
                    resource.namespaced,
                )
            })
            .collect();
        plane.define(
            &names,
            &json!({"cluster.x-k8s.io/provider": provider_of(&kinds[0])}),
        );
    }
}

fn provider_of(resource: &Resource) -> &'static str {
    match resource.group.split('.').next() {
        Some("infrastructure") => "infrastructure-acme",
        Some("controlplane" | "bootstrap") => "kubeadm",
        _ => "cluster-api",
    }
}

/// The codes that have a fixture. Those of a boot log need a log too, and `boot.rs` tests them.
pub fn codes() -> impl Iterator<Item = &'static str> {
    kubectl_capi_why::codes().filter(|code| !code.starts_with("boot-") && !needs_preflight(code))
}

/// Whether only `--preflight` gives this code. `preflight.rs` tests those.
pub fn needs_preflight(code: &str) -> bool {
    code.starts_with("preflight-") && code != "preflight-blocking"
}

pub fn fixture(name: &str) -> Value {
    static PARSED: Mutex<BTreeMap<String, Value>> = Mutex::new(BTreeMap::new());
    if let Some(parsed) = PARSED.lock().unwrap().get(name) {
        return parsed.clone();
    }
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../tests/why/fixtures/{name}.yaml"));
    let text = fs::read_to_string(&path)
        .unwrap_or_else(|_| panic!("there is no tests/why/fixtures/{name}.yaml"));
    let parsed = documents::parse(&text)
        .unwrap_or_else(|problem| panic!("{name}: {problem}"))
        .remove(0);
    PARSED.lock().unwrap().insert(name.into(), parsed.clone());
    parsed
}

#[derive(Clone, Debug)]
pub struct World {
    pub now: Timestamp,
    /// By their keys in the fixtures.
    pub objects: BTreeMap<String, Value>,
    pub logs: BTreeMap<String, String>,
    /// Replaces fields of `snapshot.yaml`.
    pub manifest: Value,
    pub cluster: String,
    pub namespace: String,
    /// The management cluster's kinds.
    kinds: Vec<Resource>,
    /// Kinds of the fixtures, each with the provider's kind that stands in for it.
    replaced: Vec<(String, String)>,
}

impl World {
    pub fn healthy() -> Self {
        Self::on_provider([], Vec::new())
    }

    /// The healthy cluster on a server that also has these kinds, with some of its own `replaced`
    /// by them.
    pub fn on_provider<'k>(
        more: impl IntoIterator<Item = Kind<'k>>,
        replaced: Vec<(String, String)>,
    ) -> Self {
        let mut kinds: Vec<_> = more
            .into_iter()
            .map(|kind| {
                Resource::new(
                    &format!("{}/v1", kind.group),
                    kind.name,
                    &plural_of(kind.name),
                    true,
                )
            })
            .collect();
        for mut resource in resources(KINDS) {
            resource.kind = replace_all(&resource.kind, &replaced);
            resource.plural = plural_of(&resource.kind);
            if kinds.iter().all(|known| known.kind != resource.kind) {
                kinds.push(resource);
            }
        }
        let empty = Self {
            now: Timestamp::from_second(Timestamp::now().as_second()).unwrap(),
            objects: BTreeMap::new(),
            logs: BTreeMap::new(),
            manifest: json!({}),
            cluster: CLUSTER.into(),
            namespace: NAMESPACE.into(),
            kinds,
            replaced,
        };
        empty.with(&fixture("base"))
    }

    fn resource(&self, kind: &str) -> Resource {
        let found = self.kinds.iter().find(|resource| resource.kind == kind);
        found
            .unwrap_or_else(|| {
                panic!("unknown kind {kind}: add it to the profile, or to KINDS in world.rs")
            })
            .clone()
    }

    /// The same world, with these names changed wherever they stand whole or between dashes.
    pub fn renamed(mut self, names: &[(&str, String)]) -> Self {
        let pattern = names
            .iter()
            .map(|(from, _)| *from)
            .collect::<Vec<_>>()
            .join("|");
        let pattern = Regex::new(&format!(r"\b({pattern})\b")).unwrap();
        let rename = |text: &str| {
            let new_name = |found: &Captures| {
                names
                    .iter()
                    .find(|(from, _)| *from == &found[0])
                    .unwrap()
                    .1
                    .clone()
            };
            pattern.replace_all(text, new_name).into_owned()
        };
        let all = json!([
            self.objects,
            self.logs,
            self.manifest,
            self.cluster,
            self.namespace
        ]);
        (
            self.objects,
            self.logs,
            self.manifest,
            self.cluster,
            self.namespace,
        ) = serde_json::from_str(&rename(&all.to_string())).unwrap();
        self
    }

    /// The world in which a diagnosis fires.
    pub fn firing(code: &str) -> Self {
        Self::healthy().with(&fixture(code)["fires"])
    }

    pub fn with_yaml(self, changes: &str) -> Self {
        self.with(&documents::parse(changes).unwrap()[0])
    }

    /// Applies one change, or a list of changes and names of `fixtures/states.yaml`.
    pub fn with(mut self, changes: &Value) -> Self {
        match changes {
            Value::Array(steps) => return steps.iter().fold(self, Self::with),
            Value::String(name) => {
                return self.with(
                    fixture("states")
                        .get(name)
                        .unwrap_or_else(|| panic!("no state {name}")),
                );
            }
            _ => {}
        }
        let changes: Value =
            serde_json::from_str(&replace_all(&changes.to_string(), &self.replaced)).unwrap();
        let mut changes: Vec<_> = changes.as_object().expect("a change").iter().collect();
        changes.sort_by_key(|(_, patch)| patch.get("like").is_some());
        for (key, patch) in changes {
            let patch: Value = serde_json::from_str(&self.expand(&patch.to_string())).unwrap();
            match patch {
                _ if key == "snapshot" => merge(&mut self.manifest, &patch),
                Value::String(text) => drop(self.logs.insert(key.clone(), text)),
                Value::Null => {
                    assert!(
                        self.objects.remove(key).is_some() || self.logs.remove(key).is_some(),
                        "there is no {key}"
                    )
                }
                patch => self.patch(key, patch),
            }
        }
        self
    }

    fn ago(&self, length: &str) -> Timestamp {
        self.now - SignedDuration::try_from(duration(length).unwrap()).unwrap()
    }

    fn expand(&self, text: &str) -> String {
        let mut parts = text.split('<');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |done, part| match part.split_once('>') {
            Some((word, rest)) if word.starts_with('-') => {
                format!("{done}{}{rest}", self.ago(&word[1..]))
            }
            Some((word, rest)) if word.starts_with('+') => {
                format!(
                    "{done}{}{rest}",
                    self.now + (self.now - self.ago(&word[1..]))
                )
            }
            Some((word, rest)) if word.starts_with("ca ") => {
                format!(
                    "{done}{}{rest}",
                    encode_base64(Pair::authority("ca", -400..word[3..].parse().unwrap()).cert)
                )
            }
            _ => format!("{done}<{part}"),
        })
    }

    fn patch(&mut self, key: &str, mut patch: Value) {
        let (kind, path) = key.trim_start_matches("workload ").split_once(' ').unwrap();
        let (resource, (namespace, name)) = (
            self.resource(kind),
            path.split_once('/').unwrap_or((NAMESPACE, path)),
        );
        let [like, owner, conditions] = ["like", "owner", "conditions"]
            .map(|field| patch.as_object_mut().unwrap().remove(field));
        let start = like.map_or(self.objects.get(key), |like| {
            Some(&self.objects[like.as_str().unwrap()])
        });
        let mut object = start
            .cloned()
            .unwrap_or_else(|| json!({"metadata": {"creationTimestamp": self.ago("2h")}}));
        let metadata = json!({"name": name, "namespace": resource.namespaced.then_some(namespace)});
        merge(
            &mut object,
            &json!({"apiVersion": resource.api_version(), "kind": kind, "metadata": metadata}),
        );
        merge(&mut object, &patch);
        self.set_groups(&mut object);
        if let Some((kind, name)) = owner
            .as_ref()
            .and_then(|owner| owner.as_str()?.split_once(' '))
        {
            let owner = json!({"apiVersion": self.resource(kind).api_version(), "kind": kind,
                "name": name,
                               "uid": format!("uid-of-{name}"), "controller": true});
            object["metadata"]["ownerReferences"] = json!([owner]);
        }
        for line in conditions
            .iter()
            .flat_map(|lines| lines.as_array().unwrap())
        {
            self.set_condition(&mut object, line.as_str().unwrap());
        }
        self.objects.insert(key.into(), object);
    }

    /// A provider's kind may be in another API group than the one that it replaces.
    fn set_groups(&self, value: &mut Value) {
        if let Some(kind) = value["kind"].as_str()
            && value["apiGroup"].is_string()
            && self.replaced.iter().any(|(_, new)| kind.starts_with(new))
        {
            value["apiGroup"] = self.resource(kind).group.into();
        }
        value
            .as_object_mut()
            .into_iter()
            .flatten()
            .filter(|(_, child)| child.is_object())
            .for_each(|(_, child)| self.set_groups(child));
    }

    fn set_condition(&self, object: &mut Value, line: &str) {
        let (head, message) = line.split_once(": ").unwrap_or((line, ""));
        let mut words = head.split(' ');
        let (name, status) = words.next().unwrap().split_once('=').unwrap();
        let (reason, age) = (
            words.next().unwrap_or(name),
            words
                .next()
                .unwrap_or(if status == "True" { "2h" } else { "20m" }),
        );
        let mut list: Vec<Value> = object["status"]["conditions"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        list.retain(|condition| condition["type"] != name);
        if status != "-" {
            list.push(
                json!({"type": name, "status": status, "reason": reason, "message": message,
                             "lastTransitionTime": self.ago(age)}),
            );
        }
        object["status"]["conditions"] = list.into();
    }

    pub fn side(&self, workload: bool) -> Vec<Value> {
        self.objects
            .iter()
            .filter(|(key, _)| key.starts_with("workload ") == workload)
            .map(|(_, object)| object.clone())
            .collect()
    }

    /// Writes it as a complete snapshot.
    pub fn write(&self, dir: &Path) {
        let write = |path: String, text: String| {
            fs::create_dir_all(dir.join(&path).parent().unwrap()).unwrap();
            fs::write(dir.join(path), text).unwrap();
        };
        let workload = format!("workload/{}/{}", self.namespace, self.cluster);
        let mut manifest = json!({
            "version": 1, "capturedAt": self.now, "complete": true,
            "source": {"context": "mgmt", "server": "https://127.0.0.1:6443"},
            "workloads": [{"namespace": self.namespace, "cluster": self.cluster,
            "result": "reached"}],
        });
        merge(&mut manifest, &self.manifest);
        write("snapshot.yaml".into(), manifest.to_string());
        let definition = |resource: &Resource| {
            let metadata = json!({"name": resource.full_name(),
                "labels": {"cluster.x-k8s.io/provider": provider_of(resource)}});
            json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                "metadata": metadata})
        };
        let built_in = resources(&KINDS[..BUILT_IN]);
        let custom = self
            .kinds
            .iter()
            .filter(|resource| built_in.iter().all(|known| known.kind != resource.kind));
        write(
            "management/objects/crds.json".into(),
            json!(custom.map(definition).collect::<Vec<_>>()).to_string(),
        );
        for (side, is_workload, resources) in [
            ("management", false, self.kinds.clone()),
            (workload.as_str(), true, built_in),
        ] {
            write(
                format!("{side}/discovery.json"),
                json!(
                    Discovery {
                        resources,
                        broken: Vec::new()
                    }
                    .to_document()
                )
                .to_string(),
            );
            write(
                format!("{side}/objects/all.json"),
                json!(self.side(is_workload)).to_string(),
            );
        }
        for (key, text) in &self.logs {
            let side = if key.starts_with("workload ") {
                &workload
            } else {
                "management"
            };
            write(
                format!("{side}/logs/{}.log", key.rsplit(' ').next().unwrap()),
                text.clone(),
            );
        }
    }

    /// Stores one side in a real API server, with `namespace` for the fixtures' own. The server
    /// sets the ages.
    pub fn load(&self, plane: &Plane, workload: bool, namespace: &str) {
        let text = json!(self.side(workload))
            .to_string()
            .replace(&format!("\"{NAMESPACE}\""), &format!("\"{namespace}\""));
        let mut objects: Vec<Value> = serde_json::from_str(&text).unwrap();
        objects.iter_mut().for_each(|object| {
            drop(
                object["metadata"]
                    .as_object_mut()
                    .unwrap()
                    .remove("creationTimestamp"),
            )
        });
        let namespaces: std::collections::BTreeSet<_> = objects
            .iter()
            .filter_map(|object| object["metadata"]["namespace"].as_str())
            .collect();
        namespaces
            .into_iter()
            .for_each(|name| plane.namespace(name));
        // The Cluster comes last, so that nobody who waits for it sees it half there.
        let (clusters, rest): (Vec<_>, Vec<_>) = objects
            .into_iter()
            .partition(|object| object["kind"] == "Cluster");
        plane.put_all(&rest);
        plane.put_all(&clusters);
    }
}

fn replace_all(text: &str, pairs: &[(String, String)]) -> String {
    pairs
        .iter()
        .fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
}

/// A JSON merge patch.
pub fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(fields) = patch else {
        return *target = patch.clone();
    };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in fields {
        match value {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            value => merge(&mut target[key], value),
        }
    }
}
