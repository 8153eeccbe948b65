//! The flags, beyond a kubeconfig and a context, that chose the source and who asks it.

use std::path::PathBuf;

use kubectl_capi_shared::{cli::ConnectionArgs, journal::Endpoint};
use serde::{Deserialize, Serialize};

/// Kept beside the journal, so that the target's side can print a command that reaches the source.
/// It holds no credential, and is only ever printed: never obeyed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Overrides {
    cluster: Option<String>,
    /// The address itself is the journal's.
    has_server: bool,
    certificate_authority: Option<PathBuf>,
    insecure_skip_tls_verify: Option<bool>,
    tls_server_name: Option<String>,
    user: Option<String>,
    has_token: bool,
    client_certificate: Option<PathBuf>,
    client_key: Option<PathBuf>,
    as_user: Option<String>,
    as_uid: Option<String>,
    as_groups: Vec<String>,
    as_user_extras: Vec<String>,
}

impl Overrides {
    /// None if there are none.
    pub fn of(args: &ConnectionArgs) -> Option<Self> {
        let absolute = |file: &Option<PathBuf>| {
            let file = std::path::absolute(file.as_ref()?).ok()?;
            Some(PathBuf::from(&*file.to_string_lossy()))
        };
        let overrides = Self {
            cluster: args.cluster_entry.clone(),
            has_server: args.server.is_some(),
            certificate_authority: absolute(&args.certificate_authority),
            insecure_skip_tls_verify: args.insecure_skip_tls_verify,
            tls_server_name: args.tls_server_name.clone(),
            user: args.user_entry.clone(),
            has_token: args.token.is_some(),
            client_certificate: absolute(&args.client_certificate),
            client_key: absolute(&args.client_key),
            as_user: args.as_user.clone(),
            as_uid: args.as_uid.clone(),
            as_groups: args.as_group.clone(),
            as_user_extras: args.as_user_extra.clone(),
        };
        (overrides != Self::default()).then_some(overrides)
    }

    /// Whether the context alone would lead to another server.
    pub fn choose_the_server(&self) -> bool {
        self.cluster.is_some() || self.has_server
    }

    /// All the flags that reached `source`. A token is empty.
    pub fn with(self, source: &Endpoint) -> ConnectionArgs {
        ConnectionArgs {
            kubeconfig: source.kubeconfig.as_ref().map(PathBuf::from),
            context: Some(source.address.context.clone()).filter(|name| !name.is_empty()),
            cluster_entry: self.cluster,
            server: self.has_server.then(|| source.address.server.clone()),
            certificate_authority: self.certificate_authority,
            insecure_skip_tls_verify: self.insecure_skip_tls_verify,
            tls_server_name: self.tls_server_name,
            user_entry: self.user,
            token: self.has_token.then(Default::default),
            client_certificate: self.client_certificate,
            client_key: self.client_key,
            as_user: self.as_user,
            as_uid: self.as_uid,
            as_group: self.as_groups,
            as_user_extra: self.as_user_extras,
            ..ConnectionArgs::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_come_back_from_their_record_which_has_no_token() {
        let args = ConnectionArgs {
            server: Some("https://127.0.0.1:1".into()),
            certificate_authority: Some("/ca.crt".into()),
            insecure_skip_tls_verify: Some(true),
            token: Some("hunter2".into()),
            as_user: Some("a b".into()),
            as_group: vec!["one".into(), "two".into()],
            ..ConnectionArgs::default()
        };
        let record = serde_json::to_string(&Overrides::of(&args)).unwrap();
        assert!(!record.contains("hunter2"));
        let mut source = Endpoint::default();
        source.address.server = "https://127.0.0.1:1".into();
        let read: Overrides = serde_json::from_str(&record).unwrap();
        assert_eq!(
            read.with(&source).shell_flags(None).as_str(),
            args.shell_flags(None).as_str()
        );
        assert_eq!(Overrides::of(&ConnectionArgs::default()), None);
    }
}
