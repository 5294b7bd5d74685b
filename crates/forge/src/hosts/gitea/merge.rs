//! Merging on Gitea.

use std::time::Duration;

use reqwest::{Method, StatusCode};
use rules::settings::MergeMethod;
use serde_json::json;

use crate::{
    Merged, Pull, Result,
    hosts::{rest::Resource, wire::PullRequest},
};

/// Gitea says "try again later" both while it looks for conflicts and once it has found one. Only
/// time tells which.
const ATTEMPTS: usize = 20;

pub async fn merge(request: &Resource, pull: &Pull, method: MergeMethod) -> Result<Merged> {
    for _ in 0..ATTEMPTS {
        let PullRequest { head, base, .. } = request.get().await?;
        if !pull.is_at(&head.sha, &base.branch) {
            return Ok(Merged::HeadMoved);
        }
        let reply = request
            .at("merge")
            .send(
                Method::POST,
                json!({ "Do": method, "head_commit_id": pull.head }),
            )
            .await?;
        match reply.status {
            StatusCode::METHOD_NOT_ALLOWED if reply.says("try again later") => {
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            StatusCode::CONFLICT if reply.says("head out of date") => return Ok(Merged::HeadMoved),
            StatusCode::METHOD_NOT_ALLOWED | StatusCode::CONFLICT => {
                return Ok(Merged::NotYet(reply.message));
            }
            _ => return reply.success().map(|_| Merged::Done),
        }
    }
    Ok(Merged::NotYet(
        "it has a conflict, or Gitea is still looking for one".into(),
    ))
}
