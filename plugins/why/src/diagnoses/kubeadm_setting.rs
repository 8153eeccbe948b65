use kubectl_capi_shared::{
    object::Object,
    report::{Risk, Seen},
};

use super::Diagnosis;
use crate::{
    cause::{Cause, grouped, subject},
    kinds,
    model::{Case, graph::Role, kubeadm, nodes, words::minor},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "kubeadm-setting",
    title: "A kubeadm setting cannot work at this version",
    explanation: "\
        A kubelet or API server that is given a removed flag, or a Node label that it may not set, exits at once.
        The host's journal has the error; the API only shows a Machine that never gets its Node. Settings that are
        known to be fatal are therefore looked for in the bootstrap config of each such Machine.",
    find,
};

const API_SERVER: &str = "clusterConfiguration.apiServer.extraArgs";
/// Flags, and the minor version that removed each.
const KUBELET_FLAGS: &[(&str, u32)] = &[
    ("allow-privileged", 15),
    ("cni-bin-dir", 24),
    ("cni-conf-dir", 24),
    ("network-plugin", 24),
    ("dynamic-config-dir", 24),
    ("image-pull-progress-deadline", 24),
    ("logtostderr", 26),
    ("log-dir", 26),
    ("container-runtime", 27),
    ("azure-container-registry-config", 30),
    ("keep-terminated-pod-volumes", 31),
    ("pod-infra-container-image", 35),
];
const API_SERVER_FLAGS: &[(&str, u32)] = &[
    ("insecure-port", 24),
    ("insecure-bind-address", 24),
    ("logtostderr", 26),
    ("cloud-provider", 33),
    ("cloud-config", 33),
];
/// In-tree cloud providers, and the minor version from which a kubelet refuses each.
const IN_TREE: &[(&str, u32)] = &[("openstack", 26), ("aws", 27), ("azure", 30), ("vsphere", 30), ("gce", 31)];

fn find(case: &Case) -> Vec<Cause> {
    let unjoined = case.graph.with_role(Role::Machine).filter(|(node, machine)| {
        !node.is_held
            && !node.is_deleting()
            && nodes::name_of(machine).is_none()
            && machine.at("spec.providerID").exists()
    });
    // A Node that has registered has a kubelet that runs.
    let unseen = unjoined.filter(|(_, machine)| {
        case.workload.is_none_or(|store| nodes::namesake(machine, store.all(kinds::NODE)).is_none())
    });
    let doomed = unseen.filter_map(|(node, machine)| {
        let (config, (_, version)) =
            (case.graph.child(node, Role::Bootstrap)?, minor(machine.at("spec.version").text())?);
        Some((node, config, fatal(config.object()?, version)?))
    });
    grouped(doomed, |(.., (_, why))| why.clone())
        .iter()
        .map(|group| {
            let (node, config, (setting, why)) = &group[0];
            let machines: Vec<_> = group.iter().map(|(node, ..)| *node).collect();
            let cause = Cause::error(
                config.reference.clone(),
                format!("{}: {why}", subject(&node.reference, group.len(), "cannot join", "cannot join")),
            )
            .at(case, &machines)
            .ending("has a fatal setting")
            .likely_if(true)
            .since(node.object().and_then(|machine| machine.meta.created))
            .seen(Seen::Spec, setting.clone())
            .advise("To confirm it, read `journalctl -u kubelet` and /var/log/cloud-init-output.log on the host");
            match case.source_of(config) {
                Some(source) => cause.change(
                    case,
                    source,
                    Risk::Disruptive,
                    "Correct the setting, and delete the Machines that have it",
                    case.kubectl_on("edit", &source.reference(), ""),
                ),
                None => cause,
            }
        })
        .collect()
}

/// A fatal setting, and why it is.
fn fatal(config: &Object, version: u32) -> Option<(String, String)> {
    let removed = |table: &[(&str, u32)], name: &str| {
        table.iter().find(|(flag, since)| *flag == name && version >= *since).map(|(_, since)| *since)
    };
    let of_kubelet = kubeadm::kubelet_args(config).into_iter().find_map(|arg| {
        let why = match arg.name {
            "cloud-provider" => format!(
                "the kubelet's in-tree cloud-provider {} was removed in 1.{}; use \"external\"",
                arg.value,
                removed(IN_TREE, arg.value)?
            ),
            "node-labels" => format!(
                "a kubelet may not set the label {} through node-labels, and refuses to start",
                arg.value.split(',').filter_map(|pair| pair.split('=').next()).find(|key| is_reserved(key.trim()))?
            ),
            name => format!("the kubelet flag --{name} was removed in 1.{}", removed(KUBELET_FLAGS, name)?),
        };
        Some((arg, why))
    });
    let of_api_server = || {
        kubeadm::args(config, API_SERVER).into_iter().find_map(|arg| {
            let why = match arg.name {
                "enable-admission-plugins" if version >= 25 && arg.value.contains("PodSecurityPolicy") => {
                    "the admission plugin PodSecurityPolicy was removed in 1.25".to_owned()
                }
                "audit-policy-file"
                | "encryption-provider-config"
                | "admission-control-config-file"
                | "authentication-config"
                    if !is_mounted(config, arg.value) =>
                {
                    format!(
                        "the API server's --{} names {}, which no extraVolumes entry mounts into its Pod",
                        arg.name, arg.value
                    )
                }
                name => format!("the API server flag --{name} was removed in 1.{}", removed(API_SERVER_FLAGS, name)?),
            };
            Some((arg, why))
        })
    };
    let by_flag =
        of_kubelet.or_else(of_api_server).map(|(arg, why)| (format!("{}: {}={}", arg.path, arg.name, arg.value), why));
    by_flag.or_else(|| {
        let socket = config
            .first(&[
                "spec.joinConfiguration.nodeRegistration.criSocket",
                "spec.initConfiguration.nodeRegistration.criSocket",
            ])
            .text();
        (version >= 24 && socket.contains("dockershim")).then(|| {
            (
                format!("nodeRegistration.criSocket: {socket}"),
                "dockershim was removed in 1.24, so its criSocket does not exist".into(),
            )
        })
    })
}

/// Whether a label is in Kubernetes' own namespaces, and not among those that a kubelet may set.
fn is_reserved(key: &str) -> bool {
    const ALLOWED: &[&str] = &[
        "kubernetes.io/hostname",
        "kubernetes.io/arch",
        "kubernetes.io/os",
        "beta.kubernetes.io/",
        "failure-domain.beta.kubernetes.io/",
        "topology.kubernetes.io/",
    ];
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_within =
        |parent: &str| domain.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    (is_within("kubernetes.io") || is_within("k8s.io"))
        && !is_within("kubelet.kubernetes.io")
        && !is_within("node.kubernetes.io")
        && !ALLOWED.iter().any(|start| key.starts_with(start))
}

fn is_mounted(config: &Object, path: &str) -> bool {
    let extra = config
        .at("spec.clusterConfiguration.apiServer.extraVolumes")
        .items()
        .map(|volume| volume.key("mountPath").text());
    let is_patched = config.first(&["spec.initConfiguration.patches", "spec.joinConfiguration.patches"]).exists();
    let standard = [
        "/etc/kubernetes/pki",
        "/etc/ssl/certs",
        "/etc/pki",
        "/etc/ca-certificates",
        "/usr/share/ca-certificates",
        "/usr/local/share/ca-certificates",
    ];
    is_patched
        || extra
            .chain(standard)
            .chain(config.at("spec.clusterConfiguration.certificatesDir").str())
            .any(|mount| path.starts_with(mount))
}
