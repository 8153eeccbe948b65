//! One question, from finding its Cluster to its reports.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use jiff::Timestamp;
use kubectl_capi_shared::{
    client,
    object::{Object, capi::CORE},
    report::{self, GapCode, Report, Severity},
    text::{near, some_of},
};

use crate::{
    gather::{
        self, Failure, Read, Source, Store, Subject,
        wants::{self, Wants, Weight},
    },
    judge::judge,
    kinds,
    model::{Case, Management, Missing, Settings},
    report::Why,
    snapshot::{Asked, Saved},
    tree,
};

#[derive(Clone, Debug)]
pub enum Question {
    Cluster(Sought),
    Fleet,
    Here,
}

#[derive(Clone, Debug)]
pub struct Sought {
    /// Without one, the only Cluster is taken.
    pub name: Option<String>,
    /// Where to look first; none with `-A`.
    pub namespace: Option<String>,
    /// Whether to look nowhere else.
    pub is_confined: bool,
}

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Connection(#[from] client::Error),
    #[error(
        "Cluster API is not installed here. Pick the management cluster with --context, \
         or ask about this one with --here"
    )]
    NoClusterApi,
    #[error("cannot read Clusters: {}{hint}", .failure.gap("").why)]
    Unreadable { failure: Failure, hint: String },
    #[error("{0}")]
    NoSuchInput(String),
    #[error("there are several Clusters; name one, or use -A: {}", listed(.0))]
    Several(Vec<(String, String)>),
    #[error("several namespaces have a Cluster of that name; pick one with -n: {}", listed(.0))]
    Ambiguous(Vec<(String, String)>),
}

fn listed(names: &[(String, String)]) -> String {
    some_of(names.iter().map(|(namespace, name)| format!("{namespace}/{name}")), 40)
}

/// Everything that was read for one question.
pub struct Gathered {
    question: Question,
    origin: report::Source,
    now: Timestamp,
    store: Store,
    subjects: Vec<Subject>,
}

impl Question {
    fn first_reads(&self) -> Wants {
        let mut wants = Wants::of(Weight::Vital, self.search());
        if let Self::Cluster(Sought { name: Some(name), namespace: Some(namespace), is_confined: true }) = self {
            wants.extend(wants::by_name(namespace, name));
        }
        wants
    }

    /// The reads that find its Clusters.
    fn search(&self) -> Vec<Read> {
        let Self::Cluster(sought) = self else {
            return if matches!(self, Self::Fleet) { vec![Read::all(kinds::CLUSTER)] } else { Vec::new() };
        };
        let places = sought.namespace.as_deref().into_iter().chain((!sought.is_confined).then_some(""));
        places
            .map(|namespace| {
                sought.name.as_ref().map_or_else(
                    || Read::within(kinds::CLUSTER, namespace),
                    |name| Read::one(kinds::CLUSTER, namespace, name),
                )
            })
            .collect()
    }
}

pub async fn gather(source: &impl Source, question: &Question, settings: &Settings) -> Result<Gathered, Refusal> {
    let is_here = matches!(question, Question::Here);
    let mut store = gather::open(source, if is_here { wants::workload_sweep() } else { wants::sweep() }).await?;
    if !is_here && store.lacks_kind(kinds::CLUSTER) {
        return Err(Refusal::NoClusterApi);
    }
    let (mut subjects, now) = (Vec::new(), source.now());
    gather::settle(source, &mut store, false, |_| question.first_reads()).await;
    match find(&store, question) {
        Ok(clusters) if !clusters.is_empty() => {
            subjects = gather::collect(source, &mut store, clusters, settings).await
        }
        Ok(_) => {
            gather::settle(source, &mut store, false, |store| without_cluster(&Management::new(store, now), question))
                .await
        }
        // A dead conversion webhook fails our own reads, and the sweep may say why it is dead.
        Err(Refusal::Unreadable { failure, .. }) if failure.status.is_some_and(|status| status >= 500) => {
            gather::settle(source, &mut store, false, |store| wants::plane(&Management::new(store, now))).await;
            let management = Management::new(&store, now);
            let findings = judge(&Case::bare(&management, settings), &source.origin(), &Wants::default()).findings;
            let hint = findings
                .iter()
                .find(|finding| finding.severity <= Severity::Warning)
                .map(|finding| format!(". {}", finding.summary));
            return Err(Refusal::Unreadable { failure, hint: hint.unwrap_or_default() });
        }
        Err(refusal) => return Err(refusal),
    }
    Ok(Gathered { question: question.clone(), origin: source.origin(), now: source.now(), store, subjects })
}

fn without_cluster(management: &Management, question: &Question) -> Wants {
    let mut wants = wants::plane(management);
    match question {
        Question::Here => {
            wants.extend(wants::workload(management.store, &[], management.now));
            wants.add(Weight::Vital, Read::all(kinds::NODE));
        }
        Question::Cluster(sought) => wants.extend(wants::missing(sought.namespace.as_deref())),
        Question::Fleet => {}
    }
    wants
}

