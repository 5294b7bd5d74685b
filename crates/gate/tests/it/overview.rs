//! What the overview counts, and the alarms.

use empanel_gate::{Actor::Local, Concern};
use ledger::Period;
use rules::{
    overview::Overview,
    people::{Decision, Role},
    verdict::HoldReason,
};
use scripted::{Reply, sample, script};

use crate::team::{DAY, Team, VOTERS, change, request};

async fn overview(team: &Team) -> Overview {
    team.gate
        .overview
        .figures(&Local, &Period::default())
        .await
        .unwrap()
        .overview
}

#[tokio::test]
async fn a_defect_is_caught_once_however_it_is_worded_upheld_and_fixed() {
    let team = Team::new().await;
    for (model, wording) in VOTERS.into_iter().zip(sample::wordings()) {
        team.seats.script(model, script::links(wording));
    }
    team.blocked("orders").await;
    let again = team
        .review(change("orders", sample::diff() + &sample::harmless(1)))
        .await;
    assert_eq!(overview(&team).await.defects_caught, 0);

    let olu = team.hire("olu", Role::Operator).await;
    team.gate
        .decisions
        .decide(&olu, again.id, &request(Decision::Deny))
        .await
        .unwrap();
    assert_eq!(overview(&team).await.defects_caught, 1);
    let fixed = team.review(change("orders", sample::fixed_diff())).await;
    assert_eq!(fixed.hold_reasons, [rules::verdict::HoldReason::Denied]);
    let after = overview(&team).await;
    assert_eq!(
        (
            after.changes,
            after.defects_caught,
            after.false_blocks.count
        ),
        (1, 1, 0)
    );
    team.assert_intact().await;
}

#[tokio::test]
async fn a_fix_catches_a_defect_and_an_overturn_is_a_false_block() {
    for (is_overturned, caught, false_blocks) in [(false, 1, 0), (true, 0, 1)] {
        let team = Team::watchful().await;
        let run = team.blocked("orders").await.id;
        if is_overturned {
            let olu = team.hire("olu", Role::Operator).await;
            team.gate
                .decisions
                .decide(&olu, run, &request(Decision::Overturn))
                .await
                .unwrap();
        }
        team.review(change("orders", sample::fixed_diff())).await;
        let found = overview(&team).await;
        assert_eq!(
            (found.defects_caught, found.false_blocks.count),
            (caught, false_blocks)
        );
    }
}

#[tokio::test]
async fn holds_waits_and_costs_add_up() {
    let team = Team::new().await;
    let olu = team.hire("olu", Role::Operator).await;
    let mut tokens = 0;
    for (hours, key) in [(1, "one"), (2, "two"), (30, "three")] {
        let held = team
            .review(change(key, sample::new_file("AGENTS.md", key)))
            .await;
        team.pass_seconds(hours * 3_600);
        team.gate
            .decisions
            .decide(&olu, held.id, &request(Decision::Approve))
            .await
            .unwrap();
        tokens += held.usage.tokens();
    }
    team.pass_seconds(5 * DAY);
    team.configure("[rule]\nsummary = false").await;
    team.seats.take_log();
    tokens += team
        .review(change("four", sample::harmless(4)))
        .await
        .usage
        .tokens();
    assert_eq!(
        team.seats.take_log(),
        ["audit:a", "review:a", "review:b", "review:c"]
    );

    let found = overview(&team).await;
    let (hold, waiting) = (&found.holds[0], found.hold_to_decision.unwrap());
    assert_eq!(
        (hold.reason, hold.share.of_changes.unwrap().rate),
        (HoldReason::HumanPath, 0.75)
    );
    assert_eq!(
        (waiting.median_seconds, waiting.p90_seconds),
        (7_200.0, 108_000.0)
    );
    assert_eq!(
        (
            found.cost.calls,
            found.cost.unpriced_calls,
            found.cost.tokens
        ),
        (19, 19, tokens)
    );
    for parts in [&found.cost.by_model, &found.cost.by_kind] {
        assert_eq!(parts.iter().map(|part| part.tokens).sum::<u64>(), tokens);
    }
    let today = Period {
        since: Some(team.ledger.now()),
        until: None,
        repo: Some("shop".into()),
    };
    assert_eq!(
        team.gate
            .overview
            .figures(&Local, &today)
            .await
            .unwrap()
            .overview
            .changes,
        1
    );
}

