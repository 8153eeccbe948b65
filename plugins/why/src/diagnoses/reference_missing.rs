use std::collections::BTreeSet;

use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen, Severity},
    text::{near, some_of},
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped, subject},
    gather::Read,
    kinds,
    model::{
        Case,
        graph::{Node, Role},
        seconds_since,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "reference-missing",
    title: "An object refers to something that does not exist",
    explanation: "\
        A template, Secret, ConfigMap, identity, pool or ClusterClass that a spec names is not there, or a Secret
        lacks the key that is read from it. Controllers often hide this: a provider may log a misleading
        authentication error, and a ClusterResourceSet skips a missing ConfigMap and reports success.

        A missing template is only a warning while no Machine has to be made.",
    find,
};

/// Some Secrets are written by a controller just after the object that names them.
const WRITTEN_SOON: i64 = 60;

fn find(case: &Case) -> Vec<Cause> {
    let broken = case
        .graph
        .nodes()
        .filter_map(|node| Some((node, case.graph.parent(node)?, lacked_key(node))))
        .filter(|(node, _, key)| node.lookup.is_absent() || key.is_some());
    let due = broken.filter_map(|(node, holder, key)| Some((node, holder, key, severity(case, node, holder)?)));
    // Each Machine may name a Secret of its own.
    let mut groups = grouped(due, |(node, holder, _, severity)| {
        (
            node.reference.kind.clone(),
            holder.reference.kind.clone(),
            *severity,
            (node.role != Role::Need).then(|| node.reference.name.clone()),
        )
    });
    groups.sort_by_key(|group| group[0].3);
    groups.iter().map(|group| cause(case, group)).collect()
}

fn lacked_key<'n>(node: &'n Node) -> Option<&'n str> {
    let (object, key) = (node.object()?, node.via.as_ref()?.key.as_deref()?);
    (!["data", "stringData", "binaryData"].iter().any(|field| object.at(field).key(key).exists())).then_some(key)
}

fn severity<'a>(case: &Case<'a>, node: &Node<'a>, holder: &Node<'a>) -> Option<Severity> {
    let is_due = match node.role {
        Role::Template if case.graph.upwards(holder).any(Node::is_deleting) => return None,
        Role::Template if holder.role == Role::Class => true,
        Role::Template => return Some(if holder.state.is_pending() { Severity::Error } else { Severity::Warning }),
        Role::Need | Role::Addon => {
            let owner = case.graph.upwards(holder).find(|above| above.role != Role::Need)?;
            let is_old = seconds_since(owner.object()?.meta.created, case.now) >= WRITTEN_SOON;
            !owner.is_held && !owner.is_settled() && (is_old || !case.complaints(owner).is_empty())
        }
        // Reads are not atomic: a Machine that is being made or replaced may be seen without its parts.
        Role::Bootstrap | Role::InfraMachine => {
            let says_so = holder
                .object()?
                .conditions
                .iter()
                .any(|c| ["DoesNotExist", "Deleted"].iter().any(|end| c.reason.ends_with(end)));
            !node.is_settled() && (says_so || case.has_lingered(case.graph.last_moved(holder)))
        }
        _ => !node.is_settled(),
    };
    is_due.then_some(Severity::Error)
}

fn cause<'a>(case: &Case<'a>, group: &[(&Node<'a>, &Node<'a>, Option<&str>, Severity)]) -> Cause {
    let (node, holder, key, severity) = group[0];
    let (target, path) = (&node.reference, node.via.as_ref().map_or("its spec", |via| &via.path));
    let (nodes, holders): (Vec<_>, Vec<_>) = group.iter().map(|(node, holder, ..)| (*node, *holder)).unzip();
    let total = holders.iter().map(|holder| holder.id).collect::<BTreeSet<_>>().len();
    let who = subject(&holder.reference, total, "needs", "need");
    let kind = kinds::named_by(target);
    let similar = near(&target.name, case.store.within(kind, &target.namespace).map(Object::name))
        .into_iter()
        .next()
        .filter(|_| node.role == Role::Template);
    let elsewhere =
        case.store.all(kind).find(|other| other.name() == target.name && other.namespace() != target.namespace);
    let elsewhere = elsewhere.filter(|_| {
        kind != kinds::SECRET && node.role != Role::Template && case.store.has_read(&Read::one(kind, "", &target.name))
    });
    let (summary, evidence) = match (key, similar, elsewhere) {
        (Some(key), ..) => {
            let keys: Vec<_> =
                node.object().into_iter().flat_map(|object| object.at("data").entries()).map(|(key, _)| key).collect();
            (
                format!("{who} the key {key} of {target}, which is missing"),
                format!(
                    "{target} has {}",
                    if keys.is_empty() { "no keys".into() } else { format!("only {}", some_of(keys, 6)) }
                ),
            )
        }
        (_, Some(similar), _) => (
            format!("{who} {target}, which does not exist. Did you mean {similar}?"),
            format!("there is no {} {}", target.kind, target.path()),
        ),
        (.., Some(other)) => (
            format!("{who} {target}, which does not exist in namespace {}", target.namespace),
            format!("one of that name is in namespace {}, where it does not count", other.namespace()),
        ),
        _ => {
            (format!("{who} {target}, which does not exist"), format!("there is no {} {}", target.kind, target.path()))
        }
    };
    let cause = if severity == Severity::Error {
        Cause::error(target.clone(), summary)
            .at(case, &nodes)
            .and_below(case, &holders[..usize::from(node.role == Role::Class)])
    } else {
        Cause::warning(target.clone(), summary)
    };
    let mut cause = cause
        .ending(key.map_or("does not exist".into(), |key| format!("has no key {key}")))
        .since(holder.object().and_then(|holder| holder.meta.created))
        .seen(Seen::Spec, format!("{path} of {} names it", holder.reference))
        .seen(Seen::Absence, evidence)
        .quoting(case, &holders);
    cause.blocks |= severity == Severity::Error
        && case.graph.upwards(holder).any(|above| above.state.is_pending() && above.role != Role::Cluster);
    let cause = common::as_addon(cause, case, node);
    match (key, case.source_of(holder)) {
        (Some(key), _) => {
            cause.look(format!("Add the key {key}, or name one that it has"), case.kubectl_on("describe", target, ""))
        }
        (None, Some(source)) => {
            let place =
                if target.namespace.is_empty() { String::new() } else { format!(" in namespace {}", target.namespace) };
            cause.change(
                case,
                source,
                Risk::Safe,
                format!("Create it{place}, or correct the reference"),
                case.kubectl_on("edit", &source.reference(), ""),
            )
        }
        (None, None) => cause.advise("Create it, or correct the reference"),
    }
}
