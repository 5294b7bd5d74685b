//! Merging on GitHub: at once, or through a merge queue.

use std::time::Duration;

use reqwest::{Method, StatusCode};
use rules::{one_line, settings::MergeMethod};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    ForgeError, Merged, Pull, Result,
    hosts::{rest::Resource, same_revision::soon, wire::Tip},
};

const POLLS: usize = 20;

#[derive(Deserialize)]
struct Current {
    head: Tip,
    base: Tip,
    stack: Option<Stack>,
}

#[derive(Deserialize)]
struct Stack {
    position: Option<u64>,
}

#[derive(Deserialize)]
struct MergeProgress {
    status: String,
    #[serde(default)]
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    uuid: String,
    message: String,
}

pub async fn merge(request: &Resource, pull: &Pull, method: MergeMethod) -> Result<Merged> {
    let Current { head, base, stack } = request.get().await?;
    if !pull.is_at(&head.sha, &base.branch) {
        return Ok(Merged::HeadMoved);
    }
    let order = json!({ "sha": pull.head, "merge_method": method });
    if stack
        .as_ref()
        .is_some_and(|stack| stack.position != Some(1))
    {
        return Ok(Merged::NotYet(
            "merging it would also merge those below it in its stack".into(),
        ));
    }
    match in_background(request, order.clone()).await {
        // An older Enterprise server has only the other call.
        Err(ForgeError::NotFound(_)) if stack.is_none() => at_once(request, order).await,
        other => other,
    }
}

/// This call uses any right of the token to bypass the rules.
async fn at_once(request: &Resource, order: Value) -> Result<Merged> {
    let reply = request.at("merge").send(Method::PUT, order).await?;
    match reply.status {
        StatusCode::CONFLICT => Ok(Merged::HeadMoved),
        StatusCode::METHOD_NOT_ALLOWED | StatusCode::UNPROCESSABLE_ENTITY => {
            Ok(Merged::NotYet(reply.message))
        }
        _ => reply.success().map(|_| Merged::Done),
    }
}

/// This call bypasses no rule, and puts the pull request into the merge queue if there is one.
async fn in_background(request: &Resource, order: Value) -> Result<Merged> {
    let unfinished = || soon("GitHub has not finished merging the pull request");
    let merges = request.at("merge-async");
    let reply = merges.send(Method::PUT, order).await?;
    let mut progress: MergeProgress = match reply.status {
        StatusCode::CONFLICT if reply.says("was modified") => return Ok(Merged::HeadMoved),
        StatusCode::CONFLICT => return Err(unfinished()),
        StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => {
            return Ok(Merged::NotYet(
                "it is closed, a draft, in conflict, or against the branch's rules".into(),
            ));
        }
        _ => reply.json()?,
    };
    for _ in 0..POLLS {
        match progress.status.as_str() {
            "merged" => return Ok(Merged::Done),
            "enqueued" => return Ok(Merged::Queued),
            "pending" => tokio::time::sleep(Duration::from_millis(500)).await,
            _ => return Ok(Merged::NotYet(one_line(&progress.details.message, 300))),
        }
        progress = merges.at(&progress.details.uuid).get().await?;
    }
    Err(unfinished())
}
