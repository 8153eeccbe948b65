//! What makes a plan unsafe, as far as the source shows. Checked before the first write, and again
//! once it is frozen.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use kubectl_capi_shared::{
    capi::profile::{FieldPath, KindName, Moving},
    journal::Side,
    object::capi,
    report::{Finding, Risk},
    shell,
    shell::Shell,
};

use super::{Plan, Transfer, hosts};
use crate::{
    codes,
    findings::{self, about},
    model::{Item, Key, MoveLabel, Reference, kinds, marks, names},
};

/// `flags` send a suggested command to the source.
pub fn blockers(plan: &Plan, pivot: &str, flags: &Shell) -> Vec<Finding> {
    let rooted = cannot_move(plan);
    if !rooted.is_empty() {
        // Advice on anything else would lead on to a move that loses the cluster.
        return rooted;
    }
    let single = [
        terminating(plan, flags),
        foreign_owner(plan),
        cycle(plan),
        shared_with_neighbour(plan),
        marked(plan, pivot, flags),
    ];
    single
        .into_iter()
        .flatten()
        .chain(left_behind(plan, flags))
        .chain(split_pools(plan))
        .chain(split_hosts(plan))
        .chain(hosts::never_prepared(plan, flags))
        .collect()
}

/// To take only a part of what belongs together is as unsafe in a backup or a restore as in a move.
pub fn of_a_part(plan: &Plan) -> Vec<Finding> {
    let single = [cycle(plan), shared_with_neighbour(plan), split_hosts(plan)];
    single
        .into_iter()
        .flatten()
        .chain(split_pools(plan))
        .collect()
}

pub fn warnings(plan: &Plan) -> Vec<Finding> {
    let copied = || {
        plan.entries
            .values()
            .filter(|entry| entry.transfer == Transfer::Copy)
            .map(|entry| entry.item)
    };
    let warn = |code, keys: Vec<&Key>, summary: &str| {
        about(Side::Source, code, keys, |names| {
            summary.replace("{}", names)
        })
        .map(findings::as_warning)
    };
    let found = [
        status_not_moved(plan),
        warn(
            codes::LEFT_BEHIND,
            (plan.graph.source.others.iter())
                .filter(|item| is_remade(plan, item))
                .map(|item| &item.key)
                .collect(),
            "The target will make {} anew. Anything that you set there does not move.",
        ),
        warn(
            codes::POOL_STAYS,
            copied()
                .map(|item| &item.key)
                .filter(|key| kinds::is_pool(key))
                .collect(),
            "{} will be on both sides. Claim no more addresses from it on the source: they would \
             be given out twice.",
        ),
        warn(
            codes::CREDENTIAL_HAS_OWNER,
            copied()
                .filter(|item| plan.graph.foreign_owner(item).is_some())
                .map(|item| &item.key)
                .collect(),
            "What keeps {} up to date does not move. The target gets today's content.",
        ),
    ];
    found.into_iter().flatten().collect()
}

/// Objects that stand for something inside the management cluster, one finding for each reason.
pub fn cannot_move(plan: &Plan) -> Vec<Finding> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for item in plan.entries.values().map(|entry| entry.item) {
        let mut rules = item.moving().filter_map(|kind| kind.stays.as_ref());
        let is_lifted = |field: &FieldPath| item.at(field.as_str()).exists();
        if let Some(rule) = rules.find(|rule| !rule.unless.as_ref().is_some_and(is_lifted)) {
            by_reason.entry(&rule.because).or_default().push(&item.key);
        }
    }
    let finding = |(because, keys)| {
        let finding = about(Side::Source, codes::CANNOT_MOVE, keys, |names| {
            format!("No other management cluster can take over {names}: {because}.")
        })?;
        Some(finding.advise(
            "Leave this Cluster where it is. Or build a new one from the target, and move the \
             workloads.",
        ))
    };
    by_reason.into_iter().filter_map(finding).collect()
}

