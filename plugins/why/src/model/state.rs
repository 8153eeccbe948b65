//! Whether each object of the graph has got where it should be. It says nothing of why not.

use kubectl_capi_shared::{
    object::{Field, Object, Status, capi::PAUSED_ANNOTATION},
    text::count,
};

use super::{
    addons, conditions,
    graph::{Graph, Node, Role},
    nodes,
    words::{flatten, has_any, minor},
};
use crate::{
    gather::{Lookup, Store, wants},
    kinds,
};

pub const ROLLING_OUT: &str = "rolling out";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Settled,
    /// A creation, rollout, scaling or deletion is not finished.
    Pending(String),
    /// Nothing is under way, and something is wrong.
    Unwell(String),
}

impl State {
    pub fn words(&self) -> &str {
        match self {
            Self::Settled => "ready",
            Self::Pending(words) | Self::Unwell(words) => words,
        }
    }

    pub fn is_pending(&self) -> bool {
        matches!(self, Self::Pending(_))
    }

    /// The first state that is not settled, except that work under way outranks being unwell.
    fn or(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Pending(_) => self,
            Self::Settled => other(),
            Self::Unwell(_) => Some(other()).filter(Self::is_pending).unwrap_or(self),
        }
    }
}

fn pending_if(is: bool, words: impl FnOnce() -> String) -> State {
    if is { State::Pending(words()) } else { State::Settled }
}

/// The node's state, leaving its children's aside.
pub fn own(graph: &Graph, node: &Node, store: &Store, workload: Option<&Store>) -> State {
    let object = match node.lookup {
        Lookup::Found(object) => object,
        Lookup::Gap => return State::Settled,
        // A deletion takes these away, and a template matters only when a Machine is made.
        Lookup::Absent if node.role == Role::Template => return State::Settled,
        Lookup::Absent if node.role != Role::Need && graph.upwards(node).any(Node::is_deleting) => {
            return State::Settled;
        }
        Lookup::Absent if matches!(node.role, Role::Need | Role::Addon) => {
            return State::Unwell("does not exist".into());
        }
        Lookup::Absent => return State::Pending("does not exist".into()),
    };
    match node.role {
        Role::Template | Role::HealthCheck => State::Settled,
        Role::Need if kinds::built_in(kinds::of(object)).is_some() => State::Settled,
        _ if object.meta.deleted.is_some() => State::Pending("being deleted".into()),
        Role::Cluster => of_cluster(graph, object),
        Role::Class => failing(object, &["VariablesReady", "VariablesReconciled"]),
        Role::Machine => of_machine(object, workload),
        Role::ControlPlane if graph.has_machines(node) => {
            of_group(graph, node, object, store).or(|| of_control_plane(graph, object))
        }
        Role::ControlPlane => of_provider(object, node.role).or(|| of_managed_version(object)),
        Role::Deployment | Role::Set => of_group(graph, node, object, store),
        Role::Pool => of_pool(object),
        Role::Addon => addons::state(store, object, graph.root().and_then(Node::object)),
        // A running Machine has no more use for its bootstrap data.
        Role::Bootstrap
            if graph.parent(node).and_then(Node::object).is_some_and(|machine| nodes::name_of(machine).is_some()) =>
        {
            State::Settled
        }
        // A provider lowers its flag when a machine that once ran is lost. That is no creation under way.
        Role::InfraMachine
            if graph.parent(node).and_then(Node::object).is_some_and(|machine| nodes::name_of(machine).is_some()) =>
        {
            match of_provider(object, node.role) {
                State::Pending(words) => State::Unwell(words),
                state => state,
            }
        }
        _ => of_provider(object, node.role),
    }
}

/// A node is not done while a child is not. Children are judged first.
pub fn with_children(graph: &Graph, node: &Node, own: State) -> State {
    match (own, from_children(graph, node)) {
        (State::Unwell(words), State::Pending(_)) => State::Pending(words),
        (own, theirs) => own.or(|| theirs),
    }
}

