use kubectl_capi_shared::{
    report::{Risk, Seen},
    text::age,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, here},
    kinds,
    model::{Case, seconds_since},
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

fn find(case: &Case) -> Vec<Cause> {
    let running = case.management.controllers.iter().filter(|controller| !controller.is_down());
    running
        .filter_map(|controller| {
            let deployment = controller.deployment;
            let leases = case
                .store
                .within(kinds::LEASE, deployment.namespace())
                .filter(|lease| lease.at("spec.holderIdentity").text().starts_with(deployment.name()));
            let (renewed, lease) = leases
                .filter_map(|lease| Some((lease.at("spec.renewTime").time()?, lease)))
                .max_by_key(|(renewed, _)| *renewed)?;
            let is_logging = case
                .management
                .logs_of(controller)
                .iter()
                .flat_map(|log| &log.lines)
                .any(|line| !line.has_no_subject() && seconds_since(line.time, case.now) < STALE);
            let held = Some(common::waiting_on(case, controller))
                .filter(|held| !held.is_empty() && !is_logging && seconds_since(Some(renewed), case.now) > STALE)?;
            let cause = Cause::error(
                here(deployment),
                format!(
                    "The controller {} runs, but has not renewed its leader Lease for {}, so nothing reconciles {}",
                    deployment.name(),
                    age(renewed, case.now),
                    held[0].reference
                ),
            )
            .at(case, &held)
            .explaining(common::consequences(case, &held))
            .ending("not leading")
            .since(Some(renewed))
            .seen(
                Seen::Status,
                format!("{lease} was last renewed at {renewed:.0} by {}", lease.at("spec.holderIdentity").text()),
            )
            .run(Risk::Safe, "Restart it", case.kubectl_on("rollout restart", &deployment.reference(), ""));
            Some(cause)
        })
        .collect()
}
