//! On GitLab, only a status in the merge request's head pipeline gates.

use forge::CheckState;
use test_forges::{Switch, gitlab};

use crate::{
    changes::{flawed, propose, sound},
    machine::eventually,
    team::{POLLING, Team, WEBHOOKS},
};

async fn turns_in(team: &Team, pipeline: u64, state: CheckState) {
    let look = async || {
        team.fake()
            .state_in(pipeline)
            .filter(|found| *found == state)
    };
    eventually(&format!("{state:?} in pipeline {pipeline}"), look).await;
}

#[tokio::test]
async fn a_block_follows_each_new_head_pipeline() {
    for hearing in [WEBHOOKS, POLLING] {
        let team = Team::start(gitlab().await, "gate", hearing).await;
        team.stage.protect().await;
        let (number, head) = propose(&*team.stage, flawed).await;
        team.turns(&head, CheckState::Failure).await;
        for switches in [&[][..], &[Switch::MergedResults]] {
            team.idle().await;
            switches
                .iter()
                .for_each(|switch| team.fake().turn_on(*switch));
            let pipeline = team
                .fake()
                .run_pipeline(number, 0, "test", CheckState::Success);
            turns_in(&team, pipeline, CheckState::Failure).await;
            assert!(!team.fake().would_merge(number));
        }
        assert_eq!(team.runs().await.len(), 1);
    }
}

#[tokio::test]
async fn a_pipeline_of_an_earlier_head_never_gets_a_later_ones_verdict() {
    let team = Team::start(gitlab().await, "gate", WEBHOOKS).await;
    team.fake().turn_on(Switch::MergedResults);
    let (number, _) = propose(&*team.stage, flawed).await;
    let earlier = team
        .fake()
        .run_pipeline(number, 0, "test", CheckState::Success);
    turns_in(&team, earlier, CheckState::Failure).await;

    let fixed = team.stage.push(sound("topic")).await;
    team.turns(&fixed, CheckState::Success).await;
    assert_eq!(team.fake().state_in(earlier), Some(CheckState::Failure));
    let later = team
        .fake()
        .run_pipeline(number, 0, "test", CheckState::Success);
    turns_in(&team, later, CheckState::Success).await;
}

#[tokio::test]
async fn two_merge_requests_on_one_commit_each_get_the_status_in_their_own_pipeline() {
    let team = Team::start(gitlab().await, "gate", WEBHOOKS).await;
    let (first, _) = propose(&*team.stage, flawed).await;
    let second = team.stage.open("topic", "The same again").await;
    for number in [first, second] {
        let pipeline = team
            .fake()
            .run_pipeline(number, 0, "test", CheckState::Success);
        turns_in(&team, pipeline, CheckState::Failure).await;
    }
    team.idle().await;
}

#[tokio::test]
async fn a_merge_waits_for_the_merged_results_pipeline_and_not_for_one_that_it_replaced() {
    let team = Team::start(gitlab().await, "merge", WEBHOOKS).await;
    team.stage.protect().await;
    team.fake().turn_on(Switch::MergedResults);
    let (number, head) = propose(&*team.stage, sound).await;
    let failed = team
        .fake()
        .run_pipeline(number, 0, "test", CheckState::Failure);
    turns_in(&team, failed, CheckState::Success).await;
    team.asks("/statuses", 4).await;
    assert!(team.stage.merges(number).await.is_empty());

    team.fake()
        .run_pipeline(number, 0, "test", CheckState::Success);
    assert_eq!(team.merged(number).await, [head]);
}