/// The Clusters in question. None means that there provably are none.
fn find(store: &Store, question: &Question) -> Result<Vec<Arc<Object>>, Refusal> {
    let (reads, mut unread) = (question.search(), None);
    for read in &reads {
        let all = store.shared(kinds::CLUSTER, read.scope.namespace.as_deref());
        let found: Vec<_> = all
            .filter(|cluster| read.scope.name.as_deref().is_none_or(|name| name == cluster.name()))
            .cloned()
            .collect();
        let names =
            || found.iter().map(|cluster| (cluster.namespace().to_owned(), cluster.name().to_owned())).collect();
        match (found.len(), question) {
            (0, _) => unread = unread.or(store.outcome(read).and_then(Result::err).map(|failure| (read, failure))),
            (1, _) | (_, Question::Fleet) => return Ok(found),
            _ if read.scope.name.is_some() => return Err(Refusal::Ambiguous(names())),
            _ => return Err(Refusal::Several(names())),
        }
    }
    match (unread, question) {
        (Some((read, failure)), _) if failure.code == GapCode::NotCollected => Err(not_in_input(store, read)),
        (Some((read, failure)), _) => {
            let hint = match failure.code {
                GapCode::Forbidden if read.scope.namespace.is_none() && reads.len() > 1 => {
                    ". Name the namespace with -n".into()
                }
                GapCode::Forbidden => ". To see what is missing, run: kubectl capi canI --for why".into(),
                _ => String::new(),
            };
            Err(Refusal::Unreadable { failure: failure.clone(), hint })
        }
        (None, Question::Cluster(Sought { name: None, namespace, is_confined })) => {
            let place = namespace
                .as_ref()
                .filter(|_| *is_confined)
                .map_or("any namespace".into(), |namespace| format!("namespace {namespace}"));
            Err(Refusal::NoSuchInput(format!("there is no Cluster in {place}")))
        }
        (None, _) => Ok(Vec::new()),
    }
}

fn not_in_input(store: &Store, read: &Read) -> Refusal {
    let has_clusters = store.discovery.find(CORE, kinds::CLUSTER.1).is_some();
    let name =
        read.scope.name.as_deref().filter(|_| has_clusters).map(|name| format!(" named {name}")).unwrap_or_default();
    Refusal::NoSuchInput(format!("the input has no Cluster{name}, and is not complete enough to say that none exists"))
}

/// Adds the names that an input does have to a refusal.
pub fn suggest(refusal: Refusal, typed: Option<&str>, known: &[&str]) -> Refusal {
    match (refusal, near(typed.unwrap_or_default(), known.iter().copied())) {
        (Refusal::NoSuchInput(words), similar) if !similar.is_empty() => {
            Refusal::NoSuchInput(format!("{words}; did you mean {}?", similar.join(" or ")))
        }
        (refusal, _) => refusal,
    }
}

impl Gathered {
    pub fn origin(&self) -> &report::Source {
        &self.origin
    }

    /// Calls `visit` with each case and the reads that it rests on.
    fn cases(&self, settings: &Settings, mut visit: impl FnMut(&Case, Option<&Subject>, Wants)) {
        let management = Management::new(&self.store, self.now);
        for subject in &self.subjects {
            let (case, mut wants) = (Case::of(&management, subject, settings), wants::plane(&management));
            wants.extend(wants::cluster(&case));
            visit(&case, Some(subject), wants);
        }
        let case = match &self.question {
            Question::Cluster(Sought { name: Some(name), namespace, is_confined }) if self.subjects.is_empty() => {
                let namespace = namespace.as_deref().filter(|_| *is_confined).unwrap_or_default();
                Case::missing(&management, Missing { namespace, name }, settings)
            }
            Question::Here => Case::here(&management, settings),
            _ => return,
        };
        visit(&case, None, without_cluster(&management, &self.question));
    }

    pub fn reports(&self, settings: &Settings, with_tree: bool) -> Vec<Report<Why>> {
        let mut reports = Vec::new();
        self.cases(settings, |case, _, wants| {
            let mut report = judge(case, &self.origin, &wants);
            if with_tree {
                report.body.tree = tree::of(case, &report.findings);
            }
            reports.push(report);
        });
        reports.sort_by(|a, b| (a.verdict, &a.body.cluster).cmp(&(b.verdict, &b.body.cluster)));
        reports
    }

    /// Saves what these reports rested on.
    pub fn save(&self, settings: &Settings, reports: &[Report<Why>], path: &Path) -> Result<(), String> {
        let cluster = reports
            .first()
            .and_then(|report| report.body.cluster.clone())
            .filter(|_| matches!(self.question, Question::Cluster(_)));
        let asked = Asked {
            here: matches!(self.question, Question::Here),
            namespace: cluster.clone().map(|cluster| cluster.namespace).filter(|namespace| !namespace.is_empty()),
            cluster: cluster.map(|cluster| cluster.name),
        };
        let (mut saved, mut all) =
            (Saved::new(self.origin.clone(), self.now, asked), Wants::of(Weight::Vital, self.question.search()));
        self.cases(settings, |case, subject, wants| {
            if let Some(subject) = subject {
                let leaving = wants::leaving(&self.store, &subject.cluster);
                saved.add_cluster(
                    case,
                    subject,
                    &case.workload.map(|store| wants::workload(store, &leaving, self.now)).unwrap_or_default(),
                );
            }
            all.extend(wants);
        });
        let said =
            reports.iter().map(|report| serde_json::json!(report.findings).to_string()).collect::<Vec<_>>().join(" ");
        let words =
            said.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c)).map(|word| word.trim_end_matches('.'));
        saved.add_management(&self.store, &all, &words.collect::<BTreeSet<_>>());
        saved.write(path)
    }
}
