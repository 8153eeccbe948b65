//! What a message is like, judged by its words. No whole message is ever matched.

/// Whether `text` holds any of these lower-case words, in any case.
pub fn has_any(text: &str, words: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// Whether `text` holds this HTTP status by itself, and not as part of an ID or address.
pub fn has_status(text: &str, status: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-./".contains(c));
    words.map(|word| word.trim_end_matches('.')).any(|word| word == status)
}

/// Errors that every healthy cluster logs now and then, and echoes of a connection that is judged elsewhere.
pub fn is_noise(text: &str) -> bool {
    const ALWAYS: &[&str] = &[
        "the object has been modified",
        "context canceled",
        "client rate limiter wait",
        "connection to the workload cluster is down",
        "cluster is not reachable",
        "error getting kubeconfig secret",
        "failed to retrieve kubeconfig secret",
        "cluster is locked",
        "error creating rest config",
        "error getting client",
        "error creating client for remote cluster",
        "failed to create cluster accessor",
        "cannot get remote client",
        "failed to get remote client",
        "cache to be synced",
        "check controller logs",
        "check the controller logs",
    ];
    let is_slow_write = has_any(text, &["failed to patch", "failed to apply"])
        && has_any(text, &["context deadline exceeded"])
        && !has_any(text, &["webhook"]);
    is_slow_write || has_any(text, ALWAYS)
}

/// Whether a reason or message speaks of something going wrong.
pub fn is_failure(text: &str) -> bool {
    const WORDS: &[&str] = &[
        "fail",
        "error",
        "invalid",
        "exhaust",
        "unreachable",
        "notfound",
        "not found",
        "denied",
        "forbidden",
        "exceeded",
        "terminated",
        "stopped",
        "missing",
        "insufficient",
        "unable to",
        "cannot ",
        "could not",
        "couldn't",
        "can't",
        "refused",
        "rejected",
        "unauthorized",
        "not allowed",
        "not permitted",
        "unsupported",
        "not supported",
        "does not exist",
        "do not exist",
        "expired",
        "timed out",
        "timedout",
        "timeout",
        "corrupt",
        "quota",
        "no valid",
        "no available",
        "noavailable",
        "no more",
        "out of",
        "outof",
        "no such",
        "not enough",
        "mismatch",
        "conflict",
        "degraded",
        "panic",
    ];
    has_any(text, WORDS)
}

/// Whether a reason or message only says that something else comes first.
pub fn is_waiting(text: &str) -> bool {
    let start = text.trim_start_matches(['*', ' ']).to_ascii_lowercase();
    ["wait", "pending", "notyet", "not yet"].iter().any(|word| start.starts_with(word))
}

/// How an error is likely to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outlook {
    /// Retrying will not help.
    Permanent,
    Unclear,
    /// It usually passes.
    Passing,
}

pub fn outlook(text: &str) -> Outlook {
    const PASSING: &[&str] = &[
        "deadline exceeded",
        "timeout",
        "timed out",
        "throttl",
        "rate exceeded",
        "rate limit",
        "requestlimitexceeded",
        "toomanyrequests",
        "too many requests",
        "connection reset",
        "connection refused",
        ": eof",
        "unexpected eof",
        "try again",
        "temporar",
        "etcdserver:",
        "service unavailable",
        "serviceunavailable",
        "in progress",
        "dependencyviolation",
        ".notfound",
    ];
    const PERMANENT: &[&str] = &[
        "quota",
        "limitexceeded",
        "limit exceeded",
        "unauthorized",
        "not authorized",
        "forbidden",
        "denied",
        "invalid",
        "unsupported",
        "not supported",
        "authentication",
        "authfailure",
        "no more",
        "exhaust",
        "panic",
        "immutable",
        "expired",
    ];
    match () {
        () if has_any(text, PASSING) => Outlook::Passing,
        () if has_any(text, PERMANENT) => Outlook::Permanent,
        () => Outlook::Unclear,
    }
}

/// The text between `start` and `end`.
pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.split_once(start)?.1.split_once(end).map(|(inner, _)| inner)
}

/// A condition's message on one line, without its bullets.
pub fn flatten(message: &str) -> String {
    let mut line = String::new();
    for part in
        message.lines().map(|part| part.trim_start_matches([' ', '*', '\t']).trim_end()).filter(|part| !part.is_empty())
    {
        if !line.is_empty() {
            line.push_str(if line.ends_with([':', '.']) { " " } else { "; " });
        }
        line.push_str(part);
    }
    line
}

/// An error for a summary: what failed, and the innermost cause. Clouds wrap that in JSON, and Go in prefixes.
pub fn gist(error: &str) -> String {
    const LONGEST: usize = 190;
    let line = flatten(error).replace("\\\"", "\"");
    let inner = ["\"message\": \"", "\"message\":\"", "\"Message\":\"", "\"faultstring\": \""]
        .iter()
        .find_map(|start| between(&line, start, "\""));
    let line = match (inner, line.split_once(": ")) {
        (Some(inner), Some((action, _))) if !action.contains('{') => format!("{action}: {inner}"),
        (Some(inner), _) => inner.to_owned(),
        _ => line,
    };
    let line = [", request id:", " RequestID:", "; status code:"].iter().fold(line, |line, noise| {
        match line.split_once(noise) {
            Some((before, after)) => format!(
                "{before}{}",
                after.trim_start().trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-')
            ),
            None => line,
        }
    });
    let mut parts: Vec<&str> = line.split(": ").collect();
    let is_wrapper = |part: &str| has_any(part, &["failed", "error", "unable"]);
    while parts.len() > 2 && is_wrapper(parts[0]) && (is_wrapper(parts[1]) || parts.join(": ").len() > LONGEST) {
        parts.remove(0);
    }
    kubectl_capi_shared::text::shorten(parts.join(": ").trim_end_matches('.'), LONGEST + 60)
}

/// A message without the names and IDs that differ between objects in the same trouble.
pub fn shape(text: &str) -> String {
    let is_common = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || c == '-' || c == '/');
    text.split(|c: char| c.is_whitespace() || c == '"').filter(is_common).collect::<Vec<_>>().join(" ")
}

/// The major and minor of a Kubernetes version.
pub fn minor(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.trim_start_matches('v').split(['.', '-', '+']).map(str::parse);
    Some((parts.next()?.ok()?, parts.next()?.ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gist_of_a_cloud_error_is_its_inner_message() {
        let error = r#"failed to make a port: got 409: {"E": {"message": "No room on net 7.", "detail": ""}}"#;
        assert_eq!(gist(error), "failed to make a port: No room on net 7");
    }

    #[test]
    fn a_status_inside_an_id_is_none() {
        assert!(has_status("StatusCode: 401, RequestID: 7", "401") && has_status("but got 401.", "401"));
        assert!(!has_status("no room for vm-401 in subnet-0a401f, request 9c2-401-e", "401"));
    }

    #[test]
    fn throttling_passes_and_a_quota_does_not() {
        assert_eq!(outlook("RequestLimitExceeded: slow down"), Outlook::Passing);
        assert_eq!(outlook("VcpuLimitExceeded: ask for more"), Outlook::Permanent);
        assert_eq!(outlook("the disk is odd"), Outlook::Unclear);
    }

    #[test]
    fn messages_that_differ_only_in_names_have_one_shape() {
        assert_eq!(shape("vm \"web-a\" failed, id 41f"), shape("vm \"web-b\" failed, id 9c2"));
        assert_ne!(shape("no image"), shape("no quota"));
    }
}
