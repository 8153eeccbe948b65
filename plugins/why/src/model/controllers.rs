//! The controllers of the management cluster, and which kind each one reconciles.

use kubectl_capi_shared::object::{
    Field, Object,
    capi::{self, PROVIDER_LABEL},
};

use super::{pods, words::has_any};
use crate::{
    gather::{LogRead, Store},
    kinds::{self, Kind},
};

/// How many unlabelled controllers are suspected of a kind that nobody claims.
const MOST_SUSPECTS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Controller<'a> {
    pub deployment: &'a Object,
}

/// Who reconciles a kind.
#[derive(Clone, Debug, Default)]
pub struct Responsible<'a> {
    pub controllers: Vec<Controller<'a>>,
    /// False when they are only the unclaimed controllers that happen to be there.
    pub is_known: bool,
}

pub fn is_controller(deployment: &Object) -> bool {
    deployment.meta.label(PROVIDER_LABEL).is_some()
        || has_any(
            deployment.name(),
            &["controller", "operator", "manager", "provider", "extension", "webhook", "cluster-api"],
        )
        || ["capi", "cap"]
            .iter()
            .any(|start| deployment.namespace().starts_with(start) && deployment.namespace().ends_with("-system"))
}

impl PartialEq for Controller<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.deployment, other.deployment)
    }
}

impl<'a> Controller<'a> {
    pub fn provider(&self) -> Option<&'a str> {
        self.deployment.meta.label(PROVIDER_LABEL)
    }

    pub fn is_core(&self) -> bool {
        self.provider() == Some(capi::CORE_PROVIDER)
            || (self.provider().is_none() && self.deployment.name() == "capi-controller-manager")
    }

    pub fn is_down(&self) -> bool {
        pods::replicas(self.deployment).1 == 0
    }

    fn manager(&self) -> Option<Field<'a>> {
        let containers = pods::pod_spec(self.deployment).key("containers").items();
        containers
            .clone()
            .find(|c| c.key("name").text() == "manager")
            .or_else(|| containers.clone().find(|c| !c.key("name").text().contains("proxy")))
    }

    /// The value of `--name=value` or `--name value`.
    pub fn flag(&self, name: &str) -> Option<&'a str> {
        let manager = self.manager()?;
        let mut words = manager.key("command").strings().chain(manager.key("args").strings());
        let rest = words.find_map(|word| {
            word.strip_prefix("--")?.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('='))
        })?;
        // `$(NAME)` is filled in from the environment, which is redacted.
        rest.strip_prefix('=').or_else(|| words.next()).filter(|value| !value.is_empty() && !value.starts_with("$("))
    }

    /// A feature gate as its flag sets it, if it does.
    pub fn gate(&self, name: &str) -> Option<bool> {
        self.flag("feature-gates")?
            .split(',')
            .find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    }

    pub fn account(&self) -> &'a str {
        pods::pod_spec(self.deployment).key("serviceAccountName").str().unwrap_or("default")
    }

    /// The logs of its running Pods. Only one of them leads, and nothing cheap says which.
    pub fn logs(&self, store: &Store) -> Vec<LogRead> {
        const MOST_REPLICAS: usize = 3;
        let container = self.manager().map(|manager| manager.key("name").text()).unwrap_or_default();
        let running =
            pods::pods_of(store, self.deployment).into_iter().filter(|pod| pod.at("status.phase").text() == "Running");
        running.take(MOST_REPLICAS).map(|pod| pods::log_of(pod, container, false)).collect()
    }

    fn mentions(&self, word: &str) -> bool {
        let image = self.manager().map(|manager| manager.key("image").text()).unwrap_or_default();
        let texts = [self.deployment.name(), self.deployment.namespace(), self.provider().unwrap_or_default(), image];
        word.len() > 2 && texts.iter().any(|text| text.split(['-', '/', ':', '.']).any(|part| part == word))
    }
}

/// The provider that a kind's CRD is labelled with.
pub fn provider_of<'a>(store: &'a Store, kind: Kind) -> Option<&'a str> {
    let crd = store.get(kinds::CRD, "", &store.discovery.find(kind.0, kind.1)?.full_name())?;
    crd.meta.label(PROVIDER_LABEL)
}

