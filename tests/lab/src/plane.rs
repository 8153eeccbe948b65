//! One real control plane: etcd, kube-apiserver and, on request, kube-controller-manager.

use std::{
    path::PathBuf,
    process::Command,
    sync::{Mutex, OnceLock},
    time::Duration,
};

use http::Method;
use kubectl_capi_shared::{
    cli::ConnectionArgs,
    client::{Client, Error, Query, Request},
    discovery::{Discovery, Resource},
    documents,
    encoding::encode_base64,
    object::{Field, group_of},
};
use serde_json::{Value, json};

use crate::{
    block_on, free_port,
    pki::{self, Pair},
    process::Watched,
    programs, wait,
};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For kube-controller-manager's `--controllers`, such as `garbagecollector`. With none it does
    /// not run.
    pub controllers: Vec<&'static str>,
    /// More flags for kube-apiserver.
    pub flags: Vec<String>,
}

pub struct Plane {
    /// Also the name of the context in its kubeconfigs.
    pub name: String,
    pub url: String,
    pub dir: PathBuf,
    pub ca: Pair,
    pub admin: Pair,
    /// The admin's.
    pub kubeconfig: PathBuf,
    pub(crate) etcd: String,
    client: OnceLock<Client>,
    discovery: Mutex<Discovery>,
    apiserver_flags: Vec<String>,
    apiserver: Mutex<Option<Watched>>,
    /// Dropped in order, the folder last.
    others: Vec<Watched>,
}

/// A kubeconfig whose one cluster, user and context are all called `name`.
pub fn kubeconfig(name: &str, server: &str, ca: &str, user: &Value) -> String {
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": server,
        "certificate-authority-data": encode_base64(ca)}}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    });
    documents::to_yaml(&config).unwrap()
}

impl Pair {
    /// The body of a kubeconfig's user entry.
    pub fn as_user(&self) -> Value {
        json!({"client-certificate-data": encode_base64(&self.cert),
            "client-key-data": encode_base64(&self.key)})
    }
}

fn words(text: &str) -> Vec<String> {
    text.lines().map(|line| line.trim().to_owned()).collect()
}

impl Plane {
    pub fn start(name: &str, options: Options) -> Self {
        let (dir, folder) = Watched::folder();
        let ca = Pair::authority("kubernetes", -800..3650);
        ca.write(&dir.join("ca"));
        ca.server(&["127.0.0.1", "localhost", "kubernetes"], pki::VALID)
            .write(&dir.join("server"));
        let (at, port) = (dir.display(), free_port());
        let (etcd, peer) = (
            format!("http://127.0.0.1:{}", free_port()),
            format!("http://127.0.0.1:{}", free_port()),
        );
        let etcd_flags = words(&format!(
            "--data-dir={at}/etcd\n--unsafe-no-fsync\n--listen-client-urls={etcd}\n--advertise-client-urls={etcd}
             --listen-peer-urls={peer}\n--initial-advertise-peer-urls={peer}\n--initial-cluster=default={peer}"
        ));
        let apiserver_flags = words(&format!(
            "--etcd-servers={etcd}\n--bind-address=127.0.0.1\n--advertise-address=127.0.0.1\n--secure-port={port}
             --endpoint-reconciler-type=none\n--service-cluster-ip-range=127.2.0.0/24\n--authorization-mode=RBAC
             --allow-privileged\n--disable-admission-plugins=ServiceAccount\n--kubelet-preferred-address-types=InternalIP
             --client-ca-file={at}/ca.crt\n--tls-cert-file={at}/server.crt\n--tls-private-key-file={at}/server.key
             --service-account-key-file={at}/server.crt\n--service-account-signing-key-file={at}/server.key
             --service-account-issuer=https://127.0.0.1:{port}"
        ));
        let controller_flags = words(&format!(
            "--kubeconfig={at}/admin.kubeconfig\n--secure-port=0\n--leader-elect=false\n--controllers={}
             --kube-api-qps=500\n--kube-api-burst=500
             --cluster-signing-cert-file={at}/ca.crt\n--cluster-signing-key-file={at}/ca.key",
            options.controllers.join(",")
        ));
        let mut plane = Self {
            name: name.into(),
            url: format!("https://127.0.0.1:{port}"),
            admin: ca.client("kubernetes-admin", Some("system:masters"), pki::VALID),
            ca,
            kubeconfig: dir.join("admin.kubeconfig"),
            etcd,
            client: OnceLock::new(),
            discovery: Mutex::default(),
            apiserver_flags: [apiserver_flags, options.flags].concat(),
            apiserver: Mutex::default(),
            others: vec![
                Watched::spawn(&programs::path("etcd"), &etcd_flags, &dir.join("etcd.log")),
                folder,
            ],
            dir,
        };
        plane.write_kubeconfig("admin", &plane.admin.as_user());
        plane.start_apiserver();
        if !options.controllers.is_empty() {
            let program = programs::path("kube-controller-manager");
            plane.others.insert(
                0,
                Watched::spawn(
                    &program,
                    &controller_flags,
                    &plane.dir.join("controller-manager.log"),
                ),
            );
        }
        plane
    }

