//! Writes what an answer rested on, and nothing of other clusters.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{self, Write},
    path::Path,
};

use jiff::Timestamp;
use kubectl_capi_shared::{
    capi::{HealthCheck, profile::Profile},
    documents,
    journal::{Forwarding, Journal},
    kubernetes::Event,
    object::{Field, Object, ObjectRef},
    redact::{self, Removed},
    report::Source,
    text::io_reason,
};
use serde_json::{Value, json};

use super::manifest::{self, Asked, Failed, MANAGEMENT, Made, Manifest, Outcome, log_path};
use crate::{
    case::Case,
    evidence::{Read, ReadPlan, Store, Unreached, kinds, log::Line},
    graph::controllers::is_controller,
    plan,
    signals::events,
};

/// A snapshot in the making.
pub struct Saved {
    manifest: Manifest,
    /// By file. They are written last, once all that must not be echoed is known.
    objects: BTreeMap<String, Vec<Object>>,
    logs: BTreeMap<String, String>,
    removed: Removed,
    files: BTreeMap<String, String>,
    /// The management cluster's objects that belong to a Cluster in question.
    members: BTreeSet<ObjectRef>,
    clusters: BTreeSet<(String, String)>,
}

impl Saved {
    pub fn new(source: Source, now: Timestamp, asked: Asked) -> Self {
        let manifest = Manifest {
            version: manifest::VERSION,
            captured_at: Some(now),
            source,
            asked: Some(asked),
            ..Manifest::default()
        };
        Self {
            manifest,
            objects: BTreeMap::new(),
            logs: BTreeMap::new(),
            removed: Removed::new(),
            files: BTreeMap::new(),
            members: BTreeSet::new(),
            clusters: BTreeSet::new(),
        }
    }

    /// Adds one Cluster's graph, and its workload cluster as `plan` read it.
    pub fn add_cluster(&mut self, case: &Case, plan: &ReadPlan) {
        let Some(found) = case.named() else { return };
        let namespace = found.namespace().to_owned();
        let cluster = found.name().to_owned();
        self.members.extend(
            case.graph
                .vertices()
                .filter_map(|vertex| vertex.object())
                .map(Object::reference),
        );
        self.members
            .extend(read_for_preflight(case, &cluster).map(Object::reference));
        let (result, step, message) = match (case.workload, case.unreached) {
            (Some(store), _) => {
                self.add_side(
                    &manifest::workload_side(&namespace, &cluster),
                    store,
                    plan,
                    |object| Some(json!(object)),
                    |_| true,
                );
                (Outcome::Reached, None, String::new())
            }
            (_, Some(Unreached::Failed { step, message, .. })) => {
                (Outcome::Unreachable, Some(*step), message.clone())
            }
            _ => (Outcome::Skipped, None, String::new()),
        };
        self.clusters.insert((namespace.clone(), cluster.clone()));
        self.manifest.workloads.push(manifest::Workload {
            namespace,
            cluster,
            result,
            step,
            message,
        });
    }

    /// Adds the management cluster. `said` are the words of the findings, which name near misses
    /// too. Call it last.
    pub fn add_management(&mut self, store: &Store, plan: &ReadPlan, said: &BTreeSet<&str>) {
        let (members, clusters) = (
            std::mem::take(&mut self.members),
            std::mem::take(&mut self.clusters),
        );
        let here = self.manifest.asked.as_ref().is_some_and(|asked| asked.here);
        let subjects: BTreeSet<_> = members
            .iter()
            .map(|member| (member.namespace.as_str(), member.name.as_str()))
            .collect();
        let checks: Vec<_> = store
            .all(kinds::MACHINE_HEALTH_CHECK)
            .filter(|check| members.contains(&check.reference()))
            .collect();
        let stems: BTreeSet<_> = (members.iter())
            .filter(|member| member.kind == kinds::MACHINE.name && !checks.is_empty())
            .filter_map(|member| Some((member.namespace.as_str(), events::stem(&member.name)?)))
            .collect();
        let missing = self
            .manifest
            .asked
            .clone()
            .and_then(|asked| asked.cluster)
            .filter(|_| clusters.is_empty());
        let is_ours = |namespace: &str, name: &str| {
            clusters.contains(&(namespace.into(), name.into())) || missing.as_deref() == Some(name)
        };
        let keep = |object: &Object| {
            let reference = object.reference();
            let asked_for = plan.reads.contains_key(&Read::one(
                object.group_kind(),
                object.namespace(),
                object.name(),
            ));
            let belongs = match (object.group_kind(), store.profiles.cluster_of(object)) {
                _ if here || members.contains(&reference) => true,
                // Of a Cluster with a near name, only the name was used.
                (kinds::CLUSTER, _) => {
                    let name = json!({"name": object.name(), "namespace": object.namespace()});
                    return said.contains(object.name()).then(|| {
                        json!({"apiVersion": object.api_version, "kind": object.kind,
                            "metadata": name})
                    });
                }
                (kinds::EVENT, _) => {
                    let event = Event(object);
                    let (kind, name) = (
                        event.subject_kind(),
                        event.subject_name().unwrap_or_default(),
                    );
                    let is_gone_machine = checks
                        .iter()
                        .any(|check| HealthCheck(check).has_marked(event));
                    subjects.contains(&(object.namespace(), name))
                        || (["Pod", "ReplicaSet"].contains(&kind)
                            && store
                                .within(kinds::DEPLOYMENT, object.namespace())
                                .any(|deployment| is_controller(store, deployment)))
                        || is_gone_machine
                        || (events::joining(event).and_then(|(name, _)| events::stem(name)))
                            .is_some_and(|stem| stems.contains(&(object.namespace(), stem)))
                }
                (_, Some(cluster)) => is_ours(object.namespace(), cluster),
                (kinds::DEPLOYMENT, _) => {
                    is_controller(store, object) || said.contains(object.name())
                }
                (kinds::CHART_PROXY | kinds::RESOURCE_SET | kinds::EXTENSION_CONFIG, _) => true,
                (kind, _) => {
                    asked_for || said.contains(object.name()) || kinds::built_in(kind).is_some()
                }
            };
            belongs.then(|| without_other_clusters(json!(object), &is_ours))
        };
        let is_about_us = |line: &Line| {
            here || line.concerns_only(|namespace, name| subjects.contains(&(namespace, name)))
        };
        self.add_side(MANAGEMENT, store, plan, keep, is_about_us);
    }

