//! GitLab's objects and webhook payloads, less the fields that nothing reads.

use forge::CheckState;
use serde_json::{Value, json};

use super::PROJECT_ID;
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

pub fn word(state: CheckState) -> &'static str {
    if state == CheckState::Failure {
        "failed"
    } else {
        state_word(state)
    }
}

pub fn user(world: &World, who: Who) -> Value {
    json!({ "id": world.site.user(who).id, "username": who.login() })
}

/// As a list has it.
pub fn summary(world: &World, change: &Change) -> Value {
    let closed = if change.merges.is_empty() {
        "closed"
    } else {
        "merged"
    };
    json!({
        "id": change.number + 9000,
        "iid": change.number,
        "project_id": PROJECT_ID,
        "source_project_id": PROJECT_ID + u64::from(world.is_on(Switch::Forks)),
        "state": if change.is_open { "opened" } else { closed },
        "draft": change.is_draft,
        "title": change.title,
        "description": null,
        "author": user(world, Who::Author),
        "merge_user": change.merges.last().map(|&(_, who)| user(world, who)),
        "merged_at": change.merges.last().map(|_| change.updated),
        "sha": change.head,
        "target_branch": change.target,
        "web_url": world.site.pull_url(change.number),
        "updated_at": change.updated,
        "created_at": change.created,
        "labels": change.labels,
        "user_notes_count": world.notes_on(change.number).count(),
    })
}

pub fn request(world: &World, change: &Change) -> Value {
    let mut request = summary(world, change);
    if !world.is_on(Switch::Unprepared) {
        let count = if world.is_on(Switch::ShortDiff) {
            "1+".to_owned()
        } else {
            world.files(change).len().to_string()
        };
        request["changes_count"] = count.into();
        request["diff_refs"] = diff_refs(world, change);
        request["detailed_merge_status"] = world
            .try_merge(change, true)
            .err()
            .unwrap_or("mergeable")
            .into();
    }
    request["head_pipeline"] = world
        .head_pipeline(change)
        .map(|head| pipeline(world, head))
        .into();
    request
}

pub fn diff_refs(world: &World, change: &Change) -> Value {
    let merge_base = world.git.merge_base(&change.base, &change.head);
    json!({ "base_sha": merge_base, "start_sha": change.base, "head_sha": change.head })
}

pub fn pipeline(world: &World, pipeline: &Pipeline) -> Value {
    let status = match world.state_of(pipeline) {
        CheckState::Pending => "running",
        state => word(state),
    };
    let reference = pipeline.number.map_or("a-branch".to_owned(), |number| {
        format!("refs/merge-requests/{number}/merge")
    });
    json!({ "id": pipeline.id, "project_id": PROJECT_ID, "sha": pipeline.commit, "ref": reference, "status": status })
}

pub fn job(check: &Check) -> Value {
    json!({
        "name": check.name,
        "status": word(check.status.state),
        "description": check.status.description,
        "target_url": check.status.link,
        "allow_failure": false,
    })
}

pub fn commit(commit: Logged) -> Value {
    json!({
        "id": commit.id,
        "message": commit.message,
        "author_name": commit.name,
        "author_email": commit.email,
        "committer_name": commit.name,
        "committer_email": commit.email,
    })
}

pub fn note(world: &World, note: &Note) -> Value {
    json!({
        "id": note.id,
        "type": note.place.as_ref().map(|_| "DiffNote"),
        "system": false,
        "author": user(world, note.author),
        "body": note.body,
        "created_at": note.created,
        "updated_at": note.updated,
    })
}

pub fn system_note(world: &World, change: &Change) -> Value {
    json!({
        "id": 0,
        "system": true,
        "author": user(world, Who::Author),
        "body": "added 1 commit",
        "created_at": change.updated,
        "updated_at": change.updated,
    })
}

pub fn delivery(world: &World, event: &Event, by: Who) -> Option<Delivery> {
    let (name, mut payload) = match event {
        Event::Change(change, action) => {
            let mut attributes =
                json!({ "iid": change.number, "last_commit": { "id": change.head } });
            if *action == Action::Pushed {
                attributes["oldrev"] = world.git.resolve(&format!("{}^", change.head)).into();
            }
            (
                "Merge Request Hook",
                json!({ "object_kind": "merge_request", "object_attributes": attributes }),
            )
        }
        Event::Note(note) => (
            "Note Hook",
            json!({ "object_kind": "note", "merge_request": { "iid": note.number } }),
        ),
        Event::Check(check) => {
            let its = world.pipeline_of(check)?;
            let (attributes, jobs) = (
                pipeline(world, its),
                Value::from_iter(world.jobs_of(its).map(job)),
            );
            (
                "Pipeline Hook",
                json!({ "object_kind": "pipeline", "object_attributes": attributes, "builds": jobs }),
            )
        }
        Event::Queued { .. } => return None,
    };
    payload["project"] = json!({ "id": PROJECT_ID, "path_with_namespace": world.site.repo });
    payload["user"] = user(world, by);
    let headers = vec![
        ("x-gitlab-event", name.to_owned()),
        ("x-gitlab-token", world.site.webhook_secret.clone()),
    ];
    Some((headers, payload.to_string()))
}
