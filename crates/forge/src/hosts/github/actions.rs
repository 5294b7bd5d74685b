//! The variables of a job on GitHub Actions, which Gitea's Actions set too.

use rules::settings::ForgeKind;
use serde::Deserialize;

use crate::hosts::{
    locate::{CiJob, Located},
    wire::{Object, queued_number},
};

const NO_PULL: &str = "the event in GITHUB_EVENT_PATH has no pull request; run the job on pull_request, pull_request_target or merge_group";

#[derive(Deserialize)]
#[serde(untagged)]
enum JobEvent {
    Pull { pull_request: EventPull },
    Queue { merge_group: MergeGroup },
}

#[derive(Deserialize)]
struct EventPull {
    number: u64,
    head: Object,
}

#[derive(Deserialize)]
struct MergeGroup {
    head_ref: String,
    head_sha: String,
}

pub fn locate(job: &CiJob, kind: ForgeKind) -> Result<Located, String> {
    // `GITHUB_SHA` is a temporary merge, or the target's tip. Only the event has the head.
    let event = std::fs::read(job.need("GITHUB_EVENT_PATH")?).map_err(|error| {
        format!("the file that GITHUB_EVENT_PATH names cannot be read: {error}")
    })?;
    let (number, head, queue_commit) = match serde_json::from_slice(&event).map_err(|_| NO_PULL)? {
        JobEvent::Pull { pull_request } => (pull_request.number, Some(pull_request.head.sha), None),
        JobEvent::Queue { merge_group } => (
            queued_number(&merge_group.head_ref).ok_or(NO_PULL)?,
            None,
            Some(merge_group.head_sha),
        ),
    };
    Ok(Located {
        settings: job.settings(kind, "GITHUB_SERVER_URL", "GITHUB_API_URL")?,
        repo: job.need("GITHUB_REPOSITORY")?,
        number,
        head,
        queue_commit,
    })
}
