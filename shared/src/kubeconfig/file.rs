//! One kubeconfig file. As in client-go, nulls and empty strings mean "unset", and unknown fields are ignored.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{Error, Kubeconfig};
use crate::{certs::decode_base64, documents, object::Field, redact::Secret};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub origin: Option<PathBuf>,
    pub server: Option<String>,
    pub tls_server_name: Option<String>,
    pub insecure: bool,
    pub ca_file: Option<PathBuf>,
    pub ca_data: Option<Vec<u8>>,
    /// May hold a password.
    pub proxy_url: Option<Secret>,
    pub disable_compression: bool,
    /// The extension that is handed to an exec plugin.
    pub exec_config: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct User {
    pub origin: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub cert_data: Option<Vec<u8>>,
    pub key_file: Option<PathBuf>,
    pub key_data: Option<Secret>,
    pub token: Option<Secret>,
    pub token_file: Option<PathBuf>,
    pub username: Option<String>,
    pub password: Option<Secret>,
    pub as_user: Option<String>,
    pub as_uid: Option<String>,
    pub as_groups: Vec<String>,
    pub as_extra: Vec<(String, String)>,
    pub auth_provider: Option<AuthProvider>,
    pub exec: Option<Exec>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AuthProvider {
    pub name: String,
    pub config: BTreeMap<String, Secret>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exec {
    pub command: PathBuf,
    /// Arguments can hold a client secret.
    pub args: Vec<Secret>,
    pub env: Vec<(String, Secret)>,
    pub api_version: Option<String>,
    pub install_hint: Option<String>,
    pub provide_cluster_info: bool,
    pub interactive_mode: InteractiveMode,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum InteractiveMode {
    #[default]
    Unset,
    Never,
    IfAvailable,
    Always,
    Invalid(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Context {
    pub origin: Option<PathBuf>,
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub namespace: Option<String>,
}

/// A mapping of the file. Its errors name fields, never values.
#[derive(Clone, Copy)]
struct Section<'a> {
    field: Field<'a>,
    origin: Option<&'a Path>,
}

type Read<T> = Result<T, String>;

impl<'a> Section<'a> {
    fn typed(self, key: &str, expected: &str, is: fn(&Value) -> bool) -> Read<Field<'a>> {
        let field = self.field.key(key);
        if field.exists() && !is(field.0) { Err(format!("`{key}` must be {expected}")) } else { Ok(field) }
    }

    fn section(self, key: &str) -> Read<Self> {
        Ok(Self { field: self.typed(key, "a mapping", Value::is_object)?, ..self })
    }

    fn sections(self, key: &str) -> Read<Vec<Self>> {
        let is = |list: &Value| list.as_array().is_some_and(|items| items.iter().all(|i| i.is_object() || i.is_null()));
        Ok(self.typed(key, "a list of mappings", is)?.items().map(|field| Self { field, ..self }).collect())
    }

    fn string<T: From<&'a str>>(self, key: &str) -> Read<Option<T>> {
        Ok(self.typed(key, "a string; quote it", Value::is_string)?.str().map(T::from))
    }

    fn strings<T: From<&'a str>>(self, key: &str) -> Read<Vec<T>> {
        let is = |list: &Value| list.as_array().is_some_and(|items| items.iter().all(|i| i.is_string() || i.is_null()));
        Ok(self.typed(key, "a list of strings", is)?.items().map(|item| item.text().into()).collect())
    }

    fn flag(self, key: &str) -> Read<bool> {
        Ok(self.typed(key, "true or false", Value::is_boolean)?.is_true())
    }

    fn data(self, key: &str) -> Read<Option<Vec<u8>>> {
        let decode = |text: &str| decode_base64(text).ok_or_else(|| format!("`{key}` is not valid base64"));
        self.string(key)?.map(decode).transpose()
    }

    /// Paths are relative to the file that names them.
    fn resolve(self, path: PathBuf) -> PathBuf {
        let file = self.origin.and_then(|file| std::path::absolute(file).ok());
        file.as_deref().and_then(Path::parent).map_or(path.clone(), |folder| folder.join(&path))
    }

    fn path(self, key: &str) -> Read<Option<PathBuf>> {
        Ok(self.string(key)?.map(|path| self.resolve(path)))
    }

    fn named<T>(self, list: &str, body: &str, read: fn(Self) -> Read<T>) -> Read<BTreeMap<String, T>> {
        let mut entries = BTreeMap::new();
        for entry in self.sections(list)? {
            let name: String = entry.string("name")?.unwrap_or_default();
            let value =
                entry.section(body).and_then(read).map_err(|problem| format!("{body} \"{name}\": {problem}"))?;
            if entries.insert(name.clone(), value).is_some() {
                return Err(format!("two entries of `{list}` are named \"{name}\""));
            }
        }
        Ok(entries)
    }
}

fn cluster(section: Section) -> Read<Cluster> {
    let is_exec = |entry: &Field| entry.key("name").text() == "client.authentication.k8s.io/exec";
    Ok(Cluster {
        origin: section.origin.map(Path::to_owned),
        server: section.string("server")?,
        tls_server_name: section.string("tls-server-name")?,
        insecure: section.flag("insecure-skip-tls-verify")?,
        ca_file: section.path("certificate-authority")?,
        ca_data: section.data("certificate-authority-data")?,
        proxy_url: section.string("proxy-url")?,
        disable_compression: section.flag("disable-compression")?,
        exec_config: section
            .field
            .key("extensions")
            .items()
            .find(is_exec)
            .map(|entry| entry.key("extension").0.clone()),
    })
}

fn user(section: Section) -> Read<User> {
    let present = |key| section.section(key).map(|part| part.field.exists().then_some(part));
    let extra = section.section("as-user-extra")?.field.entries();
    Ok(User {
        origin: section.origin.map(Path::to_owned),
        cert_file: section.path("client-certificate")?,
        cert_data: section.data("client-certificate-data")?,
        key_file: section.path("client-key")?,
        key_data: section.data("client-key-data")?.map(|pem| String::from_utf8_lossy(&pem).into()),
        token: section.string("token")?,
        token_file: section.path("tokenFile")?,
        username: section.string("username")?,
        password: section.string("password")?,
        as_user: section.string("as")?,
        as_uid: section.string("as-uid")?,
        as_groups: section.strings("as-groups")?,
        as_extra: extra
            .flat_map(|(key, values)| values.strings().map(move |value| (key.into(), value.into())))
            .collect(),
        auth_provider: present("auth-provider")?.map(auth_provider).transpose()?,
        exec: present("exec")?.map(exec).transpose()?,
    })
}

fn auth_provider(section: Section) -> Read<AuthProvider> {
    let config = section.section("config")?.field.entries().map(|(key, value)| (key.into(), value.text().into()));
    Ok(AuthProvider { name: section.string("name")?.unwrap_or_default(), config: config.collect() })
}

fn exec(section: Section) -> Read<Exec> {
    let command: &str = section.string("command")?.unwrap_or_default();
    let variable =
        |entry: Section| Ok((entry.string("name")?.unwrap_or_default(), entry.string("value")?.unwrap_or_default()));
    Ok(Exec {
        command: if command.contains(std::path::is_separator) {
            section.resolve(command.into())
        } else {
            command.into()
        },
        args: section.strings("args")?,
        env: section.sections("env")?.into_iter().map(variable).collect::<Read<_>>()?,
        api_version: section.string("apiVersion")?,
        install_hint: section.string("installHint")?,
        provide_cluster_info: section.flag("provideClusterInfo")?,
        interactive_mode: match section.string("interactiveMode")? {
            None => InteractiveMode::Unset,
            Some("Never") => InteractiveMode::Never,
            Some("IfAvailable") => InteractiveMode::IfAvailable,
            Some("Always") => InteractiveMode::Always,
            Some(other) => InteractiveMode::Invalid(other.to_owned()),
        },
    })
}

fn context(section: Section) -> Read<Context> {
    Ok(Context {
        origin: section.origin.map(Path::to_owned),
        cluster: section.string("cluster")?,
        user: section.string("user")?,
        namespace: section.string("namespace")?,
    })
}

fn config(bytes: &[u8], origin: Option<&Path>) -> Read<Kubeconfig> {
    let documents = documents::decode(bytes).and_then(|text| documents::parse(&text)).map_err(|e| e.to_string())?;
    // kubectl reads only the first document.
    let Some(document) = documents.first() else { return Ok(Kubeconfig::default()) };
    if !document.is_object() {
        return Err("it is not a YAML mapping".into());
    }
    let top = Section { field: Field(document), origin };
    for (key, expected) in [("apiVersion", "v1"), ("kind", "Config")] {
        if top.string::<&str>(key)?.is_some_and(|found| found != expected) {
            return Err(format!("it is not a kubeconfig: `{key}` must be {expected}"));
        }
    }
    Ok(Kubeconfig {
        current_context: top.string("current-context")?,
        clusters: top.named("clusters", "cluster", cluster)?,
        users: top.named("users", "user", user)?,
        contexts: top.named("contexts", "context", context)?,
        ..Kubeconfig::default()
    })
}

impl Kubeconfig {
    /// Reads one file's bytes. `origin` is its path, or none for a kubeconfig from a Secret.
    pub fn parse(bytes: &[u8], origin: Option<&Path>) -> Result<Self, Error> {
        let file = || origin.map_or("from the Secret".to_owned(), |path| path.display().to_string());
        config(bytes, origin).map_err(|problem| Error::File { file: file(), problem })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_kubectl_refuses_is_refused_without_quoting_it() {
        for (text, problem) in [
            ("users: [{name: a, user: {token: hunter2}}, {name: a}]", "two entries of `users`"),
            ("users: [{name: a, user: {token: 1234567}}]", "`token` must be a string"),
            ("users: [{name: a, user: {client-key-data: hunter2!}}]", "not valid base64"),
            ("apiVersion: v2", "`apiVersion` must be v1"),
            ("hunter2", "not a YAML mapping"),
        ] {
            let error = Kubeconfig::parse(text.as_bytes(), None).unwrap_err().to_string();
            assert!(error.contains(problem) && !error.contains("hunter2") && !error.contains("1234567"), "{error}");
        }
    }

    #[test]
    fn what_kubectl_accepts_is_accepted() {
        let text = "current-context: a\ncurrent-context: b\ncontexts: [{name: b}]\nusers: null\n\
                    clusters: [{name: c, cluster: {certificate-authority-data: \"YW\\nJj\", x: 1}}]\n---\ncurrent-context: z";
        let config = Kubeconfig::parse(text.as_bytes(), None).unwrap();
        assert_eq!(config.current_context.as_deref(), Some("b"));
        assert_eq!(config.clusters["c"].ca_data.as_deref(), Some(&b"abc"[..]));
    }
}
