//! What it means for a report that it was made from files.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use kubectl_capi_shared::{
    object::{Kind, capi},
    report::{Confidence, Finding, Fix, Gap, GapCode, Report, Risk, Seen, Severity},
    shell,
    shell::Shell,
    text::{age, some_of},
};

use crate::{
    case::{Assumed, Case, Input},
    diagnoses,
    evidence::{Failure, Priority, ReadPlan, Store, kinds},
    graph::strays,
    report::{AssumedClock, Later, Verdict, Why},
};

pub fn qualify(report: &mut Report<Why>, case: &Case, plan: &ReadPlan, input: &Input) {
    report.body.assumed_clock = input.clock.map(|from| AssumedClock { from, later: None });
    report.body.next.extend(collect(case, plan));
    let is_silent = report.verdict == Verdict::Unknown && !report.body.is_preflight;
    if is_silent && case.is_fragment() && case.is_settled() {
        report.findings.push(all_is_well(case));
    }
    for (is_damaged, code) in [(true, GapCode::Failed), (false, GapCode::Skipped)] {
        let files = input.passed_over.iter();
        let files: Vec<_> = files.filter(|it| it.is_damaged == is_damaged).collect();
        report.gaps.extend(match files[..] {
            [] => None,
            [only] => Some(Gap::new(code, &only.path, &only.why)),
            _ => {
                let paths = some_of(files.iter().map(|it| &it.path), 10);
                Some(Gap::new(code, paths, "passed over; stderr says why"))
            }
        });
    }
    let rests_on_absence = |finding: &&mut Finding| {
        input.has_presumed_reads && finding.evidence.iter().any(|it| it.source == Seen::Absence)
    };
    for finding in report.findings.iter_mut().filter(rests_on_absence) {
        let caveat = "the tool that made the input keeps no record of what it left out";
        *finding = finding.clone().likely().seen(Seen::Absence, caveat);
    }
}

/// Whether the input has any of a kind, be they only another Cluster's.
pub fn has_some(store: &Store, kind: Kind) -> bool {
    let is_at_hand =
        !store.discovery_is_whole && store.discovery.find(kind.group, kind.name).is_some();
    is_at_hand || store.all(kind).next().is_some()
}

/// The command that collects the kinds of which the input has nothing. It leaves out Secrets and
/// ConfigMaps, since people pass its output on.
fn collect(case: &Case, plan: &ReadPlan) -> Option<Fix> {
    let store = case.store;
    let reads = plan.reads.iter();
    let mut missing: BTreeSet<_> = reads
        .filter(|(read, priority)| {
            **priority > Priority::Optional && strays::is_left_out(store, read)
        })
        .map(|(read, _)| read.kind())
        .chain(case.unread.map(|_| kinds::CLUSTER))
        .filter(|kind| !has_some(store, *kind) || *kind == kinds::CLUSTER)
        .filter(|kind| ![kinds::SECRET, kinds::CONFIG_MAP].contains(kind))
        .collect();
    // kubectl fails on a kind that is not served, and only the server knows its add-ons.
    let addons = missing
        .extract_if(.., |kind| kind.group == capi::ADDONS)
        .count();
    let has_addons = (store.discovery.resources.iter()).any(|it| it.group == capi::ADDONS);
    // Other API groups have Clusters and Machines too.
    let name = |kind: Kind| {
        let plural = store.plural(kind);
        if kind.group == capi::CORE {
            format!("{plural}.{}", kind.group)
        } else {
            plural
        }
    };
    let mut names: Vec<_> = missing.iter().copied().map(name).collect();
    // The kinds that these would refer to are not known yet.
    if missing.contains(&kinds::CLUSTER) || missing.contains(&kinds::MACHINE) {
        names.push("cluster-api".into());
    }
    if names.is_empty() {
        return None;
    }
    let flags = &case.settings.flags;
    let more = match addons > 0 && !has_addons {
        true => shell!(
            ",$(kubectl{} api-resources --api-group {} -o name | paste -sd, -)",
            flags,
            capi::ADDONS
        ),
        false => Shell::default(),
    };
    let command = shell!(
        "kubectl{} get {}{} -A -o yaml > more.yaml",
        flags,
        names.join(","),
        more
    );
    Some(Fix {
        text: "Collect the kinds that the input lacks, and add --from more.yaml".into(),
        command: Some(command.to_string()),
        risk: Risk::Safe,
    })
}