fn from_children(graph: &Graph, node: &Node) -> State {
    let unsettled: Vec<_> = graph.children(node).filter(|child| !child.is_settled()).collect();
    let Some(first) = unsettled.iter().find(|child| child.state.is_pending()).or(unsettled.first()) else {
        return State::Settled;
    };
    let words = match first.role {
        Role::Set => first.state.words().to_owned(),
        Role::Machine => format!(
            "{} not ready",
            count(unsettled.iter().filter(|child| child.role == Role::Machine).count(), "Machine")
        ),
        _ if node.role == Role::Cluster => "not ready".into(),
        _ => format!("waits for its {}", first.reference.kind),
    };
    if first.state.is_pending() { State::Pending(words) } else { State::Unwell(words) }
}

/// Unwell by the first of these conditions that is False.
fn failing(object: &Object, names: &[&str]) -> State {
    let found =
        names.iter().find_map(|name| conditions::current(object).find(|c| c.name == *name).filter(|c| c.is_false()));
    found.map_or(State::Settled, |condition| {
        State::Unwell(format!("{}: {}", condition.name, flatten(condition.words())))
    })
}

pub fn failure_of(object: &Object) -> Option<&str> {
    const PATHS: &[&str] = &[
        "status.failureMessage",
        "status.deprecated.v1beta1.failureMessage",
        "status.failureReason",
        "status.deprecated.v1beta1.failureReason",
    ];
    PATHS.iter().find_map(|path| object.at(path).str())
}

pub fn infrastructure_is_ready(cluster: &Object) -> bool {
    cluster.first(&["status.initialization.infrastructureProvisioned", "status.infrastructureReady"]).is_true()
        || cluster.is_true("InfrastructureReady")
}

pub fn control_plane_is_initialized(cluster: &Object) -> bool {
    cluster.is_true("ControlPlaneInitialized")
        || cluster.first(&["status.initialization.controlPlaneInitialized", "status.controlPlaneReady"]).is_true()
}

fn of_cluster(graph: &Graph, cluster: &Object) -> State {
    let topology = cluster.condition("TopologyReconciled").filter(|c| !c.is_true() && !has_any(&c.reason, &["paused"]));
    let has_infrastructure = cluster.first(&["spec.infrastructureRef", "spec.topology"]).exists();
    let activity = ["RollingOut", "ScalingUp", "ScalingDown"]
        .into_iter()
        .zip(["rolling out", "scaling up", "scaling down"])
        .find(|(name, _)| cluster.is_true(name));
    pending_if(cluster.conditions.is_empty() && !infrastructure_is_ready(cluster), || "never reconciled".into())
        .or(|| {
            pending_if(has_infrastructure && !infrastructure_is_ready(cluster), || "infrastructure not ready".into())
        })
        .or(|| pending_if(!control_plane_is_initialized(cluster), || "control plane not initialized".into()))
        .or(|| pending_if(topology.is_some() || topology_differs(graph, cluster), || "topology not applied".into()))
        .or(|| activity.map_or(State::Settled, |(_, words)| State::Pending(words.into())))
        .or(|| match cluster.condition("Available").or_else(|| cluster.condition("Ready")) {
            Some(summary) if !summary.is_true() => State::Unwell("not available".into()),
            _ => failing(cluster, &["RemoteConnectionProbe"]),
        })
}

/// Whether the topology asks for a version or a size that its objects do not have yet.
fn topology_differs(graph: &Graph, cluster: &Object) -> bool {
    let topology = cluster.at("spec.topology");
    let differs = |wanted: Field, object: &Object, path| {
        wanted.exists() && object.at(path).exists() && wanted.0 != object.at(path).0
    };
    let control_plane = graph.top(Role::ControlPlane).and_then(Node::object);
    let deployment = |name: &str| {
        let all =
            graph.root().into_iter().flat_map(|root| graph.children(root)).filter(|node| node.role == Role::Deployment);
        all.filter_map(Node::object).find(|md| md.meta.label("topology.cluster.x-k8s.io/deployment-name") == Some(name))
    };
    let other_version = |cp: &Object| {
        topology.key("version").str().is_some_and(|wanted| !wanted.contains(cp.at("spec.version").text()))
    };
    control_plane
        .is_some_and(|cp| other_version(cp) || differs(topology.at("controlPlane.replicas"), cp, "spec.replicas"))
        || topology.at("workers.machineDeployments").items().any(|entry| {
            deployment(entry.key("name").text()).is_some_and(|md| differs(entry.key("replicas"), md, "spec.replicas"))
        })
}

