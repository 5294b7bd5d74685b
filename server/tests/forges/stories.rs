//! The life of a pull request, told on every forge.

use forge::CheckState;
use rules::reading::Side;
use scripted::{Latch, sample, script};
use test_forges::{Push, Stage, Who};

use crate::{
    changes::{flawed, notes, propose, sound},
    team::{Team, WEBHOOKS},
};

on_every_forge!(
    a_block_is_fixed_and_merged,
    a_block_is_appealed_and_approved_by_someone_else,
    an_empty_commit_changes_nothing,
    a_push_during_the_review_is_never_merged_unreviewed,
    a_retarget_is_reviewed_again,
);

async fn a_block_is_fixed_and_merged(stage: Box<dyn Stage>) {
    stage.protect().await;
    let team = Team::start(stage, "merge", WEBHOOKS).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    assert_eq!(
        team.turns(&head, CheckState::Failure).await.link,
        Some(format!("{}/runs/1", team.url))
    );
    team.idle().await;
    let (comments, inline) = (
        team.stage.comments(number).await,
        team.stage.inline_comments(number).await,
    );
    assert!(
        matches!(&comments[..], [only] if only.body.contains("SQL injection")),
        "{comments:#?}"
    );
    let places: Vec<_> = inline
        .iter()
        .map(|said| (&*said.path, said.side, said.line))
        .collect();
    assert_eq!(places, [(sample::PATH, Side::New, 2)]);

    let fixed = team.stage.push(sound("topic")).await;
    assert_eq!(team.merged(number).await, [&*fixed]);
    team.turns(&fixed, CheckState::Success).await;
    let after = team.stage.comments(number).await;
    assert!(
        matches!(&after[..], [only] if only.id == comments[0].id && only.body.contains("Merge")),
        "{after:#?}"
    );
    assert_eq!(team.stage.inline_comments(number).await.len(), 1);
    team.machine.run("verify").await.exits(0);
}

async fn a_block_is_appealed_and_approved_by_someone_else(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "merge", WEBHOOKS).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    for (name, who) in [
        ("writer", Some(Who::Author)),
        ("unlinked", None),
        ("other", Some(Who::Second)),
    ] {
        team.hire(name, who).await;
    }
    team.turns(&head, CheckState::Failure).await;
    team.stage
        .comment(
            number,
            Who::Author,
            "/empanel appeal Only staff reach this query",
        )
        .await;
    let run = team.run("the appeal", |run| run["appealed"] == true).await;

    assert!(
        team.accept("writer", &run)
            .await
            .unwrap_err()
            .contains("You contributed")
    );
    assert!(
        team.accept("unlinked", &run)
            .await
            .unwrap_err()
            .contains("has no identity on")
    );
    assert_eq!(
        team.stage.status_on(&head).await.unwrap().state,
        CheckState::Failure
    );
    team.accept("other", &run).await.unwrap();
    team.turns(&head, CheckState::Success).await;
    assert_eq!(team.merged(number).await, [head]);
}

async fn an_empty_commit_changes_nothing(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "merge", WEBHOOKS).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.machine.seats.script_all(script::passes);
    team.machine.seats.take_log();

    let again = team.stage.push(Push::to("topic")).await;
    team.turns(&again, CheckState::Failure).await;
    team.idle().await;
    assert_eq!(team.machine.seats.take_log(), [""; 0]);
    assert_eq!(
        [
            team.stage.comments(number).await.len(),
            team.stage.inline_comments(number).await.len()
        ],
        [1, 1]
    );
    assert!(team.stage.merges(number).await.is_empty());
}

async fn a_push_during_the_review_is_never_merged_unreviewed(stage: Box<dyn Stage>) {
    // No delivery tells of the push, so the first verdict arrives believing that it is current.
    let team = Team::start(stage, "merge", "poll_secs = 3600").await;
    let latch = Latch::default();
    let (held, objects) = (latch.clone(), script::objects_to(sample::injection()));
    team.machine
        .seats
        .script_all(move |call| objects(call).held_by(&held));
    let (number, _) = propose(&*team.stage, sound).await;
    team.configure("merge", "poll_secs = 3601").await;
    team.machine.seats.until_called(3).await;

    let slipped_in = team.stage.push(flawed("topic")).await;
    latch.release();
    team.turns(&slipped_in, CheckState::Failure).await;
    team.idle().await;
    assert!(team.stage.merges(number).await.is_empty());
}

async fn a_retarget_is_reviewed_again(stage: Box<dyn Stage>) {
    // Against `staging` the change is harmless. Against `main` it brings the flaw along.
    stage.push(flawed("staging")).await;
    let head = stage
        .push(notes("topic", "Orders can be listed").starting_at("staging"))
        .await;
    let number = stage.open("topic", "Add a note").await;
    stage.retarget(number, "staging").await;
    let team = Team::start(stage, "gate", WEBHOOKS).await;
    team.turns(&head, CheckState::Success).await;

    team.stage.retarget(number, "main").await;
    team.turns(&head, CheckState::Failure).await;
    let runs = team.runs().await;
    assert_eq!(
        [&runs[0]["pull"]["target"], &runs[1]["pull"]["target"]],
        ["main", "staging"]
    );
}
