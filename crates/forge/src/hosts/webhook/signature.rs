//! Whether a delivery comes from someone who knows the secret. The body is checked as it arrives,
//! so none of it need be kept, and every comparison takes constant time.

use aws_lc_rs::{constant_time::verify_slices_are_equal, hmac};
use reqwest::header::HeaderMap;
use rules::settings::ForgeKind;
use secrecy::{ExposeSecret, SecretString};

use super::Rejected;
use crate::hosts::platform;

/// What is left to check of a delivery's body. That is nothing if the headers held the secret itself.
pub struct Signature(Option<ClaimedSignature>);

struct ClaimedSignature {
    body: Box<hmac::Context>,
    /// One of which must be the body's.
    tags: Vec<Vec<u8>>,
}

/// Proof that a delivery is the forge's own.
pub struct Verified(());

impl Signature {
    /// Fails at once if no body could make these headers valid.
    pub fn in_headers(
        kind: ForgeKind,
        secret: &SecretString,
        headers: &HeaderMap,
        now_unix: i64,
    ) -> Result<Self, Rejected> {
        let secret = secret.expose_secret();
        if secret.is_empty() {
            return Err(Rejected::Signature);
        }
        platform(kind)
            .signature(secret, headers, now_unix)
            .ok_or(Rejected::Signature)
    }

    /// Valid if one of `tags` is the body's HMAC-SHA256 under `key`.
    pub(crate) fn hmac(key: &[u8], tags: Vec<Vec<u8>>) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA256, key);
        let body = Box::new(hmac::Context::with_key(&key));
        Self(Some(ClaimedSignature { body, tags }))
    }

    pub(crate) fn hex_hmac(secret: &str, tag: &str) -> Option<Self> {
        Some(Self::hmac(secret.as_bytes(), vec![hex::decode(tag).ok()?]))
    }

    pub(crate) fn plain_token(secret: &str, token: &str) -> Option<Self> {
        is_equal(token.as_bytes(), secret.as_bytes()).then_some(Self(None))
    }

    /// Takes the next bytes of the body.
    pub fn cover(&mut self, bytes: &[u8]) {
        if let Some(claim) = &mut self.0 {
            claim.body.update(bytes);
        }
    }

    pub fn verify(self) -> Result<Verified, Rejected> {
        let is_valid = self.0.is_none_or(|ClaimedSignature { body, tags }| {
            let expected = body.sign();
            tags.iter().any(|tag| is_equal(tag, expected.as_ref()))
        });
        is_valid.then_some(Verified(())).ok_or(Rejected::Signature)
    }
}

fn is_equal(a: &[u8], b: &[u8]) -> bool {
    verify_slices_are_equal(a, b).is_ok()
}
