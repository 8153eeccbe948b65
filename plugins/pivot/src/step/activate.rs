//! Hands the clusters to the target's controllers, and waits for proof that they took them.

use std::ops::ControlFlow::Break;

use kubectl_capi_shared::{
    journal::{self, Journal, Side},
    report::{Finding, Risk},
    text::{count, quote},
};

use super::{Check, State, Step, Write, look, stop, wait, write};
use crate::{
    findings::{self, about},
    model::{Item, Key, Look, SIDES, Snapshot, cluster_key, kinds},
    plan::readiness,
};

pub fn run(journal: &Journal, state: &State) -> Check {
    let clusters: Vec<_> = journal.selection.clusters.iter().map(cluster_key).collect();
    let back = clusters.iter().filter(|key| state.seen.source.get(key).is_some());
    let why = about(Side::Source, "source-changed", back, |names| {
        format!("Something has re-created {names} on the source. Activating the target would make two managers.")
    });
    stop(why.map(|why| {
        why.advise("Stop what applies it. Pause it and all it made, clear their finalizers, and delete them.")
    }))?;
    let gone = clusters.iter().filter(|key| state.seen.target.get(key).is_none());
    let why = about(Side::Target, "not-on-target", gone, |names| format!("The target no longer has {names}."));
    stop(why.map(|why| why.advise("Restore the backup with `clusterctl move --from-directory`.")))?;
    if !state.forwarded {
        return Break(Step::Forward);
    }
    unmark_both(journal, state)
}

pub fn adopt(journal: &Journal, state: &State) -> Check {
    if !state.no_wait {
        let running = journal.selection.clusters.iter().filter(|cluster| cluster.paused != Some(true));
        let mut lagging = running.filter_map(|cluster| unadopted(cluster, &state.seen.target, &state.flags.target));
        let kinds = ["Cluster", "Machine"].map(|kind| Key::new(kubectl_capi_shared::object::capi::CORE, kind, "", ""));
        wait(Side::Target, Look::at(&kinds), lagging.next())?;
    }
    // A controller with a stale cache may have copied a mark to a child.
    look(state, None, Some(Look::Movable))?;
    unmark_both(journal, state)
}

fn unmark_both(journal: &Journal, state: &State) -> Check {
    for side in SIDES {
        unmark(side, journal, &state.seen[side])?;
    }
    disclaim_both(state)
}

pub fn disclaim_both(state: &State) -> Check {
    let of_side = |side| state.seen[side].items.values().filter_map(move |item| Write::disclaim(side, item));
    write(SIDES.into_iter().flat_map(of_side))
}

/// Add-ons wait for their bindings and releases, and Clusters for everything.
pub fn unmark(side: Side, journal: &Journal, seen: &Snapshot) -> Check {
    let turn = |item: &Item| (kinds::is_cluster(&item.key), kinds::is_addon(&item.key));
    let unmark = |item: &Item| {
        let entry = journal.cluster(&item.key.namespace, &item.key.name).filter(|_| kinds::is_cluster(&item.key));
        let entry = entry.filter(|cluster| cluster.uid == item.uid || item.stamp(&journal.id).is_some());
        Some((turn(item), Write::unmark(side, item, &journal.id, entry.map(|cluster| cluster.paused))?))
    };
    let due: Vec<_> = seen.items.values().filter_map(unmark).collect();
    let first = due.iter().map(|(turn, _)| *turn).min();
    write(due.into_iter().filter(|(turn, _)| Some(*turn) == first).map(|(_, write)| write))
}

fn unadopted(cluster: &journal::Cluster, target: &Snapshot, flags: &str) -> Option<Finding> {
    let key = cluster_key(cluster);
    let machines = readiness::machines(target, &key);
    let now = readiness::machine_census(&machines, cluster.without_node == 0);
    let without_node = machines.iter().filter(|machine| !readiness::has_node(machine)).count();
    let (code, summary) = if now != cluster.machines {
        let had = count(cluster.machines.count, "Machine");
        let has = if now.count == cluster.machines.count {
            "other names or provider IDs".into()
        } else {
            now.count.to_string()
        };
        (
            "machines-differ",
            format!("{key} had {had} on the source; the target has {has}. It may be building new ones."),
        )
    } else if without_node > cluster.without_node {
        (
            "not-adopted",
            format!(
                "The target has yet to find the Nodes of {without_node} of the {} of {key}.",
                count(now.count, "Machine")
            ),
        )
    } else if machines.is_empty() && !target.get(&key).is_some_and(readiness::is_provisioned) {
        ("not-adopted", format!("The target has yet to report {key} as provisioned."))
    } else {
        return None;
    };
    let why = format!("kubectl capi why{flags} -n {} {}", quote(&key.namespace), quote(&key.name));
    let finding = findings::error(code, Side::Target, &key, summary).run(Risk::Safe, "Ask the target:", why);
    Some(finding.advise("If all is as you want it, resume with --no-wait to finish."))
}