fn of_group(graph: &Graph, node: &Node, group: &Object, store: &Store) -> State {
    let machines: Vec<&Object> = graph.machines(node).filter_map(Node::object).collect();
    let saw_all = graph
        .root()
        .and_then(Node::object)
        .is_some_and(|cluster| store.has_read(&wants::members(kinds::MACHINE, cluster)));
    let seen = machines.len() as i64;
    let have = if saw_all { seen } else { group.at("status.replicas").int().unwrap_or(0).max(seen) };
    let wanted = group.at("spec.replicas").int().unwrap_or(have);
    let version = group
        .first(&["spec.version", "spec.template.spec.version"])
        .str()
        .map(|version| version.trim_start_matches('v'));
    let is_behind = |machine: &&Object| {
        machine
            .at("spec.version")
            .str()
            .zip(version)
            .is_some_and(|(own, version)| !version.starts_with(own.trim_start_matches('v')))
    };
    let up_to_date =
        group.first(&["status.upToDateReplicas", "status.v1beta2.upToDateReplicas", "status.updatedReplicas"]).int();
    let is_rolling = node.role != Role::Set
        && (group.is_true("RollingOut")
            || group.failing("MachinesSpecUpToDate").is_some()
            || up_to_date.is_some_and(|n| n < have.min(wanted))
            || machines.iter().any(is_behind)
            || has_outdated_set(graph, node, group));
    let ready = group.at("status.readyReplicas").int().unwrap_or(0);
    pending_if(is_rolling, || ROLLING_OUT.into())
        .or(|| {
            pending_if(have != wanted, || format!("has {have} of {}", count(wanted.try_into().unwrap_or(0), "Machine")))
        })
        .or(|| {
            if !saw_all && seen == 0 && ready < wanted {
                State::Unwell(format!("{ready} of {wanted} ready"))
            } else {
                State::Settled
            }
        })
}

/// A paused or unattended MachineDeployment does not say that its template has changed.
fn has_outdated_set(graph: &Graph, node: &Node, deployment: &Object) -> bool {
    const PARTS: [&str; 2] =
        ["spec.template.spec.infrastructureRef.name", "spec.template.spec.bootstrap.configRef.name"];
    let sets = graph.children(node).filter(|set| set.role == Role::Set && graph.machines(set).next().is_some());
    sets.filter_map(Node::object).any(|set| {
        PARTS.iter().any(|path| set.at(path).str().zip(deployment.at(path).str()).is_some_and(|(a, b)| a != b))
    })
}

fn of_control_plane(graph: &Graph, control_plane: &Object) -> State {
    let is_initialized = graph.root().and_then(Node::object).is_some_and(control_plane_is_initialized);
    pending_if(!is_initialized, || "not initialized".into()).or(|| {
        failing(
            control_plane,
            &["EtcdClusterHealthy", "ControlPlaneComponentsHealthy", "CertificatesAvailable", "Available"],
        )
    })
}

fn of_managed_version(control_plane: &Object) -> State {
    let [wanted, running] = ["spec.version", "status.version"].map(|path| minor(control_plane.at(path).text()));
    pending_if(wanted.zip(running).is_some_and(|(wanted, running)| wanted != running), || {
        format!("upgrading to {}", control_plane.at("spec.version").text())
    })
}

fn of_pool(pool: &Object) -> State {
    let is_autoscaled = pool.meta.annotation("cluster.x-k8s.io/replicas-managed-by").is_some();
    let wanted = pool.at(if is_autoscaled { "status.replicas" } else { "spec.replicas" }).int().unwrap_or(0);
    let joined = pool.at("status.nodeRefs").items().count() as i64;
    let counted = pool.first(&["status.deprecated.v1beta1.readyReplicas", "status.readyReplicas"]).int();
    let ready = counted.unwrap_or(0).max(pool.at("status.readyReplicas").int().unwrap_or(0));
    let words = format!("{ready} of {wanted} ready");
    match () {
        () if ready >= wanted => State::Settled,
        () if joined >= wanted => State::Unwell(words),
        () => State::Pending(words),
    }
}

