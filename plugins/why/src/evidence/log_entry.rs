//! One line of a controller's log, in klog's text format, klogr's, zap's or JSON.

use std::borrow::Cow;

use serde_json::Value;

#[derive(Default)]
pub struct Entry<'t> {
    /// By its level alone.
    pub is_error: bool,
    /// The message, where it has no key.
    bare: Cow<'t, str>,
    pairs: Vec<(Cow<'t, str>, Cow<'t, str>)>,
}

/// An object that a line is about.
#[derive(Debug)]
pub struct Subject {
    /// In lower case.
    pub kind: Box<str>,
    pub namespace: Box<str>,
    pub name: Box<str>,
}

impl<'t> Entry<'t> {
    pub fn parse(body: &'t str) -> Option<Self> {
        klog(body).or_else(|| json(body)).or_else(|| console(body))
    }

    /// The value of the first key that is one of these.
    fn get(&self, keys: &[&str]) -> Option<&str> {
        let pair = self.pairs.iter().find(|(key, _)| keys.contains(&&**key))?;
        Some(&pair.1)
    }

    pub fn message(&self) -> &str {
        self.get(&["msg", "message"]).unwrap_or(&self.bare)
    }

    /// Empty if it has none.
    pub fn error(&self) -> Cow<'_, str> {
        let panic = || Some(format!("panic: {}", self.get(&["panic"])?).into());
        let error = self.get(&["err", "error"]).map(Cow::from);
        error.or_else(panic).unwrap_or_default()
    }

    /// The object being reconciled, or else every object that the line has as a key.
    pub fn subjects(&self) -> Box<[Subject]> {
        let get = |key: &str| self.get(&[key]);
        let subject = |kind: &str, path: &str| {
            let (namespace, name) = path
                .split_once('/')
                .unwrap_or((get("namespace").unwrap_or_default(), path));
            Subject {
                kind: kind.to_lowercase().replace(['-', '_'], "").into(),
                namespace: namespace.into(),
                name: name.into(),
            }
        };
        // The framework's lines name only the reconciled object.
        let reconciled = get("controllerKind")
            .or_else(|| get("reconciler kind"))
            .or_else(|| get("controller"));
        if let Some((kind, path)) =
            reconciled.and_then(|kind| Some((kind, get(kind).or_else(|| get("name"))?)))
        {
            return [subject(kind, path)].into();
        }
        let names_a_kind = |key: &str| {
            key.starts_with(char::is_uppercase)
                || ["cluster", "machine"]
                    .iter()
                    .any(|noun| key.to_ascii_lowercase().contains(noun))
        };
        let keyed = (self.pairs.iter())
            .filter(|(key, value)| names_a_kind(key) && !value.is_empty() && !value.contains(' '));
        keyed.map(|(key, value)| subject(key, value)).collect()
    }
}

/// `E0102 03:04:05.678901 1 f.go:9] "message" key="value"`, or klogr's `Name "msg"="message"
/// "key"="value"`.
fn klog(body: &str) -> Option<Entry<'_>> {
    let [
        level @ (b'I' | b'W' | b'E' | b'F'),
        month,
        _,
        _,
        day,
        b' ',
        ..,
    ] = body.as_bytes()
    else {
        return None;
    };
    let mut rest = body
        .split_once("] ")
        .filter(|_| month.is_ascii_digit() && day.is_ascii_digit())?
        .1
        .trim_start();
    let (mut message, mut pairs) = (None, Vec::new());
    // `contains` is many times faster than `find`, and most logs are not klogr's.
    let key = Some("\"msg\"=").filter(|key| rest.contains(key));
    if let Some(at) = key.and_then(|key| rest.find(key)) {
        rest = &rest[at..];
    } else if !rest.starts_with('"') {
        (message, rest) = (Some(rest.into()), "");
    }
    while !rest.is_empty() {
        let (word, after) = token(rest, b'=');
        rest = match after.strip_prefix('=') {
            Some(after) => {
                let (value, after) = token(after, b' ');
                pairs.push((word, value));
                after
            }
            None => {
                message.get_or_insert(word);
                after
            }
        }
        .trim_start();
    }
    Some(Entry {
        is_error: *level != b'I',
        bare: message.unwrap_or_default(),
        pairs,
    })
}

/// One quoted string, JSON value or bare word, and what follows it. It always advances, unless
/// `end` comes first.
fn token(text: &str, end: u8) -> (Cow<'_, str>, &str) {
    if let Some(inner) = text.strip_prefix('"') {
        return quoted(inner);
    }
    if text.starts_with(['{', '[']) {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        if let Some(Ok(value)) = values.next() {
            return (flat(&value).into(), &text[values.byte_offset()..]);
        }
    }
    let length = text.bytes().position(|byte| byte == end || byte == b' ');
    let (word, rest) = text.split_at(length.unwrap_or(text.len()));
    (word.into(), rest)
}

/// The text up to the closing quote, without its escapes, and what follows that quote.
fn quoted(text: &str) -> (Cow<'_, str>, &str) {
    if let Some((plain, rest)) = text.split_once('"')
        && !plain.contains('\\')
    {
        return (plain.into(), rest);
    }
    let (mut value, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        match c {
            '"' => break,
            '\\' => value.extend(
                chars
                    .next()
                    .map(|c| if matches!(c, 'n' | 't' | 'r') { ' ' } else { c }),
            ),
            c => value.push(c),
        }
    }
    (value.into(), chars.as_str())
}

/// A value as klog's text format would have it: a reference is `namespace/name`.
fn flat(value: &Value) -> String {
    match (
        value.as_str(),
        value["namespace"].as_str(),
        value["name"].as_str(),
    ) {
        (Some(text), ..) | (_, None, Some(text)) => text.to_owned(),
        (_, Some(namespace), Some(name)) => format!("{namespace}/{name}"),
        _ => String::new(),
    }
}

fn json(body: &str) -> Option<Entry<'static>> {
    let fields: serde_json::Map<String, Value> =
        serde_json::from_str(body.starts_with('{').then_some(body)?).ok()?;
    let level = fields
        .get("level")
        .or_else(|| fields.get("severity"))
        .and_then(Value::as_str)
        .unwrap_or_default();
    let level = level.to_ascii_lowercase();
    let is_error = ["err", "warn", "fatal", "panic", "dpanic"]
        .iter()
        .any(|start| level.starts_with(start));
    let pair = |(key, value): (String, Value)| (key.into(), flat(&value).into());
    Some(Entry {
        is_error,
        pairs: fields.into_iter().map(pair).collect(),
        ..Entry::default()
    })
}

/// zap's console format, the default of a new kubebuilder project: `TIME ERROR message {json}`,
/// between tabs.
fn console(body: &str) -> Option<Entry<'_>> {
    let parts: Vec<&str> = body.split('\t').collect();
    let [_, level @ ("INFO" | "WARN" | "ERROR"), .., message, fields] = parts[..] else {
        return None;
    };
    Some(Entry {
        is_error: level != "INFO",
        bare: message.into(),
        pairs: json(fields)?.pairs,
    })
}