    fn add_side(
        &mut self,
        side: &str,
        store: &Store,
        plan: &ReadPlan,
        keep: impl Fn(&Object) -> Option<Value>,
        keep_line: impl Fn(&Line) -> bool,
    ) {
        let mut also_safe = BTreeMap::new();
        for (object, mut value) in store
            .everything()
            .filter_map(|object| Some((object, keep(object)?)))
        {
            let kind = object.group_kind();
            let name = format!("{}.{}", store.plural(kind), object.group());
            let also_safe: &Vec<_> = also_safe.entry(kind).or_insert_with(|| {
                let profile = store.profiles.provider(kind);
                profile.map(Profile::field_names).unwrap_or_default()
            });
            // What is left of a Secret's or a ConfigMap's data is public, or a pivot's record.
            let parts = value.as_object_mut().into_iter().flatten();
            for (part, value) in
                parts.filter(|(part, _)| !["metadata", "data"].contains(&part.as_str()))
            {
                self.removed.take_unlisted(part, value, also_safe);
            }
            let file = format!("{side}/objects/{}.json", name.trim_end_matches('.'));
            self.objects.entry(file).or_default().push(value.into());
        }
        if store.discovery_is_whole {
            let mut document = json!(store.discovery.to_document());
            (document["apiVersion"], document["kind"]) = (
                "apidiscovery.k8s.io/v2".into(),
                "APIGroupDiscoveryList".into(),
            );
            self.files
                .insert(format!("{side}/discovery.json"), document.to_string());
        }
        for read in plan
            .reads
            .keys()
            .filter(|read| !store.lacks_kind(read.kind()))
        {
            match store.outcome(read) {
                Some(Ok(())) => self.manifest.reads.push(Made {
                    side: side.into(),
                    read: read.clone(),
                }),
                Some(Err(failure)) => {
                    let (group, resource, scope) = (
                        read.group.clone(),
                        store.plural(read.kind()),
                        read.scope.clone(),
                    );
                    self.manifest.failed.push(Failed {
                        group,
                        resource,
                        scope,
                        ..Failed::new(side, failure)
                    });
                }
                None => {}
            }
        }
        for (read, log) in &store.logs {
            if let Ok(log) = log {
                let lines = log.lines.iter().filter(|line| {
                    keep_line(line) && (read.previous || side != MANAGEMENT || line.is_evidence())
                });
                let raw: String = lines.flat_map(|line| [line.raw(), "\n"]).collect();
                self.logs.insert(log_path(side, read), raw);
            }
            let is_needed = |_: &&_| plan.longer_logs.contains(read);
            let failure = log
                .as_ref()
                .map_or_else(Some, |log| log.cut.as_ref().filter(is_needed));
            self.manifest.failed.extend(failure.map(|failure| Failed {
                resource: "pods/log".into(),
                log: Some(read.clone()),
                ..Failed::new(side, failure)
            }));
        }
    }

