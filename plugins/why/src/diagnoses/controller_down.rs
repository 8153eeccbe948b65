use kubectl_capi_shared::report::Risk;

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, here},
    kinds,
    model::{
        Case,
        complaints::Complaint,
        controllers::Controller,
        graph::{Node, Role},
        pods::{self, Ailment},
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
    let down = case.management.controllers.iter().filter(|controller| controller.is_down() && !case.is_here());
    let mut causes: Vec<_> =
        down.filter_map(|controller| Some((!controller.is_core(), cause(case, controller)?))).collect();
    causes.sort_by_key(|(is_provider, _)| *is_provider);
    causes.into_iter().map(|(_, cause)| cause).collect()
}

fn cause(case: &Case, controller: &Controller) -> Option<Cause> {
    let deployment = controller.deployment;
    let trouble = pods::trouble(case.store, deployment, case.now, |_| true)?;
    if trouble.ailment == Ailment::NotReady && seconds_since(trouble.since, case.now) < RESTART {
        return None;
    }
    let is_behind =
        |callee: &&Callee| callee.service.and_then(|service| case.management.behind(service)) == Some(*controller);
    let served: Vec<_> = case.management.callees.iter().filter(is_behind).collect();
    let calls_it =
        |complaint: &Complaint| served.iter().any(|callee| callee.is_named_in(&complaint.text)).then_some(());
    let mut held = common::waiting_on(case, controller);
    held.extend(common::complaining(case, calls_it).into_iter().flat_map(|(.., nodes)| nodes));
    let is_its =
        |node: &&Node| case.management.responsible(kinds::named_by(&node.reference)).controllers.contains(controller);
    let unread: Vec<_> = common::unconvertible(case).map(|(node, _)| node).filter(is_its).collect();
    held.extend(common::waiting_for_unread(case, unread.into_iter()));
    if held.is_empty() && controller.provider().is_none() && !has_any(deployment.namespace(), &["cert-manager", "flux"])
    {
        return None;
    }
    let effect = held.first().map(|first| format!("Nothing reconciles {}: ", first.reference)).unwrap_or_default();
    let mut cause = Cause::holding(
        case,
        &held,
        here(deployment),
        format!(
            "{effect}{} {} {}",
            if held.is_empty() { "The controller" } else { "the controller" },
            deployment.name(),
            trouble.words
        ),
    )
    .explaining(common::consequences(case, &held))
    .explaining(served.iter().map(|callee| here(callee.object)))
    .ending(trouble.headline())
    .since(trouble.since.filter(|_| trouble.ailment != Ailment::NoPods))
    .with(trouble.evidence.clone());
    cause.blocks |= held.iter().any(|node| node.role != Role::Addon);
    Some(match trouble.ailment {
        Ailment::NoPods => cause.change(
            case,
            deployment,
            Risk::Safe,
            "Unless it was stopped on purpose, start it",
            case.kubectl_on("scale", &deployment.reference(), "--replicas=1"),
        ),
        ailment => cause.look("Look at it", case.kubectl(&trouble.look(deployment))).change(
            case,
            deployment,
            Risk::Safe,
            pods::advice(ailment),
            case.kubectl_on("edit", &deployment.reference(), ""),
        ),
    })
}
