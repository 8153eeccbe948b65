//! Why a Deployment, DaemonSet, StatefulSet or bare Pod does not run, in any cluster.

use jiff::Timestamp;
use kubectl_capi_shared::{
    object::{Field, Object},
    report::{Evidence, Seen},
    text::{count, quote},
};

use super::{events, seconds_since, selector, words};
use crate::{
    gather::{LogRead, Store},
    kinds,
};

/// A container that was killed this recently, and more than once, is still in a loop.
const RECENT_CRASH: i64 = 30 * 60;
const REPEATED: i64 = 3;
/// The kubelet's longest wait between two starts of a container.
const LONGEST_BACKOFF: i64 = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ailment {
    OutOfMemory,
    Crashing,
    NotPulling,
    Misconfigured,
    /// The server refuses to create its Pods.
    Refused,
    Unschedulable,
    /// It asks for no Pod at all, or fits no Node.
    NoPods,
    /// It runs, or is about to, and is not ready.
    NotReady,
}

#[derive(Clone, Debug)]
pub struct Trouble<'a> {
    pub ailment: Ailment,
    /// Completes "DaemonSet x ...".
    pub words: String,
    pub since: Option<Timestamp>,
    /// It has been restarted again and again, however recent `since` is.
    pub is_looping: bool,
    pub pod: Option<&'a Object>,
    pub container: &'a str,
    pub evidence: Vec<Evidence>,
}

fn evidence(source: Seen, text: String) -> Evidence {
    Evidence { source, text }
}

/// How many Pods it wants, and how many are ready.
pub fn replicas(app: &Object) -> (i64, i64) {
    match app.kind.as_str() {
        "Pod" => (1, app.is_true("Ready").into()),
        "DaemonSet" => (
            app.at("status.desiredNumberScheduled").int().unwrap_or(0),
            app.at("status.numberReady").int().unwrap_or(0),
        ),
        _ => (
            app.at("spec.replicas").int().unwrap_or(1),
            app.first(&["status.readyReplicas", "status.availableReplicas"]).int().unwrap_or(0),
        ),
    }
}

/// Whether some Pod that it wants is not ready, a new one that cannot replace the old included.
pub fn is_short(app: &Object) -> bool {
    let (wanted, ready) = replicas(app);
    ready < wanted || app.at("status.unavailableReplicas").int().is_some_and(|n| n > 0)
}

pub fn pod_spec(app: &Object) -> Field<'_> {
    app.at(if app.kind == "Pod" { "spec" } else { "spec.template.spec" })
}

/// A Pod that has ended, or is being deleted, is history.
pub fn is_live(pod: &Object) -> bool {
    pod.meta.deleted.is_none() && !["Succeeded", "Failed"].contains(&pod.at("status.phase").text())
}

pub fn pods_of<'a>(store: &'a Store, app: &'a Object) -> Vec<&'a Object> {
    if app.kind == "Pod" {
        return vec![app];
    }
    let Some(selector) = selector::parse(app.at("spec.selector")).filter(|selector| !selector.selects_all()) else {
        return Vec::new();
    };

    let is_its = |pod: &&Object| kube::core::SelectorExt::matches(&selector, &pod.meta.labels);
    store.within(kinds::POD, app.namespace()).filter(is_its).filter(|pod| is_live(pod)).collect()
}

fn containers(pod: &Object) -> impl Iterator<Item = Field<'_>> {
    pod.at("status.initContainerStatuses").items().chain(pod.at("status.containerStatuses").items())
}

pub fn log_of(pod: &Object, container: &str, previous: bool) -> LogRead {
    LogRead { namespace: pod.namespace().into(), pod: pod.name().into(), container: container.into(), previous }
}

/// The log of one of its Pods that is ready.
pub fn running_log(store: &Store, app: &Object) -> Option<LogRead> {
    let pod = pods_of(store, app).into_iter().find(|pod| pod.is_true("Ready"))?;
    Some(log_of(pod, pod.at("spec.containers").items().next()?.key("name").str()?, false))
}

