use kubectl_capi_shared::{object::Object, report::Risk};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, here},
    kinds,
    model::{
        Case,
        complaints::Complaint,
        controllers::Controller,
        graph::{Node, Role},
        pods::{self, Ailment, Trouble},
        seconds_since,
        services::Callee,
        words::has_any,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "controller-down",
    title: "A controller is not running",
    explanation: "\
        Nothing reconciles the kinds of a provider whose Deployment has no ready Pod, and their status stays as it
        was. The same Pod serves the provider's webhooks, so writes to those kinds fail too.

        It is an error for a cluster that waits for this controller, and a warning for the others.",
    find,
};

/// A restart takes about this long.
const RESTART: i64 = 45;

fn find(case: &Case) -> Vec<Cause> {
    if case.is_here() {
        return Vec::new();
    }
    let mut down: Vec<_> = case.management.controllers.iter().filter(|controller| controller.is_down()).collect();
    // Core comes first, since every provider waits for it.
    down.sort_by_key(|controller| !controller.is_core());
    down.into_iter().filter_map(|controller| cause(case, controller)).collect()
}

fn cause(case: &Case, controller: &Controller) -> Option<Cause> {
    let deployment = controller.deployment;
    let trouble = pods::trouble(case.store, deployment, case.now, |_| true)?;
    let may_be_restarting = trouble.ailment == Ailment::NotReady && seconds_since(trouble.since, case.now) < RESTART;
    if may_be_restarting {
        return None;
    }
    let served = served_by(case, controller);
    let held = held_by(case, controller, &served);
    let matters_to_all = controller.provider().is_some() || has_any(deployment.namespace(), &["cert-manager", "flux"]);
    if held.is_empty() && !matters_to_all {
        return None;
    }

    let (name, words) = (deployment.name(), &trouble.words);
    let summary = match held.first() {
        Some(first) => format!("Nothing reconciles {}: the controller {name} {words}", first.reference),
        None => format!("The controller {name} {words}"),
    };
    let mut cause = Cause::holding(case, &held, here(deployment), summary)
        .explaining(common::consequences(case, &held))
        .explaining(served.iter().map(|callee| here(callee.object)))
        .ending(trouble.headline())
        .since(trouble.since.filter(|_| trouble.ailment != Ailment::NoPods))
        .with(trouble.evidence.clone());
    cause.blocks |= held.iter().any(|node| node.role != Role::Addon);
    Some(with_fix(cause, case, deployment, &trouble))
}

fn served_by<'a>(case: &Case<'a>, controller: &Controller) -> Vec<&'a Callee<'a>> {
    let server = |callee: &Callee| case.management.behind(callee.service?);
    case.management.callees.iter().filter(|callee| server(callee) == Some(*controller)).collect()
}

/// What waits to be reconciled by it, fails to call it, or waits for an object that only it can convert.
fn held_by<'c, 'a>(case: &'c Case<'a>, controller: &Controller, served: &[&Callee]) -> Vec<&'c Node<'a>> {
    let calls_it = |complaint: &Complaint| served.iter().any(|callee| callee.is_named_in(&complaint.text));
    let callers = common::complaining(case, |complaint| calls_it(complaint).then_some(()));
    let is_its =
        |node: &&Node| case.management.responsible(kinds::named_by(&node.reference)).controllers.contains(controller);
    let unread = common::unconvertible(case).map(|(node, _)| node).filter(is_its);

    let mut held = common::waiting_on(case, controller);
    held.extend(callers.into_iter().flat_map(|(.., nodes)| nodes));
    held.extend(common::waiting_for_unread(case, unread));
    held
}

fn with_fix(cause: Cause, case: &Case, deployment: &Object, trouble: &Trouble) -> Cause {
    if trouble.ailment == Ailment::NoPods {
        let scale = case.kubectl_on("scale", &deployment.reference(), "--replicas=1");
        return cause.change(case, deployment, Risk::Safe, "Unless it was stopped on purpose, start it", scale);
    }
    let look = case.kubectl(&trouble.look(deployment));
    let edit = case.kubectl_on("edit", &deployment.reference(), "");
    cause.look("Look at it", look).change(case, deployment, Risk::Safe, pods::advice(trouble.ailment), edit)
}
