use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
    text::{count, some_of},
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    model::{
        Case,
        graph::{Node, Role},
        words::has_any,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "variable-unset",
    title: "A ClusterClass patch rendered an unset variable",
    explanation: "\
        A patch's Go template prints `<no value>` for a variable that the Cluster does not set, and the generated
        objects then refer to things of that name. The missing Secret or image is only the symptom.

        Applying a Cluster again from an old file drops the variables that a webhook had added since.",
    find,
};

const NO_VALUE: &str = "<no value>";

fn find(case: &Case) -> Vec<Cause> {
    let (Some(cluster), Some(root)) =
        (case.cluster.filter(|cluster| cluster.at("spec.topology").exists()), case.graph.root())
    else {
        return Vec::new();
    };
    let affected: Vec<_> = case
        .graph
        .active()
        .filter(|node| node.role.is_providers() || case.graph.is_frontier(node))
        .filter_map(|node| Some((node, rendered(node.object()?)?)))
        .collect();
    let Some((first, path)) = affected.first() else { return Vec::new() };
    let class = case.graph.top(Role::Class).and_then(Node::object);
    let unset = class.map(|class| unset(class, cluster, path)).unwrap_or_default();
    let (summary, advice) = match unset.first() {
        Some((variable, patch)) => (
            format!(
                "The Cluster does not set the variable {variable}, so patch {patch} of {} rendered \"{NO_VALUE}\" into {}",
                class.map(ToString::to_string).unwrap_or_default(),
                count(affected.len(), &first.reference.kind)
            ),
            format!("Add {variable} to spec.topology.variables"),
        ),
        None => (
            format!("A ClusterClass patch rendered \"{NO_VALUE}\" for an unset variable into {}", first.reference),
            "Add the variable that the patch reads to spec.topology.variables".into(),
        ),
    };
    let set =
        cluster.at("spec.topology.variables").items().map(|variable| variable.key("name").text()).collect::<Vec<_>>();
    let nodes: Vec<_> = affected.iter().map(|(node, _)| *node).collect();
    let cause = Cause::error(root.reference.clone(), summary)
        .at(case, &nodes)
        .and_below(case, &nodes)
        .since(first.object().and_then(|object| object.meta.created))
        .seen(Seen::Spec, format!("{path} of {} is {NO_VALUE}", first.reference))
        .seen(
            Seen::Absence,
            if set.is_empty() {
                "the Cluster sets no variables".into()
            } else {
                format!("the Cluster sets only {}", some_of(set, 8))
            },
        )
        .quoting(case, &nodes)
        .change(case, cluster, Risk::Disruptive, advice, case.kubectl_on("edit", &root.reference, ""));
    vec![cause]
}

/// The first field that holds an unset variable.
fn rendered(object: &Object) -> Option<String> {
    let mut found = None;
    object.at("spec").walk("spec", &mut |path, field| {
        if field.text().contains(NO_VALUE) {
            found.get_or_insert_with(|| path.to_owned());
        }
    });
    found
}

/// The variables that patches read and the Cluster lacks, each with its patch. Those that write to `path` come first.
fn unset(class: &Object, cluster: &Object, path: &str) -> Vec<(String, String)> {
    let lacks = |variable: &str| {
        let (name, inner) = variable.split_once('.').unwrap_or((variable, ""));
        let set = cluster.at("spec.topology.variables").items().find(|set| set.key("name").text() == name);
        match set.map(|set| set.key("value")) {
            _ if name == "builtin" => None,
            None => Some(name.to_owned()),
            Some(value) => (!inner.is_empty() && !value.at(inner).exists()).then(|| variable.to_owned()),
        }
    };
    let mut found = Vec::new();
    for patch in class
        .at("spec.patches")
        .items()
        .filter(|patch| !variables(patch.key("enabledIf").text()).any(|guard| lacks(guard).is_some()))
    {
        for change in patch.key("definitions").items().flat_map(|definition| definition.key("jsonPatches").items()) {
            let target = change.key("path").text().rsplit('/').find(|part| part.len() > 2).unwrap_or_default();
            let is_elsewhere = !path.split('.').any(|part| part == target);
            // A variable that is only tested, or has a default, prints nothing.
            let actions = change
                .at("valueFrom.template")
                .text()
                .split("{{")
                .filter(|action| !has_any(action, &["if ", "with ", "range ", "default "]));
            found.extend(
                actions
                    .flat_map(variables)
                    .filter_map(lacks)
                    .map(|variable| (is_elsewhere, variable, patch.key("name").text().to_owned())),
            );
        }
    }
    found.sort_by_key(|(is_elsewhere, ..)| *is_elsewhere);
    found.into_iter().map(|(_, variable, patch)| (variable, patch)).collect()
}

/// `a.b` for each `.a.b` of a template.
fn variables(template: &str) -> impl Iterator<Item = &str> {
    template
        .split(|c: char| !c.is_alphanumeric() && !"._$".contains(c))
        .filter_map(|word| word.trim_start_matches('$').strip_prefix('.'))
        .filter(|name| !name.is_empty())
}
