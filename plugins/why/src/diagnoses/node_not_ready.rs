use std::collections::HashSet;

use jiff::Timestamp;
use kubectl_capi_shared::{
    object::Object,
    report::{ObjectRef, Place, Risk, Seen},
    text::some_of,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, grouped, subject},
    gather::Lookup,
    kinds,
    model::{
        Case,
        graph::{Node, Role},
        nodes, seconds_since,
        words::{flatten, gist, has_any, shape},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "node-not-ready",
    title: "A Node is down, gone or under pressure",
    explanation: "\
        The Node's kubelet has stopped reporting, says that it is not ready, or is short of disk, memory or process
        IDs; or the Node was deleted while its Machine is still there. The reason is on the host. Without a
        MachineHealthCheck, nothing replaces it.",
    find,
};

/// A kubelet's restart takes less.
const BLIP: i64 = 60;

struct Sick<'c, 'a> {
    name: &'a str,
    machine: Option<&'c Node<'a>>,
    /// Completes "Node x ..." and "2 Nodes ...".
    verbs: (&'static str, &'static str),
    words: String,
    since: Option<Timestamp>,
}

fn of_node<'c, 'a>(node: &'a Object) -> Option<Sick<'c, 'a>> {
    let pressure = node.conditions.iter().find(|c| c.name.ends_with("Pressure") && c.is_true());
    let (condition, verbs) = match node.condition("Ready").filter(|ready| !ready.is_true()) {
        Some(ready) if nodes::lacks_network(&ready.message) => return None,
        Some(ready) => (ready, ("is not ready", "are not ready")),
        None => (pressure?, ("is under pressure", "are under pressure")),
    };
    let words = if condition.name == "Ready" {
        condition.words().to_owned()
    } else {
        format!("{} ({})", condition.name, condition.words())
    };
    Some(Sick { name: node.name(), machine: None, verbs, words, since: condition.since })
}

fn of_machine<'c, 'a>(case: &Case<'a>, node: &'c Node<'a>, machine: &'a Object) -> Option<Sick<'c, 'a>> {
    let (name, healthy) =
        (nodes::name_of(machine)?, machine.condition("NodeHealthy").filter(|healthy| !healthy.is_true()));
    let lookup = case.workload.map_or(Lookup::Gap, |store| store.lookup(kinds::NODE, "", name));
    let sick = match (lookup, healthy) {
        (Lookup::Found(own), _) => of_node(own)?,
        _ if lookup.is_absent()
            || healthy.is_some_and(|c| ["NodeDeleted", "NodeNotFound"].contains(&c.reason.as_str())) =>
        {
            Sick {
                name,
                machine: None,
                verbs: ("was deleted", "were deleted"),
                words: "its Machine is still there, and a kubelet registers only when it starts".into(),
                since: healthy.and_then(|c| c.since),
            }
        }
        (_, Some(c))
            if !nodes::lacks_network(&c.message)
                && !has_any(&c.reason, &["connection", "inspection", "internal"])
                && !node.state.is_pending() =>
        {
            Sick {
                name,
                machine: None,
                verbs: ("is not healthy", "are not healthy"),
                words: flatten(c.words()),
                since: c.since,
            }
        }
        _ => return None,
    };
    Some(Sick { machine: Some(node), ..sick })
}

fn find(case: &Case) -> Vec<Cause> {
    if case.cluster.is_some_and(|cluster| cluster.meta.deleted.is_some()) {
        return Vec::new();
    }
    let machines: Vec<_> = case.graph.with_role(Role::Machine).collect();
    let known: HashSet<_> = machines.iter().filter_map(|(_, machine)| nodes::name_of(machine)).collect();
    let of_machines = machines
        .iter()
        .filter(|(node, _)| !node.is_deleting())
        .filter_map(|(node, machine)| of_machine(case, node, machine));
    // A Node that no Machine or pool claims is most often left over from a deleted one.
    let has_unclaimed = case.is_here() || case.graph.with_role(Role::Pool).next().is_some() || machines.is_empty();
    let others = case
        .workload
        .filter(|_| has_unclaimed)
        .into_iter()
        .flat_map(|store| store.all(kinds::NODE))
        .filter(|node| !known.contains(node.name()))
        .filter_map(of_node);
    let sick = of_machines.chain(others).filter(|sick| seconds_since(sick.since, case.now) >= BLIP);
    grouped(sick, |sick| (sick.verbs, shape(&sick.words))).iter().map(|group| cause(case, group)).collect()
}

fn cause<'a>(case: &Case<'a>, group: &[Sick<'_, 'a>]) -> Cause {
    let first = &group[0];
    let reference = |sick: &Sick| ObjectRef::new("", "Node", "", sick.name).at(Place::Workload);
    let machines: Vec<_> = group.iter().filter_map(|sick| sick.machine).collect();
    let mut cause = Cause::error(
        reference(first),
        format!("{}: {}", subject(&reference(first), group.len(), first.verbs.0, first.verbs.1), gist(&first.words)),
    )
    .at(case, &machines)
    .about(group.iter().filter(|sick| sick.machine.is_none()).map(reference))
    .explaining(
        case.graph.with_role(Role::Pool).filter(|_| machines.is_empty()).map(|(pool, _)| pool.reference.clone()),
    )
    .ending(first.verbs.0.trim_start_matches("is ").trim_start_matches("was "))
    .since(group.iter().filter_map(|sick| sick.since).min())
    .seen(Seen::Condition, format!("{}: {}", some_of(group.iter().map(|sick| sick.name), 3), first.words))
    .advise("Check that the host is up and has room, and read `journalctl -u kubelet` on it");
    cause.finding.chain.last_mut().into_iter().for_each(|link| link.others = group.len() - 1);
    let is_worker = |machine: &&Node<'a>| case.graph.parent(machine).is_some_and(|parent| parent.role == Role::Set);
    match first.machine.filter(is_worker) {
        Some(machine) => cause.run(
            Risk::Destructive,
            "Or delete its Machine, and a new one is made",
            case.kubectl_on("delete", &machine.reference, ""),
        ),
        None => cause,
    }
}
