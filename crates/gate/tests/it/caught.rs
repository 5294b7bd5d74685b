//! Which defects count as caught, and that the scoreboard, replay and the overview agree on them.

use empanel_gate::{Actor::Local, LabelRequest};
use ledger::Period;
use rules::{
    RunId, VerdictKind,
    people::{Decision, Role},
    scoreboard::{Count, Truth},
};
use scripted::{Finding, Reply, sample, script};

use crate::team::{Team, change, request};

async fn caught(team: &Team) -> u64 {
    let overview = &team.gate.overview;
    let (all, figure) = (Period::default(), rules::overview::Figure::Caught);
    let count = overview
        .figures(&Local, &all)
        .await
        .unwrap()
        .overview
        .defects_caught;
    let behind = overview
        .behind(&Local, &figure, &all, 0, None, 100)
        .await
        .unwrap();
    assert_eq!(
        behind.iter().map(|(_, tally)| tally.count).sum::<u64>(),
        count
    );
    assert!(behind.iter().all(|(_, tally)| tally.count > 0));
    count
}

/// Labels the run's first finding, or withdraws its label.
async fn label_finding(team: &Team, run: RunId, is_real: Option<bool>) -> empanel_gate::Result<()> {
    let first_if = |wanted| Vec::from_iter((is_real == wanted).then(|| "F1".to_owned()));
    let label = LabelRequest {
        real: first_if(Some(true)),
        not_real: first_if(Some(false)),
        withdraw: first_if(None),
        ..LabelRequest::default()
    };
    team.gate.decisions.label(&Local, run, &label).await
}

#[tokio::test]
async fn a_defect_that_each_push_only_rewrites_counts_once_when_the_change_passes() {
    let team = Team::new().await;
    for (number, wording) in sample::wordings().into_iter().enumerate() {
        let line = sample::UNSAFE_LINE.replace("SELECT *", &format!("SELECT column_{number}"));
        let objects = script::objects_to(Finding {
            quote: line.clone(),
            ..wording
        });
        team.seats.script_all(move |call| match call.kind.as_str() {
            "debate" => call.stances(|asked| asked.quote.contains(&format!("column_{number}"))),
            _ => objects(call),
        });
        let report = team
            .review(change(
                "orders",
                sample::diff().replace(sample::UNSAFE_LINE, &line),
            ))
            .await;
        assert_eq!(
            (report.verdict, caught(&team).await),
            (Some(VerdictKind::Block), 0)
        );
    }
    team.seats.script_all(script::passes);
    team.review(change("orders", sample::fixed_diff())).await;
    assert_eq!(caught(&team).await, 1);
    team.assert_intact().await;
}

#[tokio::test]
async fn a_finding_that_is_labelled_false_is_not_caught_though_it_was_fixed() {
    let team = Team::watchful().await;
    let blocked = team.blocked("orders").await.id;
    team.review(change("orders", sample::fixed_diff())).await;
    for (is_real, count) in [(Some(false), 0), (None, 1), (Some(true), 1)] {
        label_finding(&team, blocked, is_real).await.unwrap();
        assert_eq!(caught(&team).await, count, "{is_real:?}");
    }
    team.assert_intact().await;
}

#[tokio::test]
async fn a_label_that_came_while_the_finding_only_held_the_change_still_counts() {
    let team = Team::new().await;
    team.seats.script_all(|call| match call.kind.as_str() {
        "review" => script::passes(call),
        _ => Reply::raw(400, "Down"),
    });
    team.seats
        .script("a", script::objects_to(sample::injection()));
    let held = team.review(change("orders", sample::diff())).await;
    assert_eq!(held.verdict, Some(VerdictKind::Hold));
    label_finding(&team, held.id, Some(false)).await.unwrap();

    team.seats
        .script_all(script::objects_to(sample::injection()));
    team.blocked("orders").await;
    team.review(change("orders", sample::fixed_diff())).await;
    assert_eq!(caught(&team).await, 0);
    team.assert_intact().await;
}

#[tokio::test]
async fn whatever_people_say_the_scoreboard_replay_and_the_overview_agree() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..12 {
        let team = Team::watchful().await;
        let olga = team.hire("olga", Role::Operator).await;
        let run = team.blocked("orders").await.id;
        let mut said = Vec::new();
        for _ in 0..5 {
            // Some are refused, as a second decision is, and then change nothing.
            let decision = random
                .choice([Decision::Overturn, Decision::Accept, Decision::Deny])
                .unwrap();
            let is_real = random.choice([Some(true), Some(false), None]).unwrap();
            let truth = random.choice([Some(Truth::Clean), None]).unwrap();
            let label = LabelRequest {
                truth,
                withdraw_truth: truth.is_none(),
                ..LabelRequest::default()
            };
            said.push(match random.u8(..3) {
                0 => format!(
                    "{decision}: {}",
                    team.gate
                        .decisions
                        .decide(&olga, run, &request(decision))
                        .await
                        .is_ok()
                ),
                1 => format!(
                    "real {is_real:?}: {}",
                    label_finding(&team, run, is_real).await.is_ok()
                ),
                _ => format!(
                    "change {truth:?}: {}",
                    team.gate.decisions.label(&Local, run, &label).await.is_ok()
                ),
            });

            let for_replay = team
                .ledger
                .read()
                .await
                .unwrap()
                .truths(None, 1)
                .await
                .unwrap()
                .pop()
                .map(|(_, truth)| truth);
            let record = team.record("a").await;
            let is_for_it =
                [Count::Survived, Count::DefectsFailed].map(|count| record.count(count) == 1);
            let is_against_it =
                [Count::Fell, Count::CleanFailed].map(|count| record.count(count) == 1);
            let is_clean = for_replay == Some(Truth::Clean);
            assert_eq!(
                (is_for_it, is_against_it),
                ([!is_clean; 2], [is_clean; 2]),
                "{said:?}"
            );
            assert_eq!(
                caught(&team).await == 1,
                for_replay == Some(Truth::Defective),
                "{said:?}"
            );
        }
        team.assert_scores_replay().await;
    }
}
