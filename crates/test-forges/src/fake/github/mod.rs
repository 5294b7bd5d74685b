//! GitHub's REST API, as an Enterprise server has it.

mod app;
mod contents;
mod pulls;
mod shapes;

use std::{
    io::Write,
    process::{Command, Stdio},
};

use forge::{CommitStatus, STATUS_NAME};
use jiff::Timestamp;
use serde_json::{Value, json};

pub use self::{app::is_installation_token, shapes::delivery};
use super::{
    Fake, Switch,
    exchange::{Answer, Call},
    oauth,
    world::{Check, World},
};
use crate::{
    Who,
    git::text,
    stage::{parse_state, state_word},
};

/// Checks with this prefix are check runs, and all others are commit statuses.
const CHECK_RUN: &str = "actions/";

impl Fake {
    /// Puts a pull request into GitHub's merge queue, and gives the commit that the queue wants a
    /// status on.
    pub fn enqueue(&self, number: u64) -> String {
        let mut world = self.world();
        let change = world.change(number).clone();
        pulls::enqueue(&mut world, change, Who::Second).unwrap()
    }

    /// Panics unless GitHub's own descriptions allow every request, answer and delivery so far.
    pub fn assert_conforms(&self) {
        let transcript = Value::from(self.world().transcript.clone()).to_string();
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/conform.mjs");
        let node = Command::new("node")
            .arg(script)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut node = node.expect("checking against GitHub's descriptions needs Node.js");
        let sent = node.stdin.take().unwrap().write_all(transcript.as_bytes());
        let output = node.wait_with_output().unwrap();
        assert!(
            output.status.success() && sent.is_ok(),
            "{}",
            text(output.stderr)
        );
    }
}

pub fn answer(world: &mut World, call: &Call, path: &[&str]) -> Answer {
    let answer = route(world, call, path).unwrap_or_else(Answer::not_found);
    world.transcript.push(json!({
        "method": call.method.as_str(),
        "path": call.path.strip_prefix("/api/v3"),
        "query": call.query,
        "request": call.json,
        "status": answer.status,
        "response": answer.json,
    }));
    answer
}

pub fn graphql(world: &mut World, call: &Call) -> Answer {
    let query = call.field("query");
    if query.contains("resolveReviewThread") {
        world.resolve(
            call.json["variables"]["id"]
                .as_str()
                .unwrap()
                .parse()
                .unwrap(),
            !query.contains("unresolve"),
        );
        return Answer::json(200, json!({ "data": {} }));
    }
    if query.contains("reviewThreads") {
        let firsts = world
            .notes
            .iter()
            .filter(|note| note.place.is_some() && note.reply_to.is_none());
        let thread =
            |id: String| json!({ "id": id, "comments": { "nodes": [{ "fullDatabaseId": id }] } });
        let threads = Vec::from_iter(firsts.map(|note| thread(note.id.to_string())));
        return Answer::json(
            200,
            json!({ "data": { "repository": { "pullRequest": { "reviewThreads": { "nodes": threads } } } } }),
        );
    }
    if !call.field("query").contains("HEAD_REF_FORCE_PUSHED_EVENT") {
        return app::viewer(call);
    }
    let change = world.change(call.json["variables"]["number"].as_u64().unwrap());
    let event = |head| json!({ "beforeCommit": { "history": { "nodes": [{ "oid": head }] } } });
    let events = Vec::from_iter(change.earlier_heads.iter().map(event));
    let pull = json!({ "timelineItems": { "nodes": events } });
    Answer::json(
        200,
        json!({ "data": { "repository": { "pullRequest": pull } } }),
    )
}

fn route(world: &mut World, call: &Call, path: &[&str]) -> Option<Answer> {
    if world.is_on(Switch::RateLimit) {
        let answer =
            Answer::error(403, "You have exceeded a secondary rate limit").header("retry-after", 2);
        return Some(answer.header("x-ratelimit-reset", Timestamp::now().as_second() + 3000));
    }
    if call.header("user-agent").is_empty() {
        return Some(Answer::error(
            403,
            "Please make sure your request has a User-Agent header",
        ));
    }
    if let Some(answer) = app::answer(world, call, path) {
        return Some(answer);
    }
    let person = oauth::caller(world, call);
    if person.is_none() && !app::is_installation_token(call.token()) {
        return Some(Answer::error(401, "Bad credentials"));
    }
    Some(match (path, person) {
        (["user"], Some(who)) => Answer::json(200, shapes::user(world, who)),
        (["user", "repos"], Some(_)) => call.page([shapes::repository(world)]),
        (["installation", "repositories"], None) => Answer::json(
            200,
            json!({ "total_count": 1, "repositories": [shapes::repository(world)] }),
        ),
        (["user"], None) => Answer::error(403, "Resource not accessible by integration"),
        (["users", login @ ("github-actions[bot]" | "empanel[bot]")], _) => {
            // Whichever of the two has the token acts as the gate.
            let is_caller =
                (*login == "empanel[bot]") == (call.token() == Fake::INSTALLATION_TOKEN);
            let id = if is_caller {
                world.site.user(Who::Gate).id
            } else {
                999
            };
            Answer::json(200, json!({ "id": id, "login": login }))
        }
        (["repos", "owner", "demo", path @ ..], _) => repository(world, call, path)?,
        _ => return None,
    })
}

