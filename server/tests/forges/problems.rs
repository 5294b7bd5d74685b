//! What the dashboard says when a forge is in the way, and that nothing is lost meanwhile.

use forge::CheckState;
use test_forges::{Fault, Stage, Switch, github, gitlab};

use crate::{
    changes::{flawed, notes, propose},
    machine::eventually,
    team::{POLLING, Team, WEBHOOKS},
};

on_every_forge!(a_wrong_token_is_shown_and_what_happened_meanwhile_is_caught_up_on);

/// With the cookie of an operator.
async fn start(stage: Box<dyn Stage>, hearing: &str) -> (Team, String) {
    let team = Team::start(stage, "gate", hearing).await;
    team.hire("olga", None).await;
    let cookie = team.cookie("olga").await;
    (team, cookie)
}

async fn a_wrong_token_is_shown_and_what_happened_meanwhile_is_caught_up_on(stage: Box<dyn Stage>) {
    let (mut team, cookie) = start(stage, POLLING).await;
    team.kill().await;
    team.revive_with("FORGE_TOKEN", "0123456789abcdef").await;
    team.page_with(&cookie, "/", "The forge refuses Empanel")
        .await;
    let page = team
        .page_with(&cookie, "/problems", "credential in FORGE_TOKEN")
        .await;
    assert!(!page.contains("0123456789abcdef"));
    assert!(team.has_metric("empanel_forge_problems 1").await);

    team.stage.push(notes("hasty", "Merged unseen")).await;
    team.stage
        .merge_by_hand(team.stage.open("hasty", "In a hurry").await)
        .await;
    let (_, head) = propose(&*team.stage, flawed).await;
    team.kill().await;
    team.revive("").await;
    team.turns(&head, CheckState::Failure).await;
    team.page_with(&cookie, "/problems", "would show here")
        .await;
    team.idle().await;
    let runs = team.runs().await;
    let unseen = runs
        .iter()
        .find(|run| run["title"] == "In a hurry")
        .unwrap();
    assert_eq!(
        [&unseen["pull"]["ending"], &unseen["pull"]["merged_by"]],
        ["bypassed", "second"]
    );
    assert!(runs.len() == 2 && team.has_metric("empanel_bypasses_total 1").await);
    team.machine.run("verify").await.exits(0);
}

#[tokio::test]
async fn a_repository_that_is_lost_for_a_while_loses_no_ending() {
    let (team, cookie) = start(github().await, WEBHOOKS).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.fake().inject_faults(|_| Some(Fault::Error(404)));
    team.stage.merge_by_hand(number).await;
    team.page_with(&cookie, "/problems", "name in the settings")
        .await;

    team.fake().inject_faults(|_| None);
    assert_eq!(team.submit(&cookie, "/problems", "").await, 303);
    team.run("the ending", |run| run["pull"]["ending"] == "bypassed")
        .await;
    team.page_with(&cookie, "/problems", "would show here")
        .await;
}

#[tokio::test]
async fn an_outage_is_shown_for_as_long_as_it_lasts() {
    let (team, cookie) = start(gitlab().await, POLLING).await;
    team.fake().turn_on(Switch::Outage);
    let (_, head) = propose(&*team.stage, flawed).await;
    team.page_with(&cookie, "/appeals", "The forge cannot be reached")
        .await;
    team.fake().turn_off(Switch::Outage);
    team.turns(&head, CheckState::Failure).await;
    team.page_with(&cookie, "/problems", "would show here")
        .await;
}

#[tokio::test]
async fn a_refused_status_leaves_the_comment_to_say_that_nothing_gates() {
    let (team, cookie) = start(gitlab().await, WEBHOOKS).await;
    team.fake().turn_on(Switch::NoStatuses);
    let (number, head) = propose(&*team.stage, flawed).await;
    let comment = async || Some(team.stage.comments(number).await.pop()?.body);
    let said = eventually("the comment", comment).await;
    assert!(
        said.contains("SQL injection") && said.contains("nothing gates this change"),
        "{said}"
    );
    team.page_with(&cookie, "/runs/1", "push to the source branch")
        .await;

    team.fake().turn_off(Switch::NoStatuses);
    team.submit(&cookie, "/problems", "").await;
    team.turns(&head, CheckState::Failure).await;
    team.idle().await;
    assert!(!comment().await.unwrap().contains("nothing gates"));
}

