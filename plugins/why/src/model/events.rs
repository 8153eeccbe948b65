//! Events, whose times and counts stand in different fields by API version.

use std::cmp::Reverse;

use jiff::Timestamp;
use kubectl_capi_shared::object::Object;

use crate::gather::Store;

#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub reason: &'a str,
    pub message: &'a str,
    pub is_warning: bool,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    pub count: i64,
}

impl<'a> Event<'a> {
    pub fn of(event: &'a Object) -> Self {
        let time = |paths: &[&str]| paths.iter().find_map(|path| event.at(path).time()).or(event.meta.created);
        Self {
            reason: event.at("reason").text(),
            message: event.at("message").text(),
            is_warning: event.at("type").text() == "Warning",
            first: time(&["firstTimestamp", "eventTime"]),
            last: time(&["series.lastObservedTime", "lastTimestamp", "eventTime"]),
            count: event.first(&["series.count", "count"]).int().unwrap_or(1),
        }
    }

    /// What was tried: `FailedCreateRouter` and `Successfulcreaterouter` have one action.
    fn action(&self) -> String {
        ["successfully", "successful", "succeeded", "failed", "failure", "error"]
            .iter()
            .fold(self.reason.to_lowercase(), |reason, word| reason.replace(word, ""))
    }
}

/// An object's Events, the latest first.
pub fn of<'a>(store: &'a Store, object: &Object) -> Vec<Event<'a>> {
    let mut events: Vec<_> = store.events_of(object).into_iter().map(Event::of).collect();
    events.sort_by_key(|event| Reverse(event.last));
    events
}

/// Its Warnings that no later success has cancelled, the latest first.
pub fn warnings<'a>(store: &'a Store, object: &Object) -> Vec<Event<'a>> {
    let events = of(store, object);
    let is_cancelled = |warning: &Event| {
        events.iter().any(|e| !e.is_warning && e.last > warning.last && e.action() == warning.action())
    };
    events.iter().filter(|event| event.is_warning && !is_cancelled(event)).copied().collect()
}

/// Whether an Event is a health check's verdict on a Machine of this Cluster, which may be gone by now.
/// Such a message names its target as `namespace/check/machine/node`.
pub fn is_verdict_of(event: &Object, check: &Object) -> bool {
    let Event { reason, message, .. } = Event::of(event);
    reason == "MachineMarkedUnhealthy"
        && (message.contains(&format!("{}/{}/", check.namespace(), check.name()))
            || message.ends_with(&format!("{}/{}", check.namespace(), check.name())))
}
