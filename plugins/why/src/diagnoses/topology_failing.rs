use kubectl_capi_shared::report::Risk;

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
        graph::{Node, Role},
        words::{between, gist, has_any},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "topology-failing",
    title: "The Cluster's topology cannot be applied",
    explanation: "\
        The topology controller could not turn the ClusterClass and the Cluster's variables into objects: a patch
        does not apply, a variable is invalid, or a webhook refuses the result. Until that is corrected no change to
        the Cluster takes effect, although it may go on saying Available.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let Some(root) = case.graph.root() else { return Vec::new() };
    let class = case.graph.top(Role::Class);
    let of_class =
        class.and_then(|class| Some((class, case.complaints(class).first().filter(|complaint| complaint.is_firm)?)));
    let of_cluster =
        case.topology_complaint(root).filter(|complaint| complaint.is_firm).map(|complaint| (root, complaint));
    let Some((node, complaint)) = of_class.or(of_cluster) else { return Vec::new() };
    let is_class_fault =
        node.role == Role::Class || has_any(&complaint.text, &["failed to apply patch", "failed to generate patch"]);
    let Some(source) = class.filter(|_| is_class_fault).and_then(Node::object).or(root.object()) else {
        return Vec::new();
    };
    let patch = between(&complaint.text, "patch \"", "\"").map(|name| format!(" (patch {name})")).unwrap_or_default();
    let cause = Cause::error(
        node.reference.clone(),
        format!("The topology cannot be applied{patch}: {}", gist(&complaint.text)),
    )
    .at(case, &[node])
    .since(complaint.since)
    .with([complaint.evidence.clone()])
    .change(
        case,
        source,
        Risk::Disruptive,
        "Correct the patch, variable or template that the error names",
        case.kubectl_on("edit", &source.reference(), ""),
    );
    vec![cause]
}
