use std::collections::BTreeSet;

use kubectl_capi_shared::{
    lists::grouped,
    object::Object,
    report::{Risk, Seen, Severity},
    text::{near, some_of},
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, subject},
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
const DATA_FIELDS: [&str; 3] = ["data", "stringData", "binaryData"];

struct Broken<'c, 'a> {
    target: &'c Node<'a>,
    /// The object whose spec names the target.
    holder: &'c Node<'a>,
    /// Set if the target exists, and lacks this key.
    key: Option<&'c str>,
    severity: Severity,
}

fn find(case: &Case) -> Vec<Cause> {
    let all = case.graph.nodes().filter_map(|node| broken(case, node));
    let mut groups = grouped(all, |Broken { target, holder, severity, .. }| {
        // Each Machine may name a Secret of its own.
        let name = (target.role != Role::Need).then(|| target.reference.name.clone());
        (target.reference.kind.clone(), holder.reference.kind.clone(), *severity, name)
    });
    groups.sort_by_key(|group| group[0].severity);
    groups.iter().map(|group| cause(case, group)).collect()
}

fn broken<'c, 'a>(case: &'c Case<'a>, target: &'c Node<'a>) -> Option<Broken<'c, 'a>> {
    let holder = case.graph.parent(target)?;
    let key = lacked_key(target);
    if !target.lookup.is_absent() && key.is_none() {
        return None;
    }
    Some(Broken { target, holder, key, severity: severity(case, target, holder)? })
}

fn lacked_key<'n>(node: &'n Node) -> Option<&'n str> {
    let object = node.object()?;
    let key = node.via.as_ref()?.key.as_deref()?;
    let has_key = DATA_FIELDS.iter().any(|field| object.at(field).key(key).exists());
    (!has_key).then_some(key)
}

/// None while nothing needs the target.
fn severity<'a>(case: &Case<'a>, target: &Node<'a>, holder: &Node<'a>) -> Option<Severity> {
    let is_due = match target.role {
        Role::Template if case.graph.upwards(holder).any(Node::is_deleting) => false,
        Role::Template if holder.role == Role::Class || holder.state.is_pending() => true,
        Role::Template => return Some(Severity::Warning),
        Role::Need | Role::Addon => {
            let owner = case.graph.upwards(holder).find(|above| above.role != Role::Need)?;
            let is_old = seconds_since(owner.object()?.meta.created, case.now) >= WRITTEN_SOON;
            !owner.is_held && !owner.is_settled() && (is_old || !case.complaints(owner).is_empty())
        }
        // Reads are not atomic: a Machine that is being made or replaced may be seen without its parts.
        Role::Bootstrap | Role::InfraMachine => {
            let mut reasons = holder.object()?.conditions.iter().map(|condition| &condition.reason);
            let says_so = reasons.any(|reason| reason.ends_with("DoesNotExist") || reason.ends_with("Deleted"));
            !target.is_settled() && (says_so || case.has_lingered(case.graph.last_moved(holder)))
        }
        _ => !target.is_settled(),
    };
    is_due.then_some(Severity::Error)
}

fn cause<'a>(case: &Case<'a>, group: &[Broken<'_, 'a>]) -> Cause {
    let first = &group[0];
    let Broken { target, holder, key, severity } = *first;
    let targets: Vec<_> = group.iter().map(|broken| broken.target).collect();
    let holders: Vec<_> = group.iter().map(|broken| broken.holder).collect();
    let total = holders.iter().map(|holder| holder.id).collect::<BTreeSet<_>>().len();
    let who = subject(&holder.reference, total, "needs", "need");
    let (what, absence) = describe(case, first);
    let path = target.via.as_ref().map_or("its spec", |via| &via.path);
    let mut cause = Cause::new(severity, target.reference.clone(), format!("{who} {what}"));
    if severity == Severity::Error {
        cause = cause.at(case, &targets);
        cause.blocks |= case.graph.upwards(holder).any(|above| above.state.is_pending() && above.role != Role::Cluster);
        if target.role == Role::Class {
            cause = cause.and_below(case, &[holder]);
        }
    }
    let cause = cause
        .ending(key.map_or("does not exist".into(), |key| format!("has no key {key}")))
        .since(holder.object().and_then(|holder| holder.meta.created))
        .seen(Seen::Spec, format!("{path} of {} names it", holder.reference))
        .seen(Seen::Absence, absence)
        .quoting(case, &holders);
    with_fix(common::as_addon(cause, case, target), case, first)
}

/// What is needed, to complete "X needs ...", and the evidence that it is not there.
fn describe(case: &Case, broken: &Broken) -> (String, String) {
    let target = &broken.target.reference;
    let absence = format!("there is no {} {}", target.kind, target.path());
    if let Some(key) = broken.key {
        let entries = broken
            .target
            .object()
            .into_iter()
            .flat_map(|object| DATA_FIELDS.map(|field| object.at(field)))
            .flat_map(|data| data.entries());
        let keys: Vec<_> = entries.map(|(key, _)| key).collect();
        let has = if keys.is_empty() { "no keys".into() } else { format!("only {}", some_of(keys, 6)) };
        (format!("the key {key} of {target}, which is missing"), format!("{target} has {has}"))
    } else if let Some(similar) = similar_template(case, broken.target) {
        (format!("{target}, which does not exist. Did you mean {similar}?"), absence)
    } else if let Some(other) = in_another_namespace(case, broken.target) {
        let misplaced = format!("one of that name is in namespace {}, where it does not count", other.namespace());
        (format!("{target}, which does not exist in namespace {}", target.namespace), misplaced)
    } else {
        (format!("{target}, which does not exist"), absence)
    }
}

fn similar_template(case: &Case, node: &Node) -> Option<String> {
    if node.role != Role::Template {
        return None;
    }
    let target = &node.reference;
    let names = case.store.within(kinds::named_by(target), &target.namespace).map(Object::name);
    near(&target.name, names).first().map(ToString::to_string)
}

fn in_another_namespace<'c>(case: &'c Case, node: &'c Node) -> Option<&'c Object> {
    let target = &node.reference;
    let kind = kinds::named_by(target);
    let was_sought =
        kind != kinds::SECRET && node.role != Role::Template && case.store.has_read(&Read::one(kind, "", &target.name));
    if !was_sought {
        return None;
    }
    case.store.all(kind).find(|other| other.name() == target.name && other.namespace() != target.namespace)
}

fn with_fix<'a>(cause: Cause, case: &Case<'a>, broken: &Broken<'_, 'a>) -> Cause {
    let target = &broken.target.reference;
    if let Some(key) = broken.key {
        let advice = format!("Add the key {key}, or name one that it has");
        return cause.look(advice, case.kubectl_on("describe", target, ""));
    }
    let Some(source) = case.source_of(broken.holder) else {
        return cause.advise("Create it, or correct the reference");
    };
    let place = if target.namespace.is_empty() { String::new() } else { format!(" in namespace {}", target.namespace) };
    let advice = format!("Create it{place}, or correct the reference");
    cause.change(case, source, Risk::Safe, advice, case.kubectl_on("edit", &source.reference(), ""))
}
