//! GitLab's webhook events, and their two kinds of signature.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{
    STATUS_NAME,
    hosts::webhook::{Delivery, Payload, Rejected, Signature, header},
};

const FRESH_SECS: u64 = 300;

pub fn signature(secret: &str, headers: &HeaderMap, now_unix: i64) -> Option<Signature> {
    let plain =
        header(headers, "x-gitlab-token").and_then(|token| Signature::plain_token(secret, token));
    plain.or_else(|| standard_signature(secret, headers, now_unix))
}

/// A signing token follows the Standard Webhooks specification.
fn standard_signature(secret: &str, headers: &HeaderMap, now_unix: i64) -> Option<Signature> {
    let key = BASE64_STANDARD
        .decode(secret.strip_prefix("whsec_")?)
        .ok()?;
    let id = header(headers, "webhook-id")?;
    let sent = header(headers, "webhook-timestamp")?;
    if key.is_empty() || now_unix.abs_diff(sent.parse().ok()?) > FRESH_SECS {
        return None;
    }
    let tags = header(headers, "webhook-signature")?.split(' ');
    let tags = tags.filter_map(|tag| BASE64_STANDARD.decode(tag.strip_prefix("v1,")?).ok());
    let mut signature = Signature::hmac(&key, tags.collect());
    signature.cover(format!("{id}.{sent}.").as_bytes());
    Some(signature)
}

pub fn delivery(payload: &Payload) -> Result<Delivery, Rejected> {
    let repo = || payload.get("/project/path_with_namespace");
    let is_finished = matches!(
        payload.text("/object_attributes/status"),
        "success" | "failed" | "canceled" | "skipped"
    );
    // Our status is a job, and makes a pipeline of its own where there is none.
    let jobs: Vec<Value> = payload.get("/builds").unwrap_or_default();
    let is_other = |job: &Value| job["name"] != STATUS_NAME;
    Ok(match payload.text("/object_kind") {
        "merge_request" => Delivery::Pull {
            repo: repo()?,
            number: payload.get("/object_attributes/iid")?,
            pusher: payload.user_if(payload.has("/object_attributes/oldrev"), "/user")?,
        },
        "note" if payload.has("/merge_request") => Delivery::Pull {
            repo: repo()?,
            number: payload.get("/merge_request/iid")?,
            pusher: None,
        },
        // A poll also finds a status of our name that someone else has set.
        "pipeline" if jobs.iter().all(is_other) || (is_finished && !jobs.iter().any(is_other)) => {
            Delivery::Pipeline { repo: repo()? }
        }
        "pipeline" if is_finished && jobs.iter().any(is_other) => {
            Delivery::Checks { repo: repo()? }
        }
        _ => Delivery::Ignored,
    })
}
