//! The management cluster as a whole. It is worked out once, however many Clusters are judged.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
};

use jiff::Timestamp;
use kubectl_capi_shared::{
    journal::{self, Forwarding, Journal},
    object::Object,
    rbac::{self, Access, Policy},
};

use super::{
    controllers::{self, Controller, Responsible},
    log::Log,
    seconds_since,
    services::{self, Callee},
};
use crate::{
    gather::{Read, Store},
    kinds::{self, Kind},
};

/// An informer that is refused tries again within a minute.
const RECENT_DENIAL: i64 = 20 * 60;
pub const RBAC_KINDS: [Kind; 4] = [kinds::CLUSTER_ROLE, kinds::CLUSTER_ROLE_BINDING, kinds::ROLE, kinds::ROLE_BINDING];

pub struct Management<'a> {
    pub store: &'a Store,
    pub now: Timestamp,
    pub controllers: Vec<Controller<'a>>,
    pub callees: Vec<Callee<'a>>,
    pub endpoints: Option<Read>,
    responsible: RefCell<HashMap<(String, String), Responsible<'a>>>,
    denials: OnceCell<Vec<Denied<'a>>>,
    policy: OnceCell<Option<Policy>>,
}

/// A request of a controller's that the server refused, by that controller's log.
pub struct Denied<'a> {
    pub controller: Controller<'a>,
    pub access: Access,
    pub words: String,
}

impl<'a> Management<'a> {
    pub fn new(store: &'a Store, now: Timestamp) -> Self {
        let deployments = store.all(kinds::DEPLOYMENT).filter(|deployment| controllers::is_controller(deployment));
        let callees = services::callees(store);
        Self {
            store,
            now,
            controllers: deployments.map(|deployment| Controller { deployment }).collect(),
            endpoints: services::endpoints_read(&callees),
            callees,
            responsible: RefCell::default(),
            denials: OnceCell::new(),
            policy: OnceCell::new(),
        }
    }

    pub fn responsible(&self, kind: Kind) -> Responsible<'a> {
        let mut known = self.responsible.borrow_mut();
        known
            .entry((kind.0.into(), kind.1.into()))
            .or_insert_with(|| controllers::responsible(self.store, &self.controllers, kind))
            .clone()
    }

    pub fn logs_of(&self, controller: &Controller) -> Vec<&'a Log> {
        controller.logs(self.store).iter().filter_map(|read| self.store.logs.get(read)?.as_ref().ok()).collect()
    }

    /// The controller behind a Service: the one of its namespace, or the one with the nearest name.
    pub fn behind(&self, (namespace, service): (&str, &str)) -> Option<Controller<'a>> {
        let shared_start =
            |c: &Controller| c.deployment.name().bytes().zip(service.bytes()).take_while(|(a, b)| a == b).count();
        let neighbours: Vec<_> =
            self.controllers.iter().copied().filter(|c| c.deployment.namespace() == namespace).collect();
        let is_alone = neighbours.len() == 1 && namespace != "kube-system";
        neighbours.into_iter().rev().max_by_key(shared_start).filter(|c| is_alone || shared_start(c) > 3)
    }

    /// Recent refusals in the logs that were read, one for each request.
    pub fn denials(&self) -> &[Denied<'a>] {
        self.denials.get_or_init(|| {
            let mut found: Vec<Denied> = Vec::new();
            for controller in &self.controllers {
                let lines = self.logs_of(controller).into_iter().flat_map(|log| log.lines.iter().rev());
                let refusals = lines.filter(|line| {
                    line.is_error
                        && line.raw.contains("is forbidden")
                        && seconds_since(line.time, self.now) < RECENT_DENIAL
                });
                for words in refusals
                    .map(|line| line.words())
                    .filter(|words| words.contains(&format!(":{}\"", controller.account())))
                {
                    for access in rbac::denials(&words).into_iter().map(|denial| denial.access.named("")) {
                        if !found
                            .iter()
                            .any(|known| known.access == access && known.controller.account() == controller.account())
                        {
                            found.push(Denied { controller: *controller, access, words: words.clone() });
                        }
                    }
                }
            }
            found
        })
    }

    /// The cluster's roles and bindings, if all of them were read.
    pub fn policy(&self) -> Option<&Policy> {
        let is_whole = || RBAC_KINDS.iter().all(|kind| self.store.has_read(&Read::all(*kind)));
        self.policy
            .get_or_init(|| {
                is_whole().then(|| Policy::from_objects(RBAC_KINDS.iter().flat_map(|kind| self.store.all(*kind))))
            })
            .as_ref()
    }

    pub fn pivot_records() -> Read {
        Read::all(kinds::CONFIG_MAP).labels(journal::LABEL.into())
    }

    fn records(&self, name: &'static str) -> impl Iterator<Item = &'a Object> {
        self.store
            .all(kinds::CONFIG_MAP)
            .filter(move |map| map.name() == name && map.meta.label(journal::LABEL).is_some())
    }

    /// Each journal with its ConfigMap.
    pub fn journals(&self) -> impl Iterator<Item = (&'a Object, Result<Journal, journal::Error>)> {
        self.records(journal::JOURNAL_NAME).map(|map| (map, Journal::from_data(map.at("data"))))
    }

    pub fn forwards(&self) -> impl Iterator<Item = journal::Forward> {
        self.records(journal::FORWARDING_NAME)
            .filter_map(|map| Forwarding::from_data(map.at("data")).ok())
            .flat_map(|moved| moved.0)
    }
}
