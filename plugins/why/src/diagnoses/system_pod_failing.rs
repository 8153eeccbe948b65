use kubectl_capi_shared::{object::Object, report::Risk, text::some_of};

use super::{Diagnosis, common};
use crate::{
    cause::{Cause, grouped},
    gather::Store,
    kinds,
    model::{
        Case,
        addons::Essential,
        graph::Role,
        lack::Lack,
        nodes,
        pods::{self, Ailment, Trouble},
        words::{has_any, shape},
        workload,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "system-pod-failing",
    title: "A Pod that the cluster depends on does not run",
    explanation: "\
        A control plane Pod, a DaemonSet, or anything in a system or add-on namespace is crashing, killed for
        memory, not pulling its image, refused or unschedulable. For a crash, the last log is quoted. When it is the
        CNI or the cloud controller manager, the Nodes that wait for it are its symptoms.

        Pods on a Node that is down are left to that Node's finding, and a start-up's first stumbles are not
        counted.",
    find,
};

struct Sick<'a> {
    app: &'a Object,
    trouble: Trouble<'a>,
    /// The add-on that it provides, if Nodes are waiting for that.
    awaited: Option<Essential>,
}

fn find(case: &Case) -> Vec<Cause> {
    let Some(store) = case.workload.filter(|_| case.cluster.is_none_or(|cluster| cluster.meta.deleted.is_none()))
    else {
        return Vec::new();
    };
    let lacks: Vec<_> =
        Essential::ALL.into_iter().filter(|essential| !workload::waiting_for(store, *essential).is_empty()).collect();
    let is_unsteady = case.is_pending() || !store.all(kinds::NODE).all(nodes::is_ready);
    let namespaces = case.addon_namespaces();
    let system = workload::apps(store).filter(|app| workload::is_system(app, &namespaces));
    let mut sick: Vec<_> = system
        .filter_map(|app| {
            let awaited = lacks.iter().copied().find(|essential| workload::provides(app, *essential));
            Some(Sick {
                app,
                awaited,
                trouble: workload::trouble(store, app, case.now).filter(|trouble| trouble.has_lasted(case.now))?,
            })
        })
        .collect();
    sick.retain(|Sick { app, trouble, awaited }| match trouble.ailment {
        // A CNI often ships a second DaemonSet, for Windows, that rightly runs nowhere.
        Ailment::NoPods if awaited.is_some() => {
            let is_twin = |other: &&Object| {
                other.kind == app.kind && awaited.is_some_and(|essential| workload::provides(other, essential))
            };
            workload::apps(store).filter(is_twin).all(|twin| pods::replicas(twin).0 == 0)
        }
        _ if awaited.is_some() || workload::is_control_plane(app) => true,
        Ailment::NoPods => app.name() == "coredns",
        Ailment::Unschedulable if has_any(&trouble.words, &["persistentvolumeclaim"]) => false,
        // One ready replica does the job, and a small cluster has no room for the second.
        Ailment::Unschedulable => !is_unsteady && pods::replicas(app).1 == 0,
        Ailment::NotReady => !is_unsteady,
        _ => lacks.is_empty() || app.name() == "kube-proxy",
    });
    // Each of these can break those after it, and a Pod that merely waits is seldom the cause.
    let rank = |sick: &Sick| {
        (
            sick.trouble.ailment >= Ailment::Unschedulable,
            !sick.app.name().starts_with("etcd"),
            !workload::is_control_plane(sick.app),
            sick.app.name() != "kube-proxy",
            sick.awaited.is_none(),
            sick.app.name() != "coredns",
        )
    };
    sick.sort_by_key(rank);
    let key = |sick: &Sick| (sick.trouble.ailment, shape(&sick.trouble.words));
    grouped(sick, key).iter().map(|group| cause(case, store, group)).collect()
}

fn cause(case: &Case, store: &Store, group: &[Sick]) -> Cause {
    let Sick { app, trouble, awaited } = &group[0];
    let lack = awaited
        .or_else(|| (app.name() == "kube-proxy").then_some(Essential::Cni))
        .and_then(|essential| Lack::find(case, essential));
    let hosts: Vec<_> = group
        .iter()
        .filter(|sick| workload::is_control_plane(sick.app))
        .filter_map(|sick| sick.app.at("spec.nodeName").str())
        .collect();
    let machines: Vec<_> = case
        .graph
        .with_role(Role::Machine)
        .filter(|(_, m)| nodes::name_of(m).is_some_and(|name| hosts.contains(&name)))
        .map(|(node, _)| node)
        .collect();
    let others = if group.len() > 1 {
        format!(" (like {})", some_of(group[1..].iter().map(|sick| sick.app.name()), 2))
    } else {
        String::new()
    };
    let what = format!("{} {}{others} {}", app.kind, app.reference().path(), trouble.words);
    let cause = match &lack {
        Some(lack) => Cause::error(
            workload::reference(app),
            format!("The {} does not run, so {}: {what}", lack.essential.name(), lack.effect()),
        )
        .at(case, &lack.machines)
        .chain(lack.chain(case))
        .explaining(common::all_symptoms(case)),
        None => Cause::error(workload::reference(app), what).at(case, &machines),
    };
    let is_foundation = workload::is_control_plane(app)
        || ["kube-proxy", "coredns"].contains(&app.name())
        || workload::provides(app, Essential::Cni);
    let victims = workload::apps(store).filter(|other| {
        is_foundation
            && workload::trouble(store, other, case.now)
                .is_some_and(|t| matches!(t.ailment, Ailment::Crashing | Ailment::NotReady))
    });
    let claims = workload::pending_claims(store).filter(|_| has_any(app.name(), &["csi", "provisioner"]));
    let addons = case.graph.with_role(Role::Addon).map(|(node, _)| node.reference.clone());
    let command = case.in_workload(&trouble.look(app));
    let mut cause = cause
        .about(group.iter().map(|sick| workload::reference(sick.app)))
        .explaining(victims.chain(claims).map(workload::reference).chain(addons))
        .ending(trouble.headline())
        .since(trouble.since)
        .with(trouble.evidence.clone())
        .with(lack.map(|lack| lack.evidence));
    cause = if workload::is_control_plane(app) {
        cause.look(
            format!("{}. A static Pod comes from the control plane's kubeadm settings", pods::advice(trouble.ailment)),
            command,
        )
    } else {
        cause.change(case, app, Risk::Safe, pods::advice(trouble.ailment), command)
    };
    cause
}
