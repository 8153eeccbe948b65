//! A new pivot: preflight, the plan, the question, and then the move.

use futures_util::future::{join, try_join};
use jiff::Timestamp;
use kubectl_capi_shared::{
    cli::ConnectionArgs,
    journal::{Census, Endpoint, Forwarding, Journal, Phase, Selection, Side},
    object::capi,
    output,
    report::Exit,
};

use super::{
    execute,
    outcome::{EarlyExit, Outcome, refusal, refusal_with},
    session::Session,
};
use crate::{
    codes,
    engine::record::Stored,
    findings::any_error,
    model::{SIDES, Sides, namespace_key, random_id},
    plan::Plan,
    preflight::{
        self, compatibility,
        select::{SelectError, select},
    },
    render,
    report::Verdict,
    server::Server,
    step::State,
    store::Store,
};

pub async fn run(session: &mut Session<'_>) -> Outcome {
    let (mut source, mut target) = connect_both(session).await?;
    session
        .discover(Sides {
            source: Some(&mut source),
            target: Some(&mut target),
        })
        .await?;
    let skew = compatibility::contract(Sides {
        source: &source.catalog,
        target: &target.catalog,
    });
    target.catalog.use_versions_of(&source.catalog);
    let servers = Sides {
        source: &source,
        target: &target,
    };

    let (mut journal, mut state) = plan_and_check(session, servers).await?;
    session.findings.extend(skew);
    if any_error(&session.findings) {
        return Ok(Verdict::Refused);
    }
    if session.args.dry_run {
        return Ok(Verdict::Ready);
    }
    show_plan(session);
    session.confirm(&format!(
        "Move {} to {}?",
        render::subject(&session.pivot),
        session.pivot.target
    ))?;
    if !session.args.yes {
        // The answer may have taken any length of time, so the plan is made again.
        let agreed = (session.pivot.clusters.clone(), journal.suspensions);
        (journal, state) = plan_and_check(session, servers).await?;
        if any_error(&session.findings) {
            return Ok(Verdict::Refused);
        }
        if (&agreed.0, &agreed.1) != (&session.pivot.clusters, &journal.suspensions) {
            return Err(refusal(
                codes::SOURCE_CHANGED,
                "The Clusters, or what applies them, changed while you read the plan. Run it again.",
            ));
        }
    }
    if session.output.format.is_none() {
        session.findings = Vec::new();
        session.gaps = Vec::new();
    }
    let sides = Sides {
        source: Some(&source),
        target: Some(&target),
    };
    execute::run(
        session,
        execute::Start {
            stores: sides,
            journal_stores: sides,
            stored: Sides::default(),
            journal,
            state,
        },
    )
    .await
}

/// Connects to both sides, and refuses if they are one cluster or if either is in a pivot.
async fn connect_both(session: &mut Session<'_>) -> Outcome<(Server, Server)> {
    let here = session.client(Side::Source).await;
    let there = session.client(Side::Target).await?;
    let ((source, here), (target, there)) = try_join(
        session.identify(Side::Source, here?),
        session.identify(Side::Target, there),
    )
    .await?;
    session.uids = Sides {
        source: Some(source.endpoint.uid.clone()),
        target: Some(target.endpoint.uid.clone()),
    };
    if source.endpoint.uid == target.endpoint.uid {
        return Err(refusal_with(
            codes::SAME_CLUSTER,
            "The source and the target are one cluster: their kube-system has the same UID.",
            "Name the source with --context or --kubeconfig, and the target with --to-context or \
             --to-kubeconfig.",
        ));
    }
    if let Some((side, stored)) = SIDES
        .into_iter()
        .zip([here, there])
        .find_map(|(side, stored)| Some((side, stored?)))
    {
        return Err(under_way(session, &stored, side));
    }
    Ok((source, target))
}

/// The refusal for a side that has this journal.
pub fn under_way(session: &mut Session, stored: &Stored, side: Side) -> EarlyExit {
    session.describe_found(stored, side);
    let subject = render::subject(&session.pivot);
    let phase = stored.journal.phase;
    refusal(
        codes::PIVOT_UNDER_WAY,
        format!("The {side} is in a pivot of {subject} already, in phase {phase}."),
    )
}

