//! What the redacted kubeconfig Secret still tells: its server, and when its certificates end.

use jiff::Timestamp;
use kubectl_capi_shared::{
    certs::{Certificate, decode_base64},
    kubeconfig::Kubeconfig,
    object::Object,
};

pub struct Admin {
    pub server: String,
    pub expires: Option<Timestamp>,
    pub authority_expires: Option<Timestamp>,
}

impl Admin {
    pub fn of(secret: &Object) -> Option<Self> {
        let config = Kubeconfig::parse(&decode_base64(secret.at("data.value").str()?)?, None).ok()?;
        let ends = |pem: &Option<Vec<u8>>| {
            Certificate::from_pem(pem.as_deref()?).iter().map(|certificate| certificate.not_after).max()
        };
        let cluster = config.clusters.values().next()?;
        Some(Self {
            server: cluster.server.clone()?,
            expires: config.users.values().find_map(|user| ends(&user.cert_data)),
            authority_expires: ends(&cluster.ca_data),
        })
    }
}
