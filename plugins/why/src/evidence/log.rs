//! A controller's log, joined to the objects that its lines name.

use std::{
    borrow::Cow,
    collections::HashMap,
    ops::Range,
    sync::{Arc, LazyLock},
};

use jiff::Timestamp;
use kubectl_capi_shared::{
    object::Object,
    redact::{self, Echoes},
    text::place_of,
};
use regex::Regex;

use super::{
    log_entry::{Entry, Subject},
    read::Failure,
};
use serde_json::Value;

/// Longer lines are dumps of whole objects.
const LONGEST_LINE: usize = 16 << 10;

#[derive(Debug, Default)]
pub struct Log {
    pub lines: Vec<Line>,
    /// Why it lacks lines that were asked for.
    pub cut: Option<Failure>,
    /// Whether asking for more of it may bring more.
    pub has_more: bool,
    by_name: HashMap<Box<str>, Vec<usize>>,
}

#[derive(Debug)]
pub struct Line {
    /// Most lines share the whole log's, which is then held once.
    text: Arc<str>,
    place: Range<usize>,
    pub time: Option<Timestamp>,
    /// Logged as an error or a warning, or with an error attached.
    pub is_error: bool,
    /// Whether it is in a known format, and not the rest of a multi-line value.
    is_entry: bool,
    message: Box<str>,
    error: Box<str>,
    /// The object being reconciled, or else every object that the line has as a key.
    subjects: Box<[Subject]>,
}

impl Log {
    pub fn parse(text: impl Into<Arc<str>>) -> Self {
        let text: Arc<str> = text.into();
        let mut log = Self::default();
        let mut raw_lines = text.lines();
        while let Some(raw) = raw_lines.next() {
            let mut raw = Cow::from(&raw[..raw.floor_char_boundary(LONGEST_LINE)]);
            // klog sets a multi-line value between `key=<` and a line that starts with `>`.
            while raw.ends_with("=<") {
                let is_error = raw.ends_with(" err=<") || raw.ends_with(" error=<");
                let mut value = String::new();
                let mut bodies = raw_lines.by_ref().map(|line| split_time(line).1);
                let rest = bodies.find_map(|body| {
                    let closing = body.strip_prefix(" >").or_else(|| body.strip_prefix('>'));
                    if closing.is_none() && is_error && value.len() < LONGEST_LINE {
                        value.extend([body.trim(), " "]);
                    }
                    closing
                });
                raw.to_mut().pop();
                raw.to_mut().extend([
                    Value::from(value.trim_end()).to_string().as_str(),
                    rest.unwrap_or_default(),
                ]);
            }
            let line = match raw {
                Cow::Borrowed(raw) => Line::parse(text.clone(), place_of(raw, &text)),
                Cow::Owned(raw) => Line::parse(raw.as_str().into(), 0..raw.len()),
            };
            for subject in &line.subjects {
                let places = log.by_name.entry(subject.name.clone()).or_default();
                if places.last() != Some(&log.lines.len()) {
                    places.push(log.lines.len());
                }
            }
            log.lines.push(line);
        }
        log.lines.shrink_to_fit();
        log
    }

    pub fn remove(&mut self, echoes: &Echoes) {
        for line in &mut self.lines {
            if let Cow::Owned(clean) = echoes.text(line.raw()) {
                (line.place, line.text) = (0..clean.len(), clean.into());
            }
            for text in [&mut line.message, &mut line.error] {
                if let Cow::Owned(clean) = echoes.text(text) {
                    *text = clean.into();
                }
            }
        }
    }

    /// Whether it was cut, and may lack what was logged since then.
    pub fn is_cut_after(&self, time: Option<Timestamp>) -> bool {
        let start = self.lines.iter().find_map(|line| line.time);
        self.cut.is_some() && (start.is_none() || start > time)
    }

    /// The lines about this object, oldest first.
    pub fn about<'a>(&'a self, object: &Object) -> Vec<&'a Line> {
        let is_it = |subject: &Subject| {
            *subject.name == *object.name()
                && (subject.namespace.is_empty() || *subject.namespace == *object.namespace())
                && subject.kind.eq_ignore_ascii_case(&object.kind)
        };
        let lines = self
            .by_name
            .get(object.name())
            .into_iter()
            .flatten()
            .map(|place| &self.lines[*place]);
        lines
            .filter(|line| line.subjects.iter().any(is_it))
            .collect()
    }
}

/// Go prints each frame as a function, and then its file and line.
fn without_stack_trace(text: &str) -> Cow<'_, str> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r" +[^ ]+\.[^ ]+ +[^ ]+\.(?:go|s):[0-9]+(?: \+0x[0-9a-f]+)?")
            .expect("a fixed pattern")
    });
    if text.contains(".go:") {
        FRAME.replace_all(text, "")
    } else {
        text.into()
    }
}

