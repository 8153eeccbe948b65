use kubectl_capi_shared::{
    lists::grouped,
    object::Object,
    report::{Risk, Seen},
    text::quote,
};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, here},
    kinds,
    model::{
        Case,
        controllers::Controller,
        graph::{Node, Role},
    },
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Filter<'a> {
    Namespace(&'a str),
    Label(&'a str),
}

struct Ignored<'c, 'a> {
    node: &'c Node<'a>,
    object: &'a Object,
    deployment: &'a Object,
    filter: Filter<'a>,
}

fn find(case: &Case) -> Vec<Cause> {
    let waiting = case.graph.active().filter(|node| node.state.is_pending() || node.role == Role::Addon);
    let ignored = waiting.filter_map(|node| ignored(case, node));
    grouped(ignored, |ignored| ignored.filter).iter().map(|group| cause(case, group)).collect()
}

fn ignored<'c, 'a>(case: &Case<'a>, node: &'c Node<'a>) -> Option<Ignored<'c, 'a>> {
    let object = node.object()?;
    let responsible = case.management.responsible(kinds::named_by(&node.reference));
    // Several controllers may share a kind, each with its own filter.
    let is_watched = responsible.controllers.iter().any(|controller| excludes(controller, object).is_none());
    if is_watched || !responsible.is_known {
        return None;
    }
    let controller = responsible.controllers.first()?;
    Some(Ignored { node, object, deployment: controller.deployment, filter: excludes(controller, object)? })
}

fn excludes<'a>(controller: &Controller<'a>, object: &Object) -> Option<Filter<'a>> {
    let namespace = object.namespace();
    let is_outside = |watched: &str| !namespace.is_empty() && !watched.split(',').any(|one| one == namespace);
    match controller.flag("namespace") {
        Some(watched) if is_outside(watched) => Some(Filter::Namespace(watched)),
        _ => controller.flag("watch-filter").filter(|value| object.meta.label(LABEL) != Some(value)).map(Filter::Label),
    }
}

fn cause<'a>(case: &Case<'a>, group: &[Ignored<'_, 'a>]) -> Cause {
    let Ignored { node, object, deployment, filter } = group[0];
    let nodes: Vec<_> = group.iter().map(|ignored| ignored.node).collect();
    let (flag, reason) = match filter {
        Filter::Namespace(only) => {
            (format!("--namespace={only}"), format!("it is in namespace {}", object.namespace()))
        }
        Filter::Label(value) => (format!("--watch-filter={value}"), format!("it lacks the label {LABEL}={value}")),
    };
    let name = deployment.name();
    let summary = format!("The controller {name} ignores {}: it runs with {flag}, and {reason}", node.reference);
    let cause = Cause::error(here(deployment), summary)
        .at(case, &[node])
        .explaining(common::consequences(case, &nodes))
        .ending(&flag)
        .since(object.meta.created)
        .seen(Seen::Spec, format!("{deployment} has the argument {flag}"));
    match filter {
        Filter::Label(value) => {
            let arguments = format!("--overwrite {}", quote(&format!("{LABEL}={value}")));
            let label = case.kubectl_on("label", &node.reference, &arguments);
            cause.change(case, object, Risk::Safe, "Label this and the cluster's other objects", label)
        }
        Filter::Namespace(_) => {
            let edit = case.kubectl_on("edit", &deployment.reference(), "");
            cause.change(case, deployment, Risk::Safe, "Create the cluster in that namespace, or drop the flag", edit)
        }
    }
}
