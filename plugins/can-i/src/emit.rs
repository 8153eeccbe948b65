//! `--emit-rbac`: the manifest alone on stdout, and all else on stderr.

use kubectl_capi_shared::{
    cli::Format,
    client::Client,
    lists::distinct,
    output,
    rbac::{Access, GROUP},
    report::{Exit, Finding, Severity},
    text::some_of,
};
use serde_json::json;

use crate::{
    codes,
    grant::{Grant, Part},
    inquiry::Ask,
    report::{Report, Verdict},
    server::review_all,
};

/// A warning if the server would not take the grant from this caller.
pub async fn cannot_apply(client: &Client, grant: &Grant) -> Option<Finding> {
    let lacks =
        futures_util::future::join_all(grant.parts.iter().map(|part| lacking(client, part))).await;
    let lacks = some_of(distinct(lacks.into_iter().flatten()), 2);
    let summary =
        format!("You could not apply this grant yourself: {lacks}. Hand it to an administrator.");
    (!lacks.is_empty()).then(|| codes::CANNOT_APPLY.warning(summary))
}

async fn lacking(client: &Client, part: &Part) -> Option<String> {
    let role = part.role_kind().to_lowercase();
    let on = |verb, suffix| {
        Access::new(verb, &format!("{role}{suffix}.{GROUP}")).within(&part.namespace)
    };
    let writes = [
        on("create", "s"),
        on("create", "bindings"),
        on("escalate", "s"),
        on("bind", "s").named(&part.name()),
    ];
    let asks: Vec<_> = writes
        .iter()
        .chain(&part.accesses)
        .map(|access| Ask::new(None, access.clone()))
        .collect();
    let refused: Vec<_> = review_all(client, &asks)
        .await
        .iter()
        .map(|answer| answer.is_denied())
        .collect();
    match &refused[..] {
        [true, ..] => Some(format!("you may not {}", writes[0])),
        [_, true, ..] => Some(format!("you may not {}", writes[1])),
        [_, _, escalate, bind, held @ ..] if (*escalate || *bind) && held.contains(&true) => {
            Some("you do not hold what it grants, and may not escalate and bind".into())
        }
        _ => None,
    }
}

pub fn print(report: &Report, grant: &Grant, format: Option<Format>) -> Exit {
    if let Some(error) = &report.error {
        output::error(error);
        return report.exit_code;
    }
    let manifests = grant.manifests();
    for finding in &report.findings {
        match finding.severity {
            Severity::Warning => output::warning(&finding.summary),
            Severity::Error if report.verdict != Verdict::Denied || manifests.is_empty() => {
                output::note(&finding.summary)
            }
            Severity::Info if codes::SUBJECT_ASSUMED.matches(finding) => {
                output::note(&finding.summary)
            }
            _ => {}
        }
    }
    if report.verdict == Verdict::Unknown {
        for gap in &report.gaps {
            output::warning(&format!("not checked: {} ({})", gap.what, gap.why));
        }
    }
    if manifests.is_empty() {
        output::note(match report.verdict {
            Verdict::Allowed => "Nothing to grant: it is already allowed.",
            Verdict::NotRbac => "No grant was written: this is not about a missing Role.",
            Verdict::Denied | Verdict::Unknown => "No grant was written.",
        });
        return report.exit_code;
    }
    let text = if format == Some(Format::Json) {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": manifests});
        output::as_data(&list, Format::Json)
    } else {
        manifests
            .iter()
            .map(|manifest| output::as_data(manifest, Format::Yaml))
            .collect::<Result<Vec<_>, _>>()
            .map(|documents| documents.join("---\n"))
    };
    match text {
        Ok(text) => output::print(&text, report.exit_code),
        Err(cause) => {
            output::error(&cause);
            Exit::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use kubectl_capi_lab::{Options, Plane, block_on};
    use kubectl_capi_shared::rbac::{Policy, Subject};

    use super::*;

    /// `--emit-rbac` prints only this finding's sentence, so no test of the binary sees its code.
    #[test]
    fn only_a_caller_who_may_not_create_roles_is_told_to_hand_the_grant_on() {
        let plane = Plane::start("mgmt", Options::default());
        let subject = Subject::new("ann");
        let access = Access::new("get", "pods").within("default");
        let grant = Grant::new([(&subject, &access)], &Policy::default());
        let code_for =
            |client: &Client| block_on(cannot_apply(client, &grant)).map(|finding| finding.code);
        assert_eq!(code_for(plane.client()), None);

        let mut as_ann = plane.client().connection().clone();
        as_ann.user.as_user = Some("ann".into());
        assert_eq!(
            code_for(&block_on(Client::new(as_ann)).unwrap()),
            Some("cannot-apply")
        );
    }
}
