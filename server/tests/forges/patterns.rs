//! A pattern watches each matching repository that the token can see.

use forge::CheckState;
use test_forges::Stage;

use crate::{
    changes::{flawed, notes, propose, sound},
    team::{Team, WEBHOOKS},
};

on_every_forge!(a_pattern_finds_open_pull_requests_and_hears_of_pushes);

async fn a_pattern_finds_open_pull_requests_and_hears_of_pushes(stage: Box<dyn Stage>) {
    let (repo, team) = (
        stage.site().repo.clone(),
        Team::start(stage, "gate", WEBHOOKS).await,
    );
    let (owner, _) = repo.split_once('/').unwrap();
    // Once this is done, the repository's own poll is asleep, and must not outlive its entry.
    let first = team.stage.push(notes("first", "Before the pattern")).await;
    team.stage.open("first", "Before the pattern").await;
    team.turns(&first, CheckState::Success).await;
    team.idle().await;

    team.amend(
        &format!("name = \"{repo}\""),
        &format!("name = \"{owner}/other-*\""),
    )
    .await;
    let (_, head) = propose(&*team.stage, flawed).await;
    team.idle().await;
    assert_eq!(team.runs().await.len(), 1);

    team.amend("other-*", "*").await;
    team.turns(&head, CheckState::Failure).await;
    let fixed = team.stage.push(sound("topic")).await;
    team.turns(&fixed, CheckState::Success).await;
    assert_eq!(team.runs().await[0]["repo"], repo);
}
