use kubectl_capi_shared::report::{Risk, Seen};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{Case, graph::Role},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "managed-externally",
    title: "The infrastructure is left to an outside system",
    explanation: "\
        With the annotation `cluster.x-k8s.io/managed-by`, the provider does not touch the InfraCluster. Something
        else has to build the infrastructure, fill in the endpoint, and mark the object ready.",
    find,
};

pub const ANNOTATION: &str = "cluster.x-k8s.io/managed-by";

fn find(case: &Case) -> Vec<Cause> {
    let waiting = case.graph.with_role(Role::InfraCluster).filter(|(node, object)| {
        node.state.is_pending() && !node.is_deleting() && case.has_lingered(object.meta.created)
    });
    waiting
        .filter_map(|(node, object)| {
            let manager = object.meta.annotation(ANNOTATION)?;
            let cause = Cause::error(
                node.reference.clone(),
                format!("{object} is managed externally ({ANNOTATION}), and nothing has marked it ready"),
            )
            .at(case, &[node])
            .since(object.meta.created)
            .seen(Seen::Spec, format!("annotation {ANNOTATION}: \"{manager}\""))
            .change(
                case,
                object,
                Risk::Disruptive,
                "Have that system mark it ready, or hand it to the provider, which then builds it",
                case.kubectl_on("annotate", &node.reference, &format!("{ANNOTATION}-")),
            );
            Some(cause)
        })
        .collect()
}
