//! `--explain` and the reference page, both from the diagnoses' own text.

use kubectl_capi_shared::{
    output::{Output, Tone},
    report::{API_VERSION, Exit},
};
use serde::Serialize;

use crate::diagnoses::{self, Diagnosis};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Explanations {
    api_version: &'static str,
    kind: &'static str,
    items: Vec<&'static Diagnosis>,
}

fn sorted() -> Vec<&'static Diagnosis> {
    let mut all: Vec<_> = diagnoses::ALL.iter().collect();
    all.sort_by_key(|diagnosis| diagnosis.code);
    all
}

fn paragraphs(diagnosis: &Diagnosis) -> impl Iterator<Item = String> {
    diagnosis.explanation.split("\n\n").map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "))
}

pub fn show(output: &Output, code: Option<&str>) -> Exit {
    let items = sorted().into_iter().filter(|diagnosis| code.is_none_or(|code| code == diagnosis.code)).collect();
    output.show(&Explanations { api_version: API_VERSION, kind: "ExplanationList", items }, Exit::Ok, |page, list| {
        match list.items[..] {
            [diagnosis] => {
                page.paragraph(Tone::Strong, &format!("{}: {}", diagnosis.code, diagnosis.title));
                for paragraph in paragraphs(diagnosis) {
                    page.blank();
                    page.paragraph(Tone::Plain, &paragraph);
                }
            }
            _ => page.table(
                &["CODE", "MEANING"],
                list.items.iter().map(|d| vec![(Tone::Busy, d.code.into()), (Tone::Plain, d.title.into())]),
            ),
        }
    })
}

/// The text of `docs/findings.md`.
pub fn reference_page() -> String {
    let mut page = String::from(
        "# Findings of `why`\n\n\
         <!-- Generated from plugins/why/src/diagnoses. To update: UPDATE_DOCS=1 cargo test findings -->\n\n\
         `kubectl capi why --explain CODE` prints the same text. Codes are stable, and `--ignore` takes them.\n",
    );
    for diagnosis in sorted() {
        page.extend(
            [format!("\n## {}\n\n{}.\n", diagnosis.code, diagnosis.title)]
                .into_iter()
                .chain(paragraphs(diagnosis).map(|text| format!("\n{text}\n"))),
        );
    }
    page
}