impl Trouble<'_> {
    /// Its words without the quoted error.
    pub fn headline(&self) -> &str {
        self.words.split(": ").next().unwrap_or_default()
    }

    /// The log that says why it crashed.
    pub fn crash_log(&self) -> Option<LogRead> {
        let pod = self.pod.filter(|_| self.ailment == Ailment::Crashing)?;
        let has_run_before =
            containers(pod).any(|c| c.key("name").text() == self.container && c.at("lastState.terminated").exists());
        Some(log_of(pod, self.container, has_run_before))
    }

    /// The kubectl arguments that show more.
    pub fn look(&self, app: &Object) -> String {
        let namespace = quote(app.namespace());
        match (self.crash_log(), self.pod) {
            (Some(log), _) => format!(
                "-n {namespace} logs {} -c {}{}",
                quote(&log.pod),
                quote(&log.container),
                if log.previous { " --previous" } else { "" }
            ),
            (None, Some(pod)) => format!("-n {namespace} describe pod {}", quote(pod.name())),
            (None, None) => format!("-n {namespace} describe {} {}", app.kind.to_lowercase(), quote(app.name())),
        }
    }

    /// Whether it has gone on for long enough to be more than a start-up's stumble.
    pub fn has_lasted(&self, now: Timestamp) -> bool {
        let grace = match self.ailment {
            Ailment::OutOfMemory => 0,
            Ailment::NoPods | Ailment::Crashing | Ailment::NotPulling | Ailment::Misconfigured | Ailment::Refused => 90,
            Ailment::Unschedulable => 180,
            Ailment::NotReady => 600,
        };
        self.is_looping || seconds_since(self.since, now) >= grace
    }
}

/// The worst trouble among its Pods. `counts` passes over Pods whose Node is the real trouble.
pub fn trouble<'a>(
    store: &'a Store,
    app: &'a Object,
    now: Timestamp,
    counts: impl Fn(&Object) -> bool,
) -> Option<Trouble<'a>> {
    let all = pods_of(store, app);
    let troubles: Vec<_> = all.iter().filter(|pod| counts(pod)).filter_map(|pod| of_pod(store, pod, now)).collect();
    let (wanted, ready) = replicas(app);
    let tally =
        evidence(Seen::Status, format!("{app} has {ready} of {} ready", count(wanted.try_into().unwrap_or(0), "Pod")));
    if let Some(mut worst) = troubles.into_iter().min_by_key(|trouble| (trouble.ailment, trouble.since)) {
        if let Some(last) = worst.crash_log().and_then(|read| store.logs.get(&read)?.as_ref().ok()?.last_words()) {
            worst.words = format!("{}: {}", worst.words, words::gist(&last));
            worst.evidence.insert(0, evidence(Seen::Log, last));
        }
        worst.evidence.extend((app.kind != "Pod").then_some(tally));
        return Some(worst);
    }
    let mut trouble = Trouble {
        ailment: Ailment::NotReady,
        words: "has no ready Pod".into(),
        since: app.meta.created,
        is_looping: false,
        pod: None,
        container: "",
        evidence: vec![tally],
    };
    let refusal =
        app.condition("ReplicaFailure").filter(|c| c.is_true()).map(|c| (Seen::Condition, c.message.as_str(), c.since));
    let refusal = refusal.or_else(|| {
        events::warnings(store, app)
            .iter()
            .find(|e| e.reason == "FailedCreate")
            .map(|e| (Seen::Event, e.message, e.first))
    });
    match refusal {
        Some((source, message, since)) if is_short(app) => {
            trouble.evidence.insert(0, evidence(source, message.into()));
            Some(Trouble {
                ailment: Ailment::Refused,
                words: format!("cannot create its Pods: {}", words::gist(message)),
                since,
                ..trouble
            })
        }
        _ if wanted == 0 && app.kind == "DaemonSet" => {
            Some(Trouble { ailment: Ailment::NoPods, words: "runs on no Node".into(), ..trouble })
        }
        _ if wanted == 0 => Some(Trouble { ailment: Ailment::NoPods, words: "is scaled to 0".into(), ..trouble }),
        _ if ready == 0 && all.is_empty() => {
            Some(Trouble { since: app.failing("Available").and_then(|c| c.since).or(trouble.since), ..trouble })
        }
        _ => None,
    }
}

fn of_pod<'a>(store: &'a Store, pod: &'a Object, now: Timestamp) -> Option<Trouble<'a>> {
    let since = pod.failing("Ready").and_then(|ready| ready.since).or(pod.meta.created);
    let base = Trouble {
        ailment: Ailment::NotReady,
        words: "is not ready".into(),
        since,
        is_looping: false,
        pod: Some(pod),
        container: "",
        evidence: Vec::new(),
    };
    if let Some(unscheduled) = pod.failing("PodScheduled") {
        let why = unscheduled
            .words()
            .split(" preemption:")
            .next()
            .unwrap_or_default()
            .split(". no new claims")
            .next()
            .unwrap_or_default();
        let evidence = vec![evidence(Seen::Condition, format!("{pod}: {why}"))];
        return Some(Trouble {
            ailment: Ailment::Unschedulable,
            words: format!("cannot be scheduled: {}", words::gist(why)),
            evidence,
            ..base
        });
    }
    if let Some(worst) =
        containers(pod).filter_map(|status| of_container(pod, status, now, &base)).min_by_key(|trouble| trouble.ailment)
    {
        return Some(worst);
    }
    if pod.is_true("Ready") {
        return None;
    }
    Some(match events::warnings(store, pod).into_iter().find(|event| event.reason != "FailedScheduling") {
        Some(event) => Trouble {
            ailment: if event.reason == "FailedMount" && words::has_any(event.message, &["not found"]) {
                Ailment::Misconfigured
            } else {
                Ailment::NotReady
            },
            words: format!("is not ready: {}", words::gist(event.message)),
            evidence: vec![evidence(Seen::Event, format!("{} on {pod}: {}", event.reason, event.message))],
            ..base
        },
        None => base,
    })
}

