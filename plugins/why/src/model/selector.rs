//! Label selectors.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Expression, Selector, SelectorExt};
use kubectl_capi_shared::object::{Field, Labels};
use serde::Deserialize;

/// None for a selector that is missing or invalid.
pub fn parse(field: Field) -> Option<Selector> {
    LabelSelector::deserialize(field.0).ok()?.try_into().ok()
}

pub fn matches(field: Field, labels: &Labels) -> bool {
    parse(field).is_some_and(|selector| selector.matches(labels))
}

/// The requirements that these labels do not meet.
pub fn unmet(selector: &Selector, labels: &Labels) -> Vec<Expression> {
    selector.clone().into_iter().filter(|expression| !expression.matches(labels)).collect()
}

/// Matches the forms that the collector sends: `key`, `key=value` and `key in (a,b)`, between commas.
pub fn text_matches(selector: &str, labels: &Labels) -> bool {
    let mut depth = 0;
    let outside_brackets = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    let mut terms = selector.split(outside_brackets).filter(|term| !term.is_empty());
    terms.all(|term| match (term.split_once(" in ("), term.split_once('=')) {
        (Some((key, values)), _) => {
            labels.get(key).is_some_and(|value| values.trim_end_matches(')').split(',').any(|v| v == value))
        }
        (None, Some((key, value))) => labels.get(key).is_some_and(|found| found == value),
        (None, None) => labels.contains_key(term),
    })
}

/// A workload's `matchLabels` as the API takes them in a query.
pub fn to_text(field: Field) -> String {
    field
        .key("matchLabels")
        .entries()
        .map(|(key, value)| format!("{key}={}", value.text()))
        .collect::<Vec<_>>()
        .join(",")
}
