use kubectl_capi_shared::{
    object::Object,
    rbac::{Access, Subject, providers},
    report::{Evidence, ObjectRef, Place, Seen},
    text::some_of,
};

use super::{Diagnosis, common};
use crate::{
    cause::Cause,
    kinds,
    model::{Case, controllers::Controller, graph::Node, words::has_any},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "controller-forbidden",
    title: "RBAC refuses a controller's requests",
    explanation: "\
        A controller that may not list or watch a kind never fills its cache, and stops reconciling without a word
        in any condition. Its log has the refusal, and the roles are checked where they can be read.

        `kubectl capi canI --providers` checks every controller, and `--emit-rbac` writes the smallest grant.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    case.management
        .controllers
        .iter()
        .filter(|_| !case.is_here())
        .filter_map(|controller| cause(case, controller))
        .collect()
}

/// What it was refused, with the log line that says so, or else what its roles lack. What has been granted since is left out.
fn refused(case: &Case, controller: &Controller, subject: &Subject) -> Vec<(Access, Option<String>)> {
    let policy = case.management.policy();
    let logged = case.management.denials().iter().filter(|denied| denied.controller == *controller);
    let logged: Vec<_> = logged
        .filter(|denied| {
            denied.access.resource != "events" && !policy.is_some_and(|policy| policy.allows(subject, &denied.access))
        })
        .collect();
    let is_unlogged =
        controller.logs(case.store).iter().any(|log| case.store.logs.get(log).is_some_and(Result::is_err));
    match policy.zip(providers::Controller::of(controller.deployment)).filter(|_| is_unlogged) {
        Some((policy, provider)) => {
            let crds: Vec<_> = case.store.all(kinds::CRD).map(|crd| providers::Crd::of(&crd.meta)).collect();
            provider
                .needs(&crds)
                .into_iter()
                .filter(|access| !policy.allows(subject, access))
                .map(|access| (access, None))
                .collect()
        }
        None => logged.iter().map(|denied| (denied.access.clone(), Some(denied.words.clone()))).collect(),
    }
}

fn cause(case: &Case, controller: &Controller) -> Option<Cause> {
    let deployment = controller.deployment;
    let subject = Subject::service_account(deployment.namespace(), controller.account());
    let mut refused = refused(case, controller, &subject);
    // A refusal on another provider's kinds does not hold up this cluster.
    let concerns_us = |access: &Access| {
        let is_in_graph = |node: &Node| {
            case.store
                .resource(kinds::named_by(&node.reference))
                .is_some_and(|r| r.group == access.group && r.plural == access.resource)
        };
        let is_near = ["", deployment.namespace(), case.cluster.map_or("", Object::namespace)]
            .contains(&access.namespace.as_str());
        let is_basic =
            access.group == kinds::CLUSTER.0 || !access.group.contains('.') || access.group.ends_with(".k8s.io");
        is_near && (is_basic || case.graph.nodes().any(is_in_graph))
    };
    refused.sort_by_key(|(access, _)| (!concerns_us(access), access.target()));
    let (first, line) = refused.first()?;
    let is_silent_or_refused = |node: &&Node| {
        case.complaints(node).first().is_none_or(|c| !c.is_firm || has_any(&c.text, &["forbidden", "sync"]))
    };
    let mut held = common::waiting_on(case, controller);
    if !concerns_us(first)
        || !held
            .iter()
            .any(|node| (node.role.is_providers() || case.graph.is_frontier(node)) && is_silent_or_refused(node))
    {
        held.clear();
    }
    let account =
        ObjectRef::new("", "ServiceAccount", deployment.namespace(), controller.account()).at(Place::Management);
    let more = if refused.len() > 1 { format!(" (and {} more)", refused.len() - 1) } else { String::new() };
    let roles = case.management.policy().map(|policy| {
        policy
            .bound(&subject)
            .filter(|b| !b.role.name.starts_with("system:"))
            .map(|b| b.role.to_string())
            .collect::<Vec<_>>()
    });
    let cause = Cause::holding(
        case,
        &held,
        account,
        format!(
            "The controller {} may not {first}{more}: ServiceAccount {} lacks the permission",
            deployment.name(),
            controller.account()
        ),
    )
    .explaining(common::consequences(case, &held))
    .ending(format!("may not {} {}", first.verb, first.resource))
    .with(line.clone().map(|text| Evidence { source: Seen::Log, text }))
    .with(roles.map(|roles| Evidence {
        source: Seen::Spec,
        text: if roles.is_empty() {
            "no role is bound to it".into()
        } else {
            format!("none of its roles grants it: {}", some_of(roles, 3))
        },
    }))
    .look(
        "Restore the provider's ClusterRole, or write the smallest grant and review it",
        case.capi("canI --providers --emit-rbac"),
    );
    Some(cause)
}
