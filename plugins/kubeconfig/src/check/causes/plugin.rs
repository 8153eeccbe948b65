//! The credential could not be obtained.

use kubectl_capi_shared::{
    kubeconfig::CredentialError as E,
    report::{Finding, Risk, Seen},
    text::{quote, shorten},
};

use super::{Case, error, sentence};
use crate::check::flavor;

pub fn unobtainable(case: &Case, cause: &E) -> Finding {
    let by_hand = |finding: Finding, text| finding.run(Risk::Safe, text, case.whoami());
    match cause {
        E::Unusable(problem) if problem.contains("_PROXY") || problem.contains("_proxy") || problem.starts_with("proxy-url") => {
            error("proxy-invalid", format!("{problem}.")).advise("Write it as http://HOST:PORT")
        }
        E::Unusable(_) => error("credential-unusable", sentence(cause)).advise(super::credential::renewal(case)),
        E::Unsupported(_) => case.unsupported(sentence(cause)),
        E::RemovedProvider(name) => {
            let advice = match name.as_str() {
                "gcp" => "Install gke-gcloud-auth-plugin, and run gcloud container clusters get-credentials again",
                "azure" => "Install Azure's kubelogin, and run kubelogin convert-kubeconfig",
                "openstack" => "Use the exec plugin client-keystone-auth",
                _ => "Replace `auth-provider` with `exec`",
            };
            error("auth-provider-removed", format!("kubectl has no auth-provider \"{name}\"; only oidc remains.")).advise(advice)
        }
        E::PluginMissing { command, hint } => {
            let place = if command.is_absolute() { "does not exist" } else { "is not installed, or not on PATH" };
            let known = case.connection().user.exec.as_ref().and_then(flavor::install_advice);
            let advice = hint.as_deref().or(known).unwrap_or("Install it, or put its full path in `exec.command`");
            error("plugin-missing", format!("The credential plugin {} {place}.", command.display())).advise(shorten(advice, 400))
        }
        E::PluginFailed { command, status, stderr } => {
            let finding = error("plugin-failed", format!("The credential plugin {} failed ({status}).", command.display()));
            let finding = if stderr.is_empty() { finding } else { finding.seen(Seen::Probe, format!("it said: {}", shorten(stderr, 400))) };
            match status.as_str() {
                "permission denied" => finding.run(Risk::Safe, "Make it executable", format!("chmod +x {}", quote(&command.to_string_lossy()))),
                _ => by_hand(finding, "Log in to its provider again; kubectl shows all that it says"),
            }
        }
        E::PluginHung { .. } => {
            by_hand(error("plugin-hung", sentence(cause)), "It may be waiting for a login; kubectl on a terminal lets you finish one")
        }
        E::PluginAnswer { .. } => error("plugin-bad-answer", sentence(cause))
            .advise("It must print one ExecCredential, in the version of `exec.apiVersion`, and nothing else; upgrade it or mend that field"),
        E::PluginNeedsTerminal { .. } => error("plugin-needs-terminal", sentence(cause))
            .advise("Run this on a terminal, or set `exec.interactiveMode` to IfAvailable"),
    }
}
