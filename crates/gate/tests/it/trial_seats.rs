//! Trial seats are scored, and no verdict hears of them or waits for them.

use empanel_gate::Actor;
use rules::{
    VerdictKind::Merge,
    report::Report,
    scoreboard::{Count, Truth},
};
use scripted::{Finding, Latch, Reply, sample, script};

use crate::team::{Team, change};

async fn seat_on_trial(team: &Team, more: &str) {
    team.configure(
        &team
            .seats
            .seat("newcomer", &format!("role = 'trial'\n{more}")),
    )
    .await;
}

async fn studied(team: &Team, key: &str, diff: String) -> Report {
    let run = team.review(change(key, diff)).await.id;
    team.gate.study.after_verdict(run, false).await.unwrap();
    team.report(run).await
}

#[tokio::test]
async fn a_trial_seat_never_votes_and_is_not_asked_twice() {
    let team = Team::new().await;
    seat_on_trial(&team, "").await;
    team.seats
        .script("newcomer", script::objects_to(sample::injection()));
    for _ in 0..2 {
        let report = studied(&team, "orders", sample::diff()).await;
        team.gate
            .study
            .after_verdict(report.id, false)
            .await
            .unwrap();
        assert_eq!((report.verdict, report.findings.len()), (Some(Merge), 0));
        assert!(!serde_json::to_string(&report).unwrap().contains("newcomer"));
    }
    assert_eq!(
        team.seats
            .calls()
            .iter()
            .filter(|call| call.model == "newcomer")
            .count(),
        1
    );
    assert_eq!(team.dissents("newcomer").await, "raised 1, open 1");
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn a_trial_finding_shares_the_voters_ruling_and_counts_once_in_any_order() {
    let team = Team::watchful().await;
    seat_on_trial(&team, "").await;
    let first = team.blocked("orders").await;
    studied(&team, "orders", sample::diff() + &sample::harmless(1)).await;
    team.gate
        .study
        .after_verdict(first.id, false)
        .await
        .unwrap();
    assert_eq!(
        team.dissents("newcomer").await,
        "raised 1, carried 1, survived 1"
    );
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn a_trial_seat_gives_up_the_only_slot_to_a_review() {
    for budget in ["", "[budget]\ndaily_tokens = 200000"] {
        let (team, latch) = (Team::new().await, Latch::default());
        seat_on_trial(&team, &format!("concurrency = 1\n{budget}")).await;
        let held = latch.clone();
        team.seats
            .script("newcomer", move |call| script::passes(call).held_by(&held));
        let _executor = team.serve();
        team.review_as(&Actor::Local, change("one", sample::harmless(1)))
            .await;
        team.seats
            .until(|calls| calls.iter().any(|call| call.model == "newcomer"))
            .await;

        assert_eq!(
            team.review_as(&Actor::Local, change("two", sample::harmless(2)))
                .await
                .verdict,
            Some(Merge)
        );
        latch.release();
        team.until_idle().await;
        assert_eq!(team.record("newcomer").await.count(Count::Ballots), 2);
    }
}

#[tokio::test]
async fn the_comparison_advises_only_once_the_shared_runs_tell() {
    let team = Team::new().await;
    team.review(change("before", sample::harmless(99))).await;
    seat_on_trial(&team, "").await;
    team.seats.script("c", |_| Reply::text("LGTM"));
    let advice = async |new: &str, old: &str| {
        team.gate
            .study
            .compare(&Actor::Local, &new.into(), &old.into())
            .await
            .unwrap()
            .1
            .advice
    };
    for number in 0..5 {
        studied(&team, &number.to_string(), sample::harmless(number)).await;
        assert_eq!(
            advice("newcomer", "c").await.starts_with("Not yet."),
            number < 3
        );
    }
    assert!(
        advice("newcomer", "c")
            .await
            .starts_with("Yes. newcomer is clearly ahead of c on ballots that count")
    );
    assert!(advice("c", "newcomer").await.starts_with("No."));
    assert!(
        advice("newcomer", "a")
            .await
            .starts_with("Not yet. On 5 shared ballots")
    );
}

#[tokio::test]
async fn a_trial_seat_that_objects_alone_to_clean_changes_is_not_recommended() {
    let team = Team::new().await;
    seat_on_trial(&team, "").await;
    for number in 0..24 {
        let line = format!("PAGE_SIZE = {number}");
        let alone = Finding::major(
            &format!("src/limit_{number}.py"),
            &line,
            "The page size is wrong",
        );
        team.seats.script("newcomer", script::objects_to(alone));
        let run = studied(&team, &number.to_string(), sample::harmless(number))
            .await
            .id;
        team.label(run, Truth::Clean).await;
    }
    assert_eq!(
        team.dissents("newcomer").await,
        "raised 24, overturned 24, fell 24"
    );
    let (_, comparison) = team
        .gate
        .study
        .compare(&Actor::Local, &"newcomer".into(), &"a".into())
        .await
        .unwrap();
    assert!(
        comparison.advice.starts_with("No."),
        "{}",
        comparison.advice
    );
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn a_trial_finding_made_during_an_outage_is_scored_after_the_retry() {
    let team = Team::new().await;
    seat_on_trial(&team, "").await;
    let objects = script::objects_to(sample::injection());
    team.seats.script_all(|_| Reply::down());
    team.seats.script("newcomer", objects.clone());
    studied(&team, "orders", sample::diff()).await;
    assert_eq!(team.dissents("newcomer").await, "raised 1, open 1");

    team.seats.script_all(objects);
    studied(&team, "orders", sample::diff()).await;
    assert_eq!(
        team.dissents("newcomer").await,
        "raised 1, carried 1, survived 1"
    );
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn what_only_a_trial_seat_found_is_shown_and_can_be_labelled_real() {
    let team = Team::new().await;
    seat_on_trial(&team, "").await;
    team.seats
        .script("newcomer", script::objects_to(sample::injection()));
    let run = studied(&team, "orders", sample::diff()).await.id;
    let shown = team
        .gate
        .runs
        .detail(&Actor::Local, run)
        .await
        .unwrap()
        .trial_findings;
    assert!(
        matches!(&shown[..], [(only, claim)] if only.id == "T1" && claim.as_str().contains("SQL injection"))
    );
    let real = empanel_gate::LabelRequest {
        real: vec!["T1".into()],
        ..Default::default()
    };
    team.gate
        .decisions
        .label(&Actor::Local, run, &real)
        .await
        .unwrap();
    assert!(
        team.dissents("newcomer")
            .await
            .starts_with("raised 1, upheld 1, survived 1")
    );
    team.assert_scores_replay().await;
}
