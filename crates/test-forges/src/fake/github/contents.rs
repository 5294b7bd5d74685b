//! Diffs, files and trees.

use itertools::Itertools;
use serde_json::{Value, json};

use super::shapes;
use crate::fake::{
    Switch,
    exchange::{Answer, Call},
    history::File,
    world::{Change, World},
};

pub fn compare(world: &World, call: &Call, range: &str) -> Option<Answer> {
    let (base, head) = range.split_once("...")?;
    if call.header("accept") != "application/vnd.github.diff" {
        let commits = world
            .git
            .log(base, head)
            .into_iter()
            .map(|commit| shapes::commit(world, commit));
        let merge_base = json!({ "sha": world.git.merge_base(base, head) });
        return Some(call.page_in(
            commits,
            |page| json!({ "merge_base_commit": merge_base, "commits": page }),
        ));
    }
    let mut diff = world.git.diff(base, head);
    if world.is_on(Switch::RefusedDiff) || world.is_on(Switch::WithheldDiff) {
        return Some(Answer::error(
            406,
            "Sorry, the diff exceeded the maximum number of lines (20000)",
        ));
    }
    if world.is_on(Switch::ShortDiff) {
        let second_file = diff
            .windows(12)
            .position(|window| window == b"\ndiff --git ");
        diff.truncate(second_file.map_or(diff.len(), |at| at + 1));
    }
    Some(Answer::bytes("application/vnd.github.diff", diff))
}

pub fn changed_files(world: &World, change: &Change) -> Vec<Value> {
    let entry = |file: File| {
        let count = |marker| {
            file.patch
                .lines()
                .filter(|line| line.starts_with(marker))
                .count()
        };
        let status = match file.status {
            'A' => "added",
            'D' => "removed",
            'R' => "renamed",
            _ => "modified",
        };
        let mut entry = json!({ "filename": file.new_path, "status": status, "additions": count('+'), "deletions": count('-') });
        if file.status == 'R' {
            entry["previous_filename"] = file.old_path.into();
        }
        if file.patch.starts_with("@@") && !world.is_on(Switch::WithheldDiff) {
            entry["patch"] = file.patch.strip_suffix('\n').into();
        }
        entry
    };
    world
        .files(change)
        .into_iter()
        .take(if world.is_on(Switch::ShortDiff) {
            1
        } else {
            3000
        })
        .map(entry)
        .collect()
}

pub fn file(world: &World, call: &Call, path: &str) -> Option<Answer> {
    let commit = call.parameter("ref");
    if !world.git.has_commit(commit) {
        return Some(Answer::error(
            404,
            &format!("No commit found for the ref {commit}"),
        ));
    }
    world.git.resolve(&format!("{commit}:{path}"))?;
    Some(match world.git.blob(commit, path) {
        Some(blob) => Answer::bytes(call.header("accept"), blob),
        None => Answer::json(
            200,
            json!([{ "type": "file", "name": "an entry of the folder" }]),
        ),
    })
}

pub fn tree(world: &World, commit: &str) -> Answer {
    let listing = world.git.run(&["ls-tree", "-r", "-t", "-z", commit]);
    let entries = listing.split_terminator('\0').map(|entry| {
        let (mode, kind, id, path) = entry.splitn(4, [' ', '\t']).collect_tuple().unwrap();
        json!({ "path": path, "mode": mode, "type": kind, "sha": id })
    });
    Answer::json(
        200,
        json!({ "tree": entries.collect::<Value>(), "truncated": false }),
    )
}
