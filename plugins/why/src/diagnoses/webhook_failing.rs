use kubectl_capi_shared::{
    report::{Evidence, ObjectRef, Place, Risk, Seen},
    text::quote,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped, here},
    kinds,
    model::{
        Case,
        complaints::Complaint,
        graph::Node,
        services::{self, Callee},
        words::{between, gist, has_any},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "webhook-failing",
    title: "The API server cannot call an admission webhook",
    explanation: "\
        A webhook with `failurePolicy: Fail` refuses every write that it covers while it cannot be called: its
        Service has no ready endpoint, its certificate has expired, or its CA bundle is missing or wrong.
        Controllers then fail with \"failed calling webhook\". An x509 error in that message is between the API
        server and the webhook, not in your kubeconfig.

        Cluster API's webhook certificates come from cert-manager, which also injects the CA bundle.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let called = |complaint: &Complaint| Some(between(&complaint.text, "failed calling webhook \"", "\"")?.to_owned());
    let hooks = || case.management.callees.iter().filter(|callee| callee.is_webhook());
    let mut causes = Vec::new();
    for (name, complaint, nodes) in common::complaining(case, called) {
        let callee = hooks().find(|callee| callee.name() == name);
        let known = callee.and_then(|callee| defect(case, callee));
        if known.is_some() || complaint.is_firm {
            let why = known.unwrap_or_else(|| {
                gist(
                    complaint
                        .text
                        .split_once("\": ")
                        .map_or("", |(_, rest)| rest)
                        .rsplit("\": ")
                        .next()
                        .unwrap_or_default(),
                )
            });
            let unknown = || {
                ObjectRef::new(kinds::VALIDATING_WEBHOOKS.0, kinds::VALIDATING_WEBHOOKS.1, "", &name)
                    .at(Place::Management)
            };
            let object = callee.map_or_else(unknown, |callee| here(callee.object));
            let cause = Cause::error(
                object,
                format!("The webhook {name} cannot be called, so writes for {} fail: {why}", nodes[0].reference),
            )
            .at(case, &nodes)
            .since(complaint.since)
            .with([complaint.evidence.clone()]);
            causes.push(finish(case, cause.explaining(common::consequences(case, &nodes)), callee));
        }
    }
    let broken = hooks().filter_map(|callee| Some((callee, defect(case, callee)?)));
    for group in grouped(broken, |(callee, _)| callee.service) {
        let (callee, why) = &group[0];
        let is_covered = |node: &&Node| {
            node.state.is_pending()
                && group.iter().any(|(callee, _)| callee.intercepts(case.store, kinds::named_by(&node.reference)))
        };
        let held: Vec<_> = case
            .graph
            .frontier()
            .filter(is_covered)
            .filter(|node| case.complaints(node).is_empty() && case.has_lingered(case.graph.last_moved(node)))
            .collect();
        let summary =
            format!("The webhook {} cannot be called, so the writes that it covers fail: {why}", callee.name());
        let cause = if case.is_here() {
            Cause::error(here(callee.object), summary)
        } else {
            Cause::holding(case, &held, here(callee.object), summary).likely_if(!held.is_empty())
        };
        causes.push(finish(
            case,
            if held.is_empty() { cause.about([here(callee.object)]) } else { cause },
            Some(callee),
        ));
    }
    causes.extend(conversion(case));
    causes
}

/// Our own reads fail too when a CRD's conversion webhook does.
fn conversion(case: &Case) -> Option<Cause> {
    let (first, error) = common::unconvertible(case).next()?;
    let crd = ObjectRef::new(
        kinds::CRD.0,
        kinds::CRD.1,
        "",
        &case.store.resource(kinds::named_by(&first.reference))?.full_name(),
    )
    .at(Place::Management);
    let held = common::waiting_for_unread(case, common::unconvertible(case).map(|(node, _)| node));
    let cause = Cause::holding(
        case,
        &held,
        crd.clone(),
        format!("The conversion webhook of {} fails, so none can be read: {}", first.reference.kind, gist(error)),
    )
    .seen(Seen::Probe, error)
    .look(
        "Check the Service and CA bundle under spec.conversion, and the provider's Pod behind them",
        case.kubectl_on("describe", &crd, ""),
    );
    Some(cause)
}

fn defect(case: &Case, callee: &Callee) -> Option<String> {
    let is_injected = callee.injected_from().is_some();
    let mounted =
        callee.service.and_then(|service| case.management.behind(service)).map(|controller| controller.deployment);
    let secrets = mounted.into_iter().flat_map(|d| {
        services::mounted_secrets(d).filter_map(|name| case.store.lookup(kinds::SECRET, d.namespace(), name).found())
    });
    let served = secrets
        .filter_map(|secret| Some((secret, services::serving_certificate_ends(secret)?)))
        .find(|(_, ends)| *ends < case.now);
    match (callee.trusted_until, callee.service, served) {
        (Some(ends), ..) if ends < case.now => Some(format!("its CA certificate expired on {}", common::date(ends))),
        (.., Some((secret, ends))) => Some(format!("its certificate in {secret} expired on {}", common::date(ends))),
        (_, Some((namespace, name)), _)
            if case.management.endpoints.as_ref().is_some_and(|read| callee.has_no_endpoints(case.store, read)) =>
        {
            Some(format!("Service {namespace}/{name} has no ready endpoint"))
        }
        _ => (is_injected && !callee.has_bundle).then(|| "cert-manager has not injected its CA bundle".into()),
    }
}

fn finish(case: &Case, cause: Cause, callee: Option<&Callee>) -> Cause {
    let Some(callee) = callee else {
        return cause.look(
            "Find the webhook, and bring its server back",
            case.kubectl("get validatingwebhookconfigurations,mutatingwebhookconfigurations"),
        );
    };
    let siblings =
        case.management.callees.iter().filter(|other| other.service == callee.service && other.service.is_some());
    let is_certificate = has_any(&cause.finding.summary, &["certificate", "x509", "ca bundle"]);
    let cause = cause.explaining(siblings.map(|other| here(other.object))).ending("cannot be called");
    let cause = cause.with(callee.service.map(|(namespace, name)| Evidence {
        source: Seen::Spec,
        text: format!("{} calls Service {namespace}/{name}", callee.object),
    }));
    match (callee.service, callee.service.and_then(|service| case.management.behind(service))) {
        (Some((namespace, _)), Some(controller)) if is_certificate => cause
            .look(
                "Have the certificate issued again; with cert-manager, see why it was not",
                case.kubectl(&format!("-n {} describe certificates", quote(namespace))),
            )
            .run(
                Risk::Safe,
                "Then restart the server",
                case.kubectl_on("rollout restart", &controller.deployment.reference(), ""),
            ),
        (Some((namespace, _)), _) => cause
            .look("Bring its server back", case.kubectl(&format!("-n {} get pods,endpointslices", quote(namespace))))
            .run(
                Risk::Disruptive,
                "If its product was uninstalled, remove what it left behind",
                case.kubectl_on("delete", &callee.object.reference(), ""),
            ),
        (None, _) => cause
            .look("Bring back the server at its URL", case.kubectl_on("get", &callee.object.reference(), "-o yaml")),
    }
}
