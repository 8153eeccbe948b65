use kubectl_capi_shared::{
    lists::grouped,
    report::{Evidence, Risk, Seen},
    text::count,
};

use super::Diagnosis;
use crate::{
    cause::Cause,
    kinds,
    model::{
        Case,
        graph::{Node, Role},
        words::has_any,
    },
};

pub const DIAGNOSIS: Diagnosis = Diagnosis {
    code: "address-pool-exhausted",
    title: "An IP address pool has no address left",
    explanation: "\
        Each new Machine claims an address before its VM is made. A rollout needs one more than the cluster has
        Machines, and claims that outlive their Machines keep theirs.",
    find,
};

const EXHAUSTED: &[&str] = &["exhaust", "no address", "no ip", "no free"];

struct Starved<'c, 'a> {
    claim: &'c Node<'a>,
    pool: &'c Node<'a>,
}

fn find(case: &Case) -> Vec<Cause> {
    let is_claim = |node: &Node| kinds::named_by(&node.reference) == kinds::ADDRESS_CLAIM;
    let claims = case.graph.active().filter(|node| is_claim(node) && !node.is_deleting());
    let starved = claims.filter_map(|claim| starved(case, claim));
    grouped(starved, |starved| starved.pool.reference.clone()).iter().map(|group| cause(case, group)).collect()
}

fn starved<'c, 'a>(case: &'c Case<'a>, claim: &'c Node<'a>) -> Option<Starved<'c, 'a>> {
    let pool = case.graph.child(claim, Role::Need)?;
    let says_so = case.complaints(claim).iter().any(|complaint| has_any(&complaint.evidence.text, EXHAUSTED));
    (says_so || addresses(pool, "free") == Some(0)).then_some(Starved { claim, pool })
}

fn addresses(pool: &Node, which: &str) -> Option<i64> {
    pool.object()?.at("status.ipAddresses").key(which).int()
}

fn cause<'a>(case: &Case<'a>, group: &[Starved<'_, 'a>]) -> Cause {
    let pool = group[0].pool;
    let claims: Vec<_> = group.iter().map(|starved| starved.claim).collect();
    let waiting = count(claims.len(), "IPAddressClaim");
    let summary = format!("{} is exhausted: it has no free address for {waiting}", pool.reference);
    let counts = addresses(pool, "used").zip(addresses(pool, "total"));
    let usage = counts.map(|(used, total)| format!("{used} of {total} addresses are used"));
    let advice = "Add addresses to the pool, or free those of Machines that are gone";
    let edit = case.kubectl_on("edit", &pool.reference, "");
    let cause = Cause::error(pool.reference.clone(), summary)
        .at(case, &claims)
        .ending("no free address")
        .since(claims[0].object().and_then(|claim| claim.meta.created))
        .with(usage.map(|text| Evidence { source: Seen::Status, text }))
        .quoting(case, &claims);
    match pool.object() {
        Some(object) => cause.change(case, object, Risk::Safe, advice, edit),
        None => cause.look(advice, edit),
    }
}
