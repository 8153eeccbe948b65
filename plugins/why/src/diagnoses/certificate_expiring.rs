use jiff::Timestamp;
use kubectl_capi_shared::{
    object::{Object, capi},
    report::{Evidence, ObjectRef, Seen},
    text::{age, count},
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, here},
    gather::wants,
    kinds,
    model::{Case, admin::Admin, graph::Role, seconds_since},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "certificate-expiring",
    title: "A certificate ends within 30 days",
    explanation: "\
        Checked are the control plane's certificates, the admin certificate and CA in the kubeconfig Secret, the CA
        bundles of providers' webhooks and of APIServices, and the cert-manager Certificates that are overdue for
        renewal.

        A control plane's certificates are renewed by replacing its Machines. Set `certificatesExpiryDays` on the
        control plane to have that done in time.",
    find,
};

const NOTICE: i64 = 30 * 86_400;

fn find(case: &Case) -> Vec<Cause> {
    let mut ending: Vec<(Timestamp, ObjectRef, String, &str)> = Vec::new();
    for (node, machine) in case.graph.with_role(Role::Machine).filter(|(node, _)| !node.is_deleting()) {
        let advice = "Roll out the control plane, which gives it new certificates: `clusterctl alpha rollout restart`";
        ending.extend(machine.at("status.certificatesExpiryDate").time().map(|ends| {
            (ends, node.reference.clone(), format!("The control plane certificates of {machine}"), advice)
        }));
    }
    let secret = case.cluster.and_then(|cluster| {
        case.store.lookup(kinds::SECRET, cluster.namespace(), &wants::kubeconfig_name(cluster)).found()
    });
    if let Some((secret, admin)) = secret.and_then(|secret| Some((secret, Admin::of(secret)?))) {
        let advice = "It should have been renewed at half its life: see whether the Cluster is paused, or the Secret is user-supplied";
        ending.extend(
            admin.expires.map(|ends| (ends, here(secret), format!("The admin certificate in {secret}"), advice)),
        );
        ending.extend(admin.authority_expires.map(|ends| {
            (
                ends,
                here(secret),
                "The cluster's CA certificate".into(),
                "Plan a CA rotation: Cluster API does not do it",
            )
        }));
    }
    // Other webhooks may rotate a short-lived CA by themselves, and an expired one is a finding of its own.
    let watched = case
        .management
        .callees
        .iter()
        .filter(|c| !c.is_webhook() || c.object.meta.label(capi::PROVIDER_LABEL).is_some());
    for (callee, ends) in
        watched.filter_map(|callee| Some((callee, callee.trusted_until.filter(|ends| *ends > case.now)?)))
    {
        let is_managed = callee.injected_from().is_some() && case.store.all(kinds::CERTIFICATE).next().is_some();
        ending.extend((!is_managed).then(|| {
            (
                ends,
                here(callee.object),
                format!("The CA certificate of {}", callee.object),
                "Have its server issue a new one; many do on a restart",
            )
        }));
    }
    let is_overdue = |certificate: &&Object| {
        certificate.at("status.renewalTime").time().is_some_and(|due| seconds_since(Some(due), case.now) > 3600)
    };
    let is_injected = |certificate: &&Object| {
        case.management.callees.iter().any(|c| c.injected_from() == Some(&certificate.reference().path()))
    };
    for certificate in case.store.all(kinds::CERTIFICATE).filter(is_overdue).filter(is_injected) {
        ending.extend(certificate.at("status.notAfter").time().map(|ends| {
            (
                ends,
                here(certificate),
                format!("The webhook {certificate}"),
                "cert-manager has not renewed it: check that it runs",
            )
        }));
    }
    ending.retain(|(ends, ..)| ends.as_second() - case.now.as_second() < NOTICE);
    ending.sort();
    ending.dedup();
    let Some((ends, object, what, advice)) = ending.first() else { return Vec::new() };
    let when = if *ends > case.now {
        format!("will expire in {}", age(case.now, *ends))
    } else {
        format!("expired {} ago", age(*ends, case.now))
    };
    let more = if ending.len() > 1 { format!("; so will {}", count(ending.len() - 1, "other")) } else { String::new() };
    let evidence = ending
        .iter()
        .map(|(ends, object, ..)| Evidence { source: Seen::Status, text: format!("{object}: valid until {ends:.0}") });
    vec![
        Cause::warning(object.clone(), format!("{what} {when}, on {}{more}", common::date(*ends)))
            .with(evidence)
            .advise(*advice),
    ]
}
