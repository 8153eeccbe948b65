//! TLS that accepts what Go accepts, and remembers what the server showed.

use std::sync::{Arc, OnceLock};

use http::Uri;
use jiff::Timestamp;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
    sign::{CertifiedKey, SingleCertAndKey},
};
use tokio::time::{Instant, timeout_at};

use super::{Error, Socket, host};
use crate::{
    certs::Certificate,
    documents::io_words,
    kubeconfig::{Connection, Identity},
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TlsProblem {
    #[error("its certificate is signed by an authority that the kubeconfig does not trust")]
    UnknownAuthority,
    #[error("its certificate is not valid for the name {0}")]
    WrongName(String),
    #[error("its certificate has expired")]
    Expired,
    #[error("its certificate is not valid yet; check this machine's clock")]
    NotYetValid,
    #[error("it does not speak TLS")]
    NotTls,
    #[error("the handshake timed out")]
    TimedOut,
    #[error("{0}")]
    Other(String),
}

/// The cryptography behind every connection.
pub fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly for every target")]
    Arc::new(crypto::ring::default_provider())
}

#[derive(Debug)]
struct Trust {
    provider: Arc<CryptoProvider>,
    /// None accepts any certificate.
    roots: Option<RootCertStore>,
    pinned: Vec<Certificate>,
}

pub(super) struct Settings {
    trust: Arc<Trust>,
    name: ServerName<'static>,
    key: Option<Arc<CertifiedKey>>,
    protocols: Vec<Vec<u8>>,
}

impl Settings {
    pub fn new(connection: &Connection, identity: Option<&Identity>) -> Result<Self, String> {
        let name = connection.cluster.tls_server_name.as_deref().unwrap_or(host(&connection.server));
        let mut settings = Self::trusting(name, connection.authorities.clone(), connection.cluster.insecure)?;
        settings.key = identity.map(|identity| client_key(identity, &settings.trust.provider)).transpose()?;
        settings.protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(settings)
    }

    pub fn for_proxy(url: &Uri) -> Result<Self, String> {
        Self::trusting(host(url), Vec::new(), false)
    }

    fn trusting(name: &str, pinned: Vec<Certificate>, insecure: bool) -> Result<Self, String> {
        let roots = (!insecure).then(|| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(pinned.iter().map(|certificate| certificate.der.clone()));
            if pinned.is_empty() {
                roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            }
            roots
        });
        Ok(Self {
            trust: Arc::new(Trust { provider: provider(), roots, pinned }),
            name: ServerName::try_from(name.to_owned()).map_err(|_| format!("{name} is not a valid server name"))?,
            key: None,
            protocols: Vec::new(),
        })
    }

    /// Returns the encrypted socket, and whether it speaks HTTP/2.
    pub async fn handshake(&self, socket: Socket, address: &str, deadline: Instant) -> Result<(Socket, bool), Error> {
        let verifier = Arc::new(Verifier { trust: self.trust.clone(), served: OnceLock::new() });
        let failed = |problem| {
            let served =
                verifier.served.get().into_iter().flatten().cloned().filter_map(Certificate::from_der).collect();
            Error::Tls { address: address.into(), problem, served }
        };
        let builder = ClientConfig::builder_with_provider(self.trust.provider.clone())
            .with_safe_default_protocol_versions()
            .map_err(|cause| failed(TlsProblem::Other(cause.to_string())))?
            .dangerous()
            .with_custom_certificate_verifier(verifier.clone());
        let mut config = match &self.key {
            Some(key) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key.clone()))),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = self.protocols.clone();
        let connecting = tokio_rustls::TlsConnector::from(Arc::new(config)).connect(self.name.clone(), socket);
        let finished = timeout_at(deadline, connecting).await.map_err(|_| failed(TlsProblem::TimedOut))?;
        let stream = finished.map_err(|cause| failed(self.problem(&cause)))?;
        let http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
        Ok((Box::new(stream), http2))
    }

    fn problem(&self, cause: &std::io::Error) -> TlsProblem {
        use CertificateError as C;
        match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(problem)) => match problem {
                // Every Cluster API CA is named "kubernetes", so another cluster's shows as a bad signature.
                C::UnknownIssuer | C::BadSignature | C::UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
                    TlsProblem::UnknownAuthority
                }
                C::NotValidForName | C::NotValidForNameContext { .. } => {
                    TlsProblem::WrongName(self.name.to_str().into())
                }
                C::Expired | C::ExpiredContext { .. } => TlsProblem::Expired,
                C::NotValidYet | C::NotValidYetContext { .. } => TlsProblem::NotYetValid,
                other if other.to_string().contains("CaUsedAsEndEntity") => TlsProblem::UnknownAuthority,
                other => TlsProblem::Other(format!("its certificate is unusable: {other}")),
            },
            Some(rustls::Error::InvalidMessage(_)) => TlsProblem::NotTls,
            _ => TlsProblem::Other(io_words(cause)),
        }
    }
}

/// Built by hand because rustls's own check refuses the X.509 v1 certificates that kubectl sends.
fn client_key(identity: &Identity, provider: &CryptoProvider) -> Result<Arc<CertifiedKey>, String> {
    let chain: Vec<_> =
        Certificate::from_pem(&identity.certificate).into_iter().map(|certificate| certificate.der).collect();
    let leaf = chain.first().ok_or("the client certificate holds no PEM certificate")?;
    let der = PrivateKeyDer::from_pem_slice(identity.key.expose().as_bytes())
        .map_err(|_| "the client key holds no unencrypted PEM private key")?;
    let key = provider
        .key_provider
        .load_private_key(der)
        .map_err(|_| "the client key is of a type or size that this client cannot use")?;
    let certified = x509_parser::parse_x509_certificate(leaf).ok().map(|(_, parsed)| parsed.public_key().raw.to_vec());
    if key.public_key().zip(certified).is_some_and(|(own, certified)| own.as_ref() != certified) {
        return Err("the client key does not belong to the client certificate".into());
    }
    Ok(Arc::new(CertifiedKey::new(chain, key)))
}

#[derive(Debug)]
struct Verifier {
    trust: Arc<Trust>,
    served: OnceLock<Vec<CertificateDer<'static>>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.served
            .get_or_init(|| [leaf].into_iter().chain(intermediates).map(|der| der.clone().into_owned()).collect());
        let Some(roots) = &self.trust.roots else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(leaf)?;
        // Go trusts a certificate that is itself in the bundle, whoever signed it and even if it is a CA.
        match self.trust.pinned.iter().find(|pinned| pinned.der == *leaf) {
            Some(pinned) if pinned.not_after < Timestamp::now() => return Err(CertificateError::Expired.into()),
            Some(pinned) if pinned.not_before > Timestamp::now() => return Err(CertificateError::NotValidYet.into()),
            Some(_) => {}
            None => {
                let algorithms = self.trust.provider.signature_verification_algorithms.all;
                verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, algorithms)?;
            }
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(
            message,
            certificate,
            signed,
            &self.trust.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(
            message,
            certificate,
            signed,
            &self.trust.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.trust.provider.signature_verification_algorithms.supported_schemes()
    }
}
