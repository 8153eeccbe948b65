//! Decides where `--resume` or `--abort` takes up a pivot, or why it may not.

use kubectl_capi_shared::{
    journal::{Journal, Phase, Side},
    report::{Finding, Severity},
};

use super::State;
use crate::{
    model::{Sides, cluster_key},
    plan::Plan,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Resume,
    Abort,
}

/// `stored` has the phase of each side's copy of `journal`.
pub fn phase(
    intent: Intent,
    journal: &Journal,
    stored: Sides<Option<Phase>>,
    state: &State,
) -> Result<Phase, Box<Finding>> {
    let refuse = |code, summary: &str| Err(Box::new(Finding::new(Severity::Error, code, summary)));
    let clusters =
        |side: Side| journal.selection.clusters.iter().filter_map(move |c| state.seen[side].get(&cluster_key(c)));
    let source_is_whole = || Plan::new(&state.seen.source, &journal.selection).census() == journal.leaving;
    let target_is_active = stored.target.is_some_and(|phase| phase == Phase::Activate || phase == Phase::Adopt)
        || clusters(Side::Target).any(|cluster| cluster.stamp(&journal.id).is_none());

    let phase = match (stored.source, journal.phase) {
        (_, Phase::Freeze | Phase::Copy | Phase::Abort) if state.lost == Some(Side::Source) => {
            let summary = "The target's copy was never verified, or is being removed, so it may lack Machines or keys. \
                           It stays paused.";
            return refuse("copy-unverified", summary);
        }
        (_, phase) if state.lost == Some(Side::Source) => return Ok(phase.max(Phase::Activate)),
        // The commit has had no effect yet, and the side that it favoured is gone or was given up for gone.
        (_, Phase::Clean)
            if (state.lost.is_some() || stored.source.is_none()) && !target_is_active && source_is_whole() =>
        {
            Phase::Copy
        }
        (None, Phase::Clean) if clusters(Side::Source).any(|cluster| !cluster.at("spec.paused").is_true()) => {
            let summary = "Only the target has a journal, and the source runs a Cluster that is no longer the one copied. \
                           Either could be the whole one: compare them by hand.";
            return refuse("sides-disagree", summary);
        }
        // The source has come back after --source-lost.
        (_, Phase::Verified) if target_is_active => Phase::Clean,
        (_, phase) => phase,
    };
    match intent {
        Intent::Resume if phase.is_committed() => Ok(phase),
        // Anything may have happened since, so the freeze and the copy are checked from the start.
        Intent::Resume => Ok(Phase::Freeze),
        Intent::Abort if !phase.is_committed() => Ok(Phase::Abort),
        Intent::Abort if state.lost.is_some() => refuse(
            "source-incomplete",
            "Objects have been deleted from the source. Unpaused, it would build replacements, so it stays paused; \
             restore the backup to another management cluster.",
        ),
        Intent::Abort => refuse("committed", "The pivot is past its commit. It can only go forward, with --resume."),
    }
}