/// Whether a moving owner's controller makes this object again on the target.
fn is_remade(plan: &Plan, item: &Item) -> bool {
    an_owner_lists(plan, item, |kind| &kind.remakes)
}

/// Whether the profile of a moving owner has this object's kind in that list.
fn an_owner_lists(plan: &Plan, item: &Item, list: fn(&Moving) -> &Vec<KindName>) -> bool {
    let graph = &plan.graph;
    let owners = item
        .owners
        .iter()
        .filter_map(|owner| graph.with_uid(&owner.uid));
    owners
        .map(|i| graph.items[i])
        .filter(|owner| plan.entries.contains_key(&owner.key))
        .flat_map(|owner| owner.moving())
        .flat_map(list)
        .any(|listed| listed.kind() == item.key.group_kind())
}

/// A cluster-scoped identity keeps its Secret in its provider's namespace, and need not say so.
pub fn unseen_credentials(plan: &Plan, flags: &Shell) -> Option<Finding> {
    let is_unseen = |reference: &Reference| reference.is_data() && reference.namespace.is_none();
    let items = plan.entries.values().map(|entry| entry.item);
    let identities = items
        .filter(|item| plan.graph.source.providers_hidden && item.references.iter().any(is_unseen))
        .map(|item| &item.key);
    let finding = about(
        Side::Source,
        codes::PERMISSION_MISSING,
        identities,
        |names| {
            format!(
                "The credentials of {names} would be left out. They are in a provider's namespace, and \
             you may not list the providers to find it."
            )
        },
    )?;
    let ask = shell!("kubectl capi canI{} -A list deployments.apps", flags);
    Some(finding.suggest(Risk::Safe, "See why, and the smallest grant:", ask))
}

pub fn status_not_moved(plan: &Plan) -> Option<Finding> {
    let loses_status =
        |item: &&Item| item.is_host() && !item.status().is_null() && !hosts::carries_status(item);
    let items = plan.entries.values().map(|entry| entry.item);
    let hosts = items.filter(loses_status).map(|item| &item.key);
    about(Side::Source, codes::STATUS_NOT_MOVED, hosts, |names| {
        format!(
            "The status of {names} does not move. If its provider keeps state only there, it may \
             provision the host anew; a backup saves it."
        )
    })
    .map(findings::as_warning)
}

pub fn terminating(plan: &Plan, flags: &Shell) -> Option<Finding> {
    let keys = plan
        .entries
        .values()
        .filter(|entry| entry.item.terminating)
        .map(|entry| &entry.item.key);
    let scope = match keys.clone().find(|key| !key.namespace.is_empty()) {
        Some(key) => shell!("--all -n {}", key.namespace),
        None => shell!("-A"),
    };
    let finding = about(Side::Source, codes::TERMINATING, keys, |names| {
        format!("A deletion of {names} is under way, and a copy would come back to life.")
    })?;
    let ask = shell!("kubectl capi why{} {} --problems", flags, scope);
    Some(finding.suggest(
        Risk::Safe,
        "Let the deletion finish. To see what it waits for:",
        ask,
    ))
}

fn foreign_owner(plan: &Plan) -> Option<Finding> {
    let graph = &plan.graph;
    let owner_that_stays = |i: &usize| {
        let item = graph.items[*i];
        let stays = |key: &Key| {
            plan.entries
                .get(key)
                .is_none_or(|entry| entry.transfer == Transfer::Copy)
        };
        let mut parents = graph.parents[*i]
            .iter()
            .map(|parent| &graph.items[*parent].key);
        let above_cluster = parents
            .find(|key| kinds::is_cluster(&item.key) && stays(key))
            .map(Key::to_string);
        Some((&item.key, graph.foreign_owner(item).or(above_cluster)?))
    };
    let moving = graph.all(|item| {
        plan.entries
            .get(&item.key)
            .is_some_and(|entry| entry.transfer == Transfer::Move)
    });
    let owned: Vec<_> = moving.iter().filter_map(owner_that_stays).collect();
    let finding = about(
        Side::Source,
        codes::FOREIGN_OWNER,
        owned.iter().map(|(key, _)| *key),
        |names| {
            format!(
                "The owner of {names} ({}) does not move, and its controller could make them \
                 again.",
                owned[0].1
            )
        },
    )?;
    Some(finding.advise(
        "Stop that controller and remove the owner reference, or label the owner's CRD for moving.",
    ))
}

