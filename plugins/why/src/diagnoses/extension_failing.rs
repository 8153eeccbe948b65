use kubectl_capi_shared::{
    object::{Condition, Object},
    report::{Evidence, Seen},
    text::quote,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, here},
    kinds,
    model::{
        Case,
        graph::{Node, Role},
        words::{self, flatten, gist},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "extension-failing",
    title: "A runtime extension does not answer",
    explanation: "\
        ClusterClass patches, variables and lifecycle hooks can be served by a runtime extension. While it cannot be
        discovered or called, the topology of every Cluster that uses it stands still.",
    find,
};

/// The conditions of a Cluster or ClusterClass that report a failed call.
const CALLING: [&str; 3] = ["TopologyReconciled", "VariablesReady", "VariablesReconciled"];

fn find(case: &Case) -> Vec<Cause> {
    let Some(root) = case.graph.root().filter(|root| root.state.is_pending()) else { return Vec::new() };
    let class = case.graph.top(Role::Class);
    let held = class.filter(|class| !class.is_settled()).unwrap_or(root);
    let callers: Vec<_> = root.object().into_iter().chain(class.and_then(Node::object)).collect();
    case.store
        .all(kinds::EXTENSION_CONFIG)
        .filter_map(|extension| Some(cause(case, held, extension, failed_call(&callers, extension)?)))
        .collect()
}

fn failed_call<'a>(callers: &[&'a Object], extension: &Object) -> Option<&'a Condition> {
    // A handler's full name is HANDLER.EXTENSION.
    let suffix = format!(".{}", extension.name());
    callers
        .iter()
        .flat_map(|caller| &caller.conditions)
        .filter(|condition| condition.is_false() && CALLING.contains(&condition.name.as_str()))
        .find(|condition| condition.message.contains(&suffix) && words::is_failure(&condition.message))
}

fn cause<'a>(case: &Case<'a>, held: &Node<'a>, extension: &Object, call: &Condition) -> Cause {
    let discovery = extension.failing("Discovered");
    let (name, why) = (extension.name(), gist(&discovery.unwrap_or(call).message));
    let summary = format!("The runtime extension {name} does not work, so the topology is not applied: {why}");
    let state = if discovery.is_some() { "not discovered" } else { "fails when called" };
    let said = discovery.into_iter().chain([call]).map(|condition| flatten(&condition.to_string()));
    let namespace = extension.at("spec.clientConfig.service.namespace").str().unwrap_or("default");
    let list = case.kubectl(&format!("-n {} get pods,services", quote(namespace)));
    Cause::error(here(extension), summary)
        .at(case, &[held])
        .ending(state)
        .since(call.since)
        .with(said.map(|text| Evidence { source: Seen::Condition, text }))
        .look("Bring its server back, or correct its address and CA bundle", list)
}
