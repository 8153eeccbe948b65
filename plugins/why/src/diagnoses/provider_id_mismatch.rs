use std::collections::HashSet;

use kubectl_capi_shared::{object::Object, report::Seen};

use super::Diagnosis;
use crate::{
    cause::{Cause, subject},
    kinds,
    model::{
        Case,
        graph::{Node, Role},
        nodes, seconds_since, workload,
    },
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

struct Mismatch<'c, 'a> {
    machine: &'c Node<'a>,
    /// The Machine's provider ID.
    wanted: &'a str,
    /// The Node that seems to be the Machine's.
    own: &'a Object,
    /// How many Nodes have exactly the wanted ID.
    holders: usize,
}

fn find(case: &Case) -> Vec<Cause> {
    let machines = || case.graph.with_role(Role::Machine);
    let taken: HashSet<_> = machines().filter_map(|(_, machine)| nodes::name_of(machine)).collect();
    let unjoined = machines().filter(|(node, machine)| !node.is_deleting() && nodes::name_of(machine).is_none());
    let mismatches: Vec<_> = unjoined.filter_map(|(node, machine)| mismatch(case, node, machine, &taken)).collect();
    if mismatches.is_empty() { Vec::new() } else { vec![cause(case, &mismatches)] }
}

fn mismatch<'c, 'a>(
    case: &Case<'a>,
    node: &'c Node<'a>,
    machine: &'a Object,
    taken: &HashSet<&str>,
) -> Option<Mismatch<'c, 'a>> {
    let store = case.workload?;
    let wanted = machine.at("spec.providerID").str()?;
    let instance = format!("/{}", wanted.rsplit('/').next().unwrap_or(wanted).to_lowercase());
    let free = || store.all(kinds::NODE).filter(|own| !taken.contains(own.name()) && !nodes::awaits_cloud(own));
    let by_instance = free().find(|own| own.at("spec.providerID").text().to_lowercase().ends_with(&instance));
    let own = by_instance.or_else(|| nodes::namesake(machine, free()))?;
    let holders = store.all(kinds::NODE).filter(|any| any.at("spec.providerID").text() == wanted).count();
    let has_waited = own.at("spec.providerID").str().is_some() || seconds_since(own.meta.created, case.now) >= SET_SOON;
    (holders != 1 && has_waited).then_some(Mismatch { machine: node, wanted, own, holders })
}

fn cause<'a>(case: &Case<'a>, group: &[Mismatch<'_, 'a>]) -> Cause {
    let Mismatch { machine, wanted, own, holders } = group[0];
    let machines: Vec<_> = group.iter().map(|mismatch| mismatch.machine).collect();
    let is_shared = holders > 1;
    let who = subject(&machine.reference, group.len(), "does not recognise its Node", "do not recognise their Nodes");
    let found = match own.at("spec.providerID").str() {
        _ if is_shared => format!("{holders} Nodes have that providerID"),
        Some(id) => format!("{own} has the providerID {id}"),
        None => format!("{own} has no providerID"),
    };
    let cause = Cause::error(workload::reference(own), format!("{who}: the provider says {wanted}, and {found}"))
        .at(case, &machines)
        .ending(if is_shared { "shares its provider ID" } else { "provider ID mismatch" })
        .since(own.meta.created)
        .seen(Seen::Spec, format!("{} has spec.providerID {wanted}", machine.reference));
    if is_shared {
        let list = case.in_workload("get nodes -o custom-columns=NAME:.metadata.name,ID:.spec.providerID");
        cause.look("Delete the Node that is stale", list)
    } else {
        cause.advise(
            "Make the kubelet's `provider-id` argument, or the cloud controller manager, \
             give the provider's own form. Then replace these Machines",
        )
    }
}
