//! What was gathered, in the terms of Cluster API. Everything here is pure: no I/O, and a supplied clock.

pub mod addons;
pub mod admin;
mod build;
pub mod complaints;
pub mod conditions;
pub mod controllers;
pub mod events;
pub mod graph;
pub mod kubeadm;
pub mod lack;
pub mod log;
pub mod management;
pub mod nodes;
pub mod pods;
pub mod references;
pub mod selector;
pub mod services;
pub mod state;
pub mod waits;
pub mod words;
pub mod workload;

use std::{cell::OnceCell, collections::BTreeSet};

use complaints::Complaint;
use graph::{Graph, Node, Role};
use jiff::Timestamp;
use kubectl_capi_shared::{object::Object, report::Link};
pub use management::Management;

use crate::{
    gather::{Lookup, Store, Subject, Unreached, wants},
    kinds,
};

/// What the flags say about judging.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// In seconds.
    pub stuck_after: i64,
    pub skip_workload: bool,
    pub ignore: Vec<String>,
    /// The connection flags of a suggested command, each after a space.
    pub flags: String,
    /// The same for the workload cluster, if the user gave a way into it.
    pub workload_flags: Option<String>,
}

/// A Cluster that was asked for and is not there.
#[derive(Clone, Copy, Debug)]
pub struct Missing<'a> {
    /// Empty if it was sought in all of them.
    pub namespace: &'a str,
    pub name: &'a str,
}

/// One question and all the evidence on it. A diagnosis sees nothing else.
pub struct Case<'a> {
    pub management: &'a Management<'a>,
    pub store: &'a Store,
    pub now: Timestamp,
    pub settings: &'a Settings,
    /// None with `--here`, and when the Cluster is missing. The graph is then empty.
    pub cluster: Option<&'a Object>,
    pub missing: Option<Missing<'a>>,
    pub graph: Graph<'a>,
    pub workload: Option<&'a Store>,
    pub unreached: Option<&'a Unreached>,
    complaints: Vec<OnceCell<Vec<Complaint>>>,
    topology: Option<Complaint>,
}

/// Seconds from `then` to `now`. An unknown time counts as long ago.
pub fn seconds_since(then: Option<Timestamp>, now: Timestamp) -> i64 {
    then.map_or(i64::MAX, |then| now.as_second() - then.as_second())
}

impl<'a> Case<'a> {
    /// A case about the management plane alone.
    pub fn bare(management: &'a Management<'a>, settings: &'a Settings) -> Self {
        let (store, now, graph) = (management.store, management.now, Graph::default());
        Self {
            management,
            store,
            now,
            settings,
            cluster: None,
            missing: None,
            graph,
            workload: None,
            unreached: None,
            complaints: Vec::new(),
            topology: None,
        }
    }

    pub fn of(management: &'a Management<'a>, subject: &'a Subject, settings: &'a Settings) -> Self {
        let workload = subject.workload.as_ref().and_then(|workload| workload.as_ref().ok());
        let graph = Graph::build(management, &subject.cluster, workload);
        Self {
            cluster: Some(&subject.cluster),
            complaints: graph.nodes().map(|_| OnceCell::new()).collect(),
            topology: complaints::of_topology(&subject.cluster, management.now),
            graph,
            workload,
            unreached: subject.workload.as_ref().and_then(|workload| workload.as_ref().err()),
            ..Self::bare(management, settings)
        }
    }

    pub fn missing(management: &'a Management<'a>, missing: Missing<'a>, settings: &'a Settings) -> Self {
        Self { missing: Some(missing), ..Self::bare(management, settings) }
    }

    /// The server itself is the cluster in question.
    pub fn here(management: &'a Management<'a>, settings: &'a Settings) -> Self {
        Self { workload: Some(management.store), ..Self::bare(management, settings) }
    }

    pub fn is_here(&self) -> bool {
        self.cluster.is_none() && self.workload.is_some()
    }

    pub fn is_pending(&self) -> bool {
        self.graph.root().is_some_and(|root| root.state.is_pending())
    }