#[tokio::test]
async fn a_dead_seat_is_an_alarm_from_its_first_failure_until_it_answers() {
    let team = Team::new().await;
    let alarms = async || team.gate.overview.alarms(&Local).await.unwrap();
    team.seats
        .script("c", |_| Reply::raw(401, "The key has expired"));
    let began = team.ledger.now();
    for number in 0..2 {
        team.review(change("one", sample::harmless(number))).await;
        team.pass_seconds(DAY);
    }
    let [alarm] = &alarms().await[..] else {
        panic!("{:?}", alarms().await)
    };
    assert_eq!(
        (&alarm.about, alarm.since),
        (&Concern::Seat("c".into()), began)
    );
    assert!(alarm.detail.contains("The key has expired"), "{alarm:?}");

    team.seats.script("c", script::passes);
    team.review(change("one", sample::harmless(2))).await;
    assert_eq!(alarms().await, []);
}

#[tokio::test]
async fn a_hold_that_is_submitted_again_has_waited_since_the_first() {
    let team = Team::new().await;
    team.seats.script_all(|_| scripted::Reply::down());
    let mut waits = Vec::new();
    for _ in 0..2 {
        team.review(change("orders", sample::harmless(1))).await;
        waits.push(team.number("SELECT waiting_since FROM change").await);
        team.pass_seconds(3_600);
    }
    assert_eq!(waits[0], waits[1]);
}

#[tokio::test]
async fn a_pattern_and_a_month_narrow_the_figures_and_the_runs_behind_them() {
    let team = Team::new().await;
    let first_day = team.ledger.now();
    for (number, repo, days) in [
        (1, "pay/api", 0),
        (2, "pay/web", 0),
        (3, "shop", 0),
        (4, "pay/api", 40),
    ] {
        team.pass_seconds(days * DAY);
        let submission = empanel_gate::Submission {
            repo: repo.into(),
            ..change(&number.to_string(), sample::harmless(number))
        };
        team.review(submission).await;
    }
    let of_the_pattern = ledger::RunFilter {
        repo: Some("pay/*".into()),
        ..Default::default()
    };
    assert_eq!(
        team.gate
            .runs
            .history(&Local, &of_the_pattern, 10)
            .await
            .unwrap()
            .runs
            .len(),
        3
    );

    let period = Period {
        repo: Some("pay/*".into()),
        since: Some(first_day),
        until: Some("2026-03-31T00:00:00Z".parse().unwrap()),
    };
    let figures = team.gate.overview.figures(&Local, &period).await.unwrap();
    let behind = team
        .gate
        .overview
        .behind(
            &Local,
            &rules::overview::Figure::Changes,
            &period,
            0,
            None,
            10,
        )
        .await
        .unwrap();
    assert_eq!(
        (figures.overview.changes, behind.len(), figures.days.len()),
        (2, 2, 30)
    );
}

#[tokio::test]
async fn a_seats_alarm_ends_when_it_is_changed_or_passes_a_test() {
    let team = Team::new().await;
    let alarms = async || team.gate.overview.alarms(&Local).await.unwrap().len();
    let fail = async |number| {
        team.seats
            .script("c", |_| Reply::raw(401, "The key has expired"));
        team.review(change("one", sample::harmless(number))).await;
    };
    fail(1).await;
    let mut settings = team.settings("");
    team.gate
        .doctor
        .examine(&Local, &settings.seats[2])
        .await
        .unwrap();
    assert_eq!(alarms().await, 1);
    team.seats.script("c", script::passes);
    team.gate
        .doctor
        .examine(&Local, &settings.seats[2])
        .await
        .unwrap();
    assert_eq!(alarms().await, 0);

    fail(2).await;
    assert_eq!(alarms().await, 1);
    settings.seats[2].timeout_secs += 1;
    team.save(&settings).await;
    assert_eq!(alarms().await, 0);
}

#[tokio::test]
async fn a_budget_that_holds_a_change_is_an_alarm_however_little_is_spent() {
    let team = Team::new().await;
    team.configure("[budget]\ndaily_tokens_per_author = 100")
        .await;
    let _executor = team.serve();
    team.review_as(&Local, change("one", sample::harmless(1)))
        .await;
    let alarms = async || team.gate.overview.alarms(&Local).await.unwrap();
    assert_eq!(alarms().await[0].headline, "A budget is holding 1 change");

    team.configure("").await;
    team.until_idle().await;
    assert_eq!(alarms().await, []);
}