    /// Starts kube-apiserver, again after [`Self::stop_apiserver`], and waits until it serves.
    pub fn start_apiserver(&self) {
        let log = self.dir.join("apiserver.log");
        *self.apiserver.lock().unwrap() = Some(Watched::spawn(
            &programs::path("kube-apiserver"),
            &self.apiserver_flags,
            &log,
        ));
        wait("the API server", || {
            let text = std::fs::read_to_string(&log).unwrap_or_default();
            assert!(
                !text.contains("\"command failed\"") && !text.starts_with("Error:"),
                "kube-apiserver failed:\n{text}"
            );
            [
                "/readyz",
                "/api/v1/namespaces/kube-system",
                "/api/v1/namespaces/default",
            ]
            .into_iter()
            .try_for_each(|path| {
                block_on(self.client().send(Request::get(path)))
                    .ok()
                    .map(drop)
            })
        });
    }

    pub fn stop_apiserver(&self) {
        self.apiserver.lock().unwrap().take();
    }

    /// The admin's client. Use it through [`block_on`].
    pub fn client(&self) -> &Client {
        self.client.get_or_init(|| {
            let (kubeconfig, request_timeout) = (
                Some(self.kubeconfig.clone()),
                Some(Duration::from_secs(120)),
            );
            let args = ConnectionArgs {
                kubeconfig,
                request_timeout,
                ..ConnectionArgs::default()
            };
            block_on(Client::new(args.connection().unwrap())).unwrap()
        })
    }

    /// Writes a kubeconfig for this plane with the given user entry.
    pub fn write_kubeconfig(&self, file: &str, user: &Value) -> PathBuf {
        let path = self.dir.join(format!("{file}.kubeconfig"));
        std::fs::write(
            &path,
            kubeconfig(&self.name, &self.url, &self.ca.cert, user),
        )
        .unwrap();
        path
    }

    /// A kubeconfig for a user who has no rights until a test grants some.
    pub fn kubeconfig_for(&self, user: &str) -> PathBuf {
        self.write_kubeconfig(user, &self.ca.client(user, None, pki::VALID).as_user())
    }

    /// Real kubectl, as the admin.
    pub fn kubectl(&self) -> Command {
        let mut command = crate::command(programs::path("kubectl"));
        command
            .env("KUBECONFIG", &self.kubeconfig)
            .env("HOME", &self.dir);
        command
    }

    pub fn call(&self, request: Request) -> Result<Value, Error> {
        block_on(self.client().json(request))
    }

    /// Waits until discovery has this kind.
    pub fn resource(&self, group: &str, kind: &str) -> Resource {
        let mut discovery = self.discovery.lock().unwrap();
        wait(&format!("kind {kind}.{group}"), || {
            if discovery.find(group, kind).is_none() {
                *discovery = block_on(Discovery::fetch(self.client())).unwrap();
            }
            discovery.find(group, kind).cloned()
        })
    }

    /// The API path of an object, at the object's own version.
    pub fn path_of(&self, object: &Value) -> String {
        let (object, api_version) = (Field(object), Field(object).key("apiVersion").text());
        let version = api_version
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_owned();
        let resource = Resource {
            version,
            ..self.resource(group_of(api_version), object.key("kind").text())
        };
        resource.object_path(
            object.at("metadata.namespace").str().unwrap_or("default"),
            object.at("metadata.name").text(),
        )
    }

