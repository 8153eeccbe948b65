//! Which reads the evidence so far calls for: the basics, and what each diagnosis declares. Pure.
//!
//! A healthy cluster costs only its graph and the sweep. Events, logs and Secrets are read where
//! there is trouble.

mod cluster;
mod likely;
pub mod preflight;
mod trouble;
mod workload;

pub use cluster::{by_name, members};

use crate::{
    case::Case,
    cause::{Reads, WorkloadView},
    diagnoses,
    evidence::{Priority, Read, ReadPlan, kinds},
    graph::Management,
    judge::Planned,
};

fn declared() -> impl Iterator<Item = &'static Reads> {
    diagnoses::all().flat_map(|diagnosis| diagnosis.reads)
}

/// What is read of every management cluster. These kinds are built in, and need no discovery.
pub fn management_sweep() -> ReadPlan {
    let mut plan = ReadPlan::of(Priority::Wanted, [Read::all(kinds::DEPLOYMENT)]);
    for reads in declared() {
        if let Reads::Management(kinds) = reads {
            plan.add_all(Priority::Wanted, kinds.iter().copied().map(Read::all));
        }
    }
    plan
}

/// The sweep, and a closer look at what it found broken.
pub fn management(management: &Management) -> ReadPlan {
    let mut plan = management_sweep();
    for reads in declared() {
        if let Reads::ForManagement(more) = reads {
            plan.extend(more(management));
        }
    }
    plan
}

/// What one case needs of the management cluster, besides [`management`].
pub fn case(case: &Case) -> ReadPlan {
    let mut plan = ReadPlan::default();
    if let Some(cluster) = case.named() {
        plan = cluster::graph(case, cluster);
        trouble::add(&mut plan, case, cluster);
        likely::add(&mut plan, case, cluster);
        plan.extend(preflight::management(case));
    }
    if case.is_here() {
        plan = workload(&WorkloadView {
            store: case.store,
            deleting_nodes: &[],
            now: case.now,
        });
        plan.add(Priority::Required, Read::all(kinds::NODE));
    }
    for reads in declared() {
        if let Reads::ForCluster(more) = reads {
            plan.extend(more(case));
        }
    }
    plan
}

/// What is read of every workload cluster, before discovery.
pub fn workload_sweep() -> ReadPlan {
    let mut plan = workload::sweep();
    for reads in declared() {
        if let Reads::Workload(kinds) = reads {
            plan.add_all(Priority::Wanted, kinds.iter().copied().map(Read::all));
        }
    }
    plan
}

pub fn workload(view: &WorkloadView) -> ReadPlan {
    let mut plan = workload_sweep();
    plan.extend(workload::pods(view));
    for reads in declared() {
        if let Reads::ForWorkload(more) = reads {
            plan.extend(more(view));
        }
    }
    plan
}

/// Every read that a case rests on.
pub fn all_of(case: &Case) -> Planned {
    let mut planned = Planned {
        management: management(case.management),
        workload: ReadPlan::default(),
    };
    planned.management.extend(self::case(case));
    if let Some((cluster, store)) = case.named().zip(case.workload) {
        let deleting_nodes = &case.management.deleting_nodes(cluster);
        planned.workload = workload(&WorkloadView {
            store,
            deleting_nodes,
            now: case.now,
        });
        planned.workload.extend(preflight::workload(case));
    }
    planned
}
