//! A pattern watches each matching repository that the token can see.

use forge::State;
use test_forges::Stage;

use crate::{
    changes::{flawed, propose, sound},
    team::{Team, WEBHOOKS},
};

on_every_forge!(a_pattern_finds_open_pull_requests_and_hears_of_pushes);

async fn a_pattern_finds_open_pull_requests_and_hears_of_pushes(stage: Box<dyn Stage>) {
    let (repo, team) = (
        stage.site().repo.clone(),
        Team::start(stage, "gate", WEBHOOKS).await,
    );
    let (owner, _) = repo.split_once('/').unwrap();
    team.amend(
        &format!("name = \"{repo}\""),
        &format!("name = \"{owner}/other-*\""),
    )
    .await;
    let (_, head) = propose(&*team.stage, flawed).await;
    team.idle().await;
    assert!(team.runs().await.is_empty());

    team.amend("other-*", "*").await;
    team.turns(&head, State::Failure).await;
    let fixed = team.stage.push(sound("topic")).await;
    team.turns(&fixed, State::Success).await;
    assert_eq!(team.runs().await[0]["repo"], repo);
}