    /// Applies each document of `yaml`, `status` included, and returns the stored objects.
    pub fn apply(&self, yaml: &str) -> Vec<Value> {
        let objects = documents::objects(
            documents::parse(yaml).unwrap_or_else(|cause| panic!("{cause} in:\n{yaml}")),
        );
        objects.iter().map(|object| self.put(object)).collect()
    }

    /// Applies one object as field manager `lab`, `status` included.
    pub fn put(&self, object: &Value) -> Value {
        let path = self.path_of(object);
        block_on(self.put_at(&path, object))
    }

    /// The same for many objects at once. The results are in the same order.
    pub fn put_all(&self, objects: &[Value]) -> Vec<Value> {
        let paths: Vec<_> = objects.iter().map(|object| self.path_of(object)).collect();
        block_on(futures_util::future::join_all(
            paths
                .iter()
                .zip(objects)
                .map(|(path, object)| self.put_at(path, object)),
        ))
    }

    async fn put_at(&self, path: &str, object: &Value) -> Value {
        let send = async |request: Request| {
            let answer = self
                .client()
                .json::<Value>(request.query("fieldManager", "lab"))
                .await;
            answer.unwrap_or_else(|cause| panic!("cannot apply {path}: {cause}"))
        };
        let stored = send(
            Request::write(
                Method::PATCH,
                path.into(),
                "application/apply-patch+yaml",
                object,
            )
            .query("force", "true"),
        )
        .await;
        match object
            .get("status")
            .filter(|status| **status != stored["status"])
        {
            Some(status) => {
                send(Request::merge_patch(
                    format!("{path}/status"),
                    &json!({"status": status}),
                ))
                .await
            }
            None => stored,
        }
    }

    pub fn get(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<Value> {
        block_on(
            self.client()
                .get(&self.resource(group, kind), namespace, name),
        )
        .unwrap()
    }

    pub fn list(&self, group: &str, kind: &str, query: Query<'_>) -> Vec<Value> {
        block_on(self.client().list(&self.resource(group, kind), query)).unwrap()
    }

    pub fn namespace(&self, name: &str) {
        self.put(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    }

    /// Defines kinds that take any fields, each with a status subresource. Each is `(apiVersion,
    /// kind, namespaced)`.
    pub fn define(&self, kinds: &[(&str, &str, bool)], labels: &Value) {
        let definition = |&(api_version, kind, namespaced): &(&str, &str, bool)| {
            let (group, version) = api_version.split_once('/').unwrap();
            let plural = kubectl_capi_shared::discovery::plural_of(kind);
            json!({
                "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                "metadata": {"name": format!("{plural}.{group}"), "labels": labels},
                "spec": {"group": group, "scope": if namespaced { "Namespaced" } else { "Cluster" },
                         "names": {"kind": kind, "plural": plural},
                         "versions": [{"name": version, "served": true, "storage": true,
                         "subresources": {"status": {}},
                                       "schema": {"openAPIV3Schema": {
                                           "type": "object",
                                           "x-kubernetes-preserve-unknown-fields": true}}}]},
            })
        };
        self.put_all(&kinds.iter().map(definition).collect::<Vec<_>>());
        for (api_version, kind, _) in kinds {
            self.resource(group_of(api_version), kind);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Fault, Kubelet, Proxy, Run};

    #[test]
    fn a_plane_serves_objects_logs_and_faults() {
        let plane = Plane::start("lab", Options::default());
        plane.define(&[("a.example.com/v1", "Proxy", true)], &json!({}));
        let stored = plane.apply(
            "{apiVersion: a.example.com/v1, kind: Proxy, metadata: {name: a}, status: {ready: \
             true}}",
        );
        assert_eq!(stored[0]["status"]["ready"], true);
        Kubelet::start(&plane, "n").set_log("default/p/c", false, "one\ntwo\n");
        plane.apply(
            "{apiVersion: v1, kind: Pod, metadata: {name: p},
              spec: {nodeName: 'n', containers: [{name: c, image: i}]}}",
        );
        let proxy = Proxy::start(&plane, Duration::ZERO);
        let logs = || {
            plane
                .kubectl()
                .env("KUBECONFIG", &proxy.kubeconfig)
                .args(["logs", "p", "--tail=1"])
                .run()
        };
        assert_eq!(logs().exits(0).stdout, "two\n");
        proxy.before(|call| call.path.contains("/log").then_some(Fault::Status(403)));
        logs().exits(1);
    }
}
