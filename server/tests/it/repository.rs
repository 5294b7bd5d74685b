//! Seats that read a checkout.

use scripted::{Latch, Reply, script, shop};
use serde_json::{Value, json};

use crate::{
    checkout::Shop,
    machine::{Machine, NO_DRILLS, VOTERS},
};

impl Shop {
    async fn review(&self, exit: i32) -> Value {
        self.0.seats.take_log();
        serde_json::from_str(self.0.run(REVIEW).await.exits(exit)).unwrap()
    }

    /// The turn of each of a seat's requests for a ballot.
    fn turns(&self, model: &str) -> Vec<usize> {
        let calls = self.0.seats.calls().into_iter();
        calls
            .filter(|call| call.model == model && call.kind == "review")
            .map(|call| call.turn())
            .collect()
    }
}

const REVIEW: &str = "review --repo shop --config panel.toml --format json";

#[tokio::test]
async fn a_broken_caller_blocks_until_it_is_mended() {
    let shop = Shop::new("").await;
    let evidence = json!([{"path": shop::CHECKOUT, "line": 5, "quote": shop::OLD_CALL}]);
    assert_eq!(shop.review(1).await["findings"][0]["evidence"], evidence);
    for format in ["text", "markdown", "sarif"] {
        assert!(
            shop.0
                .run(&REVIEW.replace("json", format))
                .await
                .exits(1)
                .contains(shop::OLD_CALL)
        );
    }

    shop.commit(&[(shop::CHECKOUT, shop::checkout(shop::NEW_CALL))])
        .await;
    assert_eq!(shop.review(0).await["findings"][0]["status"], "fixed");
    let debate = shop
        .0
        .seats
        .calls()
        .into_iter()
        .find(|call| call.kind == "debate")
        .unwrap();
    assert!(!debate.prompt.contains("\"evidence\""), "{}", debate.prompt);
    shop.0.run("verify").await.exits(0);
}

#[tokio::test]
async fn lookups_and_invented_evidence_are_counted() {
    let shop = Shop::new("").await;
    shop.0
        .seats
        .script("a", |call| match (call.kind.as_str(), call.turn()) {
            ("review", 1) => {
                let evidence = [shop::CEILING, "invented()"]
                    .map(|quote| json!({"path": shop::LIMITS, "quote": quote}));
                shop::careful(call).with_in_each("findings", "evidence", evidence)
            }
            _ => shop::careful(call),
        });
    let report = shop.review(1).await;
    assert!(!report.to_string().contains("invented()"));
    assert_eq!(report["usage"]["calls"], shop.0.seats.calls().len());
    let debate = shop
        .0
        .seats
        .calls()
        .into_iter()
        .find(|call| call.kind == "debate" && call.model == "b");
    assert!(debate.unwrap().prompt.contains("1  [limits]"));

    let models: Value =
        serde_json::from_str(shop.0.run("models --format json").await.exits(0)).unwrap();
    let first = models["models"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["model"] == "a")
        .unwrap();
    assert_eq!(
        [&first["lookups_per_review"], &first["invented_evidence"]],
        [&json!(1.0), &json!(1)]
    );
}

#[tokio::test]
async fn a_killed_review_and_a_failed_turn_go_on_from_the_last_lookup() {
    let (shop, never) = (Shop::new("").await, Latch::default());
    shop.0.seats.script_all(|call| {
        if call.turn() == 1 {
            Reply::down()
        } else {
            shop::careful(call)
        }
    });
    shop.review(3).await;
    assert_eq!(shop.turns("a"), [0, 1]);

    shop.0.seats.script_all(move |call| match call.turn() {
        1 => call.ballot(&[]).asking("files", "shop", ""),
        _ => shop::careful(call).held_by(&never),
    });
    let mut review = shop.0.command(REVIEW).spawn().unwrap();
    shop.0
        .seats
        .until(|calls| calls.iter().filter(|call| call.turn() == 2).count() == 3)
        .await;
    review.kill().await.unwrap();

    shop.0.seats.script_all(shop::careful);
    shop.review(1).await;
    assert_eq!(shop.turns("a"), [2]);
    assert!(shop.sent().contains(shop::CEILING));
}

#[tokio::test]
async fn a_seat_that_never_decides_casts_no_vote_and_takes_no_stance() {
    let shop = Shop::new("lookup_rounds = 1").await;
    shop.0
        .seats
        .script("a", |call| script::passes(call).asking("teleport", "", ""));
    shop.0.seats.script("b", |call| match call.kind.as_str() {
        "review" => shop::careful(call),
        _ => script::passes(call).asking("files", "", ""),
    });
    let report = shop.review(1).await;
    assert_eq!(
        (&report["ballots"][0]["non_vote"], shop.turns("a")),
        (&json!("undecided"), vec![0, 1])
    );
    assert!(
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .all(|found| found["positions"]["against"] == 0)
    );
}

