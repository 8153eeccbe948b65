use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
    text::quote,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped, here},
    kinds,
    model::{Case, controllers::Controller, graph::Role},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "controller-filtered",
    title: "A controller was told to ignore this object",
    explanation: "\
        A controller that runs with `--watch-filter=X` ignores objects without the label
        `cluster.x-k8s.io/watch-filter=X`, and one with `--namespace` ignores other namespaces. It logs nothing
        about them, and their status stays empty.",
    find,
};

const LABEL: &str = "cluster.x-k8s.io/watch-filter";

#[derive(Clone, Copy, PartialEq)]
enum Filter<'a> {
    Namespace(&'a str),
    Label(&'a str),
}

fn excludes<'a>(controller: &Controller<'a>, object: &Object) -> Option<Filter<'a>> {
    let namespace = controller
        .flag("namespace")
        .filter(|only| !object.namespace().is_empty() && !only.split(',').any(|one| one == object.namespace()));
    namespace.map(Filter::Namespace).or_else(|| {
        controller.flag("watch-filter").filter(|value| object.meta.label(LABEL) != Some(value)).map(Filter::Label)
    })
}

fn find(case: &Case) -> Vec<Cause> {
    let ignored =
        case.graph.active().filter(|node| node.state.is_pending() || node.role == Role::Addon).filter_map(|node| {
            let (object, responsible) = (node.object()?, case.management.responsible(kinds::named_by(&node.reference)));
            let filters: Option<Vec<_>> = responsible
                .controllers
                .iter()
                .map(|controller| Some((*controller, excludes(controller, object)?)))
                .collect();
            Some((node, object, filters.filter(|_| responsible.is_known)?.into_iter().next()?))
        });
    grouped(ignored, |(.., (_, filter))| *filter)
        .iter()
        .map(|group| {
            let (node, object, (controller, filter)) = group[0];
            let (nodes, deployment): (Vec<_>, _) =
                (group.iter().map(|(node, ..)| *node).collect(), controller.deployment);
            let (flag, reason) = match filter {
                Filter::Namespace(only) => {
                    (format!("--namespace={only}"), format!("it is in namespace {}", object.namespace()))
                }
                Filter::Label(value) => {
                    (format!("--watch-filter={value}"), format!("it lacks the label {LABEL}={value}"))
                }
            };
            let cause = Cause::error(
                here(deployment),
                format!(
                    "The controller {} ignores {}: it runs with {flag}, and {reason}",
                    deployment.name(),
                    node.reference
                ),
            )
            .at(case, &nodes[..1])
            .explaining(common::consequences(case, &nodes))
            .ending(flag.clone())
            .since(object.meta.created)
            .seen(Seen::Spec, format!("{deployment} has the argument {flag}"));
            match filter {
                Filter::Label(value) => cause.change(
                    case,
                    object,
                    Risk::Safe,
                    "Label this and the cluster's other objects",
                    case.kubectl_on(
                        "label",
                        &node.reference,
                        &format!("--overwrite {}", quote(&format!("{LABEL}={value}"))),
                    ),
                ),
                Filter::Namespace(_) => cause.change(
                    case,
                    deployment,
                    Risk::Safe,
                    "Create the cluster in that namespace, or drop the flag",
                    case.kubectl_on("edit", &deployment.reference(), ""),
                ),
            }
        })
        .collect()
}
