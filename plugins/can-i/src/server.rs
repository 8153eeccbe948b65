//! The server's reviews, which every verdict comes from.

use std::cell::OnceCell;

use futures_util::{StreamExt, future::join, stream};
use k8s_openapi::api::{
    authentication::v1::UserInfo,
    authorization::v1::{
        NonResourceAttributes, ResourceAttributes, SubjectAccessReviewSpec, SubjectAccessReviewStatus,
    },
};
use kubectl_capi_shared::{
    client::{Client, Error, Request},
    discovery::Discovery,
    kubeconfig::{Connection, Credential},
    rbac::{Access, Subject, denials},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::inquiry::{Ask, with_groups};

pub const AUTHORIZATION: &str = "authorization.k8s.io/v1";
/// As many as the client sends at once.
const IN_FLIGHT: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Allowed {
        reason: String,
    },
    /// With `vetoed`, an authorizer refused outright, and later ones were not asked.
    Denied {
        reason: String,
        vetoed: bool,
    },
    Unknown(Error),
}

impl Answer {
    pub fn is_allowed(&self) -> bool {
        matches!(self, Self::Allowed { .. })
    }

    pub fn is_denied(&self) -> bool {
        matches!(self, Self::Denied { .. })
    }
}

impl From<SubjectAccessReviewStatus> for Answer {
    fn from(status: SubjectAccessReviewStatus) -> Self {
        let (reason, vetoed) = (status.reason.unwrap_or_default(), status.denied == Some(true));
        match status.evaluation_error.filter(|error| !error.is_empty()) {
            _ if status.allowed => Self::Allowed { reason },
            // The authorizer that failed might have said yes.
            Some(error) if !vetoed => {
                Self::Unknown(Error::Api { code: 500, reason, message: format!("an authorizer failed: {error}") })
            }
            _ => Self::Denied { reason, vetoed },
        }
    }
}

pub struct Server {
    pub client: Client,
    credential: Credential,
    /// The user is empty if the server does not say who is calling.
    pub caller: Subject,
    pub discovery: Discovery,
}

impl Server {
    pub async fn connect(connection: Connection) -> Result<Self, Error> {
        let credential = Credential::obtain(&connection).await?;
        let client = Client::with_credential(connection, &credential)?;
        let (discovery, caller) = join(Discovery::fetch(&client), who_am_i(&client)).await;
        Ok(Self { client, credential, caller: caller.unwrap_or_default(), discovery: discovery? })
    }

    /// The client of the person at the keyboard, whomever they impersonate.
    pub fn own_client(&self) -> Result<Client, Error> {
        let mut connection = self.client.connection().clone();
        let user = &mut connection.user;
        if user.as_user.take().is_none() {
            return Ok(self.client.clone());
        }
        (user.as_uid, user.as_groups, user.as_extra) = Default::default();
        Client::with_credential(connection, &self.credential)
    }
}

/// Posts a review, which stores nothing, and returns its status.
pub async fn post_review<T: DeserializeOwned>(
    client: &Client,
    api_version: &str,
    kind: &str,
    namespace: Option<&str>,
    spec: impl Serialize,
) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Review<T> {
        status: T,
    }
    Ok(client.json::<Review<T>>(Request::review(api_version, kind, namespace, spec)).await?.status)
}

async fn who_am_i(client: &Client) -> Option<Subject> {
    #[derive(Deserialize)]
    struct Status {
        #[serde(rename = "userInfo")]
        user: UserInfo,
    }
    for api_version in ["authentication.k8s.io/v1", "authentication.k8s.io/v1beta1"] {
        match post_review(client, api_version, "SelfSubjectReview", None, ()).await {
            Ok(Status { user }) => {
                return Some(Subject { user: user.username?, groups: user.groups.unwrap_or_default() });
            }
            Err(Error::Api { code: 403 | 404, .. }) => {}
            Err(_) => return None,
        }
    }
    let user = &client.connection().user;
    if let Some(name) = &user.as_user {
        return Some(with_groups(name, &user.as_groups));
    }
    // Before Kubernetes 1.27 only a refusal names the caller, and few may read what does not exist.
    let refusal = client.send(Request::get("/apis/kubectl-capi.invalid/v1/identities")).await.err()?;
    Some(Subject::new(&denials(&refusal.to_string()).pop()?.user?))
}

/// One answer for each ask, in order.
pub async fn review_all(client: &Client, asks: &[Ask]) -> Vec<Answer> {
    // Once the server has stopped answering, waiting for each remaining review would take minutes.
    let outage = OnceCell::new();
    let answer = async |ask: &Ask| {
        if let Some(error) = outage.get() {
            return Answer::Unknown(Error::clone(error));
        }
        let answer = review(client, ask.subject.as_ref(), &ask.access).await;
        if let Answer::Unknown(error @ (Error::Timeout(_) | Error::Dial(_))) = &answer {
            outage.get_or_init(|| error.clone());
        }
        answer
    };
    stream::iter(asks).map(answer).buffered(IN_FLIGHT).collect().await
}

pub async fn review(client: &Client, subject: Option<&Subject>, access: &Access) -> Answer {
    let some = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let spec = SubjectAccessReviewSpec {
        user: subject.map(|subject| subject.user.clone()),
        groups: subject.map(|subject| subject.groups.clone()),
        non_resource_attributes: some(&access.path)
            .map(|path| NonResourceAttributes { path: Some(path), verb: some(&access.verb) }),
        resource_attributes: access.path.is_empty().then(|| ResourceAttributes {
            verb: some(&access.verb),
            group: some(&access.group),
            resource: some(&access.resource),
            subresource: some(&access.subresource),
            name: some(&access.name),
            namespace: some(&access.namespace),
            ..ResourceAttributes::default()
        }),
        ..SubjectAccessReviewSpec::default()
    };
    let post =
        |kind, namespace| post_review::<SubjectAccessReviewStatus>(client, AUTHORIZATION, kind, namespace, &spec);
    let status =
        match post(if subject.is_some() { "SubjectAccessReview" } else { "SelfSubjectAccessReview" }, None).await {
            // A namespace's admin may ask about others within that namespace.
            Err(refusal @ Error::Api { code: 403, .. }) if subject.is_some() && !access.namespace.is_empty() => {
                post("LocalSubjectAccessReview", Some(&access.namespace)).await.map_err(|_| refusal)
            }
            status => status,
        };
    status.map_or_else(Answer::Unknown, Answer::from)
}
