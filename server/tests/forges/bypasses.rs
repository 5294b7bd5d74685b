//! Known ways around "author and approver are never the same", each tried on the fake GitHub.

use forge::CheckState;
use scripted::{Finding, script};
use test_forges::{Push, Who, github};

use crate::{
    changes::{flawed, notes, propose},
    team::{POLLING, Team, WEBHOOKS},
};

const REVIEWER: &str = "reviewer@example.test";

/// A blocked pull request, and an operator who is [`Who::Second`] on the forge and has had no hand
/// in it.
async fn blocked(hearing: &str) -> (Team, u64) {
    let team = Team::start(github().await, "gate", hearing).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.hire("reviewer", Some(Who::Second)).await;
    team.turns(&head, CheckState::Failure).await;
    (team, number)
}

async fn push_and_accept(team: &Team, push: Push) -> Result<(), String> {
    let head = team.stage.push(push).await;
    let run = team.verdict_on(&head).await;
    team.idle().await;
    team.accept("reviewer", &run).await
}

async fn assert_excluded_after(team: &Team, push: Push) {
    let refusal = push_and_accept(team, push).await.unwrap_err();
    assert!(refusal.contains("You contributed"), "{refusal}");
}

#[tokio::test]
async fn a_bot_uploads_and_the_real_author_approves_a_later_revision() {
    let (team, _) = blocked(POLLING).await;
    assert_excluded_after(&team, notes("topic", "First").email(REVIEWER)).await;
    assert_excluded_after(&team, notes("topic", "Second")).await;
}

#[tokio::test]
async fn a_co_author_approves() {
    let (team, _) = blocked(POLLING).await;
    assert_excluded_after(
        &team,
        notes("topic", "Paired").co_author("Reviewer", &REVIEWER.to_uppercase()),
    )
    .await;
}

#[tokio::test]
async fn a_reviewer_pushes_under_a_false_email_and_then_approves() {
    let (team, _) = blocked(WEBHOOKS).await;
    assert_excluded_after(
        &team,
        notes("topic", "Mine")
            .by(Who::Second)
            .email("nobody@example.test"),
    )
    .await;
}

#[tokio::test]
async fn changes_are_hidden_in_an_update_merge() {
    let (team, _) = blocked(WEBHOOKS).await;
    team.stage.push(notes("main", "Upstream")).await;
    assert_excluded_after(
        &team,
        notes("topic", "Not upstream")
            .merging("main")
            .by(Who::Second),
    )
    .await;
}

#[tokio::test]
async fn merging_the_base_in_makes_nobody_a_contributor_then_or_later() {
    let (team, _) = blocked(WEBHOOKS).await;
    team.stage.push(notes("main", "Upstream")).await;
    let merged = team
        .stage
        .push(notes("topic", "Upstream").merging("main").by(Who::Second))
        .await;
    assert_eq!(team.verdict_on(&merged).await["reused"], true);
    assert_eq!(
        push_and_accept(&team, notes("topic", "The author goes on")).await,
        Ok(())
    );
}

#[tokio::test]
async fn a_push_after_approval_needs_another() {
    let (team, _) = blocked(WEBHOOKS).await;
    push_and_accept(&team, Push::to("topic")).await.unwrap();
    let another = Finding::major(
        "src/admin.py",
        "os.system(command)",
        "Shell injection: command is run unchecked",
    );
    team.machine.seats.script_all(script::objects_to(another));
    let head = team
        .stage
        .push(Push::to("topic").write("src/admin.py", "os.system(command)\n"))
        .await;
    assert_eq!(team.verdict_on(&head).await["approved"], false);
    team.turns(&head, CheckState::Failure).await;
}

#[tokio::test]
async fn someones_comment_is_edited_into_an_appeal() {
    let (team, number) = blocked(POLLING).await;
    let comment = team
        .stage
        .comment(number, Who::Author, "I will look into it")
        .await;
    team.stage
        .edit_comment(comment, "/empanel appeal It is fine")
        .await;
    team.stage
        .comment(number, Who::Author, "/empanel appeal")
        .await;
    team.caught_up().await;
    assert_eq!(team.runs().await[0]["appealed"], false);
}

#[tokio::test]
async fn a_stranger_uses_up_the_appeal() {
    let team = Team::start(github().await, "gate", POLLING).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.stage
        .comment(number, Who::Second, "/empanel appeal Let it in")
        .await;
    team.caught_up().await;
    assert_eq!(team.runs().await[0]["appealed"], false);

    // The author's is taken, even when an empty commit follows it before the next poll.
    team.stage
        .comment(
            number,
            Who::Author,
            "/empanel appeal Only staff reach this query",
        )
        .await;
    let again = team.stage.push(Push::to("topic")).await;
    team.run("the appeal", |run| {
        run["appealed"] == true && run["pull"]["head"] == *again
    })
    .await;
}