#[tokio::test]
async fn a_head_pipeline_that_cannot_be_read_is_shown_as_not_gated() {
    let (team, cookie) = start(gitlab().await, WEBHOOKS).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.idle().await;

    team.fake().turn_on(Switch::MergedResults);
    team.fake().turn_on(Switch::HiddenCommits);
    let posted = team.fake().states_of(&head);
    let pipeline = team
        .fake()
        .run_pipeline(number, 0, "test", CheckState::Success);
    team.page_with(&cookie, "/problems", "a commit that the token cannot read")
        .await;
    let comment = team.stage.comments(number).await.pop().unwrap().body;
    assert!(comment.contains("nothing gates this change"), "{comment}");
    assert_eq!(team.fake().state_in(pipeline), None);
    assert_eq!(team.fake().states_of(&head), posted);

    team.fake().turn_off(Switch::HiddenCommits);
    team.submit(&cookie, "/problems", "").await;
    team.page_with(&cookie, "/problems", "would show here")
        .await;
    assert_eq!(team.fake().state_in(pipeline), Some(CheckState::Failure));
}

#[tokio::test]
async fn respelling_a_repository_in_an_outage_does_not_hammer_its_forge() {
    let (team, cookie) = start(github().await, POLLING).await;
    team.fake().turn_on(Switch::Outage);
    let outage = "The forge cannot be reached";
    team.page_with(&cookie, "/", outage).await;

    let repo = &team.stage.site().repo;
    let before = team.fake().requests().len();
    team.amend(repo, &repo.to_uppercase()).await;
    team.asks("/pulls", 1).await;
    // The old spelling's poll has ended, and only the new one waits.
    team.idle().await;
    for _ in 0..20 {
        team.page_with(&cookie, "/", outage).await;
    }
    let asked = team.fake().requests().len() - before;
    assert!(asked < 15, "{asked} requests");
}

#[tokio::test]
async fn a_mistyped_pattern_is_a_problem_that_links_to_its_mending() {
    let (team, _) = start(github().await, POLLING).await;
    team.machine.hire("ada", "admin").await;
    let cookie = team.cookie("ada").await;
    team.amend(&team.stage.site().repo, "ownre/*").await;
    team.page_with(&cookie, "/", "A pattern matches no repository")
        .await;
    team.page_with(&cookie, "/problems", "/settings/forges/repo?repo=ownre%2F*")
        .await;

    team.machine.hire("max", "member").await;
    team.amend(
        "[[repo]]",
        "[[repo]]\nname = 'vault'\nreaders = []\n\n[[repo]]",
    )
    .await;
    team.page_with(
        &team.cookie("max").await,
        "/problems",
        "A pattern matches no repository",
    )
    .await;

    team.amend("ownre/*", "*/*").await;
    team.page_with(&cookie, "/problems", "would show here")
        .await;
}

#[tokio::test]
async fn renaming_a_repository_says_what_becomes_of_its_appeals() {
    let team = Team::start(github().await, "gate", POLLING).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.stage
        .comment(
            number,
            test_forges::Who::Author,
            "/empanel appeal It is escaped",
        )
        .await;
    team.run("the appeal", |run| run["appealed"] == true).await;

    let repo = &team.stage.site().repo;
    let renamed = team
        .machine
        .run("settings export")
        .await
        .out
        .replace(repo, "acme/renamed");
    let imported = team.machine.pipe(&renamed, "settings import -").await;
    assert!(
        imported.err.contains("has 1 pull request in the inbox"),
        "{imported:#?}"
    );
    team.hire("otto", Some(test_forges::Who::Second)).await;
    team.page_with(
        &team.cookie("otto").await,
        "/runs/1",
        "reaches no pull request",
    )
    .await;
}
