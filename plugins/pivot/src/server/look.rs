//! Reads one side into a [`Snapshot`], all kinds at once.

use std::collections::BTreeSet;

use futures_util::future::{join_all, try_join, try_join_all};
use kubectl_capi_shared::{
    client::{Error, Query},
    journal::{self, Selection},
    object::capi,
    report::{Gap, GapCode},
};

use super::{Kind, Server};
use crate::{
    model::{Item, Look, Snapshot, kinds, namespace_key},
    store::Store,
};

/// With more namespaces than this, one list across all of them takes less time.
const MOST_SINGLE_LISTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shelf {
    Movable,
    Applier,
    Other,
}

fn shelf(kind: &Kind, look: &Look) -> Option<Shelf> {
    let resource = &kind.resource;
    let (group, name) = (resource.group.as_str(), resource.kind.as_str());
    if !look.covers(group, name) || !resource.can("list") {
        None
    } else if kinds::APPLIERS.contains(&(group, name)) {
        Some(Shelf::Applier)
    } else if kind.movable {
        Some(Shelf::Movable)
    } else {
        // The garbage collector acts only on what it can delete, and a cluster-scoped object has no namespaced owner.
        let matters = name != "Event" && resource.can("delete") && (resource.namespaced || capi::is_capi_group(group));
        (matters && *look == Look::Everything).then_some(Shelf::Other)
    }
}

pub async fn take(server: &Server, selection: &Selection, look: &Look) -> Result<Snapshot, Error> {
    let everywhere = &selection.namespaces | &selection.credential_namespaces;
    let read = async |kind: &Kind, shelf| {
        let is_data = shelf == Shelf::Movable && kind.resource.group.is_empty();
        let namespaces = if is_data { &everywhere } else { &selection.namespaces };
        // These show who else uses a ClusterClass or an IP pool.
        let is_witness = [(capi::CORE, "Cluster"), (capi::IPAM, "IPAddressClaim")]
            .contains(&(kind.resource.group.as_str(), kind.resource.kind.as_str()));
        match shelf {
            Shelf::Applier => list(server, kind, shelf, None).await.map(|items| (items, false)),
            Shelf::Movable if is_witness => match list(server, kind, shelf, None).await {
                Err(Error::Api { code: 403, .. }) => {
                    list_in(server, kind, shelf, namespaces).await.map(|items| (items, true))
                }
                listed => listed.map(|items| (items, false)),
            },
            _ => list_in(server, kind, shelf, namespaces).await.map(|items| (items, false)),
        }
    };
    let wanted: Vec<_> = server.catalog.kinds.iter().filter_map(|kind| Some((kind, shelf(kind, look)?))).collect();
    let lists = async { Ok(join_all(wanted.iter().map(|(kind, shelf)| read(kind, *shelf))).await) };
    let keys: Vec<_> =
        everywhere.iter().filter(|_| look.covers("", "Namespace")).map(|name| namespace_key(name)).collect();
    let (lists, namespaces) = try_join(lists, try_join_all(keys.iter().map(|key| server.get(key)))).await?;

    let mut snapshot = outline(server, look);
    namespaces.into_iter().flatten().for_each(|namespace| snapshot.put(namespace));
    for ((kind, shelf), listed) in wanted.into_iter().zip(lists) {
        let (items, blinkered) = match listed {
            Ok(listed) => listed,
            // Kubernetes' own kinds stand for nothing in a cloud, and an applier leaves its marks on the objects.
            Err(error)
                if (!kind.custom && shelf == Shelf::Other)
                    || (shelf == Shelf::Applier && error.code() == Some(403)) =>
            {
                snapshot.gaps.push(error.gap(kind.resource.full_name()));
                continue;
            }
            Err(error) => return Err(error),
        };
        snapshot.blinkered |= blinkered;
        match shelf {
            Shelf::Movable => items
                .into_iter()
                .filter(|item| !item.labels.contains_key(journal::LABEL))
                .for_each(|item| snapshot.put(item)),
            Shelf::Applier => {
                // A Cluster may own the Kustomization that installs its add-ons.
                snapshot.others.extend(items.iter().filter(|item| !item.owners.is_empty()).cloned());
                items.into_iter().for_each(|item| snapshot.put(item));
            }
            Shelf::Other => snapshot.others.extend(items),
        }
    }
    Ok(snapshot)
}

fn outline(server: &Server, look: &Look) -> Snapshot {
    let movable = server.catalog.kinds.iter().filter(|kind| kind.movable).map(|kind| &kind.resource);
    let infrastructure = server.providers.iter().filter(|(name, _)| name.starts_with("infrastructure-"));
    let broken = server.catalog.broken.iter().filter(|_| *look == Look::Everything);
    Snapshot {
        movable: movable.map(|resource| (resource.group.clone(), resource.kind.clone())).collect(),
        provider_namespaces: infrastructure.map(|(_, provider)| provider.namespace.clone()).collect(),
        gaps: broken
            .map(|group| Gap::new(GapCode::Failed, format!("the kinds of {group}"), "its discovery is broken"))
            .collect(),
        ..Snapshot::default()
    }
}

async fn list_in(
    server: &Server,
    kind: &Kind,
    shelf: Shelf,
    namespaces: &BTreeSet<String>,
) -> Result<Vec<Item>, Error> {
    if !kind.resource.namespaced {
        return list(server, kind, shelf, None).await;
    }
    if namespaces.len() > MOST_SINGLE_LISTS {
        match list(server, kind, shelf, None).await {
            Ok(items) => {
                return Ok(items.into_iter().filter(|item| namespaces.contains(&item.key.namespace)).collect());
            }
            Err(Error::Api { code: 403, .. }) => {}
            Err(error) => return Err(error),
        }
    }
    let lists = try_join_all(namespaces.iter().map(|namespace| list(server, kind, shelf, Some(namespace)))).await?;
    Ok(lists.into_iter().flatten().collect())
}

async fn list(server: &Server, kind: &Kind, shelf: Shelf, namespace: Option<&str>) -> Result<Vec<Item>, Error> {
    // Helm's release records are large, and never a cluster's.
    let fields = (kind.resource.full_name() == "secrets").then_some("type!=helm.sh/release.v1");
    let query = Query { namespace, fields, metadata_only: shelf == Shelf::Other, ..Query::default() };
    server.client.list_with(&kind.resource, query, |json| Item::parse(json, &kind.resource, kind.rooting)).await
}