/// When a report is judged again, if its clock may be far too early. By then every grace has run
/// out.
pub fn later(case: &Case, report: &Report<Why>) -> Option<Timestamp> {
    let is_early = report.body.assumed_clock.as_ref()?.from == Assumed::NewestTimestamp;
    let may_change = report.verdict != Verdict::Healthy || case.workload.is_some();
    let by = case.settings.stuck_after.max(SignedDuration::from_hours(1));
    let is_judged = !report.body.is_preflight && case.missing.is_none();
    case.now
        .checked_add(by)
        .ok()
        .filter(|_| is_early && may_change && is_judged)
}

/// Adds what a later clock finds. `is_fragment` is that of the case.
pub fn add_later(report: &mut Report<Why>, later: Report<Why>, is_fragment: bool) {
    let is_error = |finding: &&Finding| finding.severity == Severity::Error;
    let reach = |finding: &Finding| finding.chain.iter().map(|link| link.others).max();
    let mut known: Vec<_> = report.findings.iter().filter(is_error).collect();
    let has_errors = !known.is_empty();
    let is_new = |finding: &&Finding| {
        let is_same = |it: &&Finding| it.code == finding.code && reach(it) == reach(finding);
        known
            .iter()
            .position(is_same)
            .map(|at| known.remove(at))
            .is_none()
    };
    let mut new: Vec<_> = later
        .findings
        .iter()
        .filter(is_error)
        .filter(is_new)
        .cloned()
        .collect();
    // Beside a known cause, that nothing else moves is no news.
    new.retain(|finding| !has_errors || !diagnoses::is_of_silence(finding));
    let Some(first) = new.first() else {
        return;
    };
    // An error that is all the input shows is the answer, however long it has lasted.
    let is_answer = !has_errors
        && (is_fragment || report.verdict == Verdict::Unknown)
        && !diagnoses::is_of_silence(first);
    let by = age(report.observed_at, later.observed_at);
    if is_answer {
        new.retain(|finding| !diagnoses::is_of_silence(finding));
        report
            .findings
            .retain(|it| !diagnoses::IN_PROGRESS.matches(it));
        (report.verdict, report.exit_code) = (later.verdict, later.exit_code);
    }
    for finding in &mut new {
        finding.confidence = Confidence::Likely;
        if !is_answer {
            finding.severity = Severity::Warning;
            finding.summary = format!("If it was still so {by} later: {}", finding.summary);
        }
    }
    if let Some(clock) = &mut report.body.assumed_clock {
        clock.later = Some(Later {
            observed_at: later.observed_at,
            verdict: later.verdict,
        });
    }
    let after_errors = report.findings.iter().take_while(is_error).count();
    report.findings.splice(after_errors..after_errors, new);
}

/// The Cluster itself, where only its parts are in the input.
pub fn unread_cluster(case: &Case) -> Option<Gap> {
    let what = format!("Cluster {}", case.unread?.name());
    Some(Failure::not_collected().gap(what))
}

/// What can be said of a fragment that shows no trouble.
fn all_is_well(case: &Case) -> Finding {
    let found = case.graph.vertices().filter(|it| it.object().is_some());
    let names = some_of(found.map(|it| it.reference.to_string()), 3);
    let summary = format!("No fault shows in {names}, but the input has no more of the cluster.");
    diagnoses::IN_PROGRESS.finding(Severity::Info, summary)
}
