//! GitHub's objects and webhook payloads, less the fields that nothing reads.

use aws_lc_rs::hmac;
use forge::CheckState;
use serde_json::{Value, json};

use super::CHECK_RUN;
use crate::{
    Who,
    fake::{
        Switch,
        history::Logged,
        pipelines::Pipeline,
        world::{Action, Change, Check, Delivery, Event, Note, World},
    },
    stage::state_word,
};

pub fn user(world: &World, who: Who) -> Value {
    json!({ "id": world.site.user(who).id, "login": who.login() })
}

pub fn repository(world: &World) -> Value {
    json!({ "full_name": world.site.repo, "default_branch": "main", "private": !world.is_on(Switch::Public) })
}

pub fn pull(world: &World, change: &Change) -> Value {
    json!({
        "number": change.number,
        "state": if change.is_open { "open" } else { "closed" },
        "draft": change.is_draft,
        "title": change.title,
        "body": null,
        "user": user(world, Who::Author),
        "head": { "ref": change.branch, "sha": change.head, "repo": { "id": 1 + u8::from(world.is_on(Switch::Forks)) } },
        "base": { "ref": change.target, "sha": change.base, "repo": { "id": 1 } },
        "html_url": world.site.pull_url(change.number),
        "labels": Vec::from_iter(change.labels.iter().map(|name| json!({ "name": name }))),
        "created_at": change.created,
        "updated_at": change.updated,
        "merged_at": change.merges.last().map(|_| change.updated),
    })
}

pub fn status(check: &Check) -> Value {
    json!({
        "context": check.name,
        "state": crate::stage::state_word(check.status.state),
        "description": check.status.description,
        "target_url": check.status.link,
    })
}

pub fn comment(world: &World, note: &Note) -> Value {
    let mut comment = json!({
        "id": note.id,
        "user": user(world, note.author),
        "body": note.body,
        "created_at": note.created,
        "updated_at": note.updated,
    });
    if let Some(first) = note.reply_to {
        comment["in_reply_to_id"] = first.into();
    }
    comment
}

pub fn commit(world: &World, commit: Logged) -> Value {
    let account = Who::ALL
        .into_iter()
        .find(|who| who.email() == commit.email)
        .map(|who| user(world, who));
    let signature = json!({ "name": commit.name, "email": commit.email });
    json!({
        "sha": commit.id,
        "commit": { "message": commit.message, "author": signature, "committer": signature },
        // GitHub has both ways of saying that there is no account.
        "author": account.clone().unwrap_or(json!({})),
        "committer": account,
    })
}

/// The status and the conclusion.
fn progress(state: CheckState, run: Option<&Pipeline>) -> (&'static str, Option<&'static str>) {
    match state {
        CheckState::Pending if run.is_some_and(|run| run.is_cancelled) => {
            ("completed", Some("cancelled"))
        }
        CheckState::Pending => ("in_progress", None),
        state => ("completed", Some(state_word(state))),
    }
}

pub fn check_run(world: &World, check: &Check) -> Value {
    let (status, conclusion) = progress(check.status.state, world.pipeline_of(check));
    let is_it = |other: &Check| {
        (other.pipeline, &other.name, &other.commit) == (check.pipeline, &check.name, &check.commit)
    };
    json!({
        "id": world.checks.iter().position(is_it),
        "name": check.name,
        "head_sha": check.commit,
        "status": status,
        "conclusion": conclusion,
        "check_suite": { "id": check.pipeline.unwrap_or_default() },
    })
}

pub fn workflow_run(world: &World, run: &Pipeline) -> Value {
    let (status, conclusion) = progress(world.state_of(run), Some(run));
    json!({
        "id": run.id,
        "check_suite_id": run.id,
        "workflow_id": run.workflow,
        "event": "pull_request",
        "status": status,
        "conclusion": conclusion,
    })
}

pub fn delivery(world: &mut World, event: &Event, by: Who) -> Delivery {
    let (name, mut payload) = payload(world, event);
    payload["repository"] = repository(world);
    payload["sender"] = user(world, by);
    let body = payload.to_string();
    world
        .transcript
        .push(json!({ "event": name, "payload": payload }));

    let tag = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, world.site.webhook_secret.as_bytes()),
        body.as_bytes(),
    );
    let headers = vec![
        ("x-github-event", name.to_owned()),
        ("x-github-delivery", world.transcript.len().to_string()),
        (
            "x-hub-signature-256",
            format!("sha256={}", hex::encode(tag)),
        ),
    ];
    (headers, body)
}

fn payload(world: &World, event: &Event) -> (&'static str, Value) {
    match event {
        Event::Change(change, action) => {
            let action = match action {
                Action::Opened => "opened",
                Action::Pushed => "synchronize",
                Action::Edited => "edited",
                Action::Ready => "ready_for_review",
                Action::Closed => "closed",
            };
            (
                "pull_request",
                json!({ "action": action, "number": change.number, "pull_request": pull(world, change) }),
            )
        }
        Event::Note(note) => {
            let action = if note.created == note.updated {
                "created"
            } else {
                "edited"
            };
            let mut payload = json!({ "action": action, "comment": comment(world, note) });
            if note.place.is_some() {
                payload["pull_request"] = pull(world, world.change(note.number));
                return ("pull_request_review_comment", payload);
            }
            payload["issue"] = json!({ "number": note.number, "pull_request": { "html_url": world.site.pull_url(note.number) } });
            ("issue_comment", payload)
        }
        Event::Check(check) if check.name.starts_with(CHECK_RUN) => {
            let action = if check.status.state == CheckState::Pending {
                "created"
            } else {
                "completed"
            };
            (
                "check_run",
                json!({ "action": action, "check_run": check_run(world, check) }),
            )
        }
        Event::Check(check) => (
            "status",
            json!({ "sha": check.commit, "context": check.name, "state": state_word(check.status.state) }),
        ),
        Event::Queued { change, commit } => {
            let head_ref = format!(
                "refs/heads/gh-readonly-queue/{}/pr-{}-{}",
                change.target, change.number, change.base
            );
            let group =
                json!({ "head_sha": commit, "head_ref": head_ref, "base_sha": change.base });
            (
                "merge_group",
                json!({ "action": "checks_requested", "merge_group": group }),
            )
        }
    }
}
