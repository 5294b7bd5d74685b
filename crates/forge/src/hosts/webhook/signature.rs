//! Whether a delivery comes from someone who knows the secret. Every comparison takes constant
//! time.

use aws_lc_rs::{constant_time::verify_slices_are_equal, hmac};
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::HeaderMap;
use rules::settings::ForgeKind;
use secrecy::{ExposeSecret, SecretString};

use super::header;

const FRESH_SECS: u64 = 300;

pub fn is_valid(
    kind: ForgeKind,
    secret: &SecretString,
    headers: &HeaderMap,
    body: &[u8],
    now_unix: i64,
) -> bool {
    let secret = secret.expose_secret();
    let signs_body =
        |hex: &str| hex::decode(hex).is_ok_and(|tag| signs(secret.as_bytes(), body, &tag));
    let is_secret =
        |token: &str| verify_slices_are_equal(token.as_bytes(), secret.as_bytes()).is_ok();
    match kind {
        _ if secret.is_empty() => false,
        ForgeKind::Github => header(headers, "x-hub-signature-256")
            .and_then(|value| value.strip_prefix("sha256="))
            .is_some_and(signs_body),
        ForgeKind::Gitea => header(headers, "x-gitea-signature").is_some_and(signs_body),
        ForgeKind::Gitlab => {
            header(headers, "x-gitlab-token").is_some_and(is_secret)
                || has_standard_signature(secret, headers, body, now_unix).unwrap_or(false)
        }
    }
}

/// GitLab's signing token follows the Standard Webhooks specification.
fn has_standard_signature(
    secret: &str,
    headers: &HeaderMap,
    body: &[u8],
    now_unix: i64,
) -> Option<bool> {
    let key = BASE64_STANDARD
        .decode(secret.strip_prefix("whsec_")?)
        .ok()
        .filter(|key| !key.is_empty())?;
    let (id, sent) = (
        header(headers, "webhook-id")?,
        header(headers, "webhook-timestamp")?,
    );
    let is_fresh = now_unix.abs_diff(sent.parse().ok()?) <= FRESH_SECS;
    let expected = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, &key),
        &[format!("{id}.{sent}.").as_bytes(), body].concat(),
    );
    let tags = header(headers, "webhook-signature")?.split(' ');
    let mut tags = tags.filter_map(|tag| BASE64_STANDARD.decode(tag.strip_prefix("v1,")?).ok());
    Some(is_fresh && tags.any(|tag| verify_slices_are_equal(&tag, expected.as_ref()).is_ok()))
}

fn signs(key: &[u8], message: &[u8], tag: &[u8]) -> bool {
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, key), message, tag).is_ok()
}
