//! Labels agree with each other, follow the content, and can be withdrawn.

use empanel_gate::{Actor, LabelRequest, Result};
use ledger::Labels;
use rules::{
    RunId,
    people::{Decision, Role},
    scoreboard::Truth,
};
use scripted::sample;

use crate::team::{Team, assert_refused, change, request};

const CARRIED: &str = "raised 1, carried 1, survived 1";
const OVERTURNED: &str = "raised 1, carried 1, overturned 1, fell 1";

/// Words such as `clean`, `real`, `false`, `unlabel` for the finding, and `unsay` for the change.
async fn label(team: &Team, actor: &Actor, run: RunId, words: &str) -> Result<()> {
    let says = |word| words.split(' ').any(|said| said == word);
    let first = |word| Vec::from_iter(says(word).then(|| "F1".to_owned()));
    let request = LabelRequest {
        truth: words.split(' ').find_map(|word| word.parse().ok()),
        real: first("real"),
        not_real: first("false"),
        withdraw: first("unlabel"),
        withdraw_truth: says("unsay"),
        ..LabelRequest::default()
    };
    team.gate.decisions.label(actor, run, &request).await
}

async fn standing(team: &Team, run: RunId) -> (Option<Truth>, Vec<bool>) {
    let labels = Labels::after(
        &team
            .gate
            .runs
            .detail(&Actor::Local, run)
            .await
            .unwrap()
            .labels,
    );
    (
        labels.truth,
        labels
            .findings
            .iter()
            .map(|(_, is_real)| *is_real)
            .collect(),
    )
}

#[tokio::test]
async fn a_clean_label_fells_the_dissents_that_blocked_until_it_is_withdrawn() {
    let team = Team::watchful().await;
    let run = team.blocked("orders").await.id;
    label(&team, &Actor::Local, run, "clean").await.unwrap();
    assert_eq!(team.dissents("a").await, OVERTURNED);
    label(&team, &Actor::Local, run, "unsay").await.unwrap();
    assert_eq!(team.dissents("a").await, CARRIED);
    assert_eq!(team.number("SELECT count(*) FROM label").await, 0);
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn a_change_is_never_clean_with_a_real_finding() {
    for (first, second) in [
        ("real", "clean"),
        ("clean", "real"),
        ("defective", "clean real"),
    ] {
        let team = Team::watchful().await;
        let run = team.blocked("orders").await.id;
        label(&team, &Actor::Local, run, first).await.unwrap();
        assert_refused(
            label(&team, &Actor::Local, run, second).await,
            "cannot be clean while its serious finding F1",
        );
        label(&team, &Actor::Local, run, "clean false")
            .await
            .unwrap();
    }
}

#[tokio::test]
async fn a_findings_label_follows_the_content_and_is_withdrawn_from_any_of_its_runs() {
    let team = Team::watchful().await;
    let first = team.blocked("orders").await.id;
    label(&team, &Actor::Local, first, "false").await.unwrap();
    let again = team.blocked("orders").await.id;
    assert_eq!(standing(&team, again).await, (None, vec![false; 3]));
    assert_eq!(team.dissents("a").await, OVERTURNED);

    label(&team, &Actor::Local, again, "unlabel").await.unwrap();
    assert_eq!(standing(&team, first).await, (None, vec![]));
    assert_eq!(team.dissents("a").await, CARRIED);
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn an_author_may_admit_a_defect_and_may_not_label_it_away() {
    let team = Team::watchful().await;
    let (ana, olga) = (
        team.hire("ana", Role::Operator).await,
        team.hire("olga", Role::Operator).await,
    );
    let _executor = team.serve();
    let run = team
        .review_as(&ana, change("orders", sample::diff()))
        .await
        .id;
    team.gate
        .decisions
        .decide(&olga, run, &request(Decision::Deny))
        .await
        .unwrap();
    let as_another_change = team.blocked("copy").await.id;
    label(&team, &ana, run, "defective real").await.unwrap();
    for words in ["false", "clean false", "unlabel", "unsay"] {
        for run in [run, as_another_change] {
            assert_refused(label(&team, &ana, run, words).await, "You contributed");
        }
    }
    label(&team, &olga, run, "clean false").await.unwrap();
}

#[tokio::test]
async fn an_author_finds_no_way_round_through_an_outage_or_another_change() {
    let team = Team::new().await;
    let ana = team.hire("ana", Role::Operator).await;
    let own = || empanel_gate::Submission {
        author_emails: vec!["ana@example.com".into()],
        ..change("orders", sample::diff())
    };
    team.seats.script_all(|_| scripted::Reply::raw(400, "No"));
    let held = team.review(own()).await.id;
    team.seats
        .script_all(scripted::script::objects_to(sample::injection()));
    team.review(own()).await;
    let elsewhere = team
        .review(change("other", sample::diff() + &sample::harmless(1)))
        .await
        .id;
    for run in [held, elsewhere] {
        assert_refused(label(&team, &ana, run, "clean").await, "You contributed");
    }
}
