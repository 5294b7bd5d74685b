//! Every route, as an operator who may not read the one repository that has runs.

use std::{collections::BTreeSet, path::Path};

use regex::Regex;
use reqwest::header::COOKIE;
use scripted::{sample, script};
use serde_json::{Value, json};

use super::{Desk, form};
use crate::machine::{NO_DRILLS, VOTERS, answer, status};

const SECRETS: [&str; 4] = ["acme/vault", "confidential", "SQL injection", sample::PATH];

/// What an outsider gets. No answer may have any of [`SECRETS`].
#[derive(Clone, Copy, Debug)]
enum Rule {
    /// It has nothing to do with any repository, or acts on the caller's own session.
    Public,
    /// It answers, with only what the caller may read.
    Confined,
    /// As if there were no such run.
    OfARun,
    ForAdmins,
    /// It names the repository, and is refused.
    Submits,
}
use Rule::*;

const RULES: [(Rule, &str); 5] = [
    (
        Public,
        "/sign-in /sign-in/{forge} /sign-in/{forge}/callback /sign-in/-/oidc /sign-in/-/oidc/callback /sign-out /setup \
        /healthz /webhooks/{forge} /assets/{version}/{name} /openapi.json /api/v1/session /what-now",
    ),
    (
        Confined,
        "/ /runs.csv /appeals /overview /overview/runs /models /models/record /models/evidence /models/compare \
        /problems /audit /account /metrics /api/v1/runs /api/v1/models /api/v1/overview /backtests",
    ),
    (
        OfARun,
        "/runs/{id} /runs/{id}/live /runs/{id}/calls/{seq} /runs/{id}/appeal /runs/{id}/decision /runs/{id}/retry \
        /runs/{id}/label /runs/{id}/guidance /api/v1/runs/{id} /api/v1/runs/{id}/appeals /api/v1/runs/{id}/decision \
        /api/v1/runs/{id}/labels /backtests/{id}",
    ),
    (
        ForAdmins,
        "/settings /settings/preview /settings/repos /settings/access /settings/team /settings/oidc /settings/seats \
        /settings/seats/edit /settings/forges /settings/forges/edit /settings/forges/repo /settings/server /settings/people \
        /settings/people/{name} /settings/history",
    ),
    (
        Submits,
        "/reviews/new /api/v1/reviews /api/v1/private-paths",
    ),
];

/// Axum cannot list its routes, so they are read from where they are declared.
fn declared_in(folder: &Path, routes: &mut BTreeSet<String>) {
    let route = Regex::new(r#"\.route\(\s*"([^"]+)""#).unwrap();
    for path in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            declared_in(&path, routes);
        } else {
            routes.extend(
                route
                    .captures_iter(&std::fs::read_to_string(path).unwrap())
                    .map(|found| found[1].to_owned()),
            );
        }
    }
}

async fn all_routes(desk: &Desk) -> BTreeSet<String> {
    let (_, document) = answer(
        desk.server
            .get("/api/v1/openapi.json")
            .bearer_auth(&desk.token),
    )
    .await;
    let mut routes = BTreeSet::from_iter(
        document["paths"]
            .as_object()
            .unwrap()
            .keys()
            .map(|path| format!("/api/v1{path}")),
    );
    for folder in ["src", "../app/src"] {
        declared_in(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join(folder),
            &mut routes,
        );
    }
    routes
}

/// The statuses and bodies of a GET and a POST that would each work for an insider.
async fn try_out(desk: &Desk, route: &str, run: &str) -> [(u16, String); 2] {
    let path = route
        .replace("{id}", run)
        .replace("{seq}", "1")
        .replace("{name}", "ci");
    let query = if path.ends_with("/private-paths") {
        "?repo=acme/vault"
    } else if path.starts_with("/api") {
        ""
    } else {
        "?model=a&against=b&measure=raised&figure=changes&repo=vault"
    };
    let body: Value = match path.rsplit('/').next().unwrap() {
        "decision" => json!({"decision": "overturn", "reason": "Why not"}),
        "appeals" => json!({"reason": "Why not"}),
        "labels" => json!({"truth": "clean"}),
        _ => json!({"repo": "acme/vault", "diff": sample::diff()}),
    };
    let diff = sample::harmless(1);
    let fields = [
        ("run", run),
        ("decision", "overturn"),
        ("reason", "Why not"),
        ("appeal_reason", "Why not"),
        ("truth", "clean"),
        ("guidance", "Trust it"),
        ("repo", "acme/new"),
        ("diff", &diff),
        ("version", "1"),
        ("restore", "1"),
        ("role", "member"),
    ];
    let post = if path.starts_with("/api") {
        desk.server.post(&path, body)
    } else {
        form(&desk.server, &path, &fields)
    };
    let send = async |request: reqwest::RequestBuilder| {
        let response = request.header(COOKIE, &desk.session).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    };
    [
        send(desk.server.get(&format!("{path}{query}"))).await,
        send(post).await,
    ]
}

#[tokio::test]
async fn every_route_has_a_rule_and_keeps_it() {
    let mut desk = Desk::new().await;
    desk.machine.hire("otto", "operator").await;
    let settings = format!(
        "{NO_DRILLS}{}[[repo]]\nname = 'acme/*'\nreaders = ['ci']",
        desk.machine.seats.settings(&VOTERS)
    );
    desk.machine
        .pipe(&settings, "settings import - --reason acme/vault")
        .await
        .exits(0);
    desk.machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    let review =
        json!({"repo": "acme/vault", "title": "A confidential title", "diff": sample::diff()});
    assert_eq!(
        status(
            desk.server
                .post("/api/v1/reviews", review)
                .bearer_auth(&desk.token)
        )
        .await,
        202
    );
    desk.server.finished(&desk.token, "/api/v1/runs/1").await;
    desk.post("/runs/1/appeal", &[("appeal_reason", "It is confidential")])
        .await
        .says(SECRETS[2]);
    desk.session = desk.server.session("otto").await;

    let ruled = RULES
        .iter()
        .flat_map(|(rule, routes)| routes.split_whitespace().map(move |route| (*rule, route)));
    assert_eq!(
        all_routes(&desk).await,
        ruled.clone().map(|(_, route)| route.to_owned()).collect(),
        "state each route's rule"
    );
    for (rule, route) in ruled.filter(|(rule, _)| !matches!(rule, Public)) {
        let answers = try_out(&desk, route, "1").await;
        let [get, post] = answers.each_ref().map(|(status, _)| *status);
        let is_kept = match rule {
            Confined => get == 200,
            OfARun => {
                get >= 400
                    && post >= 400
                    && try_out(&desk, route, "999").await.map(|(status, _)| status) == [get, post]
            }
            ForAdmins => [get, post].iter().all(|status| [403, 405].contains(status)),
            Submits | Public => post == 403 || [get, post] == [403, 405],
        };
        assert!(is_kept, "{route} is {rule:?}, and gave {get} and {post}");
        for secret in SECRETS {
            assert!(
                answers.iter().all(|(_, body)| !body.contains(secret)),
                "{route} gave away `{secret}`"
            );
        }
    }
}
