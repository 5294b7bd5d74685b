//! `empanel replay` and `empanel cases`.

use gate::ledger::Ledger;
use rules::scoreboard::replay::{CaseFile, Expected};
use scripted::{Reply, sample, script};
use serde_json::Value;

use crate::machine::{Machine, VOTERS};

fn case(title: &str, expected: Expected, diff: String) -> String {
    let (title, labelled_by) = (title.to_owned(), "person".to_owned());
    CaseFile {
        title,
        description: String::new(),
        labelled_by,
        expected,
        diff,
        defect: None,
        read: Vec::new(),
        repo: None,
    }
    .to_toml()
}

/// Two imported cases, one with a defect that the voters object to.
async fn with_cases() -> Machine {
    let machine = Machine::new().await;
    machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    machine.write("bad.toml", case("Orders", Expected::Block, sample::diff()));
    machine.write(
        "good.toml",
        case("Paging", Expected::Merge, sample::harmless(1)),
    );
    machine
        .run("cases import bad.toml good.toml")
        .await
        .exits(0);
    machine
}

fn draft(machine: &Machine, rule: &str) {
    machine.write(
        "draft.toml",
        format!("[rule]\n{rule}\n{}", machine.seats.settings(&VOTERS)),
    );
}

async fn assert_intact(machine: &Machine) {
    let models = machine.run("models --format json").await.out;
    machine.run("verify").await.exits(0);
    machine.run("rebuild").await.exits(0);
    assert_eq!(machine.run("models --format json").await.exits(0), models);
}

#[tokio::test]
async fn a_free_replay_shows_before_and_after_and_exits_by_what_it_found() {
    let machine = with_cases().await;
    // This floor holds both runs. The objection is to a case that is labelled clean, so a lower
    // floor is a false block.
    machine.write(
        "strict.toml",
        format!(
            "[rule]\nconsensus_confidence = 0.95\naudit = false\n{}",
            machine.seats.settings(&VOTERS)
        ),
    );
    machine.write("bad.toml", case("Orders", Expected::Merge, sample::diff()));
    machine.run("cases import bad.toml").await.exits(0);
    machine
        .run("cases review --yes --config strict.toml")
        .await
        .exits(0);
    machine.seats.take_log();

    assert!(
        machine
            .run("replay --config strict.toml")
            .await
            .exits(0)
            .contains("0 of 2 runs changed")
    );
    draft(&machine, "audit = false");
    insta::assert_snapshot!(machine.run("replay --config draft.toml").await.exits(1));
    draft(
        &machine,
        "consensus_confidence = 0.95\nskip_paths = ['*.py']",
    );
    assert!(
        machine
            .run("replay --config draft.toml")
            .await
            .exits(3)
            .contains("Try --live")
    );
    assert_eq!(machine.seats.take_log(), [""; 0]);
}

#[tokio::test]
async fn a_live_replay_says_its_cost_first_and_records_only_what_it_spends() {
    let machine = with_cases().await;
    machine.run("cases review --yes").await.exits(0);
    let ledger = Ledger::open(&machine.path("data")).await.unwrap();
    let spent = async || {
        ledger
            .read()
            .await
            .unwrap()
            .spent_ever()
            .await
            .unwrap()
            .tokens
    };
    let (scores, before) = (machine.run("models --format json").await.out, spent().await);
    machine.seats.take_log();
    machine.seats.script_all(script::passes);
    machine.write("others.toml", machine.seats.settings(&["x", "y"]));

    assert!(
        machine
            .run("replay --config others.toml")
            .await
            .err
            .contains("add --live")
    );
    machine
        .run("replay --live --config others.toml")
        .await
        .assert_refused("2 changes: the ballots take 4 calls");
    assert_eq!(machine.seats.take_log(), [""; 0]);
    let ran = machine
        .run("replay --live --config others.toml --yes --format json")
        .await;
    let results: Value = serde_json::from_str(ran.exits(1)).unwrap();
    assert_eq!(
        [
            &results["before"]["missed_defects"],
            &results["after"]["missed_defects"]
        ],
        [0, 1]
    );
    assert!(
        machine
            .seats
            .calls()
            .iter()
            .all(|call| ["x", "y"].contains(&&*call.model))
    );
    assert_eq!(machine.run("models --format json").await.out, scores);
    assert!(spent().await > before);
    assert_intact(&machine).await;
}

#[tokio::test]
async fn a_live_replay_gets_through_more_cases_than_it_reviews_at_once() {
    let machine = Machine::new().await;
    std::fs::create_dir(machine.path("many")).unwrap();
    for number in 0..12 {
        let title = format!("Paging {number}");
        let case = case(&title, Expected::Merge, sample::harmless(number));
        machine.write(&format!("many/{number}.toml"), case);
    }
    machine.run("cases import many").await.exits(0);
    let ran = machine.run("replay --live --yes --format json").await;
    let results: Value = serde_json::from_str(ran.exits(0)).unwrap();
    assert_eq!(results["runs"].as_array().unwrap().len(), 12);
    assert_intact(&machine).await;
}

