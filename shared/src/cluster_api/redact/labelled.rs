//! Credentials that the name before them gives away: in JSON, YAML, INI, XML, a URL's query, a
//! command line, or what Go and Python print.

use std::ops::Range;

use super::names;
use crate::base::text::place_of;
use crate::text::head;

/// What errors say after "password:" or "--token".
const PROSE: &str = "\
    argument authentication cannot denied empty error expired failed false forbidden incorrect \
    invalid is missing must nil none not null option required timeout true unable unauthorized \
    unknown";
/// The API server's words between a field's name and its value.
const FIELD_ERRORS: [&str; 3] = [
    "Invalid value: ",
    "Unsupported value: ",
    "Duplicate value: ",
];
const QUOTES: [char; 3] = ['"', '\'', '`'];

pub fn find(text: &str) -> Vec<Range<usize>> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let mut found: Vec<Range<usize>> = Vec::new();
    for name in text.split(|c| !is_in_name(c)).filter(|name| name.len() > 1) {
        let Range { start, end } = place_of(name, text);
        if found.last().is_some_and(|last| start < last.end) {
            continue;
        }
        let label = Label {
            before: &text[..start],
            name,
        };
        found.extend(label.value(&text[end..]).map(|it| place_of(it, text)));
    }
    found
}

struct Label<'a> {
    before: &'a str,
    name: &'a str,
}

impl Label<'_> {
    fn value<'t>(&self, after: &'t str) -> Option<&'t str> {
        let goes_on = after.starts_with([':', '=', ' ', '>', '\\', '"', '\'', '\t', '\n', ',']);
        if !goes_on || !self.is_telling(after) {
            return None;
        }
        if self.before.ends_with('<') {
            let (_, inner) = after.split('<').next()?.split_once('>')?;
            return Some(inner).filter(|it| !it.starts_with(' '));
        }
        let in_pair = after_value_key(after);
        let after = in_pair.unwrap_or(after);
        let rest = after.trim_start_matches('\\');
        let rest = rest.strip_prefix(QUOTES).unwrap_or(after);
        let rest = rest.trim_start_matches(' ');
        let mut separators = [":=", "=>", "=", ":"].into_iter();
        let Some((separator, rest)) = separators.find_map(|it| Some((it, rest.strip_prefix(it)?)))
        else {
            return self.after_a_space(after.strip_prefix([' ', '\t'])?);
        };
        let is_spaced = rest.starts_with(char::is_whitespace);
        let rest = rest.trim_start();
        let in_field_error = FIELD_ERRORS.iter().find_map(|it| rest.strip_prefix(it));
        // Go prints a header's values, and any other list, in brackets.
        let rest = in_field_error.unwrap_or(rest).trim_start_matches('[');
        let may_be_prose = separator == ":" && is_spaced && in_field_error.is_none();
        if let Some((value, rest)) = quoted(rest) {
            let is_reason = may_be_prose && self.is_in_sentence() && is_words(value);
            return (!is_reason && !self.names_a_secret(value, rest)).then_some(value);
        }
        let (value, rest) = bare(rest)?;
        let is_kept = match (may_be_prose, is_spaced) {
            (true, _) => self.is_prose(value, rest),
            // An ARN, an image or a host.
            (_, false) if separator == ":" => {
                in_pair.is_none() && self.before.ends_with([':', '/'])
            }
            // An empty value, and then the next name.
            (_, true) => !after.starts_with(' ') && value.contains('='),
            _ => false,
        };
        (!is_kept && !self.names_a_secret(value, rest)).then_some(value)
    }

    fn is_telling(&self, after: &str) -> bool {
        let is_in_query = self.before.ends_with(['?', '&']) && after.starts_with('=');
        // Go's print of a spec, as in a webhook's refusal.
        let is_file = ["Content", "UserData", "ValuesTemplate"].contains(&self.name)
            && after.trim_start_matches([':', '\\']).starts_with('"');
        (is_in_query && ["key", "code"].contains(&self.name))
            || is_file
            || self.is_key_in_words()
            || (names::is_credential(self.name) && !names::ends_with(self.name, "kubeconfig"))
            || names::ends_with(self.name, "userdata") && !after.starts_with([':', ' '])
    }

    fn is_key_in_words(&self) -> bool {
        let kinds = ["access", "api", "encryption", "license", "private"];
        self.name.eq_ignore_ascii_case("key")
            && kinds.iter().any(|kind| names::ends_with(self.before, kind))
    }

    /// `--token VALUE`, or `with password "VALUE"`.
    fn after_a_space<'t>(&self, rest: &'t str) -> Option<&'t str> {
        let is_flag = self.name.starts_with("--");
        let is_password = names::is_password(self.name) && self.name != "pass";
        let is_token = self.name.eq_ignore_ascii_case("token") || self.is_key_in_words();
        if !is_flag && !is_password && !is_token && !rest.starts_with("is ") {
            return None;
        }
        let rest = rest.strip_prefix("is ").unwrap_or(rest);
        if let Some((value, _)) = quoted(rest) {
            return Some(value).filter(|value| is_flag || is_password || !is_words(value));
        }
        let (value, _) = bare(rest).filter(|(value, _)| !value.starts_with('-'))?;
        let is_value = if is_flag {
            value.len() > 3 && !is_listed_prose(value)
        } else {
            value.len() > 7 && !is_words(value) && !value.contains('/')
        };
        is_value.then_some(value)
    }

    /// Whether the name is a sentence's last word, as in "failed to get token".
    fn is_in_sentence(&self) -> bool {
        self.follows_a_word() && !names::is_password(self.name)
    }

    fn follows_a_word(&self) -> bool {
        let before = self.before.strip_suffix(' ');
        before.is_some_and(|before| before.ends_with(char::is_alphabetic))
    }

    /// Whether what follows a colon is the rest of an error, and no value.
    fn is_prose(&self, value: &str, rest: &str) -> bool {
        let goes_on = rest.starts_with(' ') && rest[1..].starts_with(|c: char| c != '\\');
        let is_status = value.len() == 3 && value.bytes().all(|byte| byte.is_ascii_digit());
        let is_link = value.contains("://") || value.starts_with('/') || value.contains("\":");
        if rest.starts_with(':') || is_status || is_link || is_listed_prose(value) {
            return true;
        }
        let goes_on = goes_on || rest.starts_with(',');
        let is_in_prose = if names::is_password(self.name) {
            goes_on && self.follows_a_word()
        } else {
            goes_on || self.follows_a_word()
        };
        is_words(value) && is_in_prose
    }

    /// "Secret" is also a kind, and what follows may be an object's name.
    fn names_a_secret(&self, value: &str, rest: &str) -> bool {
        let is_in_path = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.' | '/');
        let is_of_the_kind = names::ends_with(self.name, "secret")
            && !names::ends_with(self.name, "clientsecret")
            && value.chars().all(is_in_path);
        is_of_the_kind
            && (value.matches('/').count() == 1
                || rest.starts_with(" not found")
                || (self.name.eq_ignore_ascii_case("secret")
                    && self.is_in_sentence()
                    && value.contains('-')))
    }
}

