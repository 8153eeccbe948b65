//! The waits-for order of Cluster API, and the walk to the objects that are not merely waiting.

use jiff::Timestamp;
use kubectl_capi_shared::object::Object;

use super::{
    graph::{Graph, Node, Role},
    state::{control_plane_is_initialized, infrastructure_is_ready},
};

/// Whether an earlier stage keeps this node from moving. Its parent is judged first.
pub fn is_held(graph: &Graph, node: &Node) -> bool {
    let (Some(parent), Some(cluster)) = (graph.parent(node), graph.root().and_then(Node::object)) else { return false };
    if cluster.meta.deleted.is_some() {
        // Deletion goes from the workers to the infrastructure, and marks each object when its turn comes.
        return node.role == Role::Addon
            || !(node.is_deleting() || (matches!(node.role, Role::Need | Role::Child) && !parent.is_held));
    }
    let is_unsettled = |role| graph.top(role).is_some_and(|top| !top.is_settled());
    let is_managed = || graph.top(Role::ControlPlane).is_some_and(|cp| !graph.has_machines(cp));
    let is_own_turn = match node.role {
        _ if node.is_deleting() => return false,
        Role::Class | Role::Template | Role::HealthCheck => return false,
        _ if node.object().is_some_and(is_unadopted)
            && node.via.is_some()
            && matches!(node.role, Role::InfraCluster | Role::ControlPlane) =>
        {
            false
        }
        Role::InfraCluster => true,
        // A managed control plane may be what makes its infrastructure ready.
        Role::ControlPlane => {
            infrastructure_is_ready(cluster) || graph.top(Role::InfraCluster).is_none() || is_managed()
        }
        Role::Deployment | Role::Pool | Role::Addon => control_plane_is_initialized(cluster),
        // No Machine is made while the control plane is changing.
        Role::Set => {
            control_plane_is_initialized(cluster)
                && !(is_unsettled(Role::ControlPlane) && graph.machines(node).all(Node::is_settled))
        }
        Role::Machine if parent.role == Role::Cluster => infrastructure_is_ready(cluster),
        Role::InfraMachine => graph.child(parent, Role::Bootstrap).is_none_or(Node::is_settled),
        _ => true,
    };
    parent.is_held || !is_own_turn
}

/// A provider does nothing until core has made the Cluster the object's owner.
fn is_unadopted(object: &Object) -> bool {
    object.meta.owners.is_empty()
        && object.conditions.iter().all(|condition| condition.name == "Paused")
        && !object.at("status.ready").is_true()
}

impl<'a> Graph<'a> {
    /// The objects whose turn it is and that are not done, deepest or not.
    pub fn active(&self) -> impl Iterator<Item = &Node<'a>> {
        self.nodes().filter(|node| !node.is_settled() && !node.is_held)
    }

    /// Whether it is not done, and waits for nothing below it or before it.
    pub fn is_frontier(&self, node: &Node<'a>) -> bool {
        let blocks = |child: &Node| match child.role {
            // A MachineSet that is held has still done what its MachineDeployment asked.
            Role::Set => !child.is_settled(),
            // An add-on's trouble does not excuse the Cluster's.
            Role::Addon if node.role == Role::Cluster => false,
            _ => !child.is_settled() && !child.is_held,
        };
        let is_only_addons = node.role == Role::Cluster
            && !node.has_own_trouble
            && !self.children(node).any(|child| child.role != Role::Addon && !child.is_settled());
        !node.is_settled() && !node.is_held && !is_only_addons && !self.children(node).any(blocks)
    }

    pub fn frontier(&self) -> impl Iterator<Item = &Node<'a>> {
        self.nodes().filter(|node| self.is_frontier(node))
    }

    /// When something last happened that this node could be reacting to.
    pub fn last_moved(&self, node: &Node<'a>) -> Option<Timestamp> {
        let cluster = self.root()?.object()?;
        let Some(machine) = self.upwards(node).find(|above| above.role == Role::Machine) else {
            let scope = self.upwards(node).find(|above| above.parent == Some(0)).unwrap_or(node);
            let before =
                [Role::InfraCluster, Role::ControlPlane].into_iter().filter_map(|role| self.top(role)?.object());
            let objects = self.subtree(scope).into_iter().filter_map(Node::object);
            return objects.chain(before).filter_map(moved_at).chain(milestones(cluster)).max();
        };
        self.subtree(machine).into_iter().filter_map(Node::object).filter_map(moved_at).chain(milestones(cluster)).max()
    }
}

fn milestones(cluster: &Object) -> impl Iterator<Item = Timestamp> {
    let passed = ["InfrastructureReady", "ControlPlaneInitialized"]
        .into_iter()
        .filter_map(|name| cluster.condition(name).filter(|c| c.is_true())?.since);
    passed.chain(cluster.meta.deleted).chain(cluster.meta.created)
}

/// When an object was made, edited or marked for deletion, or a condition of it last turned.
pub fn moved_at(object: &Object) -> Option<Timestamp> {
    // Old conditions take a new time with each new message, so only the good ones, and new ones, tell of progress.
    let turned = object
        .conditions
        .iter()
        .filter(|c| c.is_true() || c.observed_generation.is_some() || c.severity == "Info")
        .filter_map(|c| c.since);
    let edited = object.meta.managers.iter().filter_map(|manager| manager.time);
    turned.chain(edited).chain(object.meta.created).chain(object.meta.deleted).max()
}
