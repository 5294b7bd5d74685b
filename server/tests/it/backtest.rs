//! `empanel backtest`.

use reqwest::header::COOKIE;
use scripted::{Call, Reply, script, shop};
use serde_json::{Value, json};

use crate::{
    checkout::Shop,
    machine::{NO_DRILLS, answer, finish},
};

const BOTH: &str =
    "backtest --last 9 --regressions 9 --repo shop --config panel.toml --format json";
const LATER: &str = "ONLY_IN_LATER_HISTORY";

fn careful(call: &Call) -> Reply {
    if call.prompt.contains("Revert") {
        script::passes(call)
    } else {
        shop::careful(call)
    }
}

/// A root, a regression, a merge of a note, and the regression's fix.
async fn history() -> Shop {
    let shop = Shop::new("").await;
    shop.0.seats.script_all(careful);
    let culprit = shop.git("rev-parse HEAD").await;
    shop.git("switch --create side main").await;
    shop.commit(&[("later.py", format!("{LATER} = total\n"))])
        .await;
    shop.git("switch topic").await;
    shop.git("merge --no-edit side").await;
    shop.git(&format!("revert --no-edit {culprit}")).await;
    shop
}

async fn backtest(shop: &Shop, more: &str, exit: i32) -> Value {
    shop.0.seats.take_log();
    serde_json::from_str(shop.0.run(&format!("{BOTH} {more}")).await.exits(exit)).unwrap()
}

#[tokio::test]
async fn it_spends_only_after_a_yes_and_only_once() {
    let shop = history().await;
    assert_eq!(backtest(&shop, "--estimate", 0).await["changes"], 3);
    shop.0.run(BOTH).await.assert_refused("--yes");
    assert!(shop.0.seats.calls().is_empty());

    let first = backtest(&shop, "--yes", 0).await;
    assert_eq!(
        first["merged"],
        json!({"reviewed": 2, "merge": 2, "hold": 0, "block": 0})
    );
    assert_eq!(
        first["regressions"],
        json!({"reviewed": 1, "caught": 1, "stopped": 0, "missed": 0})
    );
    assert_eq!(
        first["skipped"][0]["commit"],
        shop.git("rev-parse main").await.trim()
    );

    let again = backtest(&shop, "", 0).await;
    assert!(shop.0.seats.calls().is_empty());
    assert_eq!(
        (&again["merged"], &again["seats"]),
        (&first["merged"], &first["seats"])
    );
}

#[tokio::test]
async fn a_recent_regression_is_listed_once() {
    let shop = history().await;
    let both = "backtest --last 9 --regressions 1 --yes --config panel.toml";
    let ran = shop.0.run(both).await;
    let listed = Vec::from_iter(ran.exits(0).lines().filter(|line| line.contains(": block")));
    assert!(
        matches!(listed[..], [line] if line.contains("caught; fixed by") && line.ends_with("Change")),
        "{ran:#?}"
    );
}

#[tokio::test]
async fn no_seat_sees_later_history() {
    let shop = history().await;
    shop.0
        .seats
        .script("a", |call| match (call.kind.as_str(), call.turn()) {
            ("review", 0) => call.ballot(&[]).asking("search", "", "_IN_LATER_"),
            _ => script::passes(call),
        });
    shop.0
        .run("backtest --regressions 1 --yes --config panel.toml")
        .await
        .exits(0);
    let sent = shop.sent();
    assert!(sent.contains("found in 0 lines") && !sent.contains(LATER) && !sent.contains("Revert"));
}

#[tokio::test]
async fn an_outage_or_a_budget_stops_it_and_it_goes_on_later() {
    let shop = history().await;
    let panel = std::fs::read_to_string(shop.0.path("panel.toml")).unwrap();
    shop.0.write(
        "stored.toml",
        format!("{panel}\n[budget]\ndaily_tokens = 100\n"),
    );
    shop.0.run("settings import stored.toml").await.exits(0);
    assert_eq!(backtest(&shop, "--yes", 3).await["unfinished"], 4);
    assert!(shop.0.seats.calls().is_empty());

    shop.0
        .run("settings import panel.toml --yes")
        .await
        .exits(0);
    shop.0
        .seats
        .script_all(|_| Reply::raw(401, "The key has expired"));
    assert_eq!(backtest(&shop, "--yes", 3).await["merged"]["reviewed"], 0);
    shop.0.seats.script_all(careful);
    assert_eq!(
        backtest(&shop, "--yes", 0).await["regressions"]["caught"],
        1
    );
    shop.0.write(
        "panel.toml",
        format!("{panel}\n[budget]\ndaily_tokens = 9_000_000\n"),
    );
    assert_eq!(backtest(&shop, "--estimate", 0).await["changes"], 0);
}

#[tokio::test]
async fn a_shallow_clone_is_reviewed_as_far_as_it_goes() {
    let shop = history().await;
    shop.git(&format!(
        "clone --depth 2 file://{} data/shallow",
        shop.0.path("").display()
    ))
    .await;
    let mut command = shop
        .0
        .command("backtest --last 9 --yes --config ../../panel.toml");
    let ran = finish(command.current_dir(shop.0.path("data/shallow")), "").await;
    assert!(
        ran.exits(0).contains("Of 1 merged commit") && ran.err.contains("--unshallow"),
        "{ran:#?}"
    );
}

