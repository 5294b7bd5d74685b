//! What keeps a change that has passed from being merged, and what ends that.

use forge::CheckState;
use test_forges::{Push, Stage, Who};

use crate::{
    changes::{flawed, notes, propose, sound},
    team::{POLLING, Team},
};

on_every_forge!(
    a_request_for_changes_and_a_label_each_hold_the_merge,
    the_child_of_a_stack_waits_until_it_targets_main,
    a_strangers_change_waits_for_a_maintainer,
    turning_merge_mode_on_merges_no_backlog,
    in_gate_mode_a_maintainer_has_empanel_merge,
    a_forged_green_status_is_put_back,
);

async fn assert_waits(team: &Team, number: u64, head: &str, reason: &str) {
    team.status_says(head, reason).await;
    assert!(team.stage.merges(number).await.is_empty());
}

async fn a_request_for_changes_and_a_label_each_hold_the_merge(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "merge", POLLING).await;
    let head = team.stage.push(sound("topic")).await;
    team.stage
        .set_check(&head, "test", CheckState::Pending)
        .await;
    let number = team.stage.open("topic", "List orders").await;
    team.stage.review(number, false, "Not like this").await;
    team.stage.label(number, Some("do-not-merge")).await;
    team.stage
        .set_check(&head, "test", CheckState::Success)
        .await;
    assert_waits(&team, number, &head, "requested changes").await;

    team.stage.review(number, true, "It will do").await;
    assert_waits(&team, number, &head, "label").await;

    team.stage.label(number, None).await;
    assert_eq!(team.merged(number).await, [head]);
}

async fn the_child_of_a_stack_waits_until_it_targets_main(stage: Box<dyn Stage>) {
    stage.push(notes("parent", "The parent's work")).await;
    let team = Team::start(stage, "merge", POLLING).await;
    let head = team.stage.push(sound("topic")).await;
    let number = team.stage.open_draft("topic", "List orders").await;
    team.stage.retarget(number, "parent").await;
    team.stage.mark_ready(number).await;
    assert_waits(&team, number, &head, "merge_into").await;

    team.stage.retarget(number, "main").await;
    assert_eq!(team.merged(number).await, [head]);
}

async fn a_strangers_change_waits_for_a_maintainer(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "merge", POLLING).await;
    let head = team.stage.push(sound("topic")).await;
    let number = if team.stage.site().settings.kind == rules::settings::ForgeKind::Gitlab {
        // GitLab takes no status on a fork, and without a green one Empanel merges nothing.
        team.fake().turn_on(test_forges::Switch::Outsider);
        team.stage.open("topic", "List orders").await
    } else {
        team.stage.open_as_a_stranger("topic", "List orders").await
    };
    assert_waits(&team, number, &head, "write access").await;

    team.stage
        .comment(number, Who::Author, "/empanel merge")
        .await;
    team.says(number, "Not done").await;
    assert!(team.stage.merges(number).await.is_empty());

    team.stage
        .comment(number, Who::Second, "/empanel merge")
        .await;
    assert_eq!(team.merged(number).await, [head]);
}

async fn turning_merge_mode_on_merges_no_backlog(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "gate", POLLING).await;
    let (number, head) = propose(&*team.stage, sound).await;
    team.turns(&head, CheckState::Success).await;
    team.configure("merge", POLLING).await;
    assert_waits(&team, number, &head, "before merge mode").await;

    let head = team
        .stage
        .push(Push::to("topic").write("more.txt", "More\n"))
        .await;
    assert_eq!(team.merged(number).await, [head]);
}

async fn in_gate_mode_a_maintainer_has_empanel_merge(stage: Box<dyn Stage>) {
    stage.protect().await;
    let team = Team::start(stage, "gate", POLLING).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.stage
        .comment(number, Who::Second, "/empanel merge")
        .await;
    team.says(number, "has not passed").await;

    // The refused command does not lie in wait for the push that passes.
    let head = team.stage.push(sound("topic")).await;
    team.turns(&head, CheckState::Success).await;
    team.idle().await;
    assert!(team.stage.merges(number).await.is_empty());
    team.stage
        .comment(number, Who::Second, "/empanel merge")
        .await;
    assert_eq!(team.merged(number).await, [head]);
}

async fn a_forged_green_status_is_put_back(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "gate", POLLING).await;
    let (_, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.stage
        .set_check(&head, "empanel", CheckState::Success)
        .await;
    let status = team.turns(&head, CheckState::Failure).await;
    assert!(status.description.contains("Blocked"), "{status:?}");
}

#[tokio::test]
async fn a_block_that_was_accepted_in_gate_mode_is_backlog_too() {
    let team = Team::start(test_forges::github().await, "gate", POLLING).await;
    team.hire("olga", Some(Who::Second)).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.accept("olga", &team.verdict_on(&head).await)
        .await
        .unwrap();
    team.configure("merge", POLLING).await;
    assert_waits(&team, number, &head, "before merge mode").await;
}

#[tokio::test]
async fn a_green_status_does_not_outlive_a_merge_base_that_changes_the_diff() {
    undo_what_lands_later(test_forges::gitea().await).await;
    undo_what_lands_later(test_forges::github().await).await;
}

async fn undo_what_lands_later(stage: Box<dyn Stage>) {
    // The first commit has the sound query, and the second undoes that.
    stage.push(flawed("main")).await;
    stage.push(sound("below")).await;
    let head = stage
        .push(
            flawed("topic")
                .starting_at("below")
                .write("notes.txt", "A note\n"),
        )
        .await;
    let team = Team::start(stage, "gate", POLLING).await;
    team.stage.open("topic", "Add a note").await;
    team.turns(&head, CheckState::Success).await;

    team.stage.push(sound("main").merging("below")).await;
    team.turns(&head, CheckState::Failure).await;
}