fn cycle(plan: &Plan) -> Option<Finding> {
    let keys = plan.unordered.iter().map(|i| &plan.graph.items[*i].key);
    let finding = about(Side::Source, codes::OWNER_CYCLE, keys, |names| {
        format!("The owners of {names} form a cycle.")
    })?;
    Some(finding.advise("Remove one of the owner references."))
}

/// Something with a controller of its own that a Cluster on each side would have a claim on.
fn shared_with_neighbour(plan: &Plan) -> Option<Finding> {
    // An identity or an add-on is made to be shared, even when a Cluster owns it.
    let is_exclusive = |item: &Item| {
        !kinds::is_inert(&item.key)
            && !kinds::is_addon(&item.key)
            && item.move_label == MoveLabel::None
    };
    let keys = (&plan.ours | &plan.theirs)
        .into_iter()
        .map(|i| &plan.graph.items[i].key)
        .filter(|key| {
            let copied = plan
                .entries
                .get(key)
                .is_some_and(|entry| entry.transfer == Transfer::Copy && is_exclusive(entry.item));
            copied && !key.namespace.is_empty()
        });
    let finding = about(Side::Source, codes::SHARED_WITH_NEIGHBOUR, keys, |names| {
        format!("Something that stays also owns or uses {names}, which only one side may manage.")
    })?;
    Some(finding.advise("Move the Clusters that share it together."))
}

pub fn marked(plan: &Plan, pivot: &str, flags: &Shell) -> Option<Finding> {
    let marked = plan
        .entries
        .values()
        .filter(|entry| entry.item.marks().any(|(_, by)| by != pivot));
    let finding = about(
        Side::Source,
        codes::OTHER_PIVOT,
        marked.map(|entry| &entry.item.key),
        |names| format!("Another pivot has paused or copied {names}."),
    )?;
    let find = shell!(
        "kubectl{} get configmaps -A -l {}",
        flags,
        kubectl_capi_shared::journal::LABEL
    );
    Some(finding.suggest(
        Risk::Safe,
        "Find its journal, and finish or abort it with that --journal-namespace:",
        find,
    ))
}

/// Objects that the Clusters own or use, of kinds that no provider marked as movable.
pub fn unmovable<'a>(plan: &Plan<'a>) -> impl Iterator<Item = &'a Item> {
    let leaving: HashSet<_> = plan
        .leaving()
        .map(|entry| entry.item.uid.as_str())
        .collect();
    let references: Vec<_> = plan
        .entries
        .values()
        .flat_map(|entry| &entry.item.references)
        .collect();
    plan.graph.source.others.iter().filter(move |item| {
        let owned = item
            .owners
            .iter()
            .any(|owner| leaving.contains(owner.uid.as_str()));
        let used = || {
            references
                .iter()
                .any(|reference| plan.graph.means(reference, &item.key))
        };
        // Metal3's newer releases tie a host to its Cluster by a label only.
        let is_our_host = item.host_kind.is_some()
            && item.cluster_name().is_some_and(|name| {
                let cluster = Key::new(capi::CORE, "Cluster", &item.key.namespace, name);
                plan.entries.contains_key(&cluster)
            });
        is_our_host
            || (owned && !is_remade(plan, item))
            || (capi::is_capi_group(&item.key.api_group) && used())
    })
}

