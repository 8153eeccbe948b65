//! What several diagnoses ask of a case.

use kubectl_capi_shared::{
    object::Object,
    report::{Confidence, Evidence, ObjectRef, Seen},
};

use crate::{
    cause::{Cause, grouped},
    gather::{Lookup, Read, wants},
    kinds,
    model::{
        Case,
        addons::Essential,
        complaints::{self, Complaint},
        controllers::Controller,
        graph::{Node, Role},
        lack::Lack,
        words, workload,
    },
};

pub const KCP_HOOK_SUFFIX: &str = "/kcp-cleanup";

/// Whether its controller has yet to see its latest spec. That alone is no fault.
pub fn lags(object: &Object) -> bool {
    object.at("status.observedGeneration").int().zip(object.meta.generation).is_some_and(|(seen, latest)| seen < latest)
}

pub fn is_group(node: &Node) -> bool {
    matches!(node.role, Role::ControlPlane | Role::Deployment | Role::Pool)
}

/// The nodes that cannot move unless this controller works.
pub fn waiting_on<'c, 'a>(case: &'c Case<'a>, controller: &Controller) -> Vec<&'c Node<'a>> {
    let runs = |node: &Node| {
        let responsible = case.management.responsible(kinds::named_by(&node.reference));
        let is_its = responsible.controllers.iter().any(|c| std::ptr::eq(c.deployment, controller.deployment));
        // One that is merely unclaimed is suspected only when nothing else could be the kind's controller.
        is_its && (responsible.is_known || (responsible.controllers.len() == 1 && case.complaints(node).is_empty()))
    };
    let has_kcp_hook = |machine: &Node| {
        machine.is_deleting()
            && case.graph.is_frontier(machine)
            && machine.object().is_some_and(|m| m.meta.annotations.keys().any(|key| key.ends_with(KCP_HOOK_SUFFIX)))
    };
    let needs_it = |node: &&Node<'a>| match node.role {
        _ if node.object().is_none() || !runs(node) => false,
        Role::Addon => !node.is_settled() && !node.is_held,
        _ if node.state.is_pending() && !node.is_held => {
            node.role.is_providers()
                || case.graph.is_frontier(node)
                || controller.is_core()
                || case.graph.machines(node).any(has_kcp_hook)
        }
        _ => controller.is_down() && (is_group(node) || node.role == Role::Cluster) && node.object().is_some_and(lags),
    };
    let mut nodes: Vec<_> = case.graph.nodes().filter(needs_it).collect();
    nodes.sort_by_key(|node| !case.graph.is_frontier(node));
    nodes
}

/// Everything that a halted node keeps from happening: what is below it, and the add-ons that it would deliver.
pub fn consequences<'a>(case: &Case<'a>, nodes: &[&Node<'a>]) -> Vec<ObjectRef> {
    let below = nodes.iter().flat_map(|node| case.graph.subtree(node)).map(|node| node.reference.clone());
    below.chain(nodes.iter().filter_map(|node| undelivered(case, node)).flat_map(|lack| lack.symptoms(case))).collect()
}

/// The essential add-on that is missing because this link of an add-on chain is broken.
pub fn undelivered<'c, 'a>(case: &'c Case<'a>, node: &Node<'a>) -> Option<Lack<'c, 'a>> {
    let chain: Vec<_> =
        case.graph.upwards(node).filter(|above| above.role == Role::Addon).filter_map(Node::object).collect();
    let top = chain.last()?;
    let is_its = |essential: Essential| {
        let by_another = case.graph.with_role(Role::Addon).any(|(_, addon)| essential.is_delivered_by(addon));
        chain.iter().any(|addon| essential.is_delivered_by(addon))
            || (!by_another && !Essential::ALL.iter().any(|other| other.is_delivered_by(top)))
    };
    Essential::ALL
        .into_iter()
        .filter(|essential| is_its(*essential))
        .filter_map(|essential| Lack::find(case, essential))
        .find(Lack::may_be_uninstalled)
}