    fn add_without_echoes(&mut self) {
        let echoes = self.removed.echoes(self.objects.values().flatten());
        for (file, objects) in std::mem::take(&mut self.objects) {
            let clean = |object| echoes.object(&object).unwrap_or(object);
            let items: Vec<_> = objects.into_iter().map(clean).collect();
            let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
            self.files.insert(file, format!("{list:#}\n"));
        }
        for (file, text) in std::mem::take(&mut self.logs) {
            let clean = |line| format!("{}\n", redact::text(&echoes.text(line)));
            self.files.insert(file, text.lines().map(clean).collect());
        }
    }

    /// Writes a `.tar.gz`, or else a folder. Either appears whole or not at all.
    pub fn write(mut self, path: &Path) -> Result<(), String> {
        self.add_without_echoes();
        self.files.insert(
            manifest::FILE.into(),
            documents::to_yaml(&self.manifest).map_err(|cause| cause.to_string())?,
        );
        // Names come from a server, or from somebody else's snapshot.
        self.files.retain(|name, _| {
            name.split('/')
                .all(|part| !["", ".", ".."].contains(&part) && !part.contains('\\'))
        });
        let written = if is_archive(path) {
            self.write_archive(path)
        } else {
            self.write_folder(path)
        };
        written.map_err(|cause| format!("cannot save to {}: {}", path.display(), io_reason(&cause)))
    }

    fn write_archive(&self, path: &Path) -> io::Result<()> {
        let file = tempfile::NamedTempFile::new_in(parent(path))?;
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
            file,
            flate2::Compression::default(),
        ));
        for (name, text) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            header.set_mode(0o644);
            header.set_mtime(
                self.manifest
                    .captured_at
                    .and_then(|time| time.as_second().try_into().ok())
                    .unwrap_or(0),
            );
            archive.append_data(&mut header, name, text.as_bytes())?;
        }
        let mut file = archive.into_inner()?.finish()?;
        file.flush()?;
        file.persist_noclobber(path)
            .map(drop)
            .map_err(|failed| failed.error)
    }

    fn write_folder(&self, path: &Path) -> io::Result<()> {
        let staging = tempfile::tempdir_in(parent(path))?;
        for (name, text) in &self.files {
            let file = staging.path().join(name);
            fs::create_dir_all(parent(&file))?;
            fs::write(file, text)?;
        }
        if path.is_dir() {
            fs::remove_dir(path)?;
        }
        fs::rename(staging.path(), path)
    }
}

/// The drain rules, quotas, address claims and free hosts, which are in no Cluster's graph.
fn read_for_preflight<'a>(case: &Case<'a>, cluster: &str) -> impl Iterator<Item = &'a Object> {
    let store = case.store;
    let reads = plan::preflight::management(case).reads.into_keys();
    reads
        .filter(|read| kinds::built_in(read.kind()).is_none())
        .flat_map(move |read| store.matching(&read))
        .map(AsRef::as_ref)
        .filter(move |object: &&Object| {
            let own = store.profiles.cluster_of(object);
            own.is_none_or(|own| own == cluster) && !object.at("spec.consumerRef").exists()
        })
}

/// A shared add-on lists every Cluster that it matches, and a pivot's records every Cluster that it
/// moves.
fn without_other_clusters(mut object: Value, is_ours: &impl Fn(&str, &str) -> bool) -> Value {
    if let Some(Value::Array(matches)) = object.pointer_mut("/status/matchingClusters") {
        matches.retain(|entry| {
            is_ours(
                entry["namespace"].as_str().unwrap_or_default(),
                entry["name"].as_str().unwrap_or_default(),
            )
        });
    }
    if let Some(status) = object.get_mut("status").and_then(Value::as_object_mut) {
        status.remove("inventory");
    }
    if let Ok(mut journal) = Journal::from_data(Field(&object).key("data")) {
        journal
            .selection
            .clusters
            .retain(|cluster| is_ours(&cluster.namespace, &cluster.name));
        journal.suspensions.clear();
        journal.backup = None;
        journal
            .holder
            .iter_mut()
            .for_each(|holder| (holder.host, holder.realm) = Default::default());
        object["data"] = journal.to_data();
    } else if let Ok(mut moved) = Forwarding::from_data(Field(&object).key("data")) {
        moved
            .0
            .retain(|forward| is_ours(&forward.namespace, &forward.name));
        object["data"] = moved.to_data();
    }
    object
}

fn is_archive(path: &Path) -> bool {
    [".tar.gz", ".tgz"]
        .iter()
        .any(|ending| path.to_string_lossy().ends_with(ending))
}

fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Refuses a path where saving would replace something, before anything is gathered.
pub fn check_destination(path: &Path) -> Result<(), String> {
    let is_empty_folder =
        !is_archive(path) && fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    let problem = if path.symlink_metadata().is_ok() && !is_empty_folder {
        "it exists already"
    } else if !parent(path).is_dir() {
        "there is no such folder"
    } else {
        return Ok(());
    };
    Err(format!("cannot save to {}: {problem}", path.display()))
}
