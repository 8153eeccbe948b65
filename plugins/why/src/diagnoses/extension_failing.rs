use kubectl_capi_shared::{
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

fn find(case: &Case) -> Vec<Cause> {
    let Some(root) = case.graph.root().filter(|root| root.state.is_pending()) else { return Vec::new() };
    let class = case.graph.top(Role::Class);
    let conditions =
        [root.object(), class.and_then(Node::object)].into_iter().flatten().flat_map(|object| &object.conditions);
    let said: Vec<_> = conditions
        .filter(|c| {
            c.is_false() && ["TopologyReconciled", "VariablesReady", "VariablesReconciled"].contains(&c.name.as_str())
        })
        .collect();
    case.store
        .all(kinds::EXTENSION_CONFIG)
        .filter_map(|extension| {
            let suffix = format!(".{}", extension.name());
            let named = said.iter().find(|c| c.message.contains(&suffix) && words::is_failure(&c.message))?;
            let own = extension.failing("Discovered");
            let service = extension.at("spec.clientConfig.service.namespace").str().unwrap_or("default");
            let cause = Cause::error(
                here(extension),
                format!(
                    "The runtime extension {} does not work, so the topology is not applied: {}",
                    extension.name(),
                    gist(&own.unwrap_or(named).message)
                ),
            )
            .at(case, &[class.filter(|class| !class.is_settled()).unwrap_or(root)])
            .ending(own.map_or("fails when called", |_| "not discovered"))
            .since(named.since)
            .with(
                own.into_iter()
                    .chain([*named])
                    .map(|condition| Evidence { source: Seen::Condition, text: flatten(&condition.to_string()) }),
            )
            .look(
                "Bring its server back, or correct its address and CA bundle",
                case.kubectl(&format!("-n {} get pods,services", quote(service))),
            );
            Some(cause)
        })
        .collect()
}
