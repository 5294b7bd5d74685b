//! GitLab's REST API.

mod requests;
mod shapes;

use forge::{State, Status};
use jiff::Timestamp;
use serde_json::json;
pub use shapes::delivery;

use super::{
    Switch,
    exchange::{Answer, Call},
    oauth,
    world::{Check, World},
};
use crate::Who;

const PROJECT_ID: u64 = 7;

pub fn answer(world: &mut World, call: &Call, path: &[&str]) -> Answer {
    if world.is_on(Switch::RateLimit) {
        return Answer::error(429, "Retry later")
            .header("ratelimit-reset", Timestamp::now().as_second() + 2);
    }
    match (oauth::caller(world, call), path) {
        (None, _) => Answer::error(401, "401 Unauthorized"),
        (Some(who), ["user"]) => Answer::json(200, shapes::user(world, who)),
        (Some(_), ["projects", id, path @ ..])
            if *id == world.site.repo || id.parse() == Ok(PROJECT_ID) =>
        {
            project(world, call, path).unwrap_or_else(Answer::not_found)
        }
        _ => Answer::error(404, "404 Project Not Found"),
    }
}

fn project(world: &mut World, call: &Call, path: &[&str]) -> Option<Answer> {
    Some(match (call.method.as_str(), path) {
        ("GET", []) => Answer::json(
            200,
            json!({ "default_branch": "main", "only_allow_merge_if_pipeline_succeeds": world.is_protected }),
        ),
        ("GET", ["protected_branches", "main"]) if world.is_protected => {
            let (nobody, maintainers) = (
                json!([{ "access_level": 0 }]),
                json!([{ "access_level": 40 }]),
            );
            Answer::json(
                200,
                json!({ "push_access_levels": nobody, "merge_access_levels": maintainers }),
            )
        }
        ("GET", ["merge_requests"]) => call.page(
            world
                .changes
                .iter()
                .rev()
                .filter(|change| change.is_open)
                .map(|change| shapes::summary(world, change)),
        ),
        (_, ["merge_requests", number, path @ ..]) => {
            requests::answer(world, call, &world.find(number)?, path)?
        }
        (_, ["repository", "files", ..]) if !world.git.has_commit(call.parameter("ref")) => {
            Answer::error(404, "404 Commit Not Found")
        }
        ("GET", ["repository", "files", path, "raw"]) => {
            Answer::bytes("text/plain", world.git.blob(call.parameter("ref"), path)?)
        }
        ("HEAD", ["repository", "files", path]) => {
            let blob = world
                .git
                .resolve(&format!("{}:{path}", call.parameter("ref")))?;
            Answer::bytes("application/json", Vec::new()).header("x-gitlab-blob-id", blob)
        }
        ("GET", ["repository", "commits", commit, "statuses"]) => {
            call.page(world.checks_on(commit).map(shapes::job))
        }
        ("POST", ["statuses", commit]) if world.git.has_commit(commit) => {
            set_status(world, call, commit)
        }
        _ => return None,
    })
}

fn set_status(world: &mut World, call: &Call, commit: &str) -> Answer {
    let (name, description) = (
        call.field("name").to_owned(),
        call.field("description").to_owned(),
    );
    let state = [State::Failure, State::Pending, State::Success]
        .into_iter()
        .find(|&state| shapes::word(state) == call.field("state"));
    let Some(state) = state else {
        return Answer::json(400, json!({ "error": "state does not have a valid value" }));
    };
    if description
        .chars()
        .count()
        .max(call.field("target_url").len())
        > 255
    {
        return Answer::json(
            400,
            json!({ "message": { "description": ["is too long (maximum is 255 characters)"] } }),
        );
    }
    if state == State::Pending
        && world
            .checks_on(commit)
            .any(|check| check.name == name && check.status.state == state)
    {
        return Answer::error(400, "Cannot transition status via :enqueue from :pending");
    }
    let status = Status {
        state,
        description,
        link: call.json["target_url"].as_str().map(str::to_owned),
    };
    let check = Check {
        commit: commit.to_owned(),
        name,
        status,
    };
    let job = shapes::job(&check);
    world.add_check(check, Who::Gate);
    Answer::json(201, job)
}
