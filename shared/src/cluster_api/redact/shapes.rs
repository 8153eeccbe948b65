//! Credentials that their own shape gives away.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::base::text::place_of;

/// Each shape's one group, if it has any, is the credential. Otherwise all of it is.
const SHAPES: &[&str] = &[
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?u:(?s:.*?-----END [A-Z ]*-----|.*))",
    r"#cloud-config(?:\n|\\+n)(?u:(?s:.*))",
    // In base64: a PEM block, a manifest, cloud-config with and without Jinja, a script, gzip.
    r"(?:LS0tLS1CRUdJTi|YXBpVmVyc2lvbjo|I2Nsb3VkLWNvbmZpZ|IyMgdGVtcGxhdGU|IyEv|H4sI)[\w+/=]{8,}",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b",
    // The join token of k3s and RKE2.
    r"\bK10[0-9a-f]{16,}::[\w.:+/=-]+",
    concat!(
        r"\b(?:k8s-aws-v1\.|ya29\.|gh[pousr]_|github_pat_|gl(?:pat|dt|rt)-|xox[abprs]-|hv[sb]\.",
        r"|do[por]_v1_|tskey-|AIza|AGE-SECRET-KEY-|sha256~|dckr_pat_|npm_|[sr]k_live_)[\w.-]{16,}",
    ),
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    // The client secret of Microsoft Entra.
    r"\b[\w.~-]{3}\dQ~[\w.~-]{30,}",
    // A hashed password.
    r"\$(?:[156y]|2[aby]|argon2id?)\$[\w./$=,+-]{12,}",
    r"(?i:authorization)[\x22'\\:= \[]{1,6}[A-Za-z]+ ([\w.~+/=-]*\d[\w.~+/=-]{2,})",
    r"\b(?:[Bb]earer|Basic) ([\w.~+/=-]{16,})",
    // A URL's user: with a password, which may hold anything, or else a token.
    r#"://((?u:[^\s/:"]*:\d*[^\s\d/"][^\s"]*|[^\s/"]{8,}))@"#,
    r#"[\w.-]:((?u:[^\s:"]+))@(?:tcp|unix)\("#,
    // With no scheme, only an IP address or a port tells it from `oidc:name@domain` and an image's digest.
    r#"[\w.-]:((?u:[^\s:"/]+))@(?:\d+(?:\.\d+){3}|(?:localhost|[\w-]+\.[\w.-]+):\d+)\b"#,
    r#"\s(?:-u|--user|--creds)[ =][\w.@-]+:((?u:[^\s"\\]+))"#,
    r#"\b(?:mysql\w*|sshpass|login)(?: [\w.=/:-]+)* -p ?((?u:[^\s"\\]+))"#,
    r#"\bipmitool(?: [\w.=/:-]+)* -P ?((?u:[^\s"\\]+))"#,
    r#"--from-literal[ =][\w.-]+=((?u:[^\s"\\]+))"#,
    // A labelled value whose marks were escaped for a URL, HTML or JSON.
    r"(?i:password|token|secret)(?:%3[ADad]|%22|&quot;|\\u0022)(?:%3[Aa]|%22|&quot;|\\u0022|:)*([\w.~+/!@#$*-]+)",
    // The Helm add-on quotes a chart's whole values in the error about their template.
    r"template string '(?u:(?s:(.*)' on cluster '|(.+)))",
];

static SHAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?-u){}", SHAPES.join("|"))).expect("a fixed pattern"));

/// Below this, a name may pass for random.
const SHORTEST_RANDOM: usize = 20;

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Looking for groups costs more, and most texts have no match.
    let matches = SHAPE.is_match(text).then(|| SHAPE.captures_iter(text));
    let shaped = matches.into_iter().flatten().map(|found| {
        let group = found.iter().skip(1).flatten().next();
        group.unwrap_or(found.get_match()).range()
    });
    shaped.chain(random_words(text))
}

fn random_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/_-".contains(c));
    runs.filter(|run| run.len() >= SHORTEST_RANDOM)
        .flat_map(|run| {
            let whole = is_random(run).then_some(run);
            let parts = run.split('/').filter(|part| is_random(part));
            whole.into_iter().chain(parts)
        })
        .map(|word| place_of(word, text))
}

/// Whether capitals, small letters and digits alternate as in no name. A hex ID has one case only.
fn is_random(word: &str) -> bool {
    let bytes = word.as_bytes();
    let changes = bytes.windows(2).filter(|pair| match (pair[0], pair[1]) {
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (a, b) if a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() => {
            a.is_ascii_digit() != b.is_ascii_digit()
        }
        _ => false,
    });
    let has_enough = |is_of_case: fn(&u8) -> bool| {
        bytes.iter().filter(|byte| is_of_case(byte)).count() * 7 >= bytes.len()
    };
    bytes.len() >= SHORTEST_RANDOM
        && has_enough(u8::is_ascii_uppercase)
        && has_enough(u8::is_ascii_lowercase)
        && changes.count() * 10 >= bytes.len() * 3
}