fn split_time(raw: &str) -> (Option<Timestamp>, &str) {
    let (stamp, body) = raw.split_once(' ').unwrap_or((raw, ""));
    stamp.parse().map_or((None, raw), |time| (Some(time), body))
}

impl Line {
    fn parse(text: Arc<str>, place: Range<usize>) -> Self {
        let (time, body) = split_time(&text[place.clone()]);
        let entry = Entry::parse(body);
        let is_entry = entry.is_some();
        let entry = entry.unwrap_or_default();
        let error: Box<str> = entry.error().into();
        Self {
            time,
            is_error: entry.is_error || !error.is_empty(),
            is_entry,
            message: entry.message().into(),
            error,
            subjects: entry.subjects(),
            text: text.clone(),
            place,
        }
    }

    /// Not redacted: quote [`Self::words`].
    pub fn raw(&self) -> &str {
        &self.text[self.place.clone()]
    }

    /// The line without its timestamp, and not redacted.
    pub fn body(&self) -> &str {
        split_time(self.raw()).1
    }

    /// The error, or else the message, redacted.
    pub fn words(&self) -> String {
        let is_framework = [
            "Reconciler error",
            "Unhandled Error",
            "Observed a panic",
            "",
        ]
        .contains(&&*self.message);
        let words = match &*self.error {
            _ if !self.is_entry => self.body().trim().to_owned(),
            "" => self.message.to_string(),
            error if is_framework => error.to_owned(),
            error => format!("{}: {error}", self.message),
        };
        redact::text(&without_stack_trace(&words)).into_owned()
    }

    /// Whether it names one object only: the one being reconciled, or a Cluster.
    pub fn has_one_subject(&self) -> bool {
        self.subjects.len() == 1
    }

    pub fn has_no_subject(&self) -> bool {
        self.subjects.is_empty()
    }

    /// Whether a finding could quote it.
    pub fn is_evidence(&self) -> bool {
        !self.subjects.is_empty() || self.is_denial() || self.is_unknown_kind()
    }

    /// Whether it quotes the API server's refusal of a request.
    pub fn is_denial(&self) -> bool {
        self.is_error && self.raw().contains("is forbidden")
    }

    /// Whether it quotes a client's failure to discover a kind.
    pub fn is_unknown_kind(&self) -> bool {
        self.is_error && self.raw().contains("no matches for kind")
    }

    /// Whether it is about an object that `is_ours` accepts by namespace and name, or about none at
    /// all.
    pub fn concerns_only(&self, is_ours: impl Fn(&str, &str) -> bool) -> bool {
        self.subjects.is_empty()
            || self
                .subjects
                .iter()
                .any(|subject| is_ours(&subject.namespace, &subject.name))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_format_joins_the_same_error_to_the_same_object() {
        let machine = Object::from(
            json!({"kind": "FooMachine", "metadata": {"namespace": "ns", "name": "m"}}),
        );
        let other = Object::from(
            json!({"kind": "FooMachine", "metadata": {"namespace": "elsewhere", "name": "m"}}),
        );
        let (head, time) = (
            "E0102 03:04:05.678901       1 f.go:9]",
            "2026-01-02T03:04:05Z",
        );
        let (error, reference) = (r#""no \"disk\"""#, r#"{"name":"m","namespace":"ns"}"#);
        let closing = r#" > controller="foomachine" namespace="ns" name="m""#;
        for body in [
            format!(
                r#"{head} "Reconciler error" err={error} controllerKind="FooMachine" FooMachine="ns/m""#
            ),
            format!(
                r#"{head} Foo "msg"="Reconciler error" "error"={error} "FooMachine"={reference}"#
            ),
            format!(
                "{head} \"Reconciler error\" err=<\n{time} \tno\n{time} \t\"disk\"\n{time} \
                 {closing}"
            ),
            format!(
                r#"{{"ts":1.7e12,"msg":"Reconciler error","err":{error},"FooMachine":{reference}}}"#
            ),
            format!(
                "1.7e9\tERROR\tReconciler error\t{{\"FooMachine\": {reference}, \"error\": \
                 {error}}}"
            ),
        ] {
            let log = Log::parse(format!("{time} {body}\n"));
            let [line] = log.about(&machine)[..] else {
                panic!("not joined: {body}")
            };
            assert!(
                line.is_error && line.time.is_some() && log.about(&other).is_empty(),
                "{body}"
            );
            assert_eq!(line.words(), "no \"disk\"");
            assert_eq!(
                Log::parse(line.raw()).about(&machine)[0].words(),
                line.words(),
                "a saved line reads the same"
            );
        }
    }
}
