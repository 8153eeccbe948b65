use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use kubectl_capi_shared::{
    capi::Controller,
    codes::Code,
    object::Object,
    report::{Risk, Seen},
    text::age,
};

use crate::{
    case::Case,
    cause::{Aspect, Cause, Diagnosis, Reads, Stage, in_management},
    diagnoses::common,
    evidence::{Priority, ReadPlan, kinds, reads},
    graph::Vertex,
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: Code {
        name: "controller-not-leading",
        title: "A controller runs, but holds no leader lease",
        explanation: "\
            Only the leader reconciles. When its Lease is no longer renewed although its Pod is
            ready, the process is hung or cannot reach the API server, and no other replica has
            taken over.",
    },
    stage: Stage::Reconciliation,
    aspect: Aspect::Reconciliation,
    reads: &[Reads::ForCluster(read_leases)],
    find,
};

/// Several times the longest lease that providers use.
const STALE: SignedDuration = SignedDuration::from_mins(4);

struct Lease<'a> {
    object: &'a Object,
    holder: &'a str,
    renewed: Timestamp,
}

/// The Leases of the controllers whose turn it is.
fn read_leases(case: &Case) -> ReadPlan {
    if case.is_settled() || !case.management.knows_providers() {
        return ReadPlan::default();
    }
    let kinds: BTreeSet<_> = case.graph.frontier().map(Vertex::kind).collect();
    let responsible = kinds
        .into_iter()
        .flat_map(|kind| case.management.responsible(kind).controllers);
    ReadPlan::of(Priority::Optional, responsible.map(reads::leases))
}

fn find(case: &Case) -> Vec<Cause> {
    let running = case
        .management
        .controllers
        .iter()
        .copied()
        .filter(|controller| !controller.is_down());
    running
        .filter_map(|controller| cause(case, controller, &lapsed_lease(case, controller)?))
        .collect()
}

fn lapsed_lease<'a>(case: &Case<'a>, controller: Controller<'a>) -> Option<Lease<'a>> {
    let deployment = controller.object();
    let latest = case
        .store
        .within(kinds::LEASE, deployment.namespace())
        .filter_map(lease)
        .filter(|lease| lease.holder.starts_with(deployment.name()))
        .max_by_key(|lease| lease.renewed)?;
    let is_stale = case.age(Some(latest.renewed)) > STALE;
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
fn is_reconciling(case: &Case, controller: Controller) -> bool {
    let mut lines = case
        .management
        .logs_of(controller)
        .into_iter()
        .flat_map(|log| &log.lines);
    lines.any(|line| !line.has_no_subject() && case.age(line.time) < STALE)
}

fn cause(case: &Case, controller: Controller, lease: &Lease) -> Option<Cause> {
    let deployment = controller.object();
    let held = common::waiting_on(case, controller);
    let first = &held.first()?.reference;
    let summary = format!(
        "The controller {} runs, but has not renewed its leader Lease for {}, so nothing \
         reconciles {first}",
        deployment.name(),
        age(lease.renewed, case.now),
    );
    let cause = common::halting(
        DIAGNOSIS.error(in_management(deployment), summary),
        case,
        &held,
    )
    .at(case, &held)
    .ending("not leading")
    .since(Some(lease.renewed))
    .seen(
        Seen::Status,
        format!(
            "{} was last renewed at {:.0} by {}",
            lease.object, lease.renewed, lease.holder
        ),
    )
    .run(
        Risk::Safe,
        "Restart it",
        case.kubectl_on("rollout restart", &deployment.reference()),
    );
    Some(cause)
}
