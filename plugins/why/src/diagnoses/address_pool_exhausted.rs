use kubectl_capi_shared::{
    report::{Evidence, Risk, Seen},
    text::count,
};

use super::Diagnosis;
use crate::{
    cause::{Cause, grouped},
    kinds,
    model::{Case, graph::Role, words::has_any},
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "address-pool-exhausted",
    title: "An IP address pool has no address left",
    explanation: "\
        Each new Machine claims an address before its VM is made. A rollout needs one more than the cluster has
        Machines, and claims that outlive their Machines keep theirs.",
    find,
};

fn find(case: &Case) -> Vec<Cause> {
    let claims = case
        .graph
        .active()
        .filter(|node| kinds::named_by(&node.reference) == kinds::ADDRESS_CLAIM && !node.is_deleting());
    let starved = claims.filter_map(|claim| {
        let pool = case.graph.child(claim, Role::Need)?;
        let free = pool.object().and_then(|pool| pool.at("status.ipAddresses.free").int());
        let says_so = case
            .complaints(claim)
            .iter()
            .any(|c| has_any(&c.evidence.text, &["exhaust", "no address", "no ip", "no free"]));
        (says_so || free == Some(0)).then_some((claim, pool))
    });
    grouped(starved, |(_, pool)| pool.reference.clone())
        .iter()
        .map(|group| {
            let (claims, pool): (Vec<_>, _) = (group.iter().map(|(claim, _)| *claim).collect(), group[0].1);
            let counts = pool.object().and_then(|pool| {
                pool.at("status.ipAddresses.used").int().zip(pool.at("status.ipAddresses.total").int())
            });
            let cause = Cause::error(
                pool.reference.clone(),
                format!(
                    "{} is exhausted: it has no free address for {}",
                    pool.reference,
                    count(claims.len(), "IPAddressClaim")
                ),
            )
            .at(case, &claims)
            .ending("no free address")
            .since(claims[0].object().and_then(|claim| claim.meta.created))
            .with(counts.map(|(used, total)| Evidence {
                source: Seen::Status,
                text: format!("{used} of {total} addresses are used"),
            }))
            .quoting(case, &claims);
            let (text, command) = (
                "Add addresses to the pool, or free those of Machines that are gone",
                case.kubectl_on("edit", &pool.reference, ""),
            );
            match pool.object() {
                Some(object) => cause.change(case, object, Risk::Safe, text, command),
                None => cause.look(text, command),
            }
        })
        .collect()
}
