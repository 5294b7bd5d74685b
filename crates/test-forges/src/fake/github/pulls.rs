//! Pull requests, their comments, and merging.

use rules::reading::Side;
use serde_json::json;

use super::{contents, shapes};
use crate::{
    Who,
    fake::{
        Switch,
        exchange::{Answer, Call},
        world::{Change, Event, World},
    },
};

pub fn answer(world: &mut World, call: &Call, path: &[&str]) -> Option<Answer> {
    let body = call.field("body");
    if body.chars().count() > 65_536 {
        return Some(Answer::error(
            422,
            "Body is too long (maximum is 65536 characters)",
        ));
    }
    Some(match (call.method.as_str(), path) {
        ("GET", ["pulls"]) => {
            let mut changes: Vec<_> = world.changes.iter().rev().collect();
            changes.retain(|change| change.is_open == (call.parameter("state") == "open"));
            if call.parameter("sort") == "updated" {
                changes.sort_by_key(|change| std::cmp::Reverse(change.updated));
            }
            call.page(
                changes
                    .into_iter()
                    .map(|change| shapes::pull(world, change)),
            )
            .tagged(call)
        }
        ("PATCH", ["issues" | "pulls", "comments", id]) => {
            let note = world.edit_note(id.parse().ok()?, Who::Gate, body)?;
            Answer::json(200, shapes::comment(world, &note))
        }
        (_, [list, number, rest @ ..]) => {
            one(world, call, world.find(number)?, *list == "pulls", rest)?
        }
        _ => return None,
    })
}

fn one(
    world: &mut World,
    call: &Call,
    change: Change,
    as_pull: bool,
    path: &[&str],
) -> Option<Answer> {
    Some(match (call.method.as_str(), as_pull, path) {
        ("GET", true, []) => {
            let mut pull = shapes::pull(world, &change);
            pull["changed_files"] = world.files(&change).len().into();
            pull["merged_by"] = change
                .merges
                .last()
                .map(|&(_, who)| shapes::user(world, who))
                .into();
            pull["stack"] = world
                .is_on(Switch::Stacked)
                .then(|| json!({ "position": 2, "size": 2 }))
                .into();
            Answer::json(200, pull)
        }
        ("GET", true, ["files"]) => call.page(contents::changed_files(world, &change)),
        ("GET", true, ["reviews"]) => call.page((1..).zip(&change.reviews).map(|(id, review)| {
    let state = if review.approves { "APPROVED" } else { "CHANGES_REQUESTED" };
    json!({ "id": id, "user": shapes::user(world, Who::Second), "state": state, "body": review.body, "commit_id": review.head })
})),
("GET", _, ["comments"]) => {
            let notes = world
                .notes_on(change.number)
                .filter(|note| note.place.is_some() == as_pull);
            call.page(notes.map(|note| shapes::comment(world, note)))
        }
        ("POST", _, ["comments"]) => {
            let place = place(world, call, &change);
            if as_pull && place.is_none() {
                return Some(Answer::error(
                    422,
                    "pull_request_review_thread.line must be part of the diff",
                ));
            }
            let note = world.add_note(change.number, Who::Gate, call.field("body"), place);
            Answer::json(201, shapes::comment(world, &note))
        }
        ("PUT", true, ["merge-async"])
            if call.json["sha"]
                .as_str()
                .is_some_and(|sha| sha != change.head) =>
        {
            Answer::error(
                409,
                "Head branch was modified. Review and try the merge again.",
            )
        }
        ("PUT", true, ["merge-async"]) => match merge_or_enqueue(world, change, call) {
            Ok(_) => {
                let pending = json!({ "status": "pending", "details": { "uuid": "the-merge" } });
                Answer::json(202, pending)
            }
            Err(obstacle) => Answer::json(
                400,
                json!({ "status": "failed", "details": { "message": obstacle } }),
            ),
        },
        ("GET", true, ["merge-async", "the-merge"]) if !change.merges.is_empty() => {
    Answer::json(200, json!({ "status": "merged", "details": { "message": "It is merged" } }))
}
("GET", true, ["merge-async", "the-merge"]) => Answer::json(
            200,
            json!({ "status": "enqueued", "details": { "message": "It is in the queue" } }),
        ),
        _ => return None,
    })
}

fn merge_or_enqueue(
    world: &mut World,
    change: Change,
    call: &Call,
) -> Result<String, &'static str> {
    if world.is_on(Switch::MergeQueue) {
        return enqueue(world, change, Who::Gate);
    }
    world.merge(&change, Who::Gate, call.field("merge_method") == "squash")
}

pub fn enqueue(world: &mut World, change: Change, by: Who) -> Result<String, &'static str> {
    let commit = world.try_merge(&change, true)?;
    world.announce(
        &Event::Queued {
            change,
            commit: commit.clone(),
        },
        by,
    );
    Ok(commit)
}

fn place(world: &World, call: &Call, change: &Change) -> Option<(String, Side, u32)> {
    let (side, line) = (
        if call.field("side") == "LEFT" {
            Side::Old
        } else {
            Side::New
        },
        call.json["line"].as_u64()?,
    );
    let commit = Some(call.field("commit_id")).filter(|commit| world.git.has_commit(commit))?;
    let file = world
        .git
        .files(&change.base, commit)
        .into_iter()
        .find(|file| file.new_path == call.field("path"))?;
    file.locate(side, line)
        .map(|_| (file.new_path, side, line as u32))
}
