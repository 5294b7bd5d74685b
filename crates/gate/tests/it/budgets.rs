//! Daily budgets hold a run rather than overspend.

use empanel_gate::Submission;
use futures_util::future::join_all;
use rules::{
    VerdictKind::*,
    people::Role,
    settings::Settings,
    verdict::{HoldCause, HoldReason},
};
use scripted::{Latch, sample, script};

use crate::team::{DAY, Team, VOTERS, change, eventually};

const SPENT: &str = "SELECT coalesce(sum(tokens), 0) FROM spend";

#[tokio::test]
async fn a_budget_that_fits_no_call_holds_before_any_is_made() {
    let team = Team::new().await;
    team.configure("[budget]\ndaily_tokens = 100").await;
    let held = team.review(change("one", sample::harmless(1))).await;
    assert!(held.hold_reasons.contains(&HoldReason::Incomplete));
    assert!(held.ballots[0].reason.contains("budget.daily_tokens"));
    assert_eq!(team.seats.take_log(), [""; 0]);
}

#[tokio::test]
async fn runs_at_once_never_overspend_and_tomorrow_is_a_new_day() {
    let mut team = Team::new().await;
    team.configure("[budget]\ndaily_tokens = 15000").await;
    let executor = team.serve();
    let mut runs = Vec::new();
    for number in 0..10 {
        runs.push(
            team.submit(change(&number.to_string(), sample::harmless(number)))
                .await,
        );
    }
    let reports = join_all(runs.iter().map(|run| team.finished(*run))).await;
    assert!((1..=15_000).contains(&team.number(SPENT).await));
    let held = reports
        .iter()
        .position(|report| report.hold_reasons.contains(&HoldReason::Incomplete))
        .unwrap();

    drop(executor);
    team.restart().await;
    team.pass_seconds(DAY);
    assert_eq!(
        team.review(change(&held.to_string(), sample::harmless(held)))
            .await
            .verdict,
        Some(Merge)
    );
}

#[tokio::test]
async fn one_author_cannot_spend_anothers_share() {
    let team = Team::new().await;
    let priced = VOTERS
        .map(|model| {
            team.seats
                .seat(model, "price = { input = 10, output = 10 }")
        })
        .concat();
    team.save(&Settings::parse(&(priced + "[budget]\ndaily_usd_per_author = 0.15")).unwrap())
        .await;
    let (busy, quiet) = (
        team.hire("busy", Role::Service).await,
        team.hire("quiet", Role::Service).await,
    );
    let _executor = team.serve();
    join_all((0..10).map(|number| {
        team.review_as(&busy, change(&number.to_string(), sample::harmless(number)))
    }))
    .await;

    assert_eq!(
        team.review_as(&busy, change("more", sample::harmless(10)))
            .await
            .verdict,
        Some(Hold)
    );
    assert_eq!(
        team.review_as(&quiet, change("first", sample::harmless(11)))
            .await
            .verdict,
        Some(Merge)
    );
    assert_eq!(team.number("SELECT max(usd) <= 0.15 FROM spend").await, 1);
}

#[tokio::test]
async fn calls_that_a_newer_revision_cut_short_still_count() {
    let (team, never) = (Team::new().await, Latch::default());
    team.configure("[budget]\ndaily_tokens = 40000").await;
    team.seats
        .script_all(move |call| script::passes(call).held_by(&never));
    let _executor = team.serve();
    team.submit(change("one", sample::harmless(0))).await;
    team.seats.until_called(3).await;

    // Each push abandons calls that the provider bills all the same, so pushing cannot go on for
    // ever.
    for number in 1..10 {
        let called = team.seats.calls().len();
        let run = team.submit(change("one", sample::harmless(number))).await;
        tokio::select! {
            held = team.finished(run) => return assert!(held.hold_reasons.contains(&HoldReason::Incomplete)),
            () = team.seats.until_called(called + 1) => {}
        }
    }
    panic!("ten revisions were sent to the seats, and none was charged for");
}

#[tokio::test]
async fn a_monthly_budget_counts_earlier_days_warns_and_starts_again_with_the_month() {
    let team = Team::new().await;
    let priced: String = VOTERS
        .map(|model| team.seats.seat(model, "price = { input = 1, output = 1 }"))
        .concat();
    team.save(&Settings::parse(&priced).unwrap()).await;
    let first = team
        .review(change("one", sample::harmless(1)))
        .await
        .usage
        .known_usd;
    team.pass_seconds(DAY);
    team.save(
        &Settings::parse(&format!("{priced}[budget]\nmonthly_usd = {}", first * 1.1)).unwrap(),
    )
    .await;
    let alarms = async || {
        team.gate
            .overview
            .alarms(&empanel_gate::Actor::Local)
            .await
            .unwrap()
    };
    assert_eq!(
        alarms().await[0].headline,
        "91% of budget.monthly_usd is spent"
    );
    let held = team.review(change("two", sample::harmless(2))).await;
    assert!(
        held.ballots[0].reason.contains("budget.monthly_usd"),
        "{held:?}"
    );

    team.pass_seconds(30 * DAY);
    assert_eq!(alarms().await, []);
}

#[tokio::test]
async fn a_run_that_a_budget_held_resumes_by_itself_when_there_is_room() {
    let team = Team::new().await;
    team.configure("[budget]\ndaily_tokens = 100").await;
    let _executor = team.serve();
    let held = team
        .finished(team.submit(change("one", sample::harmless(1))).await)
        .await;
    assert_eq!(held.hold_reasons, [HoldReason::Incomplete]);
    assert_eq!(held.hold_cause, Some(HoldCause::Budget));

    // With no more room tomorrow, it waits on and opens no run.
    let due = "SELECT max(due_at) FROM job";
    let today = team.number(due).await;
    team.pass_seconds(DAY);
    eventually("a look", async || {
        (team.number(due).await > today).then_some(())
    })
    .await;
    assert_eq!(team.number("SELECT count(*) FROM run").await, 1);

    team.configure("[budget]\ndaily_tokens = 100000").await;
    let merged = "SELECT count(*) FROM run WHERE verdict = 'merge'";
    eventually("the merge", async || {
        (team.number(merged).await == 1).then_some(())
    })
    .await;
}

#[tokio::test]
async fn outsiders_share_one_budget_and_leave_the_rest_alone() {
    let team = Team::new().await;
    team.configure("[budget]\ndaily_tokens_for_outsiders = 15000")
        .await;
    let by_outsider = |number: usize| Submission {
        author: Some(format!("stranger {number}")),
        is_outsider: true,
        ..change(&number.to_string(), sample::harmless(number))
    };
    let mut causes = Vec::new();
    for number in 0..10 {
        causes.push(team.review(by_outsider(number)).await.hold_cause);
    }
    assert_eq!((causes[0], causes[9]), (None, Some(HoldCause::Budget)));
    assert!(team.number(SPENT).await <= 15_000);
    assert_eq!(
        team.review(change("ours", sample::harmless(10)))
            .await
            .verdict,
        Some(Merge)
    );
    team.assert_intact().await;
}
