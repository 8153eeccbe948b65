use std::collections::HashSet;

use kubectl_capi_shared::report::Seen;

use super::Diagnosis;
use crate::{
    cause::{Cause, subject},
    kinds,
    model::{Case, graph::Role, nodes, seconds_since, workload},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "provider-id-mismatch",
    title: "A Node has joined under another provider ID than its Machine's",
    explanation: "\
        Cluster API matches a Machine to its Node by `spec.providerID` alone, letter for letter. The Node is there,
        by name or address, but its ID is empty, spelled differently, or shared with another Node. A Node's provider
        ID cannot be changed once it is set.",
    find,
};

/// Some providers set a Node's ID just after it registers.
const SET_SOON: i64 = 120;

fn find(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload else { return Vec::new() };
    let taken: HashSet<_> =
        case.graph.with_role(Role::Machine).filter_map(|(_, machine)| nodes::name_of(machine)).collect();
    let unjoined = case
        .graph
        .with_role(Role::Machine)
        .filter(|(node, machine)| !node.is_deleting() && nodes::name_of(machine).is_none());
    let mismatched: Vec<_> = unjoined
        .filter_map(|(node, machine)| {
            let wanted = machine.at("spec.providerID").str()?;
            let instance = wanted.rsplit('/').next().unwrap_or(wanted).to_lowercase();
            let free = || store.all(kinds::NODE).filter(|own| !taken.contains(own.name()) && !nodes::awaits_cloud(own));
            let twins = store.all(kinds::NODE).filter(|own| own.at("spec.providerID").text() == wanted).count();
            let own = free()
                .find(|own| own.at("spec.providerID").text().to_lowercase().ends_with(&format!("/{instance}")))
                .or_else(|| nodes::namesake(machine, free()))?;
            let has_waited =
                own.at("spec.providerID").str().is_some() || seconds_since(own.meta.created, case.now) >= SET_SOON;
            (twins != 1 && has_waited).then_some((node, wanted, own, twins))
        })
        .collect();
    let Some((node, wanted, own, twins)) = mismatched.first() else { return Vec::new() };
    let has = match own.at("spec.providerID").str() {
        _ if *twins > 1 => format!("{twins} Nodes have that providerID"),
        Some(id) => format!("{own} has the providerID {id}"),
        None => format!("{own} has no providerID"),
    };
    let cause = Cause::error(
        workload::reference(own),
        format!(
            "{}: the provider says {wanted}, and {has}",
            subject(&node.reference, mismatched.len(), "does not recognise its Node", "do not recognise their Nodes")
        ),
    )
    .at(case, &mismatched.iter().map(|(node, ..)| *node).collect::<Vec<_>>())
    .ending(if *twins > 1 { "shares its provider ID" } else { "provider ID mismatch" })
    .since(own.meta.created)
    .seen(Seen::Spec, format!("{} has spec.providerID {wanted}", node.reference));
    vec![if *twins > 1 {
        cause.look(
            "Delete the Node that is stale",
            case.in_workload("get nodes -o custom-columns=NAME:.metadata.name,ID:.spec.providerID"),
        )
    } else {
        cause.advise("Make the kubelet's `provider-id` argument, or the cloud controller manager, give the provider's own form. Then replace these Machines")
    }]
}