pub fn left_behind(plan: &Plan, flags: &Shell) -> Vec<Finding> {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for item in unmovable(plan) {
        let kind = (&item.key.api_group, &item.key.kind);
        by_kind.entry(kind).or_default().push(item);
    }
    let finding = |((group, kind), items): ((&String, &String), Vec<&Item>)| {
        let first = items[0];
        let summary = format!(
            "{} would be left behind: the kind is not marked as movable. What a moving object owns \
             is deleted with it, and its controller may then destroy what it stands for.",
            names(items.iter().map(|item| &item.key))
        );
        let finding = findings::error(codes::LEFT_BEHIND, Side::Source, &first.key, summary);
        if ["StatefulSet", "PersistentVolumeClaim"].contains(&kind.as_str()) {
            return finding.advise(
                "Its data does not move, and one made anew on the target starts empty. If it is a \
                 hosted control plane's, leave this Cluster where it is.",
            );
        }
        if !group.contains('.') || group.ends_with(".k8s.io") {
            return finding.advise(
                "Remove the owner reference, and re-create the object on the target afterwards.",
            );
        }
        let label = marks::label_movable(&first.resource, flags);
        let text = if first.host_kind.is_some() {
            "The Machines run on these hosts. Label their CRD on both sides:"
        } else if an_owner_lists(plan, first, |kind| &kind.carries) {
            "Their owners need them on the target. Label their CRD on both sides:"
        } else {
            "If its controller obeys the pause annotation, label its CRD on both sides:"
        };
        finding.suggest(Risk::Safe, text, label)
    };
    by_kind.into_iter().map(finding).collect()
}

fn split_pools(plan: &Plan) -> Vec<Finding> {
    let graph = &plan.graph;
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for item in graph
        .items
        .iter()
        .filter(|item| !plan.entries.contains_key(&item.key))
    {
        let pools = item
            .references
            .iter()
            .filter(|reference| reference.field == "poolRef");
        for pool in pools
            .flat_map(|reference| graph.resolve(reference))
            .map(|i| &graph.items[i].key)
        {
            users.entry(pool).or_default().push(&item.key);
        }
    }
    let finding =
        |pool: &&Key| {
            let who = match users.get(pool) {
                Some(keys) => format!("{}, which would stay", names(keys.iter().copied())),
                None if graph.source.partial_view
                    && pool.namespace.is_empty()
                    && kinds::is_pool(pool) =>
                {
                    "namespaces whose claims you may not list".into()
                }
                None => return None,
            };
            let summary =
                format!("{pool} also serves {who}. Two sides would give out the same addresses.");
            let finding = findings::error(codes::POOL_SPLIT, Side::Source, pool, summary);
            Some(finding.advise(
                "Move all of the pool's Clusters together, or give these a pool of their own.",
            ))
        };
    plan.entries.keys().filter_map(finding).collect()
}

fn split_hosts(plan: &Plan) -> Option<Finding> {
    let graph = &plan.graph;
    let hosts = graph.all(|item| item.is_host() && !item.key.namespace.is_empty());
    let key = |i: &usize| &graph.items[*i].key;
    let is_ours = |i: &&usize| {
        let mut tied = graph.uses[**i].iter().chain(&graph.parents[**i]);
        plan.entries.contains_key(key(i)) || tied.any(|other| plan.ours.contains(other))
    };
    let in_use: BTreeSet<_> = hosts
        .iter()
        .filter(is_ours)
        .map(|i| (&key(i).kind, &key(i).namespace))
        .collect();
    let staying = hosts.iter().map(key).filter(|key| {
        in_use.contains(&(&key.kind, &key.namespace))
            && plan
                .entries
                .get(key)
                .is_none_or(|entry| entry.transfer == Transfer::Copy)
    });
    let finding = about(Side::Source, codes::INVENTORY_SPLIT, staying, |names| {
        format!(
            "The moving Clusters run on hosts of an inventory that stays ({names}). Both sides \
             could claim or wipe them."
        )
    })?;
    Some(finding.advise(
        "Move every Cluster of the hosts' namespace, with --all. If you did, give the hosts' CRD \
         the label clusterctl.cluster.x-k8s.io/move-hierarchy on both sides.",
    ))
}
