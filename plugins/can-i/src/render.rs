//! The report as text.

use kubectl_capi_shared::{
    output::{Page, Tone},
    rbac::{Access, Subject},
    report::{Finding, Severity},
    text::{count, some_of},
};

use crate::{
    report::{Check, Holder, Outcome, Report, Verdict},
    wording::{self, distinct, grouped},
};

/// Past this, a table shows only what is wrong.
const MOST_ROWS: usize = 16;
const MOST_PROBLEMS: usize = 40;
const MOST_CAUSES: usize = 4;
const MOST_NOTES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout<'a> {
    Question,
    Pasted,
    Profile(&'a str),
    Providers,
    Who,
}

pub fn render(page: &mut Page, report: &Report, layout: Layout) {
    let (tone, headline) = headline(report, layout);
    page.headline(tone, &headline, &report.source);
    let checks = &report.body.checks;
    let has_table = match layout {
        Layout::Question | Layout::Pasted => grouped(checks, row_key).len() > 1,
        Layout::Profile(_) | Layout::Providers | Layout::Who => true,
    };
    match layout {
        Layout::Who => holders(page, &report.body.holders),
        Layout::Providers => providers(page, checks),
        _ if has_table => table(page, checks),
        _ => {}
    }
    page.blank();
    causes(page, &report.findings, has_table);
    page.blank();
    if !has_table && report.verdict != Verdict::NotRbac {
        grants(page, checks);
    }
    let is_in_table = |finding: &Finding| has_table && finding.code == "also-denied";
    let notes = report.findings.iter().filter(|finding| finding.severity != Severity::Error && !is_in_table(finding));
    for note in notes.take(MOST_NOTES) {
        page.item(note.severity.into(), &note.summary);
    }
    page.gaps(&report.gaps);
}

fn headline(report: &Report, layout: Layout) -> (Tone, String) {
    let deciding = || report.body.checks.iter().filter(|check| !check.optional);
    let (all, missing) = (deciding().count(), deciding().filter(|check| check.result == Outcome::Denied).count());
    let who = wording::subject(&report.body.subject);
    match (report.verdict, layout) {
        (Verdict::Allowed, Layout::Who) => {
            let holders = &report.body.holders;
            let asked: Vec<&Access> = distinct(holders.iter().flat_map(|holder| &holder.may));
            let subjects = count(distinct(holders.iter().map(|holder| &holder.subject)).len(), "subject");
            (Tone::Good, format!("{subjects} may {}", some_of(asked.iter().map(ToString::to_string), 1)))
        }
        (Verdict::Unknown, Layout::Who) => (Tone::Unsure, "This list is incomplete".into()),
        (Verdict::Allowed, Layout::Profile(tool)) => (Tone::Good, format!("{who} has all that {tool} needs")),
        (Verdict::Denied, Layout::Profile(tool)) => {
            (Tone::Bad, format!("{who} lacks {missing} of the {} for {tool}", count(all, "permission")))
        }
        (Verdict::Allowed, Layout::Providers) => (Tone::Good, "Every controller has its permissions".into()),
        (Verdict::Denied, Layout::Providers) => {
            (Tone::Bad, format!("Controllers lack {}", count(missing, "permission")))
        }
        (Verdict::Allowed, Layout::Pasted) => (Tone::Good, "Allowed now".into()),
        (Verdict::Allowed, _) => (Tone::Good, "Allowed".into()),
        (Verdict::Denied, _) => (Tone::Bad, "Denied".into()),
        (Verdict::NotRbac, _) => (Tone::Bad, "Refused, but not for want of a Role".into()),
        (Verdict::Unknown, Layout::Pasted) => (Tone::Unsure, "Denied then; not known now".into()),
        (Verdict::Unknown, _) => (Tone::Unsure, "Not known".into()),
    }
}

/// Each cause in full, or beside a table as a list with the fixes that they share.
fn causes(page: &mut Page, findings: &[Finding], briefly: bool) {
    let causes: Vec<_> = findings.iter().filter(|finding| finding.severity == Severity::Error).collect();
    let shown = &causes[..causes.len().min(MOST_CAUSES)];
    let briefly = causes.len() > 1 && (briefly || causes.iter().all(|cause| cause.fix == causes[0].fix));
    for cause in shown {
        if briefly {
            page.item(Tone::Bad, &cause.summary);
        } else {
            page.blank();
            page.finding(cause);
        }
    }
    if shown.len() < causes.len() {
        page.item(Tone::Bad, &format!("{}; -o json lists them", count(causes.len() - shown.len(), "more cause")));
    }
    if briefly {
        let fixes = grouped(shown.iter().flat_map(|cause| &cause.fix), |fix| (&fix.text, &fix.command));
        page.blank();
        page.fixes(&Finding { fix: fixes.into_iter().map(|alike| alike[0].clone()).collect(), ..causes[0].clone() });
    }
}

/// What is allowed, and by which binding.
fn grants(page: &mut Page, checks: &[Check]) {
    let allowed = checks.iter().filter(|check| check.result == Outcome::Allowed);
    for alike in grouped(allowed, |check| (&check.reason, &check.access.name)) {
        let first = alike[0];
        let why = match (&first.binding, &first.role) {
            (Some(binding), Some(role)) => format!(": {} binds {}", wording::object(binding), wording::object(role)),
            _ if first.reason.is_empty() => String::new(),
            _ => format!(": {}", first.reason),
        };
        let what = first.access.with_verb(&some_of(wording::verbs(alike.iter().map(|check| &check.access)), 8));
        page.item(Tone::Good, &format!("{} may {what}{why}.", wording::subject(&Subject::new(&first.user))));
    }
}

