use crate::*;

const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: web}}";

fn for_manifests(line: &str, manifests: &str, exit: i32) -> Value {
    can_i(line)
        .args(["-f", "-", "-o", "json"])
        .run_with_input(manifests)
        .exits(exit)
        .json()
}

#[test]
fn every_profile_is_met_by_its_own_grant() {
    PLANE.namespace("tools");
    let others = [
        "cluster-autoscaler",
        "cluster-autoscaler-workload",
        "why",
        "pivot",
        "backup",
    ];
    // Another test adds CRDs, which some profiles follow.
    LazyLock::force(&providers::INSTALLED);
    for profile in ["informer", "pulumi", "helm", "terraform-backend", "flux"]
        .iter()
        .chain(&others)
    {
        let line = format!("--for {profile} -n tools --beyond-namespace --subject tool-{profile}");
        apply(&can_i(&line).arg("--emit-rbac").run().exits(1));
        can_i(&line)
            .run()
            .exits(0)
            .says(&format!("has all that {profile} needs"));
    }
}

#[test]
fn pulumi_needs_endpoints_for_a_service_unless_it_skips_the_wait() {
    allow("pia", "pulumi", &json!([rule("*", "", "services")]));
    let line = "--for pulumi -n pulumi --subject pia";
    let report = for_manifests(line, SERVICE, 1);
    assert_eq!(
        checks(&report, "denied"),
        ["list endpoints", "watch endpoints"]
    );
    assert!(
        report["findings"][0]["fix"]
            .to_string()
            .contains("skipAwait")
    );
    for_manifests(
        line,
        &SERVICE.replace("web", "web, annotations: {pulumi.com/skipAwait: 'true'}"),
        0,
    );
}

#[test]
fn objects_are_checked_where_they_will_live() {
    let manifests = "
- {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: there}}
- {apiVersion: new.example/v1, kind: Goose, metadata: {name: b}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  spec: {group: new.example, scope: Cluster, names: {kind: Goose, plural: geese}}";
    let report = for_manifests("--for informer -n here --subject ivy", manifests, 1);
    let scope = |resource: &str| {
        &report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|c| c["resource"] == resource)
            .unwrap()["namespace"]
    };
    assert_eq!(
        [scope("configmaps"), scope("geese"), scope("leases")],
        ["there", "", "here"]
    );
}

#[test]
fn a_chart_with_a_role_needs_its_rules_or_escalate() {
    let chart = role("charts", "reader", &json!([rule("get", "", "pods")])).to_string();
    let rules = |verbs| json!([rule("*", "", "secrets"), rule(verbs, RBAC, "roles")]);
    allow(
        "hal",
        "charts",
        &rules("get,list,watch,create,patch,delete"),
    );
    assert_eq!(
        checks(
            &for_manifests("--for helm -n charts --subject hal", &chart, 1),
            "denied"
        ),
        ["get pods"]
    );
    allow("hal", "charts", &rules("*"));
    for_manifests("--for helm -n charts --subject hal", &chart, 0);
}

#[test]
fn bad_input_is_named_before_any_connection() {
    for (manifests, says) in [
        ("", "no Kubernetes object"),
        ("a: [", "line 1"),
        ("replicas: 3", "no kind"),
        ("{apiVersion: v1, kind: Service.}", "cannot be a kind"),
    ] {
        offline("--for helm -f -")
            .run_with_input(manifests)
            .exits(2)
            .says(says);
    }
    offline("--for helm -f /nonexistent.yaml")
        .run()
        .exits(2)
        .says("no such file");
    offline("--for plumi")
        .run()
        .exits(2)
        .says("did you mean pulumi?");
}

#[test]
fn what_lies_outside_the_namespace_is_granted_only_on_request_and_by_name() {
    PLANE.namespace("tenant");
    LazyLock::force(&providers::INSTALLED);
    let may = |question: &str| can_i(&format!("{question} --subject tess")).run().code == 0;
    let line = "--for why -n tenant --subject tess";

    let bare = can_i(line)
        .args(["--no-secrets", "--emit-rbac"])
        .run()
        .exits(1);
    assert!(!bare.stdout.contains("ClusterRole"), "{}", bare.stdout);
    apply(&bare.says("--beyond-namespace adds it"));
    assert!(may("list resourcequotas -n tenant") && !may("get secrets -n tenant"));
    can_i(line)
        .arg("--no-secrets")
        .run()
        .exits(0)
        .says("enough for why to work in part");

    let wide = format!("{line} --beyond-namespace");
    assert!(codes(&report(&mut can_i(&wide), 1)).contains(&"grant-leaves-namespace"));
    apply(
        &can_i(&wide)
            .arg("--emit-rbac")
            .run()
            .exits(1)
            .says("configmaps capi-pivot"),
    );
    assert!(may("get pods/log -n capi") && may("get cm/capi-pivot -n kube-system"));
    for question in [
        "get pods/log -n default",
        "list cm -n kube-system",
        "list cm -n capi",
    ] {
        assert!(!may(question), "{question}");
    }

    // A pivot cannot do without its journal, so the narrow grant is never called enough.
    let pivot = "--for pivot -n tenant --subject pete";
    apply(&can_i(pivot).arg("--emit-rbac").run().exits(1));
    can_i(pivot).run().exits(1).says("--beyond-namespace");
}
