//! The choice of cryptography. Its public path is in `net`.

use std::sync::Arc;

use rustls::{
    NamedGroup,
    crypto::{self, CryptoProvider},
};

/// The cryptography behind every connection.
pub fn provider() -> Arc<CryptoProvider> {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds quickly for every target"
    )]
    let mut provider = crypto::ring::default_provider();
    // The first is the one that a handshake starts with, and ring's P-384 takes milliseconds.
    (provider.kx_groups).sort_by_key(|group| group.name() != NamedGroup::X25519);
    Arc::new(provider)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handshake_starts_with_x25519_and_can_fall_back_to_the_nist_curves() {
        let groups = Vec::from_iter(provider().kx_groups.iter().map(|group| group.name()));
        assert_eq!(groups[0], NamedGroup::X25519);
        assert!(groups.contains(&NamedGroup::secp256r1) && groups.contains(&NamedGroup::secp384r1));
    }
}
