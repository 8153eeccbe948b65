//! Reads X.509 certificates, leniently: Cluster API's own CAs have a serial number that strict parsers refuse.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use x509_parser::{extensions::GeneralName, x509::AttributeTypeAndValue};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    pub der: CertificateDer<'static>,
    pub subject: String,
    pub issuer: String,
    pub common_name: Option<String>,
    pub organizations: Vec<String>,
    /// DNS names and IP addresses that it is valid for.
    pub names: Vec<String>,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
}

impl Certificate {
    pub fn from_der(der: CertificateDer<'static>) -> Option<Self> {
        let (_, parsed) = x509_parser::parse_x509_certificate(&der).ok()?;
        let text = |attribute: &AttributeTypeAndValue| attribute.as_str().ok().map(str::to_owned);
        let time = |seconds| Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX);
        let alternatives = parsed.subject_alternative_name().ok().flatten();
        let common_name = parsed.subject().iter_common_name().find_map(text);
        let organizations = parsed.subject().iter_organization().filter_map(text).collect();
        Some(Self {
            subject: parsed.subject().to_string(),
            issuer: parsed.issuer().to_string(),
            common_name,
            organizations,
            names: alternatives.iter().flat_map(|names| &names.value.general_names).filter_map(host_name).collect(),
            not_before: time(parsed.validity().not_before.timestamp()),
            not_after: time(parsed.validity().not_after.timestamp()),
            der: der.clone(),
        })
    }

    /// Every readable certificate in a PEM bundle; other blocks are passed over.
    pub fn from_pem(pem: &[u8]) -> Vec<Self> {
        CertificateDer::pem_slice_iter(pem).map_while(Result::ok).filter_map(Self::from_der).collect()
    }

    /// The same for a bundle as the API holds it, in base64.
    pub fn from_base64(text: &str) -> Vec<Self> {
        decode_base64(text).map(|pem| Self::from_pem(&pem)).unwrap_or_default()
    }

    pub fn to_pem(&self) -> String {
        let text = BASE64_STANDARD.encode(&self.der);
        let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
        format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
    }
}

fn host_name(name: &GeneralName) -> Option<String> {
    match name {
        GeneralName::DNSName(name) => Some((*name).to_owned()),
        GeneralName::IPAddress(bytes) => <[u8; 4]>::try_from(*bytes)
            .map(std::net::IpAddr::from)
            .or_else(|_| <[u8; 16]>::try_from(*bytes).map(std::net::IpAddr::from))
            .ok()
            .map(|address| address.to_string()),
        _ => None,
    }
}

/// Decodes base64 as Go does: line breaks and stray trailing bits are ignored.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    use base64::engine::{GeneralPurpose, general_purpose::PAD};
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    LENIENT.decode(text.replace(['\r', '\n'], "")).ok()
}

pub fn encode_base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundle_gives_its_certificates_and_skips_the_key() {
        let mut params = rcgen::CertificateParams::new(["a.example".to_owned(), "127.0.0.1".to_owned()]).unwrap();
        params.serial_number = Some(0.into());
        params.not_after = rcgen::date_time_ymd(2031, 1, 2);
        let key = rcgen::KeyPair::generate().unwrap();
        let bundle = key.serialize_pem() + &params.self_signed(&key).unwrap().pem();
        let [certificate] = &Certificate::from_base64(&encode_base64(bundle))[..] else {
            panic!("not one certificate")
        };
        assert_eq!(certificate.names, ["a.example", "127.0.0.1"]);
        assert_eq!(certificate.not_after.to_string(), "2031-01-02T00:00:00Z");
        assert_eq!(&Certificate::from_pem(certificate.to_pem().as_bytes())[0], certificate);
    }
}
