//! The status and the comment, when the forge or the change is awkward.

use forge::CheckState;
use scripted::{Finding, script};
use test_forges::{Push, Switch, Who, github, gitlab};

use crate::{
    changes::{flawed, notes, propose, sound},
    machine::eventually,
    team::{POLLING, Team, WEBHOOKS},
};

/// One commit, harmless in #1 against `staging` and blocked in #2 against `main`.
async fn sharing(mode: &str) -> (Team, String) {
    let stage = github().await;
    stage.push(flawed("staging")).await;
    let head = stage
        .push(notes("topic", "Orders can be listed").starting_at("staging"))
        .await;
    stage
        .retarget(stage.open("topic", "Add a note").await, "staging")
        .await;
    stage.open("topic", "Add a note, and the flaw").await;
    let team = Team::start(stage, mode, WEBHOOKS).await;
    let are_done = async || {
        team.runs()
            .await
            .iter()
            .filter(|run| run["state"] == "done")
            .count()
            == 2
    };
    eventually("both verdicts", async || are_done().await.then_some(())).await;
    team.idle().await;
    let status = team.stage.status_on(&head).await.unwrap();
    assert!(
        status.state == CheckState::Failure && status.description.starts_with("#2: Blocked"),
        "{status:?}"
    );
    (team, head)
}

#[tokio::test]
async fn two_pull_requests_on_one_commit_get_the_stricter_status_until_it_is_closed() {
    let (team, head) = sharing("gate").await;
    team.stage.close(2).await;
    team.turns(&head, CheckState::Success).await;
}

#[tokio::test]
async fn a_decision_frees_the_other_pull_request_on_its_commit() {
    let (team, head) = sharing("merge").await;
    assert!(team.stage.merges(1).await.is_empty());
    team.hire("reviewer", Some(Who::Second)).await;
    let blocked = team
        .runs()
        .await
        .into_iter()
        .find(|run| run["verdict"] == "block")
        .unwrap();
    team.amend(
        "mode = \"merge\"",
        "mode = \"merge\"\nmerge_into = [\"staging\"]",
    )
    .await;
    team.stage.comment(1, Who::Second, "/empanel merge").await;
    team.says(1, "once nothing else holds it").await;
    assert!(team.stage.merges(1).await.is_empty());
    team.accept("reviewer", &blocked).await.unwrap();
    assert_eq!(
        eventually("the merge", async || team.stage.merges(1).await.pop()).await,
        head
    );
}

#[tokio::test]
async fn a_retarget_loses_its_green_status_even_when_there_is_no_diff_to_review() {
    let team = Team::start(github().await, "gate", WEBHOOKS).await;
    let (number, head) = propose(&*team.stage, sound).await;
    team.turns(&head, CheckState::Success).await;
    team.stage.push(Push::to("copy").starting_at("topic")).await;
    team.stage.retarget(number, "copy").await;
    assert_eq!(
        team.turns(&head, CheckState::Pending).await.description,
        "Not reviewed yet"
    );
}

#[tokio::test]
async fn a_refused_diff_is_read_from_another_source() {
    for stage in [github().await, gitlab().await] {
        let team = Team::start(stage, "merge", WEBHOOKS).await;
        team.fake().turn_on(Switch::RefusedDiff);
        let (_, head) = propose(&*team.stage, flawed).await;
        assert_eq!(team.verdict_on(&head).await["verdict"], "block");
    }
}

#[tokio::test]
async fn a_withheld_diff_holds_as_incomplete() {
    for stage in [github().await, gitlab().await] {
        let team = Team::start(stage, "merge", WEBHOOKS).await;
        team.fake().turn_on(Switch::WithheldDiff);
        let (number, head) = propose(&*team.stage, sound).await;
        assert_eq!(
            team.verdict_on(&head).await["hold_reasons"][0],
            "incomplete"
        );
        team.idle().await;
        assert_eq!(
            team.stage.status(number).await.unwrap().state,
            CheckState::Pending
        );
        assert!(team.stage.merges(number).await.is_empty());
    }
}

#[tokio::test]
async fn an_outage_delays_publishing_and_loses_nothing() {
    let team = Team::start(github().await, "gate", WEBHOOKS).await;
    let latch = scripted::Latch::default();
    let (held, objects) = (
        latch.clone(),
        script::objects_to(scripted::sample::injection()),
    );
    team.machine
        .seats
        .script_all(move |call| objects(call).held_by(&held));
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Pending).await;
    team.machine.seats.until_called(3).await;

    team.fake().turn_on(Switch::Outage);
    latch.release();
    team.verdict_on(&head).await;
    team.asks(&format!("/pulls/{number}"), 1).await;
    assert!(team.stage.comments(number).await.is_empty());
    team.fake().turn_off(Switch::Outage);
    team.turns(&head, CheckState::Failure).await;
    team.idle().await;
    assert_eq!(
        [
            team.stage.comments(number).await.len(),
            team.stage.inline_comments(number).await.len()
        ],
        [1, 1]
    );
}

#[tokio::test]
async fn a_comment_is_cut_between_lines_at_the_limit() {
    let team = Team::start(github().await, "gate", POLLING).await;
    let line = |n: usize| format!("limit_{n} = read_limit({n})");
    team.machine.seats.script_all(move |call| {
        // Each voter has findings of its own, in words that grow when they are escaped.
        let first = usize::from(call.model.as_bytes()[0] - b'a') * 10;
        let finding = |n| Finding {
            fix: "<&>".repeat(600),
            ..Finding::major(
                &format!("limits/{n}.py"),
                &line(n),
                &format!("limit_{n} is unchecked {}", "<é>".repeat(600)),
            )
        };
        match call.kind.as_str() {
            "review" => call.ballot(&(first..first + 10).map(finding).collect::<Vec<_>>()),
            _ => script::nods(call),
        }
    });
    let push = (0..30).fold(Push::to("topic"), |push, n| {
        push.write(&format!("limits/{n}.py"), line(n) + "\n")
    });
    team.stage.push(push).await;
    let number = team.stage.open("topic", "Read the limits").await;

    let body = eventually("the comment", async || {
        team.stage.comments(number).await.pop()
    })
    .await
    .body;
    assert!(
        body.trim_end().ends_with("The run's report has all of it."),
        "{} bytes: {body:.2000}",
        body.len()
    );
    assert!(body.len() <= 65_536 && body.contains("Blocked") && !body.contains("<details>"));
}
