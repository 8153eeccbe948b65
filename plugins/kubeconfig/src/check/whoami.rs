//! Asks the server who it takes us for.

use k8s_openapi::api::authentication::v1::UserInfo;
use kubectl_capi_shared::{
    client::{Client, Error, Request},
    rbac::ANONYMOUS,
};
use serde::Deserialize;
use serde_json::json;

pub const CREDENTIAL_ID: &str = "authentication.kubernetes.io/credential-id";

#[derive(Deserialize)]
struct Review {
    kind: String,
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    #[serde(default)]
    user_info: UserInfo,
}

/// An old or strict server gives only the name, or nothing but the fact that it let us in.
pub async fn ask(client: &Client) -> Result<UserInfo, Error> {
    let attributes = json!({"nonResourceAttributes": {"verb": "get", "path": "/api"}});
    let questions = [
        ("authentication.k8s.io/v1", "SelfSubjectReview", None),
        ("authentication.k8s.io/v1beta1", "SelfSubjectReview", None),
        // Before Kubernetes 1.27. Every known user may ask this, and nobody anonymous.
        ("authorization.k8s.io/v1", "SelfSubjectAccessReview", Some(attributes)),
    ];
    let mut missing = None;
    for (version, kind, spec) in questions {
        match client.json::<Review>(Request::review(version, kind, None, spec)).await {
            Ok(answer) if answer.kind == kind => return Ok(answer.status.user_info),
            Ok(_) => break,
            Err(error) if error.code() == Some(404) => missing = Some(error),
            Err(error) => {
                // A refusal to impersonate, or of a path that is no API, is not about the review.
                let is_of_review = error.to_string().contains("cannot create resource");
                let username =
                    refused_user(&error).filter(|user| is_of_review || *user == ANONYMOUS).map(str::to_owned);
                return username.map(|name| UserInfo { username: Some(name), ..UserInfo::default() }).ok_or(error);
            }
        }
    }
    Err(missing.unwrap_or_else(|| Error::Malformed("it is not a review".into())))
}

/// The user that a refusal by the API server's authorizer names.
pub fn refused_user(error: &Error) -> Option<&str> {
    let Error::Api { code: 403, message, .. } = error else { return None };
    Some(message.split_once("User \"")?.1.split_once("\" cannot ")?.0)
}

pub fn refuses_impersonation(error: &Error) -> bool {
    matches!(error, Error::Api { code: 403, message, .. } if message.contains("cannot impersonate"))
}
