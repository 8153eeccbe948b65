//! On random Pods and budgets, `--preflight` agrees with what the real eviction API then does.
//!
//! The budgets' status comes from the real controller. Each namespace is one trial. One server is
//! both the management and the workload cluster.

use std::{collections::BTreeSet, time::Duration};

use kubectl_capi_lab::{Options, Plane, Proxy, Run, command, programs, wait};
use kubectl_capi_shared::client::{Query, Request};
use proptest::{
    prelude::*,
    sample::select,
    strategy::ValueTree,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::{Value, json};

use crate::{
    lab::{why_with, with_kubeconfig},
    world::{World, merge},
};

const TRIALS: usize = 60;

#[derive(Clone, Debug)]
struct Pod {
    app: &'static str,
    phase: &'static str,
    is_ready: bool,
}

#[derive(Clone, Debug)]
struct Budget {
    /// None selects the whole namespace.
    app: Option<&'static str>,
    spec: Value,
}

#[derive(Clone, Debug)]
struct Trial {
    /// Whether ReplicaSets own its Pods. Nothing replaces the others.
    is_replicated: bool,
    pods: Vec<Pod>,
    budgets: Vec<Budget>,
}

fn any_trial() -> impl Strategy<Value = Trial> {
    let state = prop_oneof![
        8 => Just(("Running", true)),
        2 => Just(("Running", false)),
        1 => select(&[("Pending", false), ("Succeeded", false)]),
    ];
    let pod = (select(&["a", "a", "a", "b"]), state).prop_map(|(app, (phase, is_ready))| Pod {
        app,
        phase,
        is_ready,
    });
    let amount = prop_oneof![
        (0..4).prop_map(Value::from),
        select(&["0%", "10%", "50%", "67%", "100%"]).prop_map(Value::from),
    ];
    let budget = (
        select(&[Some("a"), Some("a"), Some("b"), None]),
        select(&["minAvailable", "maxUnavailable"]),
        amount,
        select(&["IfHealthyBudget", "IfHealthyBudget", "AlwaysAllow"]),
    );
    let budget = budget.prop_map(|(app, limit, amount, policy)| Budget {
        app,
        spec: json!({limit: amount, "unhealthyPodEvictionPolicy": policy}),
    });
    let lists = (
        prop::collection::vec(pod, 1..6),
        prop::collection::vec(budget, 1..3),
    );
    (prop::bool::weighted(0.75), lists).prop_map(|(is_replicated, (pods, budgets))| Trial {
        is_replicated,
        pods,
        budgets,
    })
}

impl Trial {
    fn create(&self, plane: &Plane, namespace: &str) {
        plane.namespace(namespace);
        let containers = json!([{"name": "main", "image": "main"}]);
        let set = |app: &str| {
            let replicas = self.pods.iter().filter(|pod| pod.app == app).count();
            let labels = json!({"app": app});
            json!({"apiVersion": "apps/v1", "kind": "ReplicaSet",
                "metadata": {"name": app, "namespace": namespace},
                "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template":
                    {"metadata": {"labels": labels}, "spec": {"containers": containers}}}})
        };
        let sets = plane.put_all(&["a", "b"].map(set));
        let pods = self.pods.iter().enumerate().map(|(n, pod)| {
            let uid = &sets[usize::from(pod.app == "b")]["metadata"]["uid"];
            let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": pod.app,
                "uid": uid, "controller": true});
            let ready = if pod.is_ready { "True" } else { "False" };
            // An unready Pod has restarted, so that it is not taken for one that is starting.
            let container = json!({"name": "main", "image": "main", "imageID": "",
                "ready": pod.is_ready, "restartCount": 3});
            json!({"apiVersion": "v1", "kind": "Pod",
                "metadata": {"name": format!("pod-{n}"), "namespace": namespace,
                    "labels": {"app": pod.app},
                    "ownerReferences": Vec::from_iter(self.is_replicated.then_some(owner))},
                "spec": {"nodeName": "w-0", "terminationGracePeriodSeconds": 0,
                    "containers": containers},
                "status": {"phase": pod.phase, "containerStatuses": [container],
                    "conditions": [{"type": "Ready", "status": ready}]}})
        });
        plane.put_all(&pods.collect::<Vec<_>>());
        let budgets = self.budgets.iter().enumerate().map(|(n, budget)| {
            let selector =
                (budget.app).map_or(json!({}), |app| json!({"matchLabels": {"app": app}}));
            let mut spec = json!({"selector": selector});
            merge(&mut spec, &budget.spec);
            json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": spec,
                "metadata": {"name": format!("budget-{n}"), "namespace": namespace}})
        });
        plane.put_all(&budgets.collect::<Vec<_>>());
    }

    /// Whether a drain ends. Evicting a ReplicaSet's Pod is a dry run, which stands for a
    /// replacement that is just like it.
    fn drains(&self, plane: &Plane, namespace: &str) -> bool {
        let mut pods: Vec<_> = self.pods.iter().enumerate().collect();
        pods.sort_by_key(|(_, pod)| pod.is_ready);
        pods.into_iter().all(|(n, _)| {
            let is_evicted = evict(plane, namespace, &format!("pod-{n}"), self.is_replicated);
            if is_evicted && !self.is_replicated {
                await_count(plane, namespace);
            }
            is_evicted
        })
    }
}

