//! One file for each diagnosis: its stable code, its explanation and its logic.

mod addon_failing;
mod addon_ineffective;
mod addon_selects_no_cluster;
mod address_pool_exhausted;
mod api_service_failing;
mod certificate_expiring;
mod claim_pending;
mod cloud_controller_missing;
mod cluster_moved;
mod cluster_not_found;
mod cni_missing;
mod common;
mod control_plane_unhealthy;
mod controller_down;
mod controller_error;
mod controller_filtered;
mod controller_forbidden;
mod controller_missing;
mod controller_not_leading;
mod deletion_hook;
mod drain_blocked;
mod endpoint_missing;
mod extension_failing;
mod feature_gate_off;
mod foreign_finalizer;
mod hook_blocking;
mod in_progress;
mod kubeadm_setting;
mod managed_externally;
mod no_default_storage_class;
mod node_never_joined;
mod node_not_ready;
mod paused;
mod pivot_under_way;
mod provider_error;
mod provider_id_mismatch;
mod reference_missing;
mod remediation_blocked;
mod remediation_loop;
mod rollout_held;
mod stalled;
mod system_pod_failing;
mod tenant_pod_failing;
mod topology_failing;
mod variable_unset;
mod version_skew;
mod volume_attached;
mod webhook_failing;
mod workload_unreachable;
mod write_refused;

use serde::Serialize;

pub use self::cluster_moved::destination;
use crate::{cause::Cause, model::Case};

pub const IN_PROGRESS: &str = in_progress::DIAGNOSIS.code;

#[derive(Serialize)]
pub struct Diagnosis {
    pub code: &'static str,
    pub title: &'static str,
    /// Paragraphs, between empty lines.
    pub explanation: &'static str,
    #[serde(skip)]
    find: fn(&Case) -> Vec<Cause>,
}

/// The most fundamental first: a later cause is dropped where an earlier one explains all that it is about.
pub static ALL: &[Diagnosis] = &[
    cluster_moved::DIAGNOSIS,
    pivot_under_way::DIAGNOSIS,
    cluster_not_found::DIAGNOSIS,
    feature_gate_off::DIAGNOSIS,
    paused::DIAGNOSIS,
    controller_down::DIAGNOSIS,
    controller_missing::DIAGNOSIS,
    controller_filtered::DIAGNOSIS,
    controller_forbidden::DIAGNOSIS,
    controller_not_leading::DIAGNOSIS,
    webhook_failing::DIAGNOSIS,
    api_service_failing::DIAGNOSIS,
    write_refused::DIAGNOSIS,
    variable_unset::DIAGNOSIS,
    reference_missing::DIAGNOSIS,
    extension_failing::DIAGNOSIS,
    topology_failing::DIAGNOSIS,
    hook_blocking::DIAGNOSIS,
    rollout_held::DIAGNOSIS,
    version_skew::DIAGNOSIS,
    address_pool_exhausted::DIAGNOSIS,
    provider_error::DIAGNOSIS,
    managed_externally::DIAGNOSIS,
    drain_blocked::DIAGNOSIS,
    volume_attached::DIAGNOSIS,
    deletion_hook::DIAGNOSIS,
    foreign_finalizer::DIAGNOSIS,
    endpoint_missing::DIAGNOSIS,
    kubeadm_setting::DIAGNOSIS,
    workload_unreachable::DIAGNOSIS,
    addon_failing::DIAGNOSIS,
    addon_selects_no_cluster::DIAGNOSIS,
    cloud_controller_missing::DIAGNOSIS,
    cni_missing::DIAGNOSIS,
    no_default_storage_class::DIAGNOSIS,
    system_pod_failing::DIAGNOSIS,
    addon_ineffective::DIAGNOSIS,
    provider_id_mismatch::DIAGNOSIS,
    remediation_loop::DIAGNOSIS,
    controller_error::DIAGNOSIS,
    node_never_joined::DIAGNOSIS,
    remediation_blocked::DIAGNOSIS,
    node_not_ready::DIAGNOSIS,
    control_plane_unhealthy::DIAGNOSIS,
    claim_pending::DIAGNOSIS,
    stalled::DIAGNOSIS,
    certificate_expiring::DIAGNOSIS,
    tenant_pod_failing::DIAGNOSIS,
    in_progress::DIAGNOSIS,
];

pub fn codes() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|diagnosis| diagnosis.code)
}

pub fn run(case: &Case) -> Vec<Cause> {
    let mut causes = Vec::new();
    for diagnosis in ALL {
        for mut cause in (diagnosis.find)(case) {
            cause.finding.code = diagnosis.code;
            causes.push(cause);
        }
    }
    causes
}