    pub fn is_settled(&self) -> bool {
        self.graph.root().is_none_or(Node::is_settled)
    }

    pub fn complaints(&self, node: &Node) -> &[Complaint] {
        self.complaints[node.id].get_or_init(|| complaints::of(self, node))
    }

    /// For the Cluster's node, why its topology could not be applied.
    pub fn topology_complaint(&self, node: &Node) -> Option<&Complaint> {
        self.topology.as_ref().filter(|_| node.role == Role::Cluster)
    }

    /// The first of the Cluster's add-ons that should deliver this.
    pub fn deliverer(&self, essential: addons::Essential) -> Option<&'a Object> {
        self.graph.with_role(Role::Addon).map(|(_, addon)| addon).find(|addon| essential.is_delivered_by(addon))
    }

    /// The workload cluster's namespaces that add-ons were installed into.
    pub fn addon_namespaces(&self) -> Vec<&'a str> {
        self.graph
            .with_role(Role::Addon)
            .filter_map(|(_, addon)| addon.first(&["spec.namespace", "spec.targetNamespace"]).str())
            .filter(|name| *name != "default")
            .collect()
    }

    /// Whether nothing has moved around this node for `--stuck-after`.
    pub fn has_stalled(&self, node: &Node<'a>) -> bool {
        seconds_since(self.graph.last_moved(node), self.now) >= self.settings.stuck_after
    }

    /// Whether a blocker that may yet be lifted has been in place for long enough to name: a third of `--stuck-after`.
    pub fn has_lingered(&self, since: Option<Timestamp>) -> bool {
        seconds_since(since, self.now) >= self.settings.stuck_after / 3
    }

    /// Whether this node may be waiting for something below it that could not be read.
    pub fn is_blind_below(&self, node: &Node<'a>) -> bool {
        let (Some(object), Some(cluster)) = (node.object(), self.cluster) else { return false };
        let is_unread = |kind| !self.store.has_read(&wants::members(kind, cluster));
        let matters = |child: &Node| match child.role {
            Role::Bootstrap => !object
                .first(&["spec.bootstrap.dataSecretName", "spec.template.spec.bootstrap.dataSecretName"])
                .exists(),
            Role::InfraMachine => !object.at("spec.providerID").exists() || node.is_deleting(),
            Role::InfraCluster => !state::infrastructure_is_ready(cluster) || node.is_deleting(),
            Role::Class => !cluster.is_true("TopologyReconciled"),
            role => role == Role::ControlPlane,
        };
        let has_none_of = |role| self.graph.nodes().all(|other| other.role != role);
        self.graph.children(node).any(|child| matches!(child.lookup, Lookup::Gap) && matters(child))
            || (node.role == Role::Deployment && is_unread(kinds::MACHINE_SET) && has_none_of(Role::Set))
            || (matches!(node.role, Role::Cluster | Role::ControlPlane | Role::Set)
                && is_unread(kinds::MACHINE)
                && has_none_of(Role::Machine))
    }

    /// The way from the Cluster down to these nodes, with those of one level counted together.
    pub fn chain(&self, nodes: &[&Node<'a>]) -> Vec<Link> {
        let Some(first) = nodes.first().copied().or(self.graph.root()) else { return Vec::new() };
        let link = |step: &Node| {
            let at_this_level = |node: &&Node<'a>| {
                Some(
                    self.graph
                        .upwards(node)
                        .find(|above| above.role == step.role && above.reference.kind == step.reference.kind)?
                        .reference
                        .clone(),
                )
            };
            let all: Option<BTreeSet<_>> = nodes.iter().map(at_this_level).collect();
            let state = if step.is_settled() && step.role == Role::Cluster { "available" } else { step.state.words() };
            // A level that only some of the nodes pass through says nothing of them all.
            Some(Link { object: step.reference.clone(), state: state.into(), others: all?.len().saturating_sub(1) })
        };
        let steps: Vec<_> =
            self.graph.upwards(first).filter(|step| step.role != Role::Set || step.id == first.id).collect();
        steps.into_iter().rev().filter_map(link).collect()
    }
}
