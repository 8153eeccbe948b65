//! What works here and now, and will not elsewhere or later.

use std::net::IpAddr;

use http::Uri;
use jiff::SignedDuration;
use kubectl_capi_shared::{
    kubeconfig::Connection,
    net,
    report::{Finding, Risk, Severity},
    text::{quote, some_of},
};

use super::{Case, credential::renewal, secret, warning, when};
use crate::check::report::Method;

/// These hold for so many contexts that a table leaves them out.
pub const COMMON: [&str; 3] = ["exec-only", "loopback-server", "pod-is-elsewhere"];
const SOON: SignedDuration = SignedDuration::from_hours(30 * 24);

pub fn all(case: &Case, works: bool) -> Vec<Finding> {
    let always = [overruled_plugin(case), fallback(case), other_cluster(case)];
    // These would only crowd a failure.
    let later = [ends_soon(case), authority_ends_soon(case), unverified(case), exec_only(case), loopback(case)];
    always.into_iter().chain(later.into_iter().filter(|_| works)).flatten().collect()
}

/// k3d writes 0.0.0.0, which is dialled as this machine.
pub(super) fn is_local(server: &Uri) -> bool {
    net::is_loopback(server) || net::host(server).parse().is_ok_and(|address: IpAddr| address.is_unspecified())
}

fn overruled_plugin(case: &Case) -> Option<Finding> {
    let plugin =
        case.connection().user.exec.as_ref().filter(|_| !matches!(case.auth.method, Method::Exec | Method::None))?;
    let summary = format!(
        "The exec plugin {} is never run, because there is also a {}.",
        plugin.name(),
        case.auth.method.words()
    );
    Some(
        warning("exec-overruled", summary).advise("To use the plugin, remove the other credential from the user entry"),
    )
}

fn fallback(case: &Case) -> Option<Finding> {
    let summary =
        "No kubeconfig selects a cluster, so this Pod's ServiceAccount is used, on the cluster that runs the Pod.";
    case.trial.fell_back.then(|| {
        warning("in-cluster-fallback", summary)
            .advise("If another cluster is meant, set KUBECONFIG and its current-context")
    })
}

fn other_cluster(case: &Case) -> Option<Finding> {
    let own = case.connection();
    let (pod, configured): (&Connection, &Connection) = match (&case.trial.pod, &case.trial.configured) {
        (Some(pod), _) => (pod, own),
        (None, configured) => (own, configured.as_ref()?),
    };
    let shares_authority = pod.authorities.iter().any(|authority| configured.authorities.contains(authority));
    let summary = match shares_authority {
        true if own.in_cluster => return None,
        true => "In this Pod, a client that does not read the kubeconfig acts as the Pod's ServiceAccount, and not as this user.".into(),
        false => format!(
            "In this Pod, a client that does not read the kubeconfig (Terraform, unless given its path) gets the ServiceAccount and CA of {}. That is another CA than that of {}.",
            pod.url(),
            configured.context.clone().unwrap_or_else(|| configured.url()),
        ),
    };
    let finding = warning("pod-is-elsewhere", summary);
    Some(match own.in_cluster {
        true => finding.advise("Point that client at the kubeconfig; Terraform reads KUBE_CONFIG_PATH"),
        false => finding.run(Risk::Safe, "See what such a client gets", "kubectl capi kubeconfig --in-cluster"),
    })
}

fn ends_soon(case: &Case) -> Option<Finding> {
    let from_file = case.auth.method == Method::Token && case.connection().user.token_file.is_some();
    let is_static = matches!(case.auth.method, Method::ClientCertificate | Method::Token) && !from_file;
    let end = case.auth.expires.filter(|end| is_static && *end >= case.now && case.now.duration_until(*end) < SOON)?;
    let finding =
        warning("expires-soon", format!("The {} expires on {}.", case.auth.method.words(), when(end, case.now)));
    Some(secret::refetch(case, finding, renewal(case)))
}

fn authority_ends_soon(case: &Case) -> Option<Finding> {
    let authorities = &case.connection().authorities;
    let end = authorities.iter().map(|ca| ca.not_after).max().filter(|end| case.now.duration_until(*end) < SOON)?;
    let names = some_of(authorities.iter().map(|ca| &ca.subject), 2);
    Some(
        warning("authority-expires-soon", format!("The CA {names} ends on {}.", when(end, case.now)))
            .advise("Have the cluster's CA renewed"),
    )
}

fn unverified(case: &Case) -> Option<Finding> {
    let summary = "The server's certificate is not checked, so anyone on the way can pose as the server.";
    (case.connection().cluster.insecure && case.connection().is_https())
        .then(|| warning("tls-unverified", summary).advise("Replace `insecure-skip-tls-verify` with the cluster's CA"))
}

fn exec_only(case: &Case) -> Option<Finding> {
    let summary = format!(
        "A client that cannot run the exec plugin {} (an old Terraform provider, a container without it) fails or is anonymous.",
        case.auth.command.as_ref()?
    );
    Some(warning("exec-only", summary).run(
        Risk::Safe,
        "See what such a client gets",
        format!("kubectl capi kubeconfig{} --no-exec", case.target()),
    ))
}

fn loopback(case: &Case) -> Option<Finding> {
    let connection = case.connection();
    let summary = format!(
        "{} is a loopback address: this kubeconfig will not work from another host or a container.",
        net::host(&connection.server)
    );
    let finding = Finding::new(Severity::Warning, "loopback-server", summary);
    let kind = connection.cluster_name.as_ref().and_then(|name| name.strip_prefix("kind-"));
    (is_local(&connection.server) && case.trial.proxy.is_none() && !connection.in_cluster).then(|| match kind {
        Some(name) => {
            let command = format!("kind get kubeconfig --internal --name {}", quote(name));
            finding.run(Risk::Safe, "For a container on kind's network", command)
        }
        None => finding,
    })
}