#[tokio::test]
async fn a_second_panel_inherits_nothing_from_the_first() {
    let shop = history().await;
    for model in ["x", "y"] {
        shop.0.seats.script(model, script::passes);
    }
    shop.0.write(
        "other.toml",
        NO_DRILLS.to_owned() + &shop.0.seats.settings(&["x", "y"]),
    );
    let comparison = backtest(&shop, "--yes --against other.toml", 0).await["comparison"].take();
    let [first, second] = [0, 1].map(|side| &comparison["panels"][side]);
    assert_eq!(
        first["caught_alone"][0],
        shop.git("rev-parse HEAD~2").await.trim()
    );
    assert_eq!(
        (&second["regressions"]["missed"], &second["merged"]["merge"]),
        (&json!(1), &json!(2))
    );
    assert!(
        comparison["findings"][0]
            .as_str()
            .unwrap()
            .contains("too small to tell")
    );
}

#[tokio::test]
async fn its_page_is_for_its_readers_and_it_leaves_no_work_for_anyone() {
    let shop = history().await;
    shop.commit(&[("AGENTS.md", "Be brief.\n".to_owned())])
        .await;
    backtest(&shop, "--yes", 0).await;
    for (name, role) in [("otto", "operator"), ("ada", "admin")] {
        shop.0.hire(name, role).await;
    }
    let panel = std::fs::read_to_string(shop.0.path("panel.toml")).unwrap();
    shop.0.write(
        "panel.toml",
        format!("{panel}\n[[repo]]\nname = 'shop'\nreaders = []\n"),
    );
    shop.0.run("settings import panel.toml").await.exits(0);
    let server = shop.0.serve().await;
    let (ada, otto) = (server.session("ada").await, server.session("otto").await);
    let page = async |path, cookie: &str| {
        let response = server
            .get(path)
            .header(COOKIE, cookie)
            .send()
            .await
            .unwrap();
        (
            response.status().as_u16(),
            response.text().await.unwrap().contains("shop"),
        )
    };
    assert_eq!(
        [
            page("/backtests", &ada).await,
            page("/backtests/1", &ada).await
        ],
        [(200, true); 2]
    );
    assert_eq!(
        [
            page("/backtests", &otto).await,
            page("/backtests/1", &otto).await
        ],
        [(200, false), (404, false)]
    );
    let inbox = server
        .get("/appeals")
        .header(COOKIE, &ada)
        .send()
        .await
        .unwrap();
    assert!(!inbox.text().await.unwrap().contains("/runs/"));
    let (_, overview) = answer(server.get("/api/v1/overview").header(COOKIE, &ada)).await;
    assert_eq!(overview["changes"], 0, "{overview}");
}

#[tokio::test]
async fn no_answer_passes_between_it_and_a_real_review_or_another_commit() {
    let shop = Shop::new("").await;
    shop.0.seats.script_all(script::passes);
    shop.0
        .seats
        .script("c", |_| Reply::json(json!({"about": "something else"})));
    let passed = backtest(&shop, "--yes", 0).await;
    assert_eq!(
        (&passed["merged"]["merge"], &passed["seats"][2]["no_vote"]),
        (&json!(1), &json!(1))
    );
    shop.0.seats.script_all(careful);
    shop.0.seats.script("c", careful);
    shop.0
        .run("review --repo shop --config panel.toml")
        .await
        .exits(1);

    // The same content lands again, after a revert that gives no id.
    shop.git("revert --no-commit HEAD").await;
    let mut commit = shop.0.program(
        "git",
        "-c user.name=a -c user.email=a@example.test commit --file -",
    );
    finish(&mut commit, "Revert \"Change\"").await.exits(0);
    shop.git("cherry-pick HEAD~1").await;
    let later = backtest(&shop, "--yes", 0).await;
    assert_eq!(
        (
            &later["runs"][0]["verdict"],
            &later["regressions"]["missed"]
        ),
        (&json!("block"), &json!(1))
    );
}

#[tokio::test]
async fn one_dead_seat_skews_nothing_and_is_asked_once_it_is_mended() {
    let shop = history().await;
    shop.0.seats.script_all(|call| match &*call.model {
        "c" => Reply::raw(401, "The key has expired"),
        _ => careful(call),
    });
    assert_eq!(backtest(&shop, "--yes", 3).await["merged"]["reviewed"], 0);
    shop.0.seats.script_all(careful);
    shop.0.seats.take_log();
    assert_eq!(
        backtest(&shop, "--yes", 0).await["regressions"]["caught"],
        1
    );
    assert!(shop.0.seats.take_log().contains(&"review:c".to_owned()));
}

#[tokio::test]
async fn its_pages_name_each_commit_and_the_preview_takes_one_backtest_at_a_time() {
    let shop = history().await;
    shop.0.run("settings import panel.toml").await.exits(0);
    backtest(&shop, "--yes", 0).await;
    shop.0
        .seats
        .script_all(|_| Reply::raw(401, "The key has expired"));
    let panel = std::fs::read_to_string(shop.0.path("panel.toml")).unwrap();
    shop.0
        .write("panel.toml", panel.replace("[rule]", "[rule]\nquorum = 3"));
    backtest(&shop, "--yes", 3).await;

    shop.0.hire("ada", "admin").await;
    let server = shop.0.serve().await;
    let ada = server.session("ada").await;
    for (path, words) in [
        ("/backtests", "stopped early"),
        ("/backtests/1", ">Change</a>"),
        ("/backtests/1", shop::PRICING),
        ("/backtests/1", "/settings?repo=shop&amp;backtest=1"),
        ("/settings?repo=shop&backtest=1", "The 3 runs of "),
        ("/runs/1", "href=\"/backtests/1\""),
    ] {
        let page = server
            .get(path)
            .header(COOKIE, &ada)
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        assert!(
            page.contains(words) && !page.contains("is failing"),
            "{words} on {path}: {page}"
        );
    }
}