/// For a broken link of an add-on chain: says what it costs, and shows the way from the Nodes that wait.
pub fn as_addon<'a>(mut cause: Cause, case: &Case<'a>, node: &Node<'a>) -> Cause {
    let Some(lack) = undelivered(case, node) else { return cause };
    cause.finding.summary = format!("No {} was installed: {}", lack.essential.name(), cause.finding.summary);
    let links = cause.finding.chain.iter().skip(1).cloned();
    cause.finding.chain = lack.chain(case).into_iter().chain(links).collect();
    cause.blocks = true;
    let symptoms = all_symptoms(case);
    cause.with([lack.evidence]).explaining(symptoms)
}

/// The symptoms of both essential add-ons: without one, the other often cannot start.
pub fn all_symptoms(case: &Case) -> Vec<ObjectRef> {
    Essential::ALL
        .into_iter()
        .filter_map(|essential| Lack::find(case, essential))
        .flat_map(|lack| lack.symptoms(case))
        .collect()
}

/// The nodes with a complaint that `key` recognises, grouped by that key, the deepest first.
pub fn complaining<'c, 'a, K: PartialEq>(
    case: &'c Case<'a>,
    key: impl Fn(&Complaint) -> Option<K>,
) -> Vec<(K, &'c Complaint, Vec<&'c Node<'a>>)> {
    let found = case.graph.active().filter_map(|node| {
        case.complaints(node)
            .iter()
            .chain(case.topology_complaint(node))
            .find_map(|complaint| Some((key(complaint)?, complaint, node)))
    });
    let mut groups: Vec<(K, &Complaint, Vec<&Node>)> = Vec::new();
    for (key, complaint, node) in found {
        match groups.iter_mut().find(|(known, ..)| *known == key) {
            Some((_, _, nodes)) => nodes.insert(0, node),
            None => groups.push((key, complaint, vec![node])),
        }
    }
    groups
}

/// The deepest nodes that complain, among those that `is_candidate` accepts, grouped by their innermost error.
pub fn failing<'c, 'a>(
    case: &'c Case<'a>,
    is_candidate: impl Fn(&Node<'a>) -> bool,
) -> Vec<(Confidence, Vec<&'c Node<'a>>)> {
    let standing = |node: &Node<'a>| match case.complaints(node).first() {
        Some(first) if first.is_firm => Some(Confidence::Confirmed),
        Some(_) if case.has_stalled(node) => Some(Confidence::Likely),
        _ => None,
    };
    let is_deepest = |node: &Node<'a>, own| {
        !case.graph.subtree(node).iter().skip(1).any(|below| {
            !below.is_held
                && below.role != Role::Addon
                && node.role.is_providers()
                && standing(below).is_some_and(|theirs| theirs <= own)
        })
    };
    let found = case
        .graph
        .active()
        .filter(|node| is_candidate(node))
        .filter_map(|node| Some((standing(node).filter(|own| is_deepest(node, *own))?, node)));
    let innermost = |node: &Node| {
        case.complaints(node)
            .first()
            .map(|first| words::shape(words::gist(&first.text).rsplit(": ").next().unwrap_or_default()))
    };
    let mut groups: Vec<_> = grouped(found, |(_, node)| innermost(node))
        .into_iter()
        .map(|group| (group[0].0, group.into_iter().map(|(_, node)| node).collect::<Vec<_>>()))
        .collect();
    groups.sort_by_key(|(confidence, _)| *confidence);
    groups
}

/// The deleting Machines that wait for nothing below them.
pub fn leaving<'c, 'a>(case: &'c Case<'a>) -> impl Iterator<Item = (&'c Node<'a>, &'a Object)> {
    let has_reached_provider = |node: &Node<'a>| case.graph.children(node).any(Node::is_deleting);
    case.graph.with_role(Role::Machine).filter(move |(node, _)| node.is_deleting() && !has_reached_provider(node))
}

