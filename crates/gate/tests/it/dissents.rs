//! What becomes of a dissent, and that each is counted once.

use empanel_gate::{Actor, LabelRequest, Submission};
use ledger::ScoreFilter;
use rules::{
    people::{Decision, Role},
    report::Report,
    scoreboard::{Count, Truth},
};
use scripted::{Finding, Reply, sample, script};

use crate::team::{DAY, Team, assert_refused, change, request};

const CARRIED: &str = "raised 1, carried 1, survived 1";
const OVERTURNED: &str = "raised 1, carried 1, overturned 1, fell 1";

fn padded(number: usize) -> String {
    sample::diff() + &sample::harmless(number)
}

/// Only `a` raises the sample's defect, and the others answer as `peers` does.
async fn lone_objector(peers: fn(&scripted::Call) -> Reply) -> (Team, Report) {
    let team = Team::new().await;
    team.seats.script_all(peers);
    team.seats
        .script("a", script::objects_to(sample::injection()));
    let report = team.review(change("orders", sample::diff())).await;
    (team, report)
}

async fn decide(team: &Team, report: &Report, decision: Decision) {
    let olga = team.hire("olga", Role::Operator).await;
    team.gate
        .decisions
        .decide(&olga, report.id, &request(decision))
        .await
        .unwrap();
}

async fn label_finding(team: &Team, report: &Report, is_real: bool) {
    let ids = |is_listed: bool| Vec::from_iter(is_listed.then(|| report.findings[0].id.clone()));
    let request = LabelRequest {
        real: ids(is_real),
        not_real: ids(!is_real),
        ..LabelRequest::default()
    };
    team.gate
        .decisions
        .label(&Actor::Local, report.id, &request)
        .await
        .unwrap();
}

#[tokio::test]
async fn the_facts_fell_an_invented_line_and_a_bare_fail_vote() {
    let team = Team::new().await;
    let invented = Finding::major(sample::PATH, "eval(customer)", "Input is evaluated");
    team.seats.script("a", move |call| {
        call.ballot(std::slice::from_ref(&invented))
    });
    team.seats
        .script("b", |call| call.ballot(&[]).with("vote", "fail"));
    team.review(change("orders", sample::diff())).await;
    for model in ["a", "b"] {
        assert_eq!(team.dissents(model).await, "raised 1, ungrounded 1, fell 1");
    }
    assert_eq!(team.record("c").await.survival(), None);
}

