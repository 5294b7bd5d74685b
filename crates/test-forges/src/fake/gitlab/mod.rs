//! GitLab's REST API.

mod requests;
mod shapes;

use forge::{CheckState, CommitStatus};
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
        (Some(_), ["projects"]) if call.parameter("membership") == "true" => {
            call.page([json!({ "path_with_namespace": world.site.repo, "archived": false })])
        }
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
        ("GET", ["merge_requests"]) => {
            let changes = world
                .changes
                .iter()
                .rev()
                .map(|change| shapes::summary(world, change));
            call.page(changes.filter(|change| change["state"] == call.parameter("state")))
        }
        ("GET", ["pipelines"]) => call.page(
            world
                .pipelines
                .iter()
                .rev()
                .map(|pipeline| shapes::pipeline(world, pipeline)),
        ),
        ("GET", ["repository", "branches", branch]) => {
            Answer::json(200, json!({ "commit": { "id": world.git.tip(branch)? } }))
        }
        ("GET", ["repository", "commits", commit]) if !world.is_on(Switch::HiddenCommits) => {
            let parents = [1, 2].map(|nth| world.git.resolve(&format!("{commit}^{nth}")));
            Answer::json(
                200,
                json!({ "id": commit, "parent_ids": Vec::from_iter(parents.into_iter().flatten()) }),
            )
        }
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
        ("GET", ["members", "all", id])
            if !world.is_on(Switch::Outsider)
                || id.parse() != Ok(world.site.user(Who::Author).id) =>
        {
            Answer::json(200, json!({ "access_level": 30 }))
        }
        ("GET", ["repository", "commits", commit, "statuses"])
            if call.parameter("all") == "true" =>
        {
            call.page(world.history_of(commit).map(shapes::job))
        }
        ("GET", ["repository", "commits", commit, "statuses"]) => {
            let wanted = call.parameter("pipeline_id").parse().ok();
            let jobs = world
                .checks_on(commit)
                .filter(|job| wanted.is_none() || job.pipeline == wanted)
                .filter(|job| ["", &job.name].contains(&call.parameter("name")));
            call.page(jobs.map(shapes::job))
        }
        ("POST", ["statuses", _]) if world.is_on(Switch::NoStatuses) => {
            Answer::error(403, "403 Forbidden")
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
    let state = [
        CheckState::Failure,
        CheckState::Pending,
        CheckState::Success,
    ]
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
    let pipeline = match call.json["pipeline_id"].as_u64() {
        None => world.pipeline_for(commit),
        Some(id)
            if world
                .pipelines
                .iter()
                .any(|one| one.id == id && one.commit == commit) =>
        {
            id
        }
        Some(_) => {
            return Answer::error(404, "404 Pipeline for pipeline_id, sha and ref Not Found");
        }
    };
    let is_same = |check: &Check| {
        check.pipeline == Some(pipeline) && check.name == name && check.status.state == state
    };
    if state == CheckState::Pending && world.checks_on(commit).any(is_same) {
        return Answer::error(400, "Cannot transition status via :enqueue from :pending");
    }
    let status = CommitStatus {
        state,
        description,
        link: call.json["target_url"].as_str().map(str::to_owned),
    };
    let check = Check {
        commit: commit.to_owned(),
        name,
        status,
        pipeline: Some(pipeline),
    };
    let job = shapes::job(&check);
    world.add_check(check, Who::Gate);
    Answer::json(201, job)
}
