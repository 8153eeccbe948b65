use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
        graph::{Node, Role},
    },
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
    case.graph
        .with_role(Role::InfraCluster)
        .filter(|(node, _)| node.state.is_pending() && !node.is_deleting())
        .filter(|(_, object)| case.has_lingered(object.meta.created))
        .filter_map(|(node, object)| Some(cause(case, node, object, object.meta.annotation(ANNOTATION)?)))
        .collect()
}

fn cause<'a>(case: &Case<'a>, node: &Node<'a>, object: &Object, manager: &str) -> Cause {
    let summary = format!("{object} is managed externally ({ANNOTATION}), and nothing has marked it ready");
    let advice = "Have that system mark it ready, or hand it to the provider, which then builds it";
    let hand_over = case.kubectl_on("annotate", &node.reference, &format!("{ANNOTATION}-"));
    Cause::error(node.reference.clone(), summary)
        .at(case, &[node])
        .since(object.meta.created)
        .seen(Seen::Spec, format!("annotation {ANNOTATION}: \"{manager}\""))
        .change(case, object, Risk::Disruptive, advice, hand_over)
}
