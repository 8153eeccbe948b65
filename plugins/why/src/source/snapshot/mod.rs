//! Snapshots and other tools' dumps as a source. Nothing here opens a connection.

mod blob;
mod clock;
mod contents;
mod dump;
mod files;
mod formats;
mod host_logs;
mod limits;
mod logs;
mod manifest;
mod save;
mod sections;
mod side;
mod sides;

use std::{cell::RefCell, collections::BTreeMap, path::PathBuf, rc::Rc};

use contents::Loader;
use dump::Dump;
use formats::{Inputs, SavedSnapshot};
use jiff::Timestamp;
use kubectl_capi_shared::{
    client,
    clusters::Search,
    discovery::{Discovery, Resource},
    net::Step,
    report::{self, GapCode},
    text::io_reason,
};
pub use manifest::Asked;
use manifest::Manifest;
pub use save::{Saved, check_destination};
use side::Side;
use sides::ClusterKey;

use super::interface::{EvidenceSource, Reach};
use crate::{
    case::{Input, PassedOver},
    evidence::{Failure, Found, LogRead, Read, Unreached, kinds, log::Log},
    graph::strays,
    question::{Named, Question, Typed},
};

/// All the inputs of a run.
struct Archive {
    dumps: Vec<Dump>,
    /// The places in `dumps` of each Cluster's workload cluster.
    workloads: BTreeMap<ClusterKey, Vec<usize>>,
    saved: Option<SavedSnapshot>,
    loader: RefCell<Loader>,
}

impl Archive {
    fn manifest(&self) -> Option<&Manifest> {
        self.saved.as_ref().map(|saved| &saved.manifest)
    }
}

/// One side of the inputs: the management cluster, or one workload cluster.
pub struct Snapshot {
    archive: Rc<Archive>,
    side: Side,
    now: Timestamp,
}

fn chosen<'d>(dumps: &'d [Dump], places: &[usize]) -> Vec<&'d Dump> {
    places.iter().map(|place| &dumps[*place]).collect()
}

impl Snapshot {
    pub fn open(paths: &[PathBuf], now: Option<Timestamp>) -> Result<(Self, Input), String> {
        let (inputs, saved) = formats::read(paths)?;
        let Inputs {
            loader,
            dumps,
            mut passed_over,
        } = inputs;
        let sides = sides::sort(&dumps)?;
        for dump in chosen(&dumps, &sides.unplaced) {
            let why = "its Nodes are those of no Cluster in the input";
            passed_over.push(PassedOver::damaged(&dump.name, why));
        }
        let management = chosen(&dumps, &sides.management);
        let (now, clock) = match (now, saved.as_ref().map(|saved| &saved.manifest)) {
            (Some(now), _) => (now, None),
            (None, Some(manifest)) => (
                (manifest.captured_at).ok_or("snapshot.yaml has no `capturedAt`")?,
                manifest.asked.as_ref().and_then(|it| it.assumed_clock),
            ),
            (None, None) => dump::choose_clock(&management, &Vec::from_iter(&dumps)),
        };
        let side = Side::of(&management);
        let input = Input {
            clock,
            host_logs: host_logs::read(&dumps, &side.store, &mut passed_over),
            has_presumed_reads: dumps.iter().any(|dump| dump.has_presumed_reads),
            passed_over,
        };
        let archive = Rc::new(Archive {
            dumps,
            workloads: sides.workloads,
            saved,
            loader: loader.into(),
        });
        Ok((Self { archive, side, now }, input))
    }

    fn has_hosts(&self) -> bool {
        let mut kinds = [kinds::NODE, kinds::POD].into_iter();
        kinds.any(|kind| self.side.store.all(kind).next().is_some())
    }

