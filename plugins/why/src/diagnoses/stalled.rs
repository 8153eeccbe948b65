use kubectl_capi_shared::{
    object::Condition,
    report::{Evidence, Seen},
    text::age,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, grouped, subject},
    model::{
        Case, complaints, conditions, events,
        graph::{Node, Role},
        words::{self, flatten, gist},
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "stalled",
    title: "Nothing has moved, and nothing says why",
    explanation: "\
        This object is not waiting for another, has not changed for `--stuck-after`, and reports no error in its
        status, its Events or its controller's log. The finding gives its last words, and where to look next. If
        such a step is slow on your infrastructure, raise `--stuck-after`.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let mut stalled: Vec<_> =
        case.graph.frontier().filter(|node| case.has_stalled(node) && !case.is_blind_below(node)).collect();
    stalled.sort_by_key(|node| (!node.state.is_pending(), node.role == Role::Addon));
    grouped(stalled, |node| node.reference.kind.clone()).iter().map(|nodes| cause(case, nodes)).collect()
}

fn cause<'a>(case: &Case<'a>, nodes: &[&Node<'a>]) -> Cause {
    let (node, since) = (nodes[0], case.graph.last_moved(nodes[0]));
    let object = node.object();
    let is_busy = |c: &&Condition| {
        c.is_true()
            && !c.message.is_empty()
            && ["Deleting", "ScalingUp", "ScalingDown", "RollingOut", "Remediating"].contains(&c.name.as_str())
    };
    let condition =
        object.and_then(|object| object.conditions.iter().find(is_busy).or_else(|| conditions::most_telling(object)));
    let event = object
        .and_then(|object| events::of(case.store, object).into_iter().next())
        .filter(|event| event.is_warning || node.role.is_providers());
    let line = object.and_then(|object| {
        complaints::log_lines(case, node, object)
            .into_iter()
            .map(|(_, line)| line.words())
            .rfind(|words| !words::is_noise(words))
    });
    let last_words = condition
        .map(|c| c.message.clone())
        .filter(|message| !message.is_empty())
        .or_else(|| line.clone().filter(|_| node.role.is_providers()));
    let lasted = since.map(|since| format!(" for {}", age(since, case.now))).unwrap_or_default();
    let summary = format!(
        "{} moved{lasted} ({}){}",
        subject(&node.reference, nodes.len(), "has not", "have not"),
        node.state.words(),
        last_words.map(|words| format!(": {}", gist(&words))).unwrap_or_default()
    );
    let finalizers = object.filter(|_| node.is_deleting()).map(|object| &object.meta.finalizers);
    let cause = Cause::error(node.reference.clone(), summary)
        .at(case, nodes)
        .likely_if(true)
        .since(since)
        .with(condition.map(|c| Evidence { source: Seen::Condition, text: flatten(&c.to_string()) }))
        .with(
            finalizers
                .map(|all| Evidence { source: Seen::Spec, text: format!("metadata.finalizers: {}", all.join(", ")) }),
        )
        .with(event.map(|event| Evidence { source: Seen::Event, text: format!("{}: {}", event.reason, event.message) }))
        .with(line.map(|text| Evidence { source: Seen::Log, text }))
        .look(
            "It reports no error. Look at it, and at the cloud's own console",
            case.kubectl_on("describe", &node.reference, ""),
        );
    let cause = match case.controller_log(node) {
        Some(log) => cause.look("Read its controller's log", log),
        None => cause,
    };
    let cause = if finalizers.is_some() {
        cause.advise(
            "Do not strip a provider's finalizer: the instances, volumes and networks that it guards would leak",
        )
    } else {
        cause
    };
    Cause { is_last_resort: true, ..cause }
}