/// What a deleting Machine says of a stage, in new conditions or old, if it is at that stage.
pub fn stage<'a>(
    machine: &'a Object,
    reason: &str,
    old_condition: &str,
) -> Option<&'a kubectl_capi_shared::object::Condition> {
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

/// The health checks' verdict that a Machine is unhealthy.
pub fn condemned<'c, 'a>(case: &'c Case<'a>) -> Vec<&'c Node<'a>> {
    case.graph
        .with_role(Role::Machine)
        .filter(|(_, machine)| machine.failing("HealthCheckSucceeded").is_some())
        .map(|(node, _)| node)
        .collect()
}

pub fn date(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// Whether an add-on that nobody has installed has had its time to arrive.
pub fn is_overdue(case: &Case, lack: &Lack) -> bool {
    let is_coming = case
        .graph
        .with_role(Role::Addon)
        .any(|(node, addon)| lack.essential.is_delivered_by(addon) && !node.is_settled());
    // A Machine without a Node, seen only from outside, may simply be booting.
    let is_blind = lack.apps.is_none() && lack.essential == Essential::CloudController;
    !is_coming
        && if is_blind { lack.has_lasted(case.settings.stuck_after, case.now) } else { case.has_lingered(lack.since) }
}

/// The cause for an essential add-on that nothing runs.
pub fn uninstalled<'a>(case: &Case<'a>, lack: &Lack<'_, 'a>, summary: String) -> Cause {
    let nodes = || lack.nodes.iter().map(|node| workload::reference(node));
    let object = case.graph.root().map(|root| root.reference.clone()).or_else(|| nodes().next()).unwrap_or_default();
    let claimed = case.graph.with_role(Role::Addon).find(|(_, addon)| lack.essential.is_delivered_by(addon));
    let claimed = claimed.map(|(_, addon)| Evidence {
        source: Seen::Status,
        text: format!("{addon} should deliver it, and reports no error"),
    });
    let absence = lack.apps.as_ref().map(|_| Evidence {
        source: Seen::Absence,
        text: format!("no DaemonSet or Deployment runs a {}", lack.essential.name()),
    });
    Cause::error(object, summary)
        .at(case, &lack.machines)
        .about(nodes())
        .chain(lack.chain(case))
        .explaining(all_symptoms(case))
        .likely_if(lack.apps.is_none())
        .since(lack.since)
        .with([lack.evidence.clone()].into_iter().chain(absence).chain(claimed))
}

/// The latest that Cluster API has logged of its attempts to connect to the workload cluster.
pub fn connection_error(case: &Case) -> Option<String> {
    let lines = complaints::log_lines(case, case.graph.root()?, case.cluster?).into_iter().map(|(_, line)| line);
    lines
        .rev()
        .find(|line| line.is_error && words::has_any(&line.raw, &["connect failed", "probe failed"]))
        .map(|line| line.words())
}

/// The objects that could not be read because their CRD's conversion webhook fails, each with the server's error.
pub fn unconvertible<'c, 'a>(case: &'c Case<'a>) -> impl Iterator<Item = (&'c Node<'a>, &'a str)> {
    case.graph.nodes().filter(|node| matches!(node.lookup, Lookup::Gap)).filter_map(|node| {
        let target = &node.reference;
        let failure = case.store.outcome(&Read::one(kinds::named_by(target), &target.namespace, &target.name));
        let failure =
            failure.or_else(|| case.store.outcome(&wants::members(kinds::named_by(target), case.cluster?)))?.err()?;
        failure.why.contains("conversion webhook").then_some((node, failure.why.as_str()))
    })
}

/// The parents of those objects that are waiting for them.
pub fn waiting_for_unread<'c, 'a>(case: &'c Case<'a>, unread: impl Iterator<Item = &'c Node<'a>>) -> Vec<&'c Node<'a>> {
    unread
        .filter_map(|node| case.graph.parent(node))
        .filter(|parent| parent.state.is_pending() && !parent.is_held)
        .collect()
}
