//! Keeps credentials out of output, logs and snapshots.

mod certificates;
mod echoes;
mod labelled;
mod names;
mod object;
mod shapes;

use std::{borrow::Cow, fmt, ops::Range};

pub use echoes::{Echoes, Removed};
pub use object::object;

/// What stands in place of a credential.
pub const REDACTED: &str = "REDACTED";

/// A credential. It has no `Display`, and its `Debug` shows nothing.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// The credential itself. Never print or log it.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

/// Removes what looks like a credential from a message or a log line.
pub fn text(text: &str) -> Cow<'_, str> {
    without(text, credentials_in(text))
}

fn credentials_in(text: &str) -> Vec<Range<usize>> {
    const SHORTEST: usize = 8;
    if text.len() < SHORTEST {
        return Vec::new();
    }
    let mut places = labelled::find(text);
    places.extend(shapes::find(text));
    places.retain(|place| !place.is_empty() && !is_redacted(&text[place.clone()]));
    places
}

/// Whether it is our mark, with or without a digest.
fn is_redacted(text: &str) -> bool {
    let is_digest = |rest: &str| rest.len() == 16 && rest.bytes().all(|b| b.is_ascii_hexdigit());
    let rest = text.strip_prefix(REDACTED);
    rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix(':').is_some_and(is_digest))
}

/// The text with one mark for each run of these places, which may overlap.
fn without(text: &str, mut places: Vec<Range<usize>>) -> Cow<'_, str> {
    if places.is_empty() {
        return text.into();
    }
    places.sort_by_key(|place| place.start);
    let (mut clean, mut done) = (String::new(), 0);
    for place in places {
        if place.start > done || clean.is_empty() {
            clean.extend([&text[done..place.start], REDACTED]);
        }
        done = done.max(place.end);
    }
    (clean + &text[done..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_removed_from_text() {
        for (line, expected) in [
            (
                "kubeadm join --token abcdef.0123456789abcdef",
                "kubeadm join --token REDACTED",
            ),
            (
                "GET https://bob:hunter2@127.0.0.1/x",
                "GET https://REDACTED@127.0.0.1/x",
            ),
            (
                r#"body {\"password\":\"hunter2\"}"#,
                r#"body {\"password\":\"REDACTED\"}"#,
            ),
            (
                r#"login token="hunter2" user="a""#,
                r#"login token="REDACTED" user="a""#,
            ),
            ("--client-secret=hunter2 -v", "--client-secret=REDACTED -v"),
            (
                "Authorization: Bearer aaaaaaaaaaaaaaaaaaaa",
                "Authorization: Bearer REDACTED",
            ),
            (
                "a -----BEGIN EC PRIVATE KEY-----\nxx\n-----END EC PRIVATE KEY----- b",
                "a REDACTED b",
            ),
            ("password: hunter2abc", "password: REDACTED"),
            (
                "error executing template string 'a: 'b'\n' on cluster 'c': nil",
                "error executing template string 'REDACTED' on cluster 'c': nil",
            ),
            ("template string 'a: cut sh", "template string 'REDACTED"),
        ] {
            assert_eq!(text(line), expected);
        }
    }

    #[test]
    fn a_labelled_value_goes_whole_in_every_notation() {
        let shapes = r#"
            {User:a Password:% Host:b}
            &Config{Password:"%", Host:"b"}
            map[password:% user:a]
            map[Authorization:[Bearer %%]]
            Authorization: token %
            {'password': '%'}
            password = "%"
            aws_secret_access_key = %
            {"secret": "%"}
            err="body {\"adminPass\":\"a\\\"b %\"}" next="x"
            password: %
            client_secret: % is wrong
            password="two %"
            https://%@127.0.0.1/repo
            https://administrator@vsphere.local:%@127.0.0.1/sdk
            https://a:b/%@127.0.0.1/x
            https://127.0.0.1/blob?sv=2024&sig=%&se=1
            https://127.0.0.1/blob?X-Amz-Signature=%
            AccountName=a;AccountKey=%;Suffix=b
            github_pat_11AAAAAAA0%
            userdata I2Nsb3VkLWNvbmZpZwo%
            <password>%</password>
            <Password type="s">%</Password>
            {"name":"DB_PASSWORD","value":"%"}
            v1.EnvVar{Name:"API_TOKEN", Value:"%"}
            &quot;password&quot;:&quot;%&quot;
            {Name:DB_PASSWORD Value:% ValueFrom:nil}
            Secret:"%"
            invalid API key: %
            ipmitool -U a -P % power
            redis-server --requirepass %
            mysql -h db -p%
            dial root:%@tcp(127.0.0.1:3306)/db
            proxy admin:%@127.0.0.1 refused
            proxyconnect admin:%@proxy.localhost:3128: refused
            spec.password: Invalid value: "%": too short
            login with password % failed
            Files:[]v1.File{Content:"%"}
            refused wJ4lrXUtnF3MI4K7MdE2G3bP7Rf1%"#;
        for shape in shapes.trim().lines().map(str::trim) {
            let line = shape.replace('%', "lettersthen123");
            let clean = text(&line);
            assert!(!clean.contains("letters"), "{shape}: {clean}");
            assert_eq!(text(&clean), clean, "{shape}");
        }
        assert_eq!(text("password: swordfish"), "password: REDACTED");
    }

    #[test]
    fn errors_about_credentials_stay_readable() {
        let lines = r#"
            failed to get token: context deadline exceeded
            Secret="a/b-ca" secret "x" not found
            failed to get secret: prod-2-kubeconfig
            "secret"="team/cloud-1"
            err="failed to get token: " controller="machine"
            cannot fetch token: 401 Unauthorized
            oauth2: cannot fetch token: "invalid_grant"
            acquiring a token: AADSTS7000215: Invalid client secret provided
            get credentials: failed to refresh cached credentials
            spec.password: Required value
            failed to read password: file does not exist
            references non-existent secret key: "policy.yaml"
            the flag --token is required
            on resource: arn:aws:secretsmanager:eu-north-1:123456789012:secret:cluster/4f2a-0
            pulling oci://127.0.0.1:5000/app@sha256:0123456789abcdef0123456789abcdef
            pulling app:v1.2@sha256:0123
            User "oidc:dev@example.com" cannot list resource "secrets"
            ssh://git@127.0.0.1/fleet.git
            /subscriptions/4f2a9c1e-77b0-4c3d-9e5f-0a1b2c3d4e5f/resourceGroups/MC_rg1_aks2_westus2
            Standard_NC24ads_A100_v4 gives InvalidParameterCombinationForEc2Instance"#;
        for line in lines.trim().lines().map(str::trim) {
            assert_eq!(text(line), line);
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            failure_persistence: None,
            ..proptest::test_runner::Config::with_cases(2000)
        })]

        #[test]
        fn no_text_before_a_key_spares_it_or_causes_a_panic(
            start in r#"(password|--token|secret|-p|://|[é"'\\:= <>@\[\n]|a1){0,14}"#
        ) {
            let line = format!("{start} AKIA0123456789ABCDEF");
            let mut spec = serde_json::json!({"args": [start, line], "name": line});
            Removed::new().take_unlisted("spec", &mut spec, &[]);
            proptest::prop_assert!(!(text(&line).into_owned() + &spec.to_string()).contains("AKIA"));
        }
    }
}