/// Our own client would send a refused eviction again.
fn evict(plane: &Plane, namespace: &str, pod: &str, is_dry_run: bool) -> bool {
    let body = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    let query = if is_dry_run { "?dryRun=All" } else { "" };
    let (cert, key) = plane.admin.write(&plane.dir.join("evictor"));
    let mut curl = command("curl");
    curl.args(["-sS", "-m", "30", "-w", "\n%{http_code}"])
        .args(["-H", "Content-Type: application/json", "-d"])
        .arg(body.to_string())
        .args(["--cert".into(), cert, "--key".into(), key])
        .args(["--cacert".into(), plane.dir.join("ca.crt")])
        .arg(format!(
            "{}/api/v1/namespaces/{namespace}/pods/{pod}/eviction{query}",
            plane.url
        ));
    let answer = curl.run().exits(0).stdout;
    let is_refused =
        answer.contains("violate the pod's disruption") || answer.contains("more than one");
    assert!(is_refused || answer.ends_with("\n201"), "{answer}");
    !is_refused
}

/// Waits until every budget has counted the Pods as they are now.
fn await_count(plane: &Plane, namespace: &str) {
    let within = || Query {
        namespace: Some(namespace),
        ..Query::default()
    };
    let pods = plane.list("", "Pod", within());
    let mut round = 0;
    wait("the budgets' status", || {
        round += 1;
        let mut budgets = plane.list("policy", "PodDisruptionBudget", within());
        budgets.retain(|budget| {
            let app = &budget["spec"]["selector"]["matchLabels"]["app"];
            let ready = pods.iter().filter(|pod| {
                (app.is_null() || pod["metadata"]["labels"]["app"] == *app)
                    && pod["status"]["conditions"][0]["status"] == "True"
            });
            let status = &budget["status"];
            status["observedGeneration"] != budget["metadata"]["generation"]
                || status["currentHealthy"] != ready.count()
                || status["disruptedPods"].is_object()
        });
        // A Pod's changes reach only one of its budgets.
        let touch = json!({"metadata": {"annotations": {"round": jiff::Timestamp::now()}}});
        for budget in budgets.iter().filter(|_| round > 1) {
            let path = format!(
                "/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets/{}",
                budget["metadata"]["name"].as_str().unwrap()
            );
            plane.call(Request::merge_patch(path, &touch)).unwrap();
        }
        budgets.is_empty().then_some(())
    });
}

fn errors(report: &Value) -> impl Iterator<Item = &Value> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["severity"] == "error")
}

#[test]
fn random_pods_and_budgets_get_the_answer_of_the_real_eviction_api() {
    let options = Options {
        controllers: vec!["disruption"],
        ..Options::default()
    };
    let plane = Plane::start("evictions", options);
    crate::world::install_cluster_api(&plane);
    let kubeconfig = std::fs::read_to_string(&plane.kubeconfig).unwrap();
    let world = with_kubeconfig(World::healthy(), &kubeconfig);
    world.load(&plane, true, "team");
    world.load(&plane, false, "team");

    let seed = std::env::var("SEED").map_or(1, |text| text.parse().unwrap());
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut runner = TestRunner::new_with_rng(Config::default(), random);
    let mut draw = || any_trial().new_tree(&mut runner).unwrap().current();
    let trials: Vec<_> = (0..TRIALS).map(|n| (format!("t{n}"), draw())).collect();
    for (namespace, trial) in &trials {
        trial.create(&plane, namespace);
    }
    for (namespace, _) in &trials {
        await_count(&plane, namespace);
    }

    let proxy = Proxy::start(&plane, Duration::ZERO);
    let ask = |more: &[&str]| {
        let args = [&["demo", "-n", "team", "-o", "json"], more].concat();
        why_with(&proxy.kubeconfig, &args).run().json()
    };
    ask(&[]);
    let plain = format!("{:?}", proxy.take_calls());
    assert!(!plain.contains("machinedrainrules") && !plain.contains("resourcequotas"));

    let saved = tempfile::tempdir().unwrap();
    let saved = saved.path().to_str().unwrap();
    let report = ask(&["--preflight", "--save", saved]);
    let calls = proxy.take_calls();
    assert!(format!("{calls:?}").contains("machinedrainrules"));
    assert!(calls.iter().all(|call| !call.is_write()));
    let mut offline = crate::why(&["--preflight", "-o", "json", "--from", saved]);
    assert_eq!(offline.run().json(), report);

    let blocked: BTreeSet<_> = errors(&report)
        .map(|finding| finding["object"]["namespace"].as_str().unwrap())
        .collect();
    assert!((TRIALS / 5..TRIALS * 4 / 5).contains(&blocked.len()));
    let wrong = trials.iter().filter(|(namespace, trial)| {
        trial.drains(&plane, namespace) == blocked.contains(namespace.as_str())
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "blocked: {blocked:?}\nwrong: {wrong:#?}");

    // Where the one fault is a budget that a printed patch mends, the drain then ends.
    let mut mended = 0;
    for (namespace, trial) in trials.iter().filter(|(_, trial)| trial.is_replicated) {
        let own = errors(&report).filter(|it| it["object"]["namespace"] == **namespace);
        let own: Vec<_> = own.collect();
        let [finding] = own[..] else { continue };
        let steps = finding["fix"].as_array().unwrap();
        let patch = steps.last().unwrap()["command"].as_str().unwrap();
        let Some(args) = patch.strip_prefix("kubectl --kubeconfig demo.kubeconfig") else {
            continue;
        };
        if args.contains(" patch ") {
            let mut shell = command("sh");
            (shell.args(["-c", &format!("\"$0\" {args}")]))
                .arg(programs::path("kubectl"))
                .env("KUBECONFIG", &plane.kubeconfig)
                .env("HOME", &plane.dir);
            shell.run().exits(0);
            await_count(&plane, namespace);
            assert!(trial.drains(&plane, namespace), "{patch}: {trial:#?}");
            mended += 1;
        }
    }
    assert!(mended > 0);
}