fn row_key<'a>(check: &&'a Check) -> (&'a str, String, &'a str) {
    (&check.user, check.access.target(), &check.access.namespace)
}

/// The worst of some checks, and those that are so.
fn worst<'a>(checks: &[&'a Check]) -> (Tone, Vec<&'a Check>) {
    let tone = |check: &Check| match check.result {
        Outcome::Denied if check.optional => Tone::Warn,
        Outcome::Denied => Tone::Bad,
        Outcome::Unknown => Tone::Unsure,
        Outcome::Allowed => Tone::Good,
    };
    let present = |wanted: &Tone| checks.iter().any(|check| tone(check) == *wanted);
    let worst = [Tone::Bad, Tone::Unsure, Tone::Warn].into_iter().find(present).unwrap_or(Tone::Good);
    (worst, checks.iter().copied().filter(|check| tone(check) == worst).collect())
}

fn table(page: &mut Page, checks: &[Check]) {
    let mut rows: Vec<_> = grouped(checks, row_key).iter().map(|alike| worst(alike)).collect();
    let all = rows.len();
    rows.sort_by_key(|(tone, _)| {
        [Tone::Bad, Tone::Unsure, Tone::Warn, Tone::Good].iter().position(|known| known == tone)
    });
    if all > MOST_ROWS && rows[0].0 != Tone::Good {
        rows.retain(|(tone, _)| *tone != Tone::Good);
    }
    rows.truncate(if rows.iter().all(|(tone, _)| *tone == Tone::Good) { MOST_ROWS } else { MOST_PROBLEMS });
    let has_users = checks.iter().any(|check| check.user != checks[0].user);
    let row = |(tone, alike): &(Tone, Vec<&Check>)| {
        let Check { access, user, .. } = alike[0];
        // Groups are long, so one is shown only where it tells two rows apart.
        let is_ambiguous =
            checks.iter().any(|other| other.access.resource == access.resource && other.access.group != access.group);
        let resource =
            if is_ambiguous || access.resource.is_empty() { access.target() } else { access.rule_resource() };
        let mut result = wording::verbs(alike.iter().map(|check| &check.access)).join(", ");
        let purposes = distinct(alike.iter().map(|check| &check.needed_for).filter(|purpose| !purpose.is_empty()));
        if *tone != Tone::Good && !purposes.is_empty() {
            result +=
                &format!(" ({}for {})", if *tone == Tone::Warn { "optional, " } else { "" }, some_of(purposes, 1));
        }
        let scope = if access.namespace.is_empty() { "(cluster)" } else { &access.namespace };
        let user = has_users.then(|| (Tone::Plain, short_user(user)));
        let cells =
            [(Tone::Plain, resource), (Tone::Plain, scope.to_owned()), (*tone, format!("{} {result}", tone.mark()))];
        user.into_iter().chain(cells).collect()
    };
    page.table(&["USER", "RESOURCE", "NAMESPACE", "VERBS"][usize::from(!has_users)..], rows.iter().map(row));
    if rows.len() < all {
        page.paragraph(Tone::Faint, &format!("and {}; -o json lists them", count(all - rows.len(), "more row")));
    }
}

fn short_user(user: &str) -> String {
    match Subject::new(user).as_service_account() {
        Some((namespace, name)) => format!("{namespace}/{name}"),
        None => user.to_owned(),
    }
}

fn providers(page: &mut Page, checks: &[Check]) {
    let row = |alike: Vec<&Check>| {
        let (tone, those) = worst(&alike);
        let result = match tone {
            Tone::Good => format!("all {} allowed", alike.len()),
            Tone::Unsure => format!("{} of {} not known", those.len(), alike.len()),
            _ => {
                let resources = some_of(distinct(those.iter().map(|check| check.access.rule_resource())), 3);
                format!("{} of {} denied, on {resources}", those.len(), alike.len())
            }
        };
        vec![(Tone::Plain, alike[0].needed_for.clone()), (tone, format!("{} {result}", tone.mark()))]
    };
    page.table(
        &["PROVIDER", "PERMISSIONS"],
        grouped(checks, |check| (&check.needed_for, &check.user)).into_iter().map(row),
    );
}

fn holders(page: &mut Page, holders: &[Holder]) {
    let asked = distinct(holders.iter().flat_map(|holder| &holder.may)).len();
    let row = |Holder { subject, binding, role, may }: &Holder| {
        let mut through = match binding.as_ref().zip(role.as_ref()) {
            Some((binding, role)) if binding.name == role.name => wording::object(binding),
            Some((binding, role)) => format!("{} ({role})", wording::object(binding)),
            None => "skips authorization".into(),
        };
        if may.len() < asked {
            through += &format!(
                "; only {}",
                some_of(may.iter().map(|access| format!("{} {}", access.verb, access.resource)), 3)
            );
        }
        (String::new(), wording::object(subject), Tone::Plain, through)
    };
    page.outline(&holders.iter().map(row).collect::<Vec<_>>());
}
