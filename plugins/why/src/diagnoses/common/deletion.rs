//! The stages of a Machine's deletion.

use kubectl_capi_shared::object::{Condition, Object};

use crate::model::{
    Case,
    graph::{Node, Role},
};

pub const KCP_HOOK_SUFFIX: &str = "/kcp-cleanup";

/// The deleting Machines that wait for nothing below them.
pub fn leaving<'c, 'a>(case: &'c Case<'a>) -> impl Iterator<Item = (&'c Node<'a>, &'a Object)> {
    let has_reached_provider = |node: &Node<'a>| case.graph.children(node).any(Node::is_deleting);
    case.graph.with_role(Role::Machine).filter(move |(node, _)| node.is_deleting() && !has_reached_provider(node))
}

/// What a deleting Machine says of a stage, in new conditions or old, if it is at that stage.
pub fn stage<'a>(machine: &'a Object, reason: &str, old_condition: &str) -> Option<&'a Condition> {
    match machine.condition("Deleting").filter(|deleting| deleting.is_true()) {
        Some(deleting) => (deleting.reason == reason).then_some(deleting),
        None => machine.failing(old_condition),
    }
}

/// Whether a Machine has a timeout that will end this stage by itself.
pub fn has_timeout(machine: &Object, field: &str) -> bool {
    machine.at(&format!("spec.deletion.{field}Seconds")).int().is_some_and(|seconds| seconds > 0)
        || machine.at(&format!("spec.{field}")).str().is_some_and(|text| text != "0s")
}
