//! Reads that are both planned and later asked about: only the read that was made proves an
//! absence.

use kube::core::Expression;
use kubectl_capi_shared::{
    capi::{Cluster, Controller},
    journal,
    kubernetes::Workload,
    object::{
        Kind,
        capi::{CLUSTER_NAME_LABEL, PROVIDER_LABEL},
    },
};

use super::{kinds, read::Read};

/// The objects of a kind that are labelled with this Cluster's name.
pub fn members(kind: Kind, cluster: Cluster) -> Read {
    members_by_name(kind, cluster.namespace(), cluster.name())
}

pub fn members_by_name(kind: Kind, namespace: &str, cluster: &str) -> Read {
    const LONGEST_LABEL_VALUE: usize = 63;
    let all = Read::within(kind, namespace);
    if cluster.len() > LONGEST_LABEL_VALUE {
        return all;
    }
    all.labels(Expression::Equal(CLUSTER_NAME_LABEL.into(), cluster.into()))
}

pub fn binding(cluster: Cluster) -> Read {
    Read::one(
        kinds::RESOURCE_SET_BINDING,
        cluster.namespace(),
        cluster.name(),
    )
}

pub fn kubeconfig_secret(cluster: Cluster) -> Read {
    Read::one(
        kinds::SECRET,
        cluster.namespace(),
        &cluster.kubeconfig_secret(),
    )
}

/// All objects of a kind that carry the provider label.
pub fn of_providers(kind: Kind) -> Read {
    Read::all(kind).labels(Expression::Exists(PROVIDER_LABEL.into()))
}

pub fn pods_of(workload: Workload) -> Read {
    Read::within(kinds::POD, workload.namespace()).labels(workload.selector().unwrap_or_default())
}

/// Its leader's Lease is among these.
pub fn leases(controller: Controller) -> Read {
    Read::within(kinds::LEASE, controller.namespace())
}

/// The journal of a pivot, and the forwarding record that a finished one leaves.
pub fn pivot_records() -> Read {
    Read::all(kinds::CONFIG_MAP).labels(Expression::Exists(journal::LABEL.into()))
}
