use kubectl_capi_shared::{
    lists::grouped,
    object::Condition,
    report::{Evidence, Seen},
    text::age,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, subject},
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

const BUSY_CONDITIONS: [&str; 5] = ["Deleting", "ScalingUp", "ScalingDown", "RollingOut", "Remediating"];

fn find(case: &Case) -> Vec<Cause> {
    let mut stalled: Vec<_> =
        case.graph.frontier().filter(|node| case.has_stalled(node) && !case.is_blind_below(node)).collect();
    stalled.sort_by_key(|node| (!node.state.is_pending(), node.role == Role::Addon));
    grouped(stalled, |node| node.reference.kind.clone()).iter().map(|nodes| cause(case, nodes)).collect()
}

fn cause<'a>(case: &Case<'a>, nodes: &[&Node<'a>]) -> Cause {
    let node = nodes[0];
    let since = case.graph.last_moved(node);
    let condition = telling_condition(node);
    let line = last_log_line(case, node);
    let message = condition.map(|condition| condition.message.as_str()).filter(|message| !message.is_empty());
    let last_words = message.or(line.as_deref().filter(|_| node.role.is_providers()));
    let last_words = last_words.map(|words| format!(": {}", gist(words))).unwrap_or_default();
    let who = subject(&node.reference, nodes.len(), "has not", "have not");
    let lasted = since.map(|since| format!(" for {}", age(since, case.now))).unwrap_or_default();
    let summary = format!("{who} moved{lasted} ({}){last_words}", node.state.words());
    let cause = Cause::error(node.reference.clone(), summary)
        .at(case, nodes)
        .likely_if(true)
        .since(since)
        .with(condition.map(|condition| Evidence { source: Seen::Condition, text: flatten(&condition.to_string()) }))
        .with(finalizers(node))
        .with(event(case, node))
        .with(line.map(|text| Evidence { source: Seen::Log, text }));
    Cause { is_last_resort: true, ..with_next_steps(cause, case, node) }
}

fn telling_condition<'a>(node: &Node<'a>) -> Option<&'a Condition> {
    let object = node.object()?;
    let is_busy = |c: &&Condition| BUSY_CONDITIONS.contains(&c.name.as_str()) && c.is_true() && !c.message.is_empty();
    object.conditions.iter().find(is_busy).or_else(|| conditions::most_telling(object))
}

fn last_log_line(case: &Case, node: &Node) -> Option<String> {
    let lines = complaints::log_lines(case, node, node.object()?);
    lines.into_iter().map(|(_, line)| line.words()).rfind(|words| !words::is_noise(words))
}

fn finalizers(node: &Node) -> Option<Evidence> {
    let object = node.object().filter(|_| node.is_deleting())?;
    Some(Evidence { source: Seen::Spec, text: format!("metadata.finalizers: {}", object.meta.finalizers.join(", ")) })
}

fn event(case: &Case, node: &Node) -> Option<Evidence> {
    let event = events::of(case.store, node.object()?).into_iter().next()?;
    let is_telling = event.is_warning || node.role.is_providers();
    is_telling.then(|| Evidence { source: Seen::Event, text: format!("{}: {}", event.reason, event.message) })
}

fn with_next_steps<'a>(mut cause: Cause, case: &Case<'a>, node: &Node<'a>) -> Cause {
    let describe = case.kubectl_on("describe", &node.reference, "");
    cause = cause.look("It reports no error. Look at it, and at the cloud's own console", describe);
    if let Some(log) = case.controller_log(node) {
        cause = cause.look("Read its controller's log", log);
    }
    if finalizers(node).is_some() {
        let caution =
            "Do not strip a provider's finalizer: the instances, volumes and networks that it guards would leak";
        cause = cause.advise(caution);
    }
    cause
}
