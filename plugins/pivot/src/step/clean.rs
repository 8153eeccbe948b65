//! Deletes from the source what the target is seen to hold.

use std::collections::HashSet;

use kubectl_capi_shared::journal::{Journal, Side};

use super::{Check, State, Write, freeze, look, stop, write};
use crate::{
    findings::about,
    model::{Item, Key, Look, Snapshot, cluster_key, kinds},
    plan::{Plan, hazards},
};

pub fn run(journal: &Journal, state: &State) -> Check {
    let (source, target) = (&state.seen.source, &state.seen.target);
    freeze::hold_source(journal, source)?;
    let plan = Plan::new(source, &journal.selection);
    let unheld =
        plan.leaving().map(|node| &node.item.key).filter(|key| target.get(key).is_none_or(|twin| twin.terminating));
    let why = about(Side::Source, "not-on-target", unheld, |names| {
        format!(
            "The source has {names}, and the target does not: one side changed after the commit. Nothing more is deleted."
        )
    });
    stop(why.map(|why| {
        why.advise(
            "Create it on the target, paused; or, if it stands for nothing real, clear its finalizers and delete it.",
        )
    }))?;
    stop(hazards::left_behind(&plan, &state.flags.source))?;
    remove(Side::Source, journal, source, &plan.leaving().map(|node| (node.item, node.rank)).collect::<Vec<_>>())?;
    look(state, Some(Look::Movable), None)
}

/// Removes ranked objects so that neither the garbage collector nor a controller has anything to do about it.
pub fn remove(side: Side, journal: &Journal, seen: &Snapshot, doomed: &[(&Item, usize)]) -> Check {
    let uids: HashSet<_> = doomed.iter().map(|(item, _)| item.uid.as_str()).collect();
    let staying = seen.items.values().filter(|item| !uids.contains(item.uid.as_str()));
    write(staying.filter_map(|item| Write::disown(side, item, |owner| uids.contains(owner))))?;

    let remove = |(item, _): &(&Item, usize)| Write::remove(side, item, &journal.id);
    let clusters: Vec<Key> = journal.selection.clusters.iter().map(cluster_key).collect();
    let owners: HashSet<_> = doomed.iter().flat_map(|(item, _)| &item.owners).map(|owner| &owner.uid).collect();
    let is_kubeconfig = |item: &Item| clusters.iter().any(|cluster| kinds::is_kubeconfig_of(&item.key, cluster));
    write(doomed.iter().filter(|(item, _)| is_kubeconfig(item) && !owners.contains(&item.uid)).map(remove))?;
    let last = doomed.iter().map(|(_, rank)| *rank).max();
    write(doomed.iter().filter(|(_, rank)| Some(*rank) == last).map(remove))
}
