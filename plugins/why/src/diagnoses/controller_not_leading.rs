use jiff::Timestamp;
use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
    text::age,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, here},
    kinds,
    model::{Case, controllers::Controller, seconds_since},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "controller-not-leading",
    title: "A controller runs, but holds no leader lease",
    explanation: "\
        Only the leader reconciles. When its Lease is no longer renewed although its Pod is ready, the process is
        hung or cannot reach the API server, and no other replica has taken over.",
    find,
};

/// Several times the longest lease that providers use.
const STALE: i64 = 240;

struct Lease<'a> {
    object: &'a Object,
    holder: &'a str,
    renewed: Timestamp,
}

fn find(case: &Case) -> Vec<Cause> {
    let running = case.management.controllers.iter().filter(|controller| !controller.is_down());
    running.filter_map(|controller| cause(case, controller, &lapsed_lease(case, controller)?)).collect()
}

fn lapsed_lease<'a>(case: &Case<'a>, controller: &Controller<'a>) -> Option<Lease<'a>> {
    let deployment = controller.deployment;
    let latest = case
        .store
        .within(kinds::LEASE, deployment.namespace())
        .filter_map(lease)
        .filter(|lease| lease.holder.starts_with(deployment.name()))
        .max_by_key(|lease| lease.renewed)?;
    let is_stale = seconds_since(Some(latest.renewed), case.now) > STALE;
    (is_stale && !is_reconciling(case, controller)).then_some(latest)
}

fn lease(object: &Object) -> Option<Lease<'_>> {
    Some(Lease {
        object,
        holder: object.at("spec.holderIdentity").text(),
        renewed: object.at("spec.renewTime").time()?,
    })
}

/// One that still logs about objects is at work, whatever its Lease says.
fn is_reconciling(case: &Case, controller: &Controller) -> bool {
    let mut lines = case.management.logs_of(controller).into_iter().flat_map(|log| &log.lines);
    lines.any(|line| !line.has_no_subject() && seconds_since(line.time, case.now) < STALE)
}

fn cause(case: &Case, controller: &Controller, lease: &Lease) -> Option<Cause> {
    let deployment = controller.deployment;
    let held = common::waiting_on(case, controller);
    let first = &held.first()?.reference;
    let summary = format!(
        "The controller {} runs, but has not renewed its leader Lease for {}, so nothing reconciles {first}",
        deployment.name(),
        age(lease.renewed, case.now),
    );
    let cause = Cause::error(here(deployment), summary)
        .at(case, &held)
        .explaining(common::consequences(case, &held))
        .ending("not leading")
        .since(Some(lease.renewed))
        .seen(Seen::Status, format!("{} was last renewed at {:.0} by {}", lease.object, lease.renewed, lease.holder))
        .run(Risk::Safe, "Restart it", case.kubectl_on("rollout restart", &deployment.reference(), ""));
    Some(cause)
}