fn of_container<'a>(pod: &'a Object, status: Field<'a>, now: Timestamp, base: &Trouble<'a>) -> Option<Trouble<'a>> {
    let (container, waiting, restarts) =
        (status.key("name").text(), status.at("state.waiting"), status.key("restartCount").int().unwrap_or(0));
    let (reason, message) = (waiting.key("reason").text(), waiting.key("message").text());
    let ended = status.first(&["state.terminated", "lastState.terminated"]);
    let exit = ended.key("exitCode").int().unwrap_or(0);
    let ended_ago = seconds_since(ended.key("finishedAt").time(), now);
    let was_killed = ended.key("reason").text() == "OOMKilled";
    let is_down = reason == "CrashLoopBackOff"
        || (!status.key("ready").is_true()
            && restarts > 0
            && exit != 0
            && (reason.is_empty() && ended_ago < RECENT_CRASH));
    let seen = |text: String| vec![evidence(Seen::Status, format!("{pod}, container {container}: {text}"))];
    let ending = format!(
        "{} with exit code {exit}, {}",
        ended.key("reason").str().unwrap_or("ended"),
        count(restarts.try_into().unwrap_or(0), "restart")
    );
    let (ailment, words, evidence) = match reason {
        _ if was_killed && (is_down || (restarts >= REPEATED && ended_ago < RECENT_CRASH)) => {
            let spec = pod.at("spec.containers").items().find(|spec| spec.key("name").text() == container);
            let limit = spec
                .and_then(|spec| spec.at("resources.limits.memory").str())
                .map(|limit| format!(", at its limit of {limit}"));
            (
                Ailment::OutOfMemory,
                format!("keeps being killed for memory (OOMKilled{})", limit.unwrap_or_default()),
                seen(ending),
            )
        }
        _ if is_down => (
            Ailment::Crashing,
            "keeps crashing".into(),
            seen(format!(
                "{}; {ending} {}",
                if reason.is_empty() { "crashing" } else { reason },
                ended.key("message").text()
            )),
        ),
        "ImagePullBackOff" | "ErrImagePull" | "InvalidImageName" | "ErrImageNeverPull" => (
            Ailment::NotPulling,
            format!("cannot pull the image {}", status.key("image").text()),
            seen(format!("{reason}: {message}")),
        ),
        _ if reason.ends_with("Error") => (
            Ailment::Misconfigured,
            format!("cannot start: {}", words::gist(message)),
            seen(format!("{reason}: {message}")),
        ),
        _ => return None,
    };
    let is_looping = restarts >= REPEATED;
    let since = if is_looping { loop_began(pod, ended, restarts, now) } else { base.since };
    Some(Trouble { ailment, words, since, is_looping, pod: Some(pod), container, evidence })
}

/// A Pod in a loop is ready for a moment after each start, which resets its condition. So the loop is as old as the
/// Pod if that many runs could fill its life. Otherwise it ran well for long, and only the last end is known.
fn loop_began(pod: &Object, ended: Field, restarts: i64, now: Timestamp) -> Option<Timestamp> {
    let [started, finished] = ["startedAt", "finishedAt"].map(|key| ended.key(key).time());
    let run = started.zip(finished).map_or(0, |(started, finished)| seconds_since(Some(started), finished));
    let longest = restarts.saturating_mul(run.saturating_add(LONGEST_BACKOFF)).saturating_mul(2);
    if seconds_since(pod.meta.created, now) <= longest {
        return pod.meta.created;
    }
    pod.failing("Ready").and_then(|ready| ready.since).into_iter().chain(finished).min().or(pod.meta.created)
}

/// What to do about it, in general.
pub fn advice(ailment: Ailment) -> &'static str {
    match ailment {
        Ailment::OutOfMemory => "Raise the container's memory limit, or find what makes it grow",
        Ailment::Crashing => "Correct what its last run complains of",
        Ailment::NotPulling => "Correct the image's name or tag, or give the Nodes access to its registry",
        Ailment::Misconfigured => "Create what the Pod refers to, or correct the reference",
        Ailment::Refused => "Change the Pod's spec, or the quota or policy that refuses it",
        Ailment::Unschedulable => "Give it the toleration, node selector or room that the scheduler asks for",
        Ailment::NoPods => "Let it run: check its replicas, node selector and tolerations",
        Ailment::NotReady => "See why it is not ready",
    }
}