    /// A snapshot that `--save` wrote answers the question that was saved, and can answer no other.
    pub fn narrow(&self, question: Question) -> Result<Question, String> {
        let is_open = matches!(&question, Question::Cluster(one) if one.search.name.is_none());
        let Some(manifest) = self.archive.manifest() else {
            // Nodes and Pods alone are judged as a cluster without Cluster API is.
            let mut objects = self.side.store.everything();
            let is_here = is_open && !objects.any(strays::may_be_judged) && self.has_hosts();
            return Ok(if is_here { Question::Here } else { question });
        };
        let Some(asked) = &manifest.asked else {
            return Ok(question);
        };
        match (question, &asked.cluster) {
            (Question::Here, _) if asked.here => Ok(Question::Here),
            (Question::Here, _) => Err("the snapshot was not saved with --here".into()),
            _ if asked.here && is_open => Ok(Question::Here),
            _ if asked.here => {
                Err("the snapshot was saved with --here, and holds no Clusters".into())
            }
            (_, None) if is_open && asked.clusters.is_empty() => Ok(Question::WHOLE_FLEET),
            (_, None) if is_open => {
                let paths = asked
                    .clusters
                    .iter()
                    .filter_map(|path| path.split_once('/'));
                let named = paths.map(|(namespace, name)| Named::cluster(namespace, name));
                Ok(Question::Several(named.collect()))
            }
            (Question::Cluster(given), Some(name)) => {
                let namespace = asked.namespace.as_deref().unwrap_or_default();
                let Search { name: own, scope } = &given.search;
                let is_other = own.as_ref().is_some_and(|own| own != name)
                    || scope
                        .only()
                        .is_some_and(|own| !namespace.is_empty() && own != namespace);
                let is_type =
                    |typed: &Typed| !self.side.store.discovery.resolve(&typed.kind).is_empty();
                if !is_other {
                    Ok(Question::Cluster(Named::cluster(namespace, name)))
                } else if given.or_object.as_ref().is_some_and(is_type) {
                    Ok(Question::Cluster(given))
                } else {
                    Err(format!(
                        "the snapshot was saved for Cluster {name}, and says nothing of others"
                    ))
                }
            }
            (question, _) => Ok(question),
        }
    }

    pub fn cluster_names(&self) -> Vec<&str> {
        self.side
            .store
            .all(kinds::CLUSTER)
            .map(|cluster| cluster.name())
            .collect()
    }

    fn workload(&self, namespace: &str, cluster: &str) -> Result<Side, Unreached> {
        let archive = &self.archive;
        if let Some(places) = archive.workloads.get(&(namespace.into(), cluster.into())) {
            return Ok(Side::of(&chosen(&archive.dumps, places)));
        }
        let saved = archive.saved.as_ref().ok_or(Unreached::NotCollected)?;
        let mut recorded = saved.manifest.workloads.iter();
        let recorded = recorded.find(|it| it.namespace == namespace && it.cluster == cluster);
        if let Some(unreached) = recorded.and_then(manifest::Workload::unreached) {
            return Err(unreached);
        }
        let side = manifest::workload_side(namespace, cluster);
        if !saved.has(&side) {
            return Err(Unreached::NotCollected);
        }
        match saved.side(&mut archive.loader.borrow_mut(), &side) {
            Ok(dump) => Ok(Side::of(&[&dump])),
            Err(message) => Err(Unreached::Failed {
                step: Step::Load,
                message,
                may_pass: false,
            }),
        }
    }
}

impl EvidenceSource for Snapshot {
    fn origin(&self) -> report::Source {
        let manifest = self.archive.manifest();
        manifest.map(|it| it.source.clone()).unwrap_or_default()
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    async fn discover(&self) -> Result<(Discovery, bool), client::Error> {
        let store = &self.side.store;
        Ok((store.discovery.clone(), store.discovery_is_whole))
    }

    async fn read(&self, resource: Option<&Resource>, read: &Read) -> Found {
        let objects = self.side.store.matching(read);
        Found {
            objects: objects.into_iter().cloned().collect(),
            failure: self.side.failure(resource, read),
        }
    }

    async fn logs(&self, read: &LogRead, reach: Reach) -> Result<Log, Failure> {
        let (file, failure) = self.side.log(read);
        let Some(file) = file else {
            return failure.map_or(Ok(Log::default()), Err);
        };
        let (lines, bytes) = reach.size();
        let tail = file.tail(lines, bytes, self.now).map_err(|cause| Failure {
            code: GapCode::Failed,
            status: None,
            why: io_reason(&cause),
        })?;
        let mut log = Log::parse(tail.text.as_str());
        log.cut = failure;
        if tail.is_cut {
            reach.mark_cut(&mut log);
        }
        Ok(log)
    }

    fn needs_kubeconfig_secret(&self) -> bool {
        false
    }

    async fn probe(&self, namespace: &str, cluster: &str) -> Result<Self, Unreached> {
        Ok(Self {
            archive: self.archive.clone(),
            side: self.workload(namespace, cluster)?,
            now: self.now,
        })
    }
}
