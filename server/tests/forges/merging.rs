//! When the server merges, and when it does not.

use forge::CheckState;
use scripted::{Finding, sample, script};
use test_forges::{Switch, Who, github};

use crate::{
    changes::{flawed, notes, propose, sound},
    machine::eventually,
    team::{POLLING, Team, WEBHOOKS},
};

#[tokio::test]
async fn each_mode_does_more_than_the_last() {
    let team = Team::start(github().await, "observe", POLLING).await;
    let (number, head) = propose(&*team.stage, sound).await;
    assert_eq!(team.verdict_on(&head).await["verdict"], "merge");
    team.caught_up().await;
    assert!(
        team.fake()
            .requests()
            .iter()
            .all(|request| request.starts_with("GET ") || request.ends_with("/git-upload-pack"))
    );

    team.configure("gate", POLLING).await;
    team.turns(&head, CheckState::Success).await;
    team.caught_up().await;
    assert_eq!(
        (
            team.stage.comments(number).await.len(),
            team.stage.merges(number).await.len()
        ),
        (1, 0)
    );

    team.configure("merge", POLLING).await;
    team.status_says(&head, "before merge mode").await;
    team.stage
        .comment(number, Who::Second, "/empanel merge")
        .await;
    assert_eq!(team.merged(number).await, [head]);
    assert_eq!(team.runs().await.len(), 1);
    team.fake().assert_conforms();
}

#[tokio::test]
async fn a_draft_waits() {
    let team = Team::start(github().await, "gate", POLLING).await;
    let head = team.stage.push(sound("topic")).await;
    let number = team.stage.open_draft("topic", "Not ready").await;
    team.caught_up().await;
    assert!(team.runs().await.is_empty() && team.stage.status(number).await.is_none());
    team.stage.mark_ready(number).await;
    team.turns(&head, CheckState::Success).await;
}

#[tokio::test]
async fn a_merge_waits_for_the_other_checks() {
    let team = Team::start(github().await, "merge", WEBHOOKS).await;
    let head = team.stage.push(sound("topic")).await;
    team.stage
        .set_check(&head, "actions/test", CheckState::Pending)
        .await;
    let number = team.stage.open("topic", "List orders").await;
    for state in [CheckState::Failure, CheckState::Success] {
        team.asks("/check-runs", 2).await;
        assert!(team.stage.merges(number).await.is_empty());
        team.stage.set_check(&head, "actions/test", state).await;
    }
    assert_eq!(team.merged(number).await, [head]);
}

#[tokio::test]
async fn a_diff_that_changes_under_the_same_commits_is_reviewed_again_and_not_merged() {
    let team = Team::start(github().await, "merge", WEBHOOKS).await;
    let head = team.stage.push(sound("topic")).await;
    team.stage
        .set_check(&head, "test", CheckState::Pending)
        .await;
    let number = team.stage.open("topic", "List orders").await;
    team.turns(&head, CheckState::Success).await;
    team.fake().turn_on(Switch::WithheldDiff);
    team.stage
        .set_check(&head, "test", CheckState::Success)
        .await;
    team.run("a hold", |run| run["verdict"] == "hold").await;
    team.idle().await;
    assert!(team.stage.merges(number).await.is_empty());
}