#[tokio::test]
async fn a_live_replay_sends_other_prompts() {
    let machine = with_cases().await;
    machine.run("cases review --yes").await.exits(0);
    machine.seats.take_log();
    std::fs::create_dir(machine.path("prompts")).unwrap();
    let live = async || machine.run("replay --live --yes --prompts prompts").await;
    live().await.assert_refused("holds no prompt");
    machine.write("prompts/debate.txt", "Take a stance.");
    live().await.assert_refused("debate.txt");

    machine.write(
        "prompts/debate.txt",
        "Take a stance on these: {{ exhibits }}",
    );
    machine.write("prompts/review.txt", "Read it slowly.");
    assert!(live().await.exits(0).ends_with("No regression.\n"));
    for call in machine.seats.calls() {
        assert_eq!(
            call.prompt.contains("Read it slowly."),
            call.kind == "review"
        );
        assert_eq!(
            call.prompt.contains("Take a stance on these") && !call.findings.is_empty(),
            call.kind == "debate"
        );
    }

    machine.seats.script_all(|_| Reply::down());
    assert!(
        live()
            .await
            .exits(0)
            .contains("2 more runs would wait for a person")
    );
}

#[tokio::test]
async fn a_malformed_case_is_refused_by_name_and_nothing_is_imported() {
    let machine = Machine::new().await;
    let good = case("Paging", Expected::Merge, sample::harmless(1));
    machine.write("good.toml", &good);
    let stray = "[defect]\npath = 'other.py'\nquote = 'x'\nclaim = 'y'";
    for broken in [
        "title = ".to_owned(),
        good.replace("merge", "maybe"),
        format!("colour = 'red'\n{good}"),
        case("No diff", Expected::Merge, "words".to_owned()),
        good.clone() + stray,
        good.replace("merge", "block") + stray,
    ] {
        machine.write("broken.toml", broken);
        machine
            .run("cases import good.toml broken.toml")
            .await
            .assert_refused("broken.toml");
    }
    assert!(!machine.run("cases list").await.exits(0).contains("Paging"));
}

#[tokio::test]
async fn a_case_saved_on_windows_is_the_same_case() {
    let machine = with_cases().await;
    let with_returns = case(
        "Batch",
        Expected::Merge,
        sample::harmless(2).replace("= 2\n", "= 2\r\n"),
    );
    assert!(
        !with_returns.contains('\r'),
        "an export must escape a diff's own carriage returns"
    );
    let text = std::fs::read_to_string(machine.path("bad.toml")).unwrap();
    machine.write(
        "bad.toml",
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    let ran = machine.run("cases import bad.toml").await;
    assert!(ran.err.contains("1 case, 0 of them new"), "{ran:?}");
}

#[tokio::test]
async fn exported_cases_import_again_and_are_replayed_once() {
    let machine = with_cases().await;
    machine
        .pipe(
            &sample::harmless(2),
            "review --diff - --repo shop --title Limits",
        )
        .await
        .exits(0);
    machine.hire("olga", "operator").await;
    let server = machine.serve().await;
    let label = server.post(
        "/api/v1/runs/1/labels",
        serde_json::json!({"truth": "clean"}),
    );
    assert_eq!(
        crate::machine::status(label.header("cookie", server.session("olga").await)).await,
        204
    );

    assert!(
        machine
            .run("cases export out")
            .await
            .err
            .contains("Wrote 3 cases")
    );
    assert!(
        machine
            .run("cases import out")
            .await
            .err
            .contains("3 cases, 1 of them new")
    );
    assert!(
        machine
            .run("cases export out")
            .await
            .err
            .contains("Wrote 3 cases")
    );
    machine
        .run("replay --live")
        .await
        .assert_refused("3 changes");
    assert_intact(&machine).await;
}

#[tokio::test]
async fn reviewing_cases_fills_the_scoreboard_and_prices_trial_seats_too() {
    let machine = with_cases().await;
    machine.write(
        "trial.toml",
        machine.seats.settings(&VOTERS) + &machine.seats.seat("newcomer", "role = 'trial'"),
    );
    machine
        .run("cases review --config trial.toml")
        .await
        .assert_refused("the ballots take 8 calls");
    machine
        .run("cases review nonesuch")
        .await
        .assert_refused("no stored case is named nonesuch");
    insta::assert_snapshot!(
        "cases_reviewed",
        machine
            .run("cases review --config trial.toml --yes")
            .await
            .exits(0)
    );
    machine.seats.script_all(script::passes);
    machine.run("drill").await.exits(0);
    machine.run("drill --reverse").await.exits(0);
    insta::assert_snapshot!("models_as_text", machine.run("models").await.exits(0));
    assert_intact(&machine).await;
}

#[tokio::test]
async fn a_limited_repository_reaches_no_other_seat_through_a_case_or_a_settings_file() {
    let machine = Machine::new().await;
    let limit = async |repos: &[&str]| {
        let entries = repos
            .iter()
            .map(|repo| format!("[[repo]]\nname = '{repo}'\nseats = ['a', 'b']\n"));
        machine.write(
            "limited.toml",
            machine.seats.settings(&VOTERS) + &String::from_iter(entries),
        );
        machine.run("settings import limited.toml").await.exits(0);
    };
    limit(&["vault"]).await;
    let review = "review --diff - --repo vault --config panel.toml";
    machine.pipe(&sample::harmless(1), review).await;

    let case = case("Notes", Expected::Merge, sample::harmless(2));
    machine.write("vault.toml", format!("repo = 'vault'\n{case}"));
    machine.run("cases import vault.toml").await.exits(0);
    let refused = machine.run("cases review --yes").await;
    assert!(
        refused.code == Some(2) && refused.err.contains("code of vault"),
        "{refused:#?}"
    );
    machine.run("replay --live --yes").await.exits(0);
    limit(&["vault", "(cases)"]).await;
    machine.run("cases review --yes").await.exits(0);
    let calls = machine.seats.calls();
    assert!(!calls.is_empty() && calls.iter().all(|call| call.model != "c"));
}