/// In a pair such as `{"name": "TOKEN", "value": "x"}`, what follows the second key.
fn after_value_key(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_whitespace() || "\\\"',".contains(c));
    let rest = rest.strip_prefix("value").or(rest.strip_prefix("Value"));
    rest.filter(|rest| rest.starts_with([':', '=', '\\', '"', '\'']))
}

/// A quoted value, at any depth of escaping, and what follows it. One that was cut short runs to
/// the end of its line.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let depth = text.len() - text.trim_start_matches('\\').len();
    let inner = text[depth..].strip_prefix(QUOTES)?;
    // That quote closes the message that the name ends.
    if inner.starts_with([' ', ',', '}']) {
        return None;
    }
    let (quote, mut escapes) = (text.as_bytes()[depth], 0);
    for (at, byte) in inner.bytes().enumerate() {
        if byte == b'\n' || (byte == quote && escapes % (2 * depth + 2) == depth) {
            let end = if byte == quote { at - depth } else { at };
            return Some((&inner[..end], &inner[at + 1..]));
        }
        escapes = if byte == b'\\' { escapes + 1 } else { 0 };
    }
    Some((inner, ""))
}

/// A value without quotes, and what follows it.
fn bare(text: &str) -> Option<(&str, &str)> {
    const LONGEST: usize = 1024;
    let word = head(text, LONGEST)
        .split(|c: char| c.is_whitespace() || "\"\\".contains(c))
        .next()?;
    let value = word.trim_end_matches([',', ';', ':', '.', ')', ']', '}', '\'']);
    let is_structure = value.starts_with(['{', '(', '<']) || value.starts_with("&{");
    let is_unset = ["", "false", "nil", "null", "true"].contains(&value);
    (!is_unset && !is_structure).then(|| (value, &text[value.len()..]))
}

fn is_words(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_alphabetic() || " '_-.,".contains(c))
}

fn is_listed_prose(word: &str) -> bool {
    PROSE.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}
