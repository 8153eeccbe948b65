//! Runs an exec credential plugin, once and under a deadline.

use std::{io::IsTerminal, process::Stdio, time::Duration};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
};

use super::{Connection, Credential, CredentialError, Exec, Identity, InteractiveMode};
use crate::{certs::encode_base64, documents, object::Field, redact};

const V1: &str = "client.authentication.k8s.io/v1";
const V1BETA1: &str = "client.authentication.k8s.io/v1beta1";
const MAX_OUTPUT: u64 = 1 << 20;
const LONGEST_RUN: Duration = Duration::from_secs(30);

pub(super) fn validate(exec: &Exec) -> Result<(), String> {
    match (exec.api_version.as_deref(), &exec.interactive_mode) {
        _ if exec.command.as_os_str().is_empty() => Err("`exec` has no `command`".into()),
        _ if exec.env.iter().any(|(name, _)| name.is_empty()) => Err("a variable of `exec.env` has no name".into()),
        (None, _) => Err("`exec` has no `apiVersion`".into()),
        (_, InteractiveMode::Invalid(mode)) => {
            Err(format!("`exec.interactiveMode` {mode} is not Never, IfAvailable or Always"))
        }
        (Some(V1), InteractiveMode::Unset) => Err("`exec.interactiveMode` must be specified for v1".into()),
        (Some(V1 | V1BETA1), _) => Ok(()),
        (Some(other), _) => Err(format!("`exec.apiVersion` {other} is not supported; use {V1BETA1} or {V1}")),
    }
}

pub(super) async fn run(exec: &Exec, connection: &Connection) -> Result<Credential, CredentialError> {
    let command = exec.command.clone();
    let interactive = exec.interactive_mode != InteractiveMode::Never && std::io::stdin().is_terminal();
    if exec.interactive_mode == InteractiveMode::Always && !interactive {
        return Err(CredentialError::PluginNeedsTerminal { command });
    }
    let program = match which::which(&command) {
        Ok(program) => program,
        Err(_) if command.is_absolute() && command.exists() => command.clone(),
        Err(_) => return Err(CredentialError::PluginMissing { command, hint: exec.install_hint.clone() }),
    };
    let failed = |status, stderr| CredentialError::PluginFailed { command: command.clone(), status, stderr };
    // On a terminal the plugin may show a login prompt; elsewhere its complaint goes into the error.
    let mut child = Command::new(program)
        .args(exec.args.iter().map(redact::Secret::expose))
        .envs(exec.env.iter().map(|(name, value)| (name, value.expose())))
        .env("KUBERNETES_EXEC_INFO", request(exec, connection, interactive).to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .stderr(if std::io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::piped() })
        .kill_on_drop(true)
        .spawn()
        .map_err(|cause| failed(documents::io_words(&cause), String::new()))?;
    let limit =
        if connection.timeout == super::DEFAULT_TIMEOUT { LONGEST_RUN } else { connection.timeout.min(LONGEST_RUN) };
    let finished = tokio::time::timeout(limit, async {
        let (stdout, stderr) = tokio::join!(capture(child.stdout.take()), capture(child.stderr.take()));
        (child.wait().await, stdout, stderr)
    });
    let hung = |_| CredentialError::PluginHung { command: command.clone(), seconds: limit.as_secs() };
    let bad_answer = |problem| CredentialError::PluginAnswer { command: command.clone(), problem };
    match finished.await.map_err(hung)? {
        (_, stdout, _) if stdout.len() as u64 >= MAX_OUTPUT => Err(bad_answer("printed more than 1 MiB".into())),
        (Ok(status), stdout, _) if status.success() => answer(exec, &stdout).map_err(bad_answer),
        (Ok(status), _, stderr) => {
            Err(failed(status.to_string(), redact::text(String::from_utf8_lossy(&stderr).trim()).into()))
        }
        (Err(cause), ..) => Err(failed(documents::io_words(&cause), String::new())),
    }
}

async fn capture(pipe: Option<impl AsyncRead + Unpin>) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        // A broken pipe leaves what was read, and the exit status tells the rest.
        let _ = pipe.take(MAX_OUTPUT).read_to_end(&mut bytes).await;
    }
    bytes
}

fn request(exec: &Exec, connection: &Connection, interactive: bool) -> Value {
    let mut spec = json!({"interactive": interactive});
    if exec.provide_cluster_info {
        let cluster = &connection.cluster;
        let authorities: String = connection.authorities.iter().map(|certificate| certificate.to_pem()).collect();
        let fields = [
            ("server", json!(cluster.server)),
            ("tls-server-name", json!(cluster.tls_server_name)),
            ("insecure-skip-tls-verify", json!(cluster.insecure.then_some(true))),
            ("certificate-authority-data", json!((!authorities.is_empty()).then(|| encode_base64(authorities)))),
            ("proxy-url", json!(cluster.proxy_url.as_ref().map(redact::Secret::expose))),
            ("disable-compression", json!(cluster.disable_compression.then_some(true))),
            ("config", json!(cluster.exec_config)),
        ];
        spec["cluster"] = fields.into_iter().filter(|(_, value)| !value.is_null()).collect();
    }
    json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": spec})
}

fn answer(exec: &Exec, stdout: &[u8]) -> Result<Credential, String> {
    let documents = documents::decode(stdout).and_then(|text| documents::parse(&text)).unwrap_or_default();
    let reply = documents.first().map(Field).filter(|reply| reply.key("kind").text() == "ExecCredential");
    let reply = reply.ok_or("printed something other than an ExecCredential")?;
    if reply.key("apiVersion").str() != exec.api_version.as_deref() {
        let wanted = exec.api_version.as_deref().unwrap_or_default();
        return Err(format!(
            "answered in version {}, but the kubeconfig says {wanted}",
            reply.key("apiVersion").text()
        ));
    }
    let status = reply.key("status");
    let identity = match (status.key("clientCertificateData").str(), status.key("clientKeyData").str()) {
        (Some(certificate), Some(key)) => Some(Identity { certificate: certificate.into(), key: key.into() }),
        (None, None) => None,
        _ => return Err("returned only one half of a certificate and key".into()),
    };
    let token = status.key("token").str().map(Into::into);
    if token.is_none() && identity.is_none() {
        return Err("returned neither a token nor a certificate".into());
    }
    Ok(Credential { identity, token, basic: None, expires: status.key("expirationTimestamp").time(), renewable: true })
}
