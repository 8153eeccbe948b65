//! Which conditions are bad news, on any kind.

use kubectl_capi_shared::object::{Condition, ConditionList, Object, Status};

use super::words::{has_any, is_failure, is_waiting};

/// True means activity, and False is normal.
fn is_activity(name: &str) -> bool {
    const NAMES: &[&str] = &["Paused", "ScalingUp", "ScalingDown", "RollingOut", "UpdatesAvailable", "Progressing"];
    NAMES.contains(&name) || name.ends_with("ing") || name.ends_with("InProgress")
}

/// True is the bad news.
fn is_negative(name: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "Stalled",
        "Pressure",
        "Unavailable",
        "Failed",
        "Failure",
        "Error",
        "Errors",
        "Degraded",
        "Exhausted",
        "Exceeded",
        "Blocked",
        "Faulted",
        "Problem",
        "Deadlock",
    ];
    !name.starts_with("No") && ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether it says that something is not as it should be, for whatever reason.
pub fn is_bad(condition: &Condition) -> bool {
    match condition.status {
        status if is_negative(&condition.name) => status == Status::True,
        Status::False if is_activity(&condition.name) => {
            condition.severity == "Error" || (condition.name != "Paused" && is_failure(&condition.reason))
        }
        status => status == Status::False,
    }
}

/// Whether it reports a failure of the object's own, and not a wait.
pub fn is_fault(condition: &Condition) -> bool {
    let is_alarming = is_negative(&condition.name) || condition.severity == "Error" || is_failure(&condition.reason);
    // "Waiting for the VM: quota exceeded" is a failure, whatever its reason says.
    let message = if is_waiting(&condition.message) {
        condition.message.split_once(": ").map_or("", |(_, rest)| rest)
    } else {
        &condition.message
    };
    if is_bad(condition) {
        return (is_alarming && !is_waiting(&condition.reason) && !is_waiting(&condition.message))
            || is_failure(message);
    }
    // A type of unknown polarity, or an Unknown, is bad news when both its reason and its message say so.
    let is_good_news = condition.status != Status::Unknown
        && (is_negative(&condition.name) || has_any(&condition.name, &["ready", "healthy", "available"]));
    !is_good_news && is_failure(&condition.reason) && !condition.reason.starts_with("No") && is_failure(message)
}

/// On Cluster API's own kinds, the conditions that only repeat, sum up or wait for other objects'.
pub fn is_derived(condition: &Condition) -> bool {
    const NAMES: &[&str] = &[
        "Ready",
        "Available",
        "Resized",
        "MachineSetReady",
        "InfrastructureReady",
        "BootstrapReady",
        "BootstrapConfigReady",
        "ControlPlaneReady",
        "ControlPlaneAvailable",
        "ControlPlaneInitialized",
        "Initialized",
        "WorkersAvailable",
        "RemoteConnectionProbe",
        "ReplicasReady",
        "HealthCheckSucceeded",
        "OwnerRemediated",
        "ExternallyRemediated",
        "RemediationAllowed",
        "DrainingSucceeded",
        "VolumeDetachSucceeded",
        "RefVersionsUpToDate",
        "TopologyReconciled",
    ];
    let name = condition.name.as_str();
    NAMES.contains(&name)
        || name.starts_with("Node")
        || ["MachinesReady", "UpToDate", "Healthy", "HookSucceeded"].iter().any(|ending| name.ends_with(ending))
        || has_any(&condition.message, &["preflight check"])
}

/// The conditions of the newest list that the object has. The deprecated list may lag behind it.
pub fn current(object: &Object) -> impl Iterator<Item = &Condition> {
    let has_newer = |condition: &Condition| {
        object.conditions.iter().any(|other| other.list != ConditionList::Deprecated && other.name == condition.name)
    };
    let has_new_list =
        object.conditions.iter().any(|other| other.list != ConditionList::Deprecated && other.name != "Paused");
    object
        .conditions
        .iter()
        .filter(move |condition| condition.list != ConditionList::Deprecated || !(has_new_list || has_newer(condition)))
}

/// The bad condition that says the most, for showing what an object is waiting for.
pub fn most_telling(object: &Object) -> Option<&Condition> {
    let weight =
        |c: &&Condition| (is_fault(c), !["Ready", "Available"].contains(&c.name.as_str()), !c.message.is_empty());
    object.conditions.iter().rev().filter(|condition| is_bad(condition)).max_by_key(weight)
}
