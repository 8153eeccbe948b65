//! Small helpers for wording, and for showing text that came from a cluster or a file.

use std::{borrow::Cow, io::ErrorKind};

use jiff::Timestamp;

/// Control and direction-changing characters, which could repaint or reorder a terminal's lines.
pub(crate) fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Where a slice of `text` stands in it.
pub fn place_of(part: &str, text: &str) -> std::ops::Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Makes text safe for one line of a terminal.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let visible = |c| match c {
        '\n' | '\t' | '\r' => ' ',
        c if is_unsafe(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(visible).collect::<String>().into()
}

/// Quotes one word for a POSIX shell.
pub fn quote(word: &str) -> Cow<'_, str> {
    if !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:=@,+%".contains(c))
    {
        return word.into();
    }
    format!("'{}'", clean(word).replace('\'', r"'\''")).into()
}

/// One line of at most `limit` characters. The middle is cut out, since an error chain ends with
/// its cause.
pub fn shorten(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let length = line.chars().count();
    if length <= limit {
        return line;
    }
    let head: String = line.chars().take(limit / 3).collect();
    let tail: String = line
        .chars()
        .skip(length - (limit - limit / 3).saturating_sub(1))
        .collect();
    // Whole words, where there are words.
    match (head.rfind(' '), tail.find(' ')) {
        (Some(end), Some(start)) => format!("{}…{}", &head[..=end], &tail[start..]),
        _ => format!("{head}…{tail}"),
    }
}

/// At most `bytes` of the text, in whole words, with a mark where its end was cut off.
pub fn clip(text: &str, bytes: usize) -> String {
    match head(text, bytes) {
        whole if whole.len() == text.len() => whole.to_owned(),
        start => format!(
            "{} …",
            start.rsplit_once(' ').map_or(start, |(kept, _)| kept)
        ),
    }
}

/// Whether `text` holds `part` whole, and not inside a longer word or name.
pub fn has_whole(text: &str, part: &str) -> bool {
    let is_joined = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    text.match_indices(part).any(|(at, _)| {
        let joins_before = part.starts_with(is_joined) && text[..at].ends_with(is_joined);
        let joins_after =
            part.ends_with(is_joined) && text[at + part.len()..].starts_with(is_joined);
        !joins_before && !joins_after
    })
}

/// The start of `text`, at most `bytes` long.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The end of `text`, at most `bytes` long.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Why an I/O operation failed, in lower case and without the error's number.
pub fn io_reason(error: &std::io::Error) -> String {
    match error.kind() {
        // Each system has its own words for these, and `is_io_kind` must recognise them.
        kind @ (ErrorKind::ConnectionRefused | ErrorKind::PermissionDenied)
            if error.raw_os_error().is_some() =>
        {
            kind.to_string()
        }
        _ => {
            let text = error.to_string();
            text.split_once(" (os error")
                .map_or(text.clone(), |(words, _)| words.to_lowercase())
        }
    }
}

/// Whether [`io_reason`] made `reason` of a refused connection or a denied permission, as `kind`
/// says. The released error types have room only for the text.
pub(crate) fn is_io_kind(reason: &str, kind: ErrorKind) -> bool {
    reason == kind.to_string()
}

/// A length of time as kubectl shows ages: `45s`, `21m`, `3h`, `12d`.
pub fn age(from: Timestamp, to: Timestamp) -> String {
    match (to.as_second() - from.as_second()).max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// The regular English plural of a noun or a kind.
pub fn plural(noun: &str) -> String {
    match noun
        .strip_suffix('y')
        .filter(|stem| !stem.ends_with(['a', 'e', 'o']))
    {
        Some(stem) => format!("{stem}ies"),
        None if noun.ends_with(['s', 'x']) => format!("{noun}es"),
        None => format!("{noun}s"),
    }
}

/// `1 Machine`, `2 Machines`, `2 HelmChartProxies`.
pub fn count(n: usize, noun: &str) -> String {
    if n == 1 {
        format!("1 {noun}")
    } else {
        format!("{n} {}", plural(noun))
    }
}

/// `a, b and 3 more`.
pub fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names: Vec<String> = names
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect();
    if names.len() > most + 1 {
        let rest = names.split_off(most).len();
        names.push(format!("{rest} more"));
    }
    match names.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// Up to three candidates that `typed` may have meant, the nearest first.
pub fn near<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    const LONGEST_NAME: usize = 512;
    if typed.len() > LONGEST_NAME {
        return Vec::new();
    }
    let typed = typed.to_lowercase();
    let score = |name: &'a str| {
        let lower = name.to_lowercase();
        let distance = strsim::damerau_levenshtein(&typed, &lower);
        let close = distance <= (typed.len() / 4).clamp(1, 3)
            || (typed.len() > 3 && lower.contains(&typed));
        close.then_some((distance, name))
    };
    let mut scored: Vec<_> = candidates
        .into_iter()
        .filter(|name| name.len() <= LONGEST_NAME)
        .filter_map(score)
        .collect();
    scored.sort_unstable();
    scored.dedup();
    scored.into_iter().take(3).map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_cannot_reach_the_terminal() {
        assert_eq!(clean("a\x1b[2Jb\nc\u{202e}"), "a\u{fffd}[2Jb c\u{fffd}");
    }

    #[test]
    fn a_quoted_word_stays_one_word() {
        assert_eq!(quote("kube-system/a=b"), "kube-system/a=b");
        assert_eq!(quote("$(rm) 'x'"), r"'$(rm) '\''x'\'''");
        assert_eq!(quote(""), "''");
    }

    #[test]
    fn shortening_keeps_the_end() {
        assert_eq!(
            shorten("failed to  do\nthis and that: no quota", 24),
            "failed … that: no quota"
        );
        assert_eq!(shorten("abcdefghijkl", 6), "ab…jkl");
    }

    #[test]
    fn lists_and_counts_read_as_prose() {
        assert_eq!(some_of(["a", "b", "c", "d"], 2), "a, b and 2 more");
        assert_eq!(some_of(["a", "b", "c"], 2), "a, b and c");
        assert_eq!(
            [count(2, "Proxy"), count(2, "key"), count(0, "Class")],
            ["2 Proxies", "2 keys", "0 Classes"]
        );
    }

    #[test]
    fn near_names_come_nearest_first() {
        assert_eq!(
            near("cluster-2", ["prod", "cluster-01", "cluster-02"]),
            ["cluster-02", "cluster-01"]
        );
    }
}
