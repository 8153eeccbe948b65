//! The server lets nobody write a role or binding that gives more than they hold themselves.

use kubectl_capi_shared::{
    object::{Field, Object},
    rbac::{Access, GROUP},
};

use crate::inquiry::{Ask, Weight};

/// The most requests taken from one role.
const MOST_REQUESTS: usize = 5000;

/// What writing this object takes beyond the write itself. `namespace` is empty if it is cluster-scoped.
pub fn asks(object: &Object, namespace: &str, all: &[Object]) -> Vec<Ask> {
    let (role, waiver) = match object.kind.as_str() {
        _ if object.group() != GROUP => return Vec::new(),
        "Role" | "ClusterRole" => (Some(object), on_role("escalate", &object.kind, object.name())),
        "RoleBinding" | "ClusterRoleBinding" => {
            let (kind, name) = (object.at("roleRef.kind").text(), object.at("roleRef.name").text());
            let is_it = |role: &&Object| {
                role.is(GROUP, kind)
                    && role.name() == name
                    && (kind != "Role" || role.namespace() == object.namespace())
            };
            (all.iter().find(is_it), on_role("bind", kind, name))
        }
        _ => return Vec::new(),
    };
    let waiver = waiver.within(namespace);
    let purpose = format!("writing {object} without holding each of its rules");
    let mut asks = vec![Ask { weight: Weight::Optional, purpose, ..Ask::new(None, waiver.clone()) }];
    let rules = role.into_iter().flat_map(|role| role.at("rules").items());
    asks.extend(rules.flat_map(requests).take(MOST_REQUESTS).map(|access| Ask {
        purpose: format!("handing it on through {object}"),
        waiver: Some(waiver.clone()),
        ..Ask::new(None, if access.path.is_empty() { access.within(namespace) } else { access })
    }));
    asks
}

fn on_role(verb: &str, kind: &str, name: &str) -> Access {
    Access::new(verb, &format!("{}s.{GROUP}", kind.to_lowercase())).named(name)
}

fn requests(rule: Field<'_>) -> impl Iterator<Item = Access> {
    let words = move |key| rule.key(key).items().map(Field::text);
    let names = move || words("resourceNames").chain(words("resourceNames").next().is_none().then_some(""));
    let objects = words("apiGroups").flat_map(move |group| {
        let of = move |resource| Access { group: group.into(), ..Access::new("", resource) };
        words("resources").map(of).flat_map(move |access| names().map(move |name| access.clone().named(name)))
    });
    let targets = objects.chain(words("nonResourceURLs").map(|path| Access { path: path.into(), ..Access::default() }));
    targets.take(MOST_REQUESTS).flat_map(move |target| words("verbs").map(move |verb| target.with_verb(verb)))
}