/// Goes from the kind to its CRD's label to the Deployment, or failing that by name.
pub fn responsible<'a>(store: &'a Store, all: &[Controller<'a>], kind: Kind) -> Responsible<'a> {
    let those = |is: &dyn Fn(&Controller) -> bool| {
        Some(all.iter().copied().filter(|c| is(c)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let is_core = kind.0 == capi::CORE || kind.0 == capi::RUNTIME || kind.1.starts_with("ClusterResourceSet");
    let provider = provider_of(store, kind);
    let by_name = || match kind {
        kinds::KUSTOMIZATION => those(&|c| c.deployment.name() == "kustomize-controller"),
        kinds::HELM_RELEASE => those(&|c| c.deployment.name() == "helm-controller"),
        (kinds::FLUX_SOURCE_GROUP, _) => those(&|c| c.deployment.name() == "source-controller"),
        kinds::CLUSTER_BOOTSTRAP => those(&|c| c.deployment.name().contains("addons")),
        kinds::PACKAGE_INSTALL => those(&|c| c.deployment.name() == "kapp-controller"),
        kinds::CHART_PROXY | kinds::RELEASE_PROXY => {
            those(&|c| c.mentions("caaph") || c.provider().is_some_and(|p| p.ends_with("helm")))
        }
        // An address claim is core's kind, and its pool's provider's work.
        kinds::ADDRESS_CLAIM => those(&|c| c.mentions("ipam")),
        _ => None,
    };
    let by_vendor = || {
        let role = [(capi::BOOTSTRAP, "bootstrap"), (capi::CONTROL_PLANE, "plane")]
            .into_iter()
            .find(|(group, _)| *group == kind.0);
        let words = [
            vendor(kind.1),
            kind.0
                .split('.')
                .find(|part| {
                    !["infrastructure", "bootstrap", "controlplane", "cluster", "x-k8s", "io", "com", "example"]
                        .contains(part)
                })
                .unwrap_or_default()
                .to_owned(),
        ];
        let is_vendors = |c: &Controller| !c.is_core() && words.iter().any(|word| c.mentions(word));
        role.and_then(|(_, role)| those(&|c| is_vendors(c) && c.mentions(role)))
            .or_else(|| those(&is_vendors).filter(|_| role.is_none() || words[0] != "kubeadm"))
    };
    let known = match provider {
        _ if is_core => those(&|c| c.is_core()),
        Some(provider) => by_name()
            .or_else(|| those(&|c| c.provider() == Some(provider)).filter(|_| kind != kinds::ADDRESS_CLAIM))
            .or_else(by_vendor),
        None => by_name().or_else(by_vendor),
    };
    if known.is_some() || is_core {
        return Responsible { controllers: known.unwrap_or_default(), is_known: true };
    }
    let claims_nothing = |c: &Controller| {
        c.provider().is_none_or(|own| !store.all(kinds::CRD).any(|crd| crd.meta.label(PROVIDER_LABEL) == Some(own)))
    };
    let is_stranger = |c: &Controller| {
        !has_any(c.deployment.namespace(), &["kube-system", "flux", "argo", "cert-manager", "ingress"])
    };
    let mut suspects =
        those(&|c| !c.is_core() && !c.mentions("kubeadm") && claims_nothing(c) && is_stranger(c)).unwrap_or_default();
    suspects.sort_by_key(|c| !c.deployment.name().starts_with("cap"));
    suspects.truncate(MOST_SUSPECTS);
    Responsible { controllers: suspects, is_known: false }
}

/// `aws` for AWSMachine or AWSManagedControlPlane, `openstack` for OpenStackServer.
pub fn vendor(kind: &str) -> String {
    const PARTS: [&str; 14] = [
        "Managed",
        "Machine",
        "Cluster",
        "ControlPlane",
        "Config",
        "Server",
        "VM",
        "Instance",
        "Host",
        "Bare",
        "Data",
        "IP",
        "Node",
        "Load",
    ];
    let end = PARTS.iter().filter_map(|part| kind.match_indices(part).map(|(at, _)| at).find(|at| *at > 0)).min();
    kind[..end.unwrap_or(kind.len())].to_lowercase()
}
