//! The workload cluster's Nodes.

use kubectl_capi_shared::object::Object;

use super::words::has_any;

pub const UNINITIALIZED_TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";

/// The name of a Machine's Node, once it has one.
pub fn name_of(machine: &Object) -> Option<&str> {
    machine.at("status.nodeRef.name").str()
}

pub fn is_ready(node: &Object) -> bool {
    node.is_true("Ready")
}

/// A kubelet registers its Node as not ready, so an unchanged condition is as old as the Node.
pub fn was_never_ready(node: &Object) -> bool {
    const SLACK: i64 = 15;
    let turned = node.condition("Ready").and_then(|ready| ready.since);
    !is_ready(node)
        && turned.zip(node.meta.created).is_none_or(|(turned, made)| turned.as_second() - made.as_second() < SLACK)
}

/// Whether a kubelet's message says that no CNI is set up.
pub fn lacks_network(message: &str) -> bool {
    has_any(message, &["networkpluginnotready", "networkready=false", "cni plugin", "cni config"])
}

pub fn is_without_network(node: &Object) -> bool {
    node.failing("Ready").is_some_and(|ready| lacks_network(&ready.message))
}

pub fn awaits_cloud(node: &Object) -> bool {
    node.at("spec.taints").items().any(|taint| taint.key("key").text() == UNINITIALIZED_TAINT)
}

/// The Node that is this Machine's by name or address, whatever their provider IDs say.
pub fn namesake<'a>(machine: &Object, mut nodes: impl Iterator<Item = &'a Object>) -> Option<&'a Object> {
    let addresses = |object: &Object| {
        object
            .at("status.addresses")
            .items()
            .filter_map(|a| a.key("address").str())
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let mut own = addresses(machine);
    own.extend([machine.name(), machine.at("spec.infrastructureRef.name").text()].map(str::to_owned));
    nodes.find(|node| {
        own.iter().any(|name| name == node.name()) || addresses(node).iter().any(|address| own.contains(address))
    })
}