#[tokio::test]
async fn peers_clear_a_dissent_and_a_person_outranks_them() {
    let (team, report) = lone_objector(script::passes).await;
    assert_eq!(team.dissents("a").await, "raised 1, cleared 1, fell 1");
    label_finding(&team, &report, true).await;
    assert_eq!(
        team.dissents("a").await,
        "raised 1, cleared 1, upheld 1, survived 1, found_alone 1"
    );
    label_finding(&team, &report, false).await;
    assert_eq!(
        team.dissents("a").await,
        "raised 1, cleared 1, overturned 1, fell 1"
    );
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn a_dissent_that_nobody_settles_stays_open_when_its_risk_is_accepted() {
    let silent = |call: &scripted::Call| {
        if call.kind == "review" {
            script::passes(call)
        } else {
            Reply::text("Hm")
        }
    };
    let (team, report) = lone_objector(silent).await;
    assert_eq!(team.dissents("a").await, "raised 1, open 1");
    assert_eq!(team.record("a").await.survival(), None);
    decide(&team, &report, Decision::Accept).await;
    assert_eq!(team.dissents("a").await, "raised 1, open 1");
    assert_eq!(team.record("b").await.count(Count::DefectsPassed), 0);
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn a_later_push_a_resubmission_and_a_recount_each_count_once() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    team.review(change("orders", padded(1))).await;
    team.blocked("orders").await;
    team.configure("[rule]\nquorum = 3").await;
    team.blocked("orders").await;
    assert_eq!(team.dissents("a").await, CARRIED);
    assert_eq!(team.record("a").await.count(Count::Ballots), 2);
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn a_repeat_that_an_outage_put_off_counts_once() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    team.seats.script_all(|_| Reply::down());
    team.review(change("orders", padded(1))).await;
    team.seats
        .script_all(script::objects_to(sample::injection()));
    team.review(change("orders", padded(1))).await;
    assert_eq!(team.dissents("a").await, CARRIED);
}

#[tokio::test]
async fn a_repeat_counts_once_when_the_first_push_was_also_another_change() {
    let team = Team::watchful().await;
    team.blocked("local-branch").await;
    team.blocked("orders").await;
    team.review(change("orders", padded(1))).await;
    assert_eq!(team.dissents("a").await, CARRIED);
}

#[tokio::test]
async fn a_ruling_on_a_carried_over_finding_reaches_the_model_that_raised_it() {
    for (key, is_decision) in [("orders", true), ("orders", false), ("fresh-start", true)] {
        let team = Team::new().await;
        team.seats.script_all(script::nods);
        team.seats
            .script("a", script::objects_to(sample::injection()));
        team.blocked("orders").await;
        team.seats.script_all(script::nods);
        let next = team.review(change(key, padded(1))).await;
        assert!(next.findings[0].carried_over);
        if is_decision {
            decide(&team, &next, Decision::Overturn).await
        } else {
            label_finding(&team, &next, false).await
        }
        assert_eq!(team.dissents("a").await, OVERTURNED, "{key}");
        team.assert_scores_replay().await;
    }
}

#[tokio::test]
async fn a_label_outranks_a_decision_on_another_run_of_the_same_content() {
    let (team, first) = lone_objector(script::nods).await;
    team.label(first.id, Truth::Defective).await;
    decide(&team, &team.blocked("orders").await, Decision::Overturn).await;
    assert_eq!(team.record("b").await.count(Count::DefectsPassed), 1);
    assert_eq!(team.number("SELECT count(*) FROM label").await, 1);
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn a_label_needs_an_operator_and_something_to_say() {
    let (team, report) = lone_objector(script::nods).await;
    let unknown = LabelRequest {
        real: vec!["F9".into()],
        ..LabelRequest::default()
    };
    assert_refused(
        team.gate
            .decisions
            .label(&Actor::Local, report.id, &unknown)
            .await,
        "F9",
    );
    assert_refused(
        team.gate
            .decisions
            .label(&Actor::Local, report.id, &LabelRequest::default())
            .await,
        "label the change",
    );
    let clean = LabelRequest {
        truth: Some(Truth::Clean),
        ..LabelRequest::default()
    };
    assert!(
        team.gate
            .decisions
            .label(&team.hire("ci", Role::Service).await, report.id, &clean)
            .await
            .is_err()
    );
    team.label(report.id, Truth::Clean).await;
    assert!(!team.report(report.id).await.may_merge());
}

#[tokio::test]
async fn filters_narrow_the_numbers_and_the_runs_behind_them() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    team.pass_seconds(10 * DAY);
    team.review(Submission {
        repo: "billing".into(),
        ..change("orders", sample::diff())
    })
    .await;
    let (all, today) = (ScoreFilter::default, Some(team.ledger.now()));
    for (filter, expected) in [
        (all(), 2),
        (
            ScoreFilter {
                repo: Some("SHOP".into()),
                ..all()
            },
            1,
        ),
        (
            ScoreFilter {
                since: today,
                ..all()
            },
            1,
        ),
        (
            ScoreFilter {
                repo: Some("shop".into()),
                since: today,
                ..all()
            },
            0,
        ),
        (
            ScoreFilter {
                prompt_version: Some(panel::prompt::VERSION),
                ..all()
            },
            2,
        ),
        (
            ScoreFilter {
                prompt_version: Some(999),
                ..all()
            },
            0,
        ),
    ] {
        let record = team.record_within("a", &filter).await;
        let runs = team
            .gate
            .study
            .behind(
                &Actor::Local,
                &record.model,
                &Count::Raised.into(),
                &filter,
                None,
                9,
            )
            .await;
        assert_eq!(
            (record.count(Count::Raised), runs.unwrap().len() as u64),
            (expected, expected),
            "{filter:?}"
        );
    }
}

#[tokio::test]
async fn a_spot_check_waits_until_it_is_labelled() {
    let team = Team::new().await;
    let waiting = async || {
        team.gate
            .decisions
            .spot_checks(&Actor::Local)
            .await
            .unwrap()
    };
    for number in 0.. {
        team.review(change(&number.to_string(), sample::harmless(number)))
            .await;
        if !waiting().await.is_empty() {
            break;
        }
        assert!(number < 400, "no run was drawn");
    }
    team.label(waiting().await[0].id, Truth::Defective).await;
    assert_eq!(waiting().await, []);
    assert_eq!(team.record("a").await.count(Count::DefectsPassed), 1);
    team.assert_scores_replay().await;
}

#[tokio::test]
async fn one_of_two_is_too_early_to_say() {
    let (team, _) = lone_objector(script::nods).await;
    team.seats.script_all(script::passes);
    let doubt = Finding::major("src/limit_1.py", "PAGE_SIZE = 1", "The page size is wrong");
    team.seats.script("a", script::objects_to(doubt));
    team.review(change("limits", sample::harmless(1))).await;
    let sentence = team.record("a").await.sentence();
    assert!(
        sentence.starts_with("Too early to say") && sentence.contains("1 of 2"),
        "{sentence}"
    );
}

#[tokio::test]
async fn a_finding_that_all_confirm_too_faintly_says_so() {
    let team = Team::new().await;
    let objects = script::objects_to(sample::injection());
    team.seats.script_all(move |call| match call.kind.as_str() {
        "debate" | "rebuttal" => objects(call).with_in_each("stances", "confidence", 0.55),
        _ => objects(call),
    });
    let support = team.review(change("orders", sample::diff())).await.findings[0].support();
    assert!(
        support.contains("3 of 3") && support.contains("too little confidence"),
        "{support}"
    );
}