fn repository(world: &mut World, call: &Call, path: &[&str]) -> Option<Answer> {
    Some(match (call.method.as_str(), path) {
        ("GET", []) => Answer::json(200, shapes::repository(world)),
        (_, ["pulls" | "issues", ..]) => pulls::answer(world, call, path)?,
        ("GET", ["compare", range]) => contents::compare(world, call, range)?,
        ("GET", ["contents", path @ ..]) => contents::file(world, call, &path.join("/"))?,
        ("GET", ["git", "trees", commit]) => contents::tree(world, commit),
        ("POST", ["statuses", _]) if world.is_on(Switch::NoStatuses) => forbidden(),
        ("GET", ["commits", _, "check-runs"] | ["actions", "runs"])
            if world.is_on(Switch::FineGrained) =>
        {
            forbidden()
        }
        ("GET", ["actions", "runs"]) => {
            let runs = world
                .pipelines
                .iter()
                .rev()
                .filter(|run| run.commit == call.parameter("head_sha"));
            call.page_in(
                runs.map(|run| shapes::workflow_run(world, run)),
                |page| json!({ "workflow_runs": page }),
            )
        }
        ("POST", ["statuses", commit]) => set_status(world, call, commit),
        ("GET", ["collaborators", login, "permission"]) => {
            let permission = if world.is_on(Switch::Outsider) && *login == Who::Author.login() {
                "read"
            } else {
                "write"
            };
            Answer::json(200, json!({ "permission": permission }))
        }
        ("GET", ["commits", commit, "statuses"]) => {
            call.page(world.history_of(commit).map(shapes::status))
        }
        ("GET", ["commits", commit, "status"]) => {
            let checks = world
                .checks_on(commit)
                .filter(|check| !check.name.starts_with(CHECK_RUN));
            let status = |check: &Check| json!({ "context": check.name, "state": state_word(check.status.state) });
            call.page_in(checks.map(status), |page| json!({ "statuses": page }))
        }
        ("GET", ["commits", commit, "check-runs"]) => {
            let checks = world
                .checks_on(commit)
                .filter(|check| check.name.starts_with(CHECK_RUN));
            call.page_in(
                checks.map(|check| shapes::check_run(world, check)),
                |page| json!({ "check_runs": page }),
            )
        }
        ("GET", ["branches", name]) => {
            let required = json!({ "enforcement_level": "off", "contexts": [], "checks": [] });
            let commit = json!({ "sha": world.git.tip(name)? });
            Answer::json(
                200,
                json!({ "name": name, "commit": commit, "protection": { "required_status_checks": required } }),
            )
        }
        ("GET", ["rules", "branches", "main"]) => {
            let parameters = json!({ "required_status_checks": [{ "context": STATUS_NAME, "integration_id": Fake::APP_ID }] });
            let required = json!({ "type": "required_status_checks", "ruleset_id": 1, "parameters": parameters });
            let queue = world
                .is_on(Switch::MergeQueue)
                .then(|| json!({ "type": "merge_queue", "ruleset_id": 1 }));
            call.page(
                world
                    .is_protected
                    .then_some(required)
                    .into_iter()
                    .chain(queue),
            )
        }
        ("GET", ["rulesets", "1"]) => Answer::json(200, json!({ "id": 1, "bypass_actors": [] })),
        _ => return None,
    })
}

fn forbidden() -> Answer {
    Answer::error(403, "Resource not accessible by personal access token")
}

fn set_status(world: &mut World, call: &Call, commit: &str) -> Answer {
    let (name, description) = (
        call.field("context").to_owned(),
        call.field("description").to_owned(),
    );
    let is_valid = world.git.has_commit(commit)
        && description.chars().count() <= 140
        && description.chars().all(|c| c.len_utf8() < 4);
    let Some(state) = parse_state(call.field("state")).filter(|_| is_valid) else {
        return Answer::error(422, "Validation Failed");
    };
    let status = CommitStatus {
        state,
        description,
        link: call.json["target_url"].as_str().map(str::to_owned),
    };
    world.add_check(
        Check {
            commit: commit.to_owned(),
            name,
            status,
            pipeline: None,
        },
        Who::Gate,
    );
    Answer::json(201, json!({ "state": state_word(state) }))
}