#[tokio::test]
async fn a_tight_budget_leaves_fewer_turns() {
    let shop = Shop::new("[budget]\ndaily_tokens = 12000").await;
    shop.0.run(REVIEW).await;
    assert!(
        shop.0
            .seats
            .calls()
            .iter()
            .all(|call| !call.offers_lookups())
    );
    assert_eq!(shop.turns("a"), [0]);
}

#[tokio::test]
async fn each_setting_keeps_something_at_home() {
    for (rule, exit, is_sent) in [
        ("", 1, [true, true]),
        ("lookup_rounds = 0", 1, [true, false]),
        ("private_paths = ['checkout.*']", 0, [false, true]),
        ("read = 'change'", 0, [false, false]),
    ] {
        let shop = Shop::new(rule).await;
        shop.review(exit).await;
        assert_eq!(
            [shop::OLD_CALL, shop::CEILING].map(|line| shop.sent().contains(line)),
            is_sent,
            "{rule}"
        );
    }
}

#[tokio::test]
async fn moving_a_private_file_does_not_make_it_public() {
    let shop = Shop::new("private_paths = ['ops/']").await;
    shop.git(&format!("mv {} limits.cfg", shop::LIMITS)).await;
    shop.commit(&[]).await;
    shop.review(1).await;
    assert!(!shop.sent().contains(shop::CEILING));
}

#[tokio::test]
async fn a_bare_diff_does_not_answer_for_the_repository_and_buys_no_draw_after_it() {
    let shop = Shop::new("").await;
    let (diff, bare) = (
        shop.git("diff main").await,
        format!("{REVIEW} --diff - --change topic"),
    );
    shop.0.pipe(&diff, &bare).await.exits(0);
    shop.review(1).await;
    shop.0.seats.take_log();
    assert_ne!(shop.0.pipe(&diff, &bare).await.code, Some(0));
    assert_eq!(shop.turns("a"), [0; 0]);
}

#[tokio::test]
async fn a_case_carries_what_was_read() {
    let shop = Shop::new("").await;
    shop.0.run("settings import panel.toml").await.exits(0);
    shop.review(1).await;
    shop.0.hire("olga", "operator").await;
    let server = shop.0.serve().await;
    let label = server.post("/api/v1/runs/1/labels", json!({"truth": "defective"}));
    assert_eq!(
        crate::machine::status(label.header("cookie", server.session("olga").await)).await,
        204
    );
    shop.0.run("cases export kept").await.exits(0);

    let other = Machine::new().await;
    other.seats.script_all(shop::careful);
    other
        .run(&format!("cases import {}", shop.0.path("kept").display()))
        .await
        .exits(0);
    other.run("replay --live --yes").await.exits(0);
    let prompt = &other.seats.calls()[0].prompt;
    assert!(
        prompt.contains(shop::OLD_CALL) && prompt.contains(shop::CEILING),
        "{prompt}"
    );
}

#[tokio::test]
async fn a_drill_has_lookups_unless_its_defect_is_planted() {
    let shop = Shop::new("").await;
    shop.review(1).await;
    for (flag, has_lookups) in [("", true), ("--reverse", false)] {
        shop.0.seats.take_log();
        shop.0
            .run(&format!("drill --config panel.toml {flag}"))
            .await
            .exits(0);
        assert_eq!(shop.0.seats.calls()[0].offers_lookups(), has_lookups);
    }
}

#[tokio::test]
async fn a_lookup_in_the_wrong_form_is_never_taken_for_a_vote() {
    for lookups in [
        json!(["read shop/checkout.py"]),
        json!({"tool": "read"}),
        json!([{"tool": "read", "line": "1", "text": 404}]),
    ] {
        let shop = Shop::new("").await;
        shop.0
            .seats
            .script_all(move |call| script::passes(call).with("lookups", lookups.clone()));
        assert_eq!(shop.review(3).await["hold_reasons"][0], "no_quorum");
    }
}

#[tokio::test]
async fn evidence_from_a_wider_rule_is_not_sent_under_a_narrower() {
    let shop = Shop::new("").await;
    let quote = shop.review(1).await["findings"][0]["evidence"][0]["quote"]
        .as_str()
        .unwrap()
        .to_owned();
    shop.0.write(
        "panel.toml",
        format!(
            "{NO_DRILLS}read = 'change'\n{}",
            shop.0.seats.settings(&VOTERS)
        ),
    );
    shop.commit(&[("NOTES", "Another push\n".to_owned())]).await;
    shop.0.seats.script_all(script::nods);
    shop.review(1).await;
    let evidence = json!({"quote": quote}).to_string();
    assert!(
        !shop.sent().contains(evidence.trim_matches(['{', '}']))
            && !shop.sent().contains("\"evidence\":[{")
    );
}