fn of_machine(machine: &Object, workload: Option<&Store>) -> State {
    let Some(name) = nodes::name_of(machine) else { return State::Pending("no Node yet".into()) };
    let of_node = match workload.map(|store| store.lookup(kinds::NODE, "", name)) {
        Some(Lookup::Found(node)) if nodes::is_ready(node) => State::Settled,
        Some(Lookup::Found(node)) if nodes::was_never_ready(node) => State::Pending("Node not ready".into()),
        Some(Lookup::Found(_)) => State::Unwell("Node not ready".into()),
        Some(Lookup::Absent) => State::Unwell("its Node is gone".into()),
        _ => match machine.condition("NodeHealthy").filter(|healthy| !healthy.is_true()) {
            Some(healthy) if nodes::lacks_network(&healthy.message) || healthy.message.contains("Ready is False") => {
                State::Pending("Node not ready".into())
            }
            _ => State::Settled,
        },
    };
    let is_health = |name: &str| name.ends_with("Healthy") || ["HealthCheckSucceeded", "Ready"].contains(&name);
    let sick = conditions::current(machine).find(|c| is_health(&c.name) && c.name != "Ready" && !c.is_true());
    let sick = sick.or_else(|| machine.condition("Ready").filter(|ready| ready.status == Status::False));
    of_node.or(|| failure_of(machine).map_or(State::Settled, |_| State::Unwell("failed".into()))).or(|| {
        sick.map_or(State::Settled, |c| {
            State::Unwell(if c.name == "NodeHealthy" {
                "Node not healthy".into()
            } else {
                format!("{}={:?}", c.name, c.status)
            })
        })
    })
}

/// The state of a provider's object, which may follow either contract or none.
pub fn of_provider(object: &Object, role: Role) -> State {
    const FLAGS: &[&str] = &[
        "status.initialization.provisioned",
        "status.initialization.dataSecretCreated",
        "status.initialization.controlPlaneInitialized",
        "status.ready",
    ];
    if object.meta.deleted.is_some() {
        return State::Pending("being deleted".into());
    }
    let flag = object.first(FLAGS).bool();
    let summary = conditions::current(object).find(|c| c.name == "Ready").or_else(|| object.condition("Available"));
    let is_bound_by_contract = !matches!(role, Role::Child | Role::Need);
    let has_fault = || {
        conditions::current(object).any(conditions::is_fault)
            || failure_of(object).is_some()
            || super::complaints::status_error(object).is_some()
    };
    let words = || {
        let told = conditions::most_telling(object).map(|c| {
            if c.reason.is_empty() || c.reason.starts_with("Not") {
                format!("{}={:?}", c.name, c.status)
            } else {
                c.reason.clone()
            }
        });
        told.unwrap_or_else(|| {
            if object.conditions.is_empty() { "not ready, and has no conditions" } else { "not ready" }.into()
        })
    };
    let is_unallocated =
        kinds::of(object) == kinds::ADDRESS_CLAIM && object.at("status.addressRef.name").str().is_none();
    match (flag, summary.map(|summary| summary.is_true())) {
        (Some(true), Some(false)) => State::Unwell(words()),
        (Some(true), _) | (None, Some(true))
            if failure_of(object).is_some()
                || conditions::current(object).any(|c| c.severity == "Error" && conditions::is_bad(c)) =>
        {
            State::Unwell(words())
        }
        (Some(true), None) if has_fault() => State::Unwell(words()),
        (Some(true), _) | (None, Some(true)) => State::Settled,
        (Some(false), _) | (None, Some(false)) => State::Pending(words()),
        (None, None) if is_bound_by_contract || is_unallocated || has_fault() => State::Pending(words()),
        (None, None) => State::Settled,
    }
}

pub fn is_paused(object: &Object) -> bool {
    is_paused_by_field(object) || object.meta.annotation(PAUSED_ANNOTATION).is_some()
}

/// Whether `spec.paused` pauses it, and not the annotation.
pub fn is_paused_by_field(object: &Object) -> bool {
    object.at("spec.paused").is_true() && [kinds::CLUSTER, kinds::MACHINE_DEPLOYMENT].contains(&kinds::of(object))
}
