//! Submitting the same content again buys nothing.

use empanel_gate::Submission;
use rules::{
    VerdictKind::*,
    verdict::{HoldReason, NonVote},
};
use scripted::{Latch, Reply, sample, script};

use crate::team::{CLEAN_REVIEW, Team, change};

#[tokio::test]
async fn a_block_stands_however_the_seats_would_vote_now() {
    let team = Team::watchful().await;
    assert!(!team.blocked("orders").await.reused);
    team.seats.take_log();

    team.seats.script_all(script::passes);
    for key in ["orders", "reopened"] {
        let again = team.blocked(key).await;
        assert_eq!((again.reused, again.usage.calls), (true, 0));
    }
    assert_eq!(team.seats.take_log(), [""; 0]);
}

#[tokio::test]
async fn a_new_title_or_the_repository_in_capitals_is_the_same_content() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    team.seats.script_all(script::passes);

    let mut disguised = Submission {
        repo: "SHOP".into(),
        ..change("other", sample::diff())
    };
    disguised.background.title = "Something else entirely".into();
    let again = team.review(disguised).await;
    assert_eq!((again.verdict, again.reused), (Some(Block), true));
}

#[tokio::test]
async fn another_repository_gets_its_own_review() {
    let team = Team::new().await;
    team.review(change("one", sample::harmless(1))).await;
    team.seats.take_log();

    assert!(
        !team
            .review(Submission {
                repo: "blog".into(),
                ..change("one", sample::harmless(1))
            })
            .await
            .reused
    );
    assert_eq!(team.seats.take_log(), CLEAN_REVIEW);
}

#[tokio::test]
async fn a_rebase_moves_the_finding_and_calls_nobody() {
    let at = |line: u32| {
        let (path, added) = (sample::PATH, sample::UNSAFE_LINE);
        format!(
            "--- a/{path}\n+++ b/{path}\n@@ -{line},1 +{line},2 @@\n def orders_of(db, customer):\n+    {added}\n"
        )
    };
    let team = Team::watchful().await;
    assert_eq!(
        team.review(change("orders", at(10))).await.findings[0].line,
        11
    );
    team.seats.take_log();

    let rebased = team.review(change("orders", at(40))).await;
    assert_eq!(
        (rebased.verdict, rebased.reused, rebased.findings[0].line),
        (Some(Block), true, 41)
    );
    assert_eq!(team.seats.take_log(), [""; 0]);
}

#[tokio::test]
async fn old_answers_are_counted_under_the_settings_now_in_force() {
    let team = Team::new().await;
    assert_eq!(
        team.review(change("one", sample::harmless(1)))
            .await
            .verdict,
        Some(Merge)
    );
    team.seats.take_log();

    team.configure("[rule]\nconsensus_confidence = 0.95").await;
    let recounted = team.review(change("one", sample::harmless(1))).await;
    assert_eq!(
        (recounted.hold_reasons, recounted.reused),
        (vec![HoldReason::LowConfidence], true)
    );
    assert_eq!(team.seats.take_log(), ["summary:a"]);
}

#[tokio::test]
async fn a_new_seat_is_the_only_one_asked() {
    let team = Team::new().await;
    team.review(change("one", sample::harmless(1))).await;
    team.seats.take_log();

    team.configure(&team.seats.seat("d", "")).await;
    assert_eq!(
        team.review(change("one", sample::harmless(1)))
            .await
            .ballots
            .len(),
        4
    );
    assert_eq!(team.seats.take_log(), ["review:d"]);
}

#[tokio::test]
async fn after_a_hold_only_the_failed_calls_are_made_again() {
    let team = Team::new().await;
    team.seats.script("b", |_| Reply::down());
    team.seats.script("c", |_| Reply::text("Looks good to me!"));
    assert_eq!(
        team.review(change("one", sample::harmless(1)))
            .await
            .hold_reasons,
        [HoldReason::NoQuorum]
    );
    team.seats.take_log();

    team.seats.script_all(script::passes);
    let again = team.review(change("one", sample::harmless(1))).await;
    assert_eq!((again.verdict, again.reused), (Some(Merge), false));
    assert_eq!(
        team.seats.take_log(),
        ["audit:a", "review:b", "review:c", "summary:a"]
    );
}

#[tokio::test]
async fn a_readable_ballot_that_did_not_count_is_not_drawn_again() {
    let team = Team::new().await;
    team.seats
        .script_all(|call| call.ballot(&[]).with("confidence", 0.1));
    team.review(change("one", sample::harmless(1))).await;
    team.seats.take_log();

    team.seats.script_all(script::passes);
    assert_eq!(
        team.review(change("one", sample::harmless(1)))
            .await
            .verdict,
        Some(Hold)
    );
    assert_eq!(team.seats.take_log(), [""; 0]);
}

#[tokio::test]
async fn after_a_block_a_failed_call_is_not_made_again() {
    let team = Team::watchful().await;
    team.seats.script("c", |_| Reply::down());
    team.blocked("orders").await;
    team.seats.take_log();

    team.seats.script_all(script::passes);
    assert_eq!(
        team.blocked("orders").await.ballots[2].non_vote,
        Some(NonVote::Unavailable)
    );
    assert_eq!(team.seats.take_log(), [""; 0]);
}

#[tokio::test]
async fn the_same_content_at_once_is_reviewed_once_across_processes() {
    let (team, latch) = (Team::new().await, Latch::default());
    let held = latch.clone();
    team.seats
        .script_all(move |call| script::passes(call).held_by(&held));
    let _executor = team.serve();
    let first = team.submit(change("one", sample::harmless(1))).await;
    let second = team.submit(change("two", sample::harmless(1))).await;
    team.seats.until_called(3).await;

    let command_line = team.other_process().await;
    let release_once_waiting = |progress: empanel_gate::Progress| {
        if matches!(progress, empanel_gate::Progress::Waiting) {
            latch.release();
        }
    };
    let third = command_line
        .reviews
        .review(
            change("three", sample::harmless(1)),
            None,
            &release_once_waiting,
        )
        .await
        .unwrap();
    assert_eq!(
        [
            team.finished(first).await.reused,
            team.finished(second).await.reused,
            third.reused
        ],
        [false, true, true]
    );
    assert_eq!(team.seats.take_log(), CLEAN_REVIEW);
}

#[tokio::test]
async fn a_resumed_run_takes_the_answers_given_while_it_was_away() {
    let (mut team, never) = (Team::new().await, Latch::default());
    team.seats
        .script("c", move |call| script::passes(call).held_by(&never));
    let crashing = team.serve();
    let interrupted = team.submit(change("one", sample::harmless(1))).await;
    team.until_recorded(interrupted, 2).await;
    team.seats.until_called(3).await;
    drop(crashing);

    team.restart().await;
    team.pass_seconds(11);
    team.seats.script_all(script::passes);
    team.review(change("two", sample::harmless(1))).await;
    team.seats.take_log();

    let _executor = team.serve();
    assert_eq!(team.finished(interrupted).await.verdict, Some(Merge));
    assert_eq!(team.seats.take_log(), [""; 0]);
}