pub async fn has_journal_namespace(
    session: &Session<'_>,
    side: Side,
    server: &Server,
) -> Outcome<()> {
    let namespace = &session.args.journal_namespace;
    match server.get(&namespace_key(namespace)).await {
        Ok(None) => Err(refusal_with(
            codes::JOURNAL_NAMESPACE_MISSING,
            format!("The {side} has no namespace {namespace} for the journal."),
            "Create it there, or give --journal-namespace one that both sides have.",
        )),
        _ => Ok(()),
    }
}

/// The source's Clusters that the command line names.
pub async fn choose(
    session: &Session<'_>,
    source: &Server,
    forwarding: &Forwarding,
) -> Outcome<Selection> {
    let clusters = source.catalog.find(capi::CORE, "Cluster");
    if let Some(finding) = clusters
        .and_then(|kind| compatibility::unlabelled(Side::Source, kind, &session.flags.source))
    {
        return Err(EarlyExit::Refused(Box::new(finding)));
    }
    select(source, session.args, forwarding)
        .await
        .map_err(|problem| unselected(session, problem))
}

pub fn unselected(session: &Session, problem: SelectError) -> EarlyExit {
    match problem {
        SelectError::Empty(finding) => EarlyExit::Refused(finding),
        SelectError::Usage(error) => EarlyExit::Unknown(error),
        SelectError::Request(error) => session.failure(Side::Source, &error),
    }
}

/// A side as the journal records it. `args` are the flags that reached it.
pub fn endpoint(server: &Server, args: Option<ConnectionArgs>) -> Endpoint {
    let file = args.and_then(|args| std::path::absolute(args.kubeconfig?).ok());
    Endpoint {
        kubeconfig: file.map(|file| file.to_string_lossy().into_owned()),
        ..server.endpoint.clone()
    }
}

/// Reads both sides, and puts the plan and its findings in the report.
async fn plan_and_check(
    session: &mut Session<'_>,
    servers: Sides<&Server>,
) -> Outcome<(Journal, State)> {
    let args = session.args;
    let has_namespace = |side| has_journal_namespace(session, side, servers[side]);
    let (forwarding, namespaces) = join(
        session.read_forwarding(servers.source),
        join(has_namespace(Side::Source), has_namespace(Side::Target)),
    )
    .await;
    namespaces.0.and(namespaces.1)?;
    let mut selection = choose(session, servers.source, &forwarding).await?;
    let seen = loop {
        let seen = session
            .look(Sides::from_fn(|side| Some(servers[side])), &selection)
            .await?;
        match Plan::new(&seen.source, &selection).widened(&selection) {
            Some(wider) => selection = wider,
            None => break seen,
        }
    };
    let mut journal = Journal {
        id: random_id(),
        side: Side::Source,
        phase: Phase::Freeze,
        started: Timestamp::now(),
        source: endpoint(servers.source, Some(args.source())),
        target: endpoint(servers.target, args.target()),
        holder: None,
        selection,
        suspensions: Vec::new(),
        leaving: Census::default(),
        backup: execute::backup_folder(args)?,
    };
    let state = State {
        seen,
        flags: session.flags.clone(),
        no_wait: args.no_wait,
        ..State::default()
    };
    let judged = preflight::run(args, servers, &state, &mut journal).await;
    (session.findings, session.gaps) =
        judged.map_err(|(side, error)| session.failure(side, &error))?;
    if let Some(gone) = journal
        .selection
        .clusters
        .iter()
        .find(|cluster| cluster.uid.is_empty())
    {
        return Err(refusal(
            codes::SOURCE_CHANGED,
            format!("Cluster {} was deleted just now.", gone.name),
        ));
    }
    session.pivot.set_journal(&journal);
    session.pivot.set_objects(&journal, &state.seen);
    Ok((journal, state))
}

/// With `-o`, stdout is kept for the one final report.
pub fn show_plan(session: &Session) {
    let mut page = session.output.page();
    render::report(&mut page, &session.report(Verdict::Ready));
    if session.output.format.is_none() {
        output::print(&(page.finish() + "\n"), Exit::Ok);
    } else if !session.args.yes && output::is_interactive() {
        eprintln!("{}", page.finish());
    }
}
