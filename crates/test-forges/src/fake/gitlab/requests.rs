//! One merge request: its diffs, its notes, and merging it.

use itertools::Itertools;
use rules::reading::Side;
use serde_json::{Value, json};

use super::shapes;
use crate::{
    Who,
    fake::{
        Switch,
        exchange::{Answer, Call},
        history::File,
        world::{Change, World},
    },
};

pub fn answer(world: &mut World, call: &Call, change: &Change, path: &[&str]) -> Option<Answer> {
    let body = run_quick_actions(world, call.field("body"));
    Some(match (call.method.as_str(), path) {
        ("GET", []) => Answer::json(200, shapes::request(world, change)),
        ("GET", ["versions"]) => {
            let heads = change.earlier_heads.iter().chain([&change.head]).rev();
            call.page(heads.map(|head| json!({ "head_commit_sha": head })))
        }
        ("GET", ["pipelines"]) => {
            let own = world
                .pipelines
                .iter()
                .filter(|pipeline| pipeline.number == Some(change.number));
            call.page(own.map(|pipeline| json!({ "id": pipeline.id, "sha": pipeline.commit })))
        }
        // As older servers do.
        ("GET", ["diffs"])
            if call
                .parameter("per_page")
                .parse()
                .is_ok_and(|size: u32| size > 30) =>
        {
            Answer::error(500, "500 Internal Server Error")
        }
        ("GET", ["diffs"]) => call.page(diffs(world, change, world.is_on(Switch::RefusedDiff))),
        ("GET", ["changes"]) => {
            let is_collapsed =
                world.is_on(Switch::RefusedDiff) && call.parameter("access_raw_diffs") != "true";
            let changes = diffs(world, change, is_collapsed);
            Answer::json(
                200,
                json!({ "changes": changes, "overflow": world.is_on(Switch::ShortDiff) }),
            )
        }
        ("GET", ["commits"]) => call.page(
            world
                .git
                .log(&change.base, &change.head)
                .into_iter()
                .rev()
                .map(shapes::commit),
        ),
        ("GET", ["notes"]) => {
            let notes = world
                .notes_on(change.number)
                .map(|note| shapes::note(world, note));
            let mut notes = [shapes::system_note(world, change)]
                .into_iter()
                .chain(notes)
                .collect_vec();
            if call.parameter("sort") != "asc" {
                notes.reverse();
            }
            call.page(notes)
        }
        ("GET", ["discussions"]) => {
    let notes = world.notes_on(change.number).map(|note| (note.reply_to.unwrap_or(note.id), shapes::note(world, note)));
    let threads = notes.into_group_map().into_iter().sorted_by_key(|(id, _)| *id);
    call.page(threads.map(|(id, notes)| json!({ "id": id.to_string(), "notes": notes })))
}
("PUT", ["discussions", id]) => {
    world.resolve(id.parse().ok()?, call.json["resolved"] == true);
    Answer::json(200, json!({ "id": id }))
}
("GET", ["reviewers"]) => call.page(change.reviews.last().map(|review| {
    json!({ "user": shapes::user(world, Who::Second), "state": if review.approves { "approved" } else { "requested_changes" } })
})),
("POST", ["notes"]) => {
            let note = world.add_note(change.number, Who::Gate, &body, None);
            Answer::json(201, shapes::note(world, &note))
        }
        ("PUT", ["notes", id]) => {
            let note = world.edit_note(id.parse().ok()?, Who::Gate, &body)?;
            Answer::json(200, shapes::note(world, &note))
        }
        ("POST", ["discussions"]) => match place(world, change, &call.json["position"]) {
            None => Answer::error(
                400,
                "400 Bad request - Note {:line_code=>[\"must be a valid line code\"]}",
            ),
            place => {
                let note = world.add_note(change.number, Who::Gate, &body, place);
                Answer::json(201, json!({ "notes": [shapes::note(world, &note)] }))
            }
        },
        ("PUT", ["merge"])
            if call.json["sha"]
                .as_str()
                .is_some_and(|sha| sha != change.head) =>
        {
            Answer::error(409, "SHA does not match HEAD of source branch")
        }
        ("PUT", ["merge"]) => match world.merge(change, Who::Gate, call.json["squash"] == true) {
            Ok(_) => Answer::json(200, shapes::request(world, world.change(change.number))),
            Err(_) => Answer::error(405, "405 Method Not Allowed"),
        },
        _ => return None,
    })
}

/// Gives what is left of the note.
fn run_quick_actions(world: &mut World, body: &str) -> String {
    let body = body.replace('\r', "");
    let (commands, rest): (Vec<_>, Vec<_>) = body
        .split('\n')
        .map(str::to_owned)
        .partition(|line| line.starts_with('/'));
    world.quick_actions.extend(commands);
    rest.join("\n")
}

fn diffs(world: &World, change: &Change, is_collapsed: bool) -> Vec<Value> {
    let is_too_large = world.is_on(Switch::WithheldDiff);
    let mode = |mode: &str| {
        if mode == "000000" {
            "0".to_owned()
        } else {
            mode.to_owned()
        }
    };
    let entry = |file: File| {
        json!({
            "old_path": file.old_path,
            "new_path": file.new_path,
            "a_mode": mode(&file.old_mode),
            "b_mode": mode(&file.new_mode),
            "new_file": file.status == 'A',
            "renamed_file": file.status == 'R',
            "deleted_file": file.status == 'D',
            "diff": if is_collapsed || is_too_large { "" } else { &file.patch },
            "collapsed": is_collapsed,
            "too_large": is_too_large,
        })
    };
    world
        .files(change)
        .into_iter()
        .take(if world.is_on(Switch::ShortDiff) {
            1
        } else {
            1000
        })
        .map(entry)
        .collect()
}

/// A changed line has one number and an unchanged line has both. GitLab takes nothing else.
fn place(world: &World, change: &Change, position: &Value) -> Option<(String, Side, u32)> {
    let numbers = (position["old_line"].as_u64(), position["new_line"].as_u64());
    let (side, line) = numbers
        .1
        .map(|line| (Side::New, line))
        .or(numbers.0.map(|line| (Side::Old, line)))?;
    let is_current = shapes::diff_refs(world, change)
        .as_object()?
        .iter()
        .all(|(name, id)| position[name] == *id);
    let is_named = |file: &File| {
        position["old_path"] == file.old_path && position["new_path"] == file.new_path
    };
    let file = world.files(change).into_iter().find(is_named)?;
    (is_current && file.locate(side, line)? == numbers).then_some((
        file.new_path,
        side,
        line as u32,
    ))
}
