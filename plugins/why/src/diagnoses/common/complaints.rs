//! Finding the objects that complain of something.

use kubectl_capi_shared::{lists::grouped, report::Confidence};

use crate::model::{
    Case,
    complaints::{self, Complaint},
    graph::{Node, Role},
    words,
};

/// The nodes with a complaint that `key` recognises, grouped by that key, the deepest first.
pub fn complaining<'c, 'a, K: PartialEq>(
    case: &'c Case<'a>,
    key: impl Fn(&Complaint) -> Option<K>,
) -> Vec<(K, &'c Complaint, Vec<&'c Node<'a>>)> {
    let found = case.graph.active().filter_map(|node| {
        case.complaints(node)
            .iter()
            .chain(case.topology_complaint(node))
            .find_map(|complaint| Some((key(complaint)?, complaint, node)))
    });
    let mut groups: Vec<(K, &Complaint, Vec<&Node>)> = Vec::new();
    for (key, complaint, node) in found {
        match groups.iter_mut().find(|(known, ..)| *known == key) {
            Some((_, _, nodes)) => nodes.insert(0, node),
            None => groups.push((key, complaint, vec![node])),
        }
    }
    groups
}

/// The deepest nodes that complain, among those that `is_candidate` accepts, grouped by their innermost error.
pub fn failing<'c, 'a>(
    case: &'c Case<'a>,
    is_candidate: impl Fn(&Node<'a>) -> bool,
) -> Vec<(Confidence, Vec<&'c Node<'a>>)> {
    let standing = |node: &Node<'a>| match case.complaints(node).first() {
        Some(first) if first.is_firm => Some(Confidence::Confirmed),
        Some(_) if case.has_stalled(node) => Some(Confidence::Likely),
        _ => None,
    };
    let is_deepest = |node: &Node<'a>, own| {
        !case.graph.subtree(node).iter().skip(1).any(|below| {
            !below.is_held
                && below.role != Role::Addon
                && node.role.is_providers()
                && standing(below).is_some_and(|theirs| theirs <= own)
        })
    };
    let found = case
        .graph
        .active()
        .filter(|node| is_candidate(node))
        .filter_map(|node| Some((standing(node).filter(|own| is_deepest(node, *own))?, node)));
    let innermost = |node: &Node| {
        case.complaints(node)
            .first()
            .map(|first| words::shape(words::gist(&first.text).rsplit(": ").next().unwrap_or_default()))
    };
    let mut groups: Vec<_> = grouped(found, |(_, node)| innermost(node))
        .into_iter()
        .map(|group| (group[0].0, group.into_iter().map(|(_, node)| node).collect::<Vec<_>>()))
        .collect();
    groups.sort_by_key(|(confidence, _)| *confidence);
    groups
}

/// The latest that Cluster API has logged of its attempts to connect to the workload cluster.
pub fn connection_error(case: &Case) -> Option<String> {
    let lines = complaints::log_lines(case, case.graph.root()?, case.cluster?).into_iter().map(|(_, line)| line);
    lines
        .rev()
        .find(|line| line.is_error && words::has_any(&line.raw, &["connect failed", "probe failed"]))
        .map(|line| line.words())
}
