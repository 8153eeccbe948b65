use kubectl_capi_shared::{object::Object, report::Risk};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
        complaints::Complaint,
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
    let of_class = class.and_then(|class| Some((class, case.complaints(class).first()?)));
    let of_cluster = case.topology_complaint(root).map(|complaint| (root, complaint));
    let Some((node, complaint)) = of_class.into_iter().chain(of_cluster).find(|(_, complaint)| complaint.is_firm)
    else {
        return Vec::new();
    };
    let is_class_fault =
        node.role == Role::Class || has_any(&complaint.text, &["failed to apply patch", "failed to generate patch"]);
    let source = class.filter(|_| is_class_fault).and_then(Node::object).or(root.object());
    source.map(|source| cause(case, node, complaint, source)).into_iter().collect()
}

fn cause<'a>(case: &Case<'a>, node: &Node<'a>, complaint: &Complaint, source: &Object) -> Cause {
    let patch = between(&complaint.text, "patch \"", "\"").map(|name| format!(" (patch {name})")).unwrap_or_default();
    let summary = format!("The topology cannot be applied{patch}: {}", gist(&complaint.text));
    let advice = "Correct the patch, variable or template that the error names";
    Cause::error(node.reference.clone(), summary)
        .at(case, &[node])
        .since(complaint.since)
        .with([complaint.evidence.clone()])
        .change(case, source, Risk::Disruptive, advice, case.kubectl_on("edit", &source.reference(), ""))
}
