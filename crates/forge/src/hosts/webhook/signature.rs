//! Whether a delivery comes from someone who knows the secret. The body is checked as it arrives,
//! so none of it need be kept, and every comparison takes constant time.

use aws_lc_rs::{constant_time::verify_slices_are_equal, hmac};
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::HeaderMap;
use rules::settings::ForgeKind;
use secrecy::{ExposeSecret, SecretString};

use super::{Rejected, header};

const FRESH_SECS: u64 = 300;

/// Nothing to check, if the headers held the secret itself.
pub struct Signature(Option<Claim>);

struct Claim {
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
        let of_body = |hex: &str| Some(Claim::new(secret.as_bytes(), vec![hex::decode(hex).ok()?]));
        let is_secret = |token: &str| is_equal(token.as_bytes(), secret.as_bytes());
        let claim = match kind {
            _ if secret.is_empty() => None,
            ForgeKind::Github => header(headers, "x-hub-signature-256")
                .and_then(|value| value.strip_prefix("sha256="))
                .and_then(of_body),
            ForgeKind::Gitea => header(headers, "x-gitea-signature").and_then(of_body),
            ForgeKind::Gitlab if header(headers, "x-gitlab-token").is_some_and(is_secret) => {
                return Ok(Self(None));
            }
            ForgeKind::Gitlab => Claim::standard(secret, headers, now_unix),
        };
        claim
            .map(|claim| Self(Some(claim)))
            .ok_or(Rejected::Signature)
    }

    /// Takes the next bytes of the body.
    pub fn cover(&mut self, bytes: &[u8]) {
        if let Some(claim) = &mut self.0 {
            claim.body.update(bytes);
        }
    }

    pub fn verify(self) -> Result<Verified, Rejected> {
        let is_valid = self.0.is_none_or(|Claim { body, tags }| {
            let expected = body.sign();
            tags.iter().any(|tag| is_equal(tag, expected.as_ref()))
        });
        is_valid.then_some(Verified(())).ok_or(Rejected::Signature)
    }
}

impl Claim {
    fn new(key: &[u8], tags: Vec<Vec<u8>>) -> Self {
        let body = Box::new(hmac::Context::with_key(&hmac::Key::new(
            hmac::HMAC_SHA256,
            key,
        )));
        Self { body, tags }
    }

    /// GitLab's signing token follows the Standard Webhooks specification.
    fn standard(secret: &str, headers: &HeaderMap, now_unix: i64) -> Option<Self> {
        let key = BASE64_STANDARD
            .decode(secret.strip_prefix("whsec_")?)
            .ok()?;
        let (id, sent) = (
            header(headers, "webhook-id")?,
            header(headers, "webhook-timestamp")?,
        );
        if key.is_empty() || now_unix.abs_diff(sent.parse().ok()?) > FRESH_SECS {
            return None;
        }
        let tags = header(headers, "webhook-signature")?.split(' ');
        let tags = tags.filter_map(|tag| BASE64_STANDARD.decode(tag.strip_prefix("v1,")?).ok());
        let mut claim = Self::new(&key, tags.collect());
        claim.body.update(format!("{id}.{sent}.").as_bytes());
        Some(claim)
    }
}

fn is_equal(a: &[u8], b: &[u8]) -> bool {
    verify_slices_are_equal(a, b).is_ok()
}