async fn assert_left_to_a_person(team: &Team, number: u64, head: &str, status: &str) {
    let run = team.verdict_on(head).await;
    assert!(
        run["findings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|finding| finding["status"] == status),
        "{run:#}"
    );
    team.turns(head, CheckState::Success).await;
    team.idle().await;
    assert!(team.stage.merges(number).await.is_empty());
}

#[tokio::test]
async fn a_coordination_note_leaves_the_merge_to_a_person() {
    let team = Team::start(github().await, "merge", WEBHOOKS).await;
    let objects = script::objects_to(sample::injection());
    team.machine.seats.script_all(move |call| {
        if call.findings.is_empty() || call.kind == "summary" {
            return objects(call);
        }
        let stance = |exhibit: &scripted::Exhibit| {
            serde_json::json!({
                "id": exhibit.id, "path": sample::PATH, "quote": sample::UNSAFE_LINE, "stance": "confirm",
                "reason": "Only the caller of orders_of in src/orders.py can check the customer.",
                "severity": "major", "fixable_here": false, "confidence": 0.9,
            })
        };
        scripted::Reply::json(serde_json::json!({"stances": call.findings.iter().map(stance).collect::<Vec<_>>()}))
    });
    let (number, head) = propose(&*team.stage, flawed).await;
    assert_left_to_a_person(&team, number, &head, "coordination").await;
}

#[tokio::test]
async fn an_advisory_leaves_the_merge_to_a_person() {
    let team = Team::start(github().await, "merge", WEBHOOKS).await;
    let first = team.stage.push(sound("topic")).await;
    team.stage
        .set_check(&first, "test", CheckState::Failure)
        .await;
    let number = team.stage.open("topic", "List orders").await;
    team.turns(&first, CheckState::Success).await;
    let late = Finding::major(
        sample::PATH,
        sample::SAFE_LINE,
        "The orders query has no limit",
    );
    team.machine
        .seats
        .script_all(script::objects_to(Finding { line: 2, ..late }));
    let head = team
        .stage
        .push(notes("topic", "Orders can be listed"))
        .await;
    assert_left_to_a_person(&team, number, &head, "advisory").await;
}

#[tokio::test]
async fn a_server_killed_before_and_after_the_merge_merges_and_comments_once() {
    let mut team = Team::start(github().await, "merge", POLLING).await;
    let (number, head) = propose(&*team.stage, sound).await;
    team.turns(&head, CheckState::Success).await;
    team.kill().await;
    team.revive("").await;
    eventually("the merge", async || team.stage.merges(number).await.pop()).await;
    team.kill().await;
    team.revive("").await;

    assert_eq!(team.merged(number).await, [head]);
    assert_eq!(
        team.fake()
            .requests()
            .iter()
            .filter(|request| request.ends_with("/merge-async"))
            .count(),
        1
    );
    assert_eq!(
        (
            team.stage.comments(number).await.len(),
            team.runs().await.len()
        ),
        (1, 1)
    );
}

#[tokio::test]
async fn a_merge_against_the_verdict_is_recorded_as_bypassed() {
    let team = Team::start(github().await, "gate", POLLING).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.stage.merge_by_hand(number).await;
    let run = team
        .run("the ending", |run| !run["pull"]["ending"].is_null())
        .await;
    assert_eq!(
        [&run["pull"]["ending"], &run["pull"]["merged_by"]],
        ["bypassed", "second"]
    );
}

#[tokio::test]
async fn the_merge_queue_gets_its_pull_requests_status() {
    for (change, state) in [
        (sound as fn(&str) -> _, CheckState::Success),
        (flawed, CheckState::Failure),
    ] {
        let team = Team::start(github().await, "gate", WEBHOOKS).await;
        team.fake().turn_on(Switch::MergeQueue);
        let (number, head) = propose(&*team.stage, change).await;
        team.turns(&head, state).await;
        let queued = team.fake().enqueue(number);
        assert_ne!(queued, head);
        team.turns(&queued, state).await;
    }
}

#[tokio::test]
async fn a_pull_request_is_put_into_the_merge_queue_once() {
    let team = Team::start(github().await, "merge", POLLING).await;
    team.fake().turn_on(Switch::MergeQueue);
    let (number, _) = propose(&*team.stage, sound).await;
    let offers = || {
        team.fake()
            .requests()
            .iter()
            .filter(|request| request.ends_with("/merge-async"))
            .count()
    };
    eventually("the queue asked", async || (offers() > 0).then_some(())).await;
    team.stage
        .comment(number, Who::Author, "Is it in yet?")
        .await;
    team.caught_up().await;
    assert_eq!(offers(), 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_verdict_is_published_before_a_backlog_of_merges() {
    let team = Team::start(github().await, "merge", WEBHOOKS).await;
    let mut heads = Vec::new();
    for branch in ["one", "two", "three"] {
        let head = team
            .stage
            .push(test_forges::Push::to(branch).write(&format!("{branch}.txt"), "A note\n"))
            .await;
        team.stage
            .set_check(&head, "build", CheckState::Pending)
            .await;
        team.stage.open(branch, branch).await;
        team.turns(&head, CheckState::Success).await;
        heads.push(head);
    }
    let (verdict, objects) = (
        scripted::Latch::default(),
        script::objects_to(sample::injection()),
    );
    let held = verdict.clone();
    team.machine.seats.take_log();
    team.machine
        .seats
        .script_all(move |call| objects(call).held_by(&held));
    let (_, flawed_head) = propose(&*team.stage, flawed).await;
    team.machine.seats.until_called(3).await;

    // The first merge lets the seats answer, and lasts until their verdict is in.
    let (verdict_is_in, until_verdict) = std::sync::mpsc::channel::<()>();
    team.fake().inject_faults(move |request| {
        if request.contains("/merge") && !request.starts_with("GET") {
            verdict.release();
            tokio::task::block_in_place(|| until_verdict.recv().ok());
        }
        None
    });
    for head in &heads {
        team.stage
            .set_check(head, "build", CheckState::Success)
            .await;
    }
    team.verdict_on(&flawed_head).await;
    drop(verdict_is_in);

    let merges = |requests: &[String]| {
        requests
            .iter()
            .filter(|request| request.contains("/merge") && !request.starts_with("GET"))
            .count()
    };
    eventually("every merge", async || {
        (merges(&team.fake().requests()) == 3).then_some(())
    })
    .await;
    let requests = team.fake().requests();
    let published = requests
        .iter()
        .rposition(|request| request.starts_with("POST") && request.ends_with(&flawed_head))
        .unwrap();
    assert_eq!(merges(&requests[..published]), 1);
    assert_eq!(
        team.stage.status_on(&flawed_head).await.unwrap().state,
        CheckState::Failure
    );
}
