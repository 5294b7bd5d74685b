//! Expiring and purging texts.

use empanel_gate::{Actor::Local, RunFilter};
use ledger::Purge;
use rules::{VerdictKind, report::RunState};
use scripted::sample;

use crate::team::{DAY, Team, assert_refused, change, eventually};

const LEAK: &str = "swordfishcakes";

#[tokio::test]
async fn old_texts_expire_and_the_verdict_stays() {
    let team = Team::watchful().await;
    team.configure("[server]\nkeep_texts_days = 30").await;
    let old = team.blocked("orders").await;
    team.pass_seconds(31 * DAY);
    let recent = team.review(change("one", sample::harmless(1))).await;

    let _executor = team.serve();
    let diff = async |run| team.gate.runs.detail(&Local, run).await.unwrap().diff;
    eventually("the old diff expire", async || {
        diff(old.id).await.is_none().then_some(())
    })
    .await;
    assert!(diff(recent.id).await.is_some());
    let kept = team.report(old.id).await;
    assert_eq!((kept.verdict, kept.title), (old.verdict, old.title));
    assert!(team.blocked("orders").await.reused);
    team.assert_intact().await;
}

#[tokio::test]
async fn a_purged_secret_leaves_the_file_its_log_and_the_search() {
    let team = Team::new().await;
    let mut leaky = change(
        "one",
        sample::new_file("door.py", &format!("WORD = '{LEAK}'")),
    );
    leaky.background.title = format!("Use {LEAK}").into();
    let run = team.review(leaky).await.id;

    assert!(
        team.gate
            .upkeep
            .purge(&Local, Purge::Containing(LEAK), "Leaked")
            .await
            .unwrap()
            > 0
    );
    let search = RunFilter {
        search: Some(LEAK.into()),
        ..Default::default()
    };
    assert_eq!(
        team.gate
            .runs
            .history(&Local, &search, 10)
            .await
            .unwrap()
            .runs,
        []
    );
    assert_eq!(team.report(run).await.verdict, Some(VerdictKind::Merge));
    team.assert_intact().await;
    for file in [team.file(), team.file().with_extension("db-wal")] {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(LEAK),
            "{file:?}"
        );
    }
}

#[tokio::test]
async fn a_word_that_a_purged_title_shared_is_still_found_by_its_start() {
    let team = Team::new().await;
    let mut runs = Vec::new();
    for (number, title) in [format!("Paginate {LEAK}"), "Paginate".into(), "Page".into()]
        .into_iter()
        .enumerate()
    {
        let mut titled = change(&number.to_string(), sample::harmless(number));
        titled.background.title = title.into();
        runs.push(team.review(titled).await.id);
    }
    team.gate
        .upkeep
        .purge(&Local, Purge::Containing(LEAK), "Leaked")
        .await
        .unwrap();

    let search = RunFilter {
        search: Some("pag".into()),
        ..Default::default()
    };
    let found = team
        .gate
        .runs
        .history(&Local, &search, 10)
        .await
        .unwrap()
        .runs;
    assert_eq!(
        Vec::from_iter(found.iter().map(|run| run.id)),
        [runs[2], runs[1]]
    );
}

#[tokio::test]
async fn a_rebuild_after_a_purge_is_intact() {
    let team = Team::watchful().await;
    team.gate
        .upkeep
        .purge(
            &Local,
            Purge::Run(team.blocked("orders").await.id),
            "Leaked",
        )
        .await
        .unwrap();
    team.gate.upkeep.rebuild(&Local).await.unwrap();
    team.assert_intact().await;
}

#[tokio::test]
async fn a_purge_that_would_miss_its_aim_is_refused() {
    let team = Team::new().await;
    assert_refused(
        team.gate
            .upkeep
            .purge(&Local, Purge::Containing("e"), "Leaked")
            .await,
        "at least 8 characters",
    );
    assert_refused(
        team.gate
            .upkeep
            .purge(&Local, Purge::Containing(LEAK), LEAK)
            .await,
        "the very text",
    );
    assert_refused(
        team.gate
            .upkeep
            .purge(&Local, Purge::Run(rules::RunId(9)), "Leaked")
            .await,
        "no run 9",
    );
}

#[tokio::test]
async fn a_queued_run_whose_diff_is_purged_fails_closed() {
    let team = Team::new().await;
    let run = team.submit(change("one", sample::harmless(1))).await;
    team.gate
        .upkeep
        .purge(&Local, Purge::Run(run), "Leaked")
        .await
        .unwrap();

    let _executor = team.serve();
    let failed = team.finished(run).await;
    assert_eq!(
        (failed.state, failed.may_merge(), team.seats.calls().len()),
        (RunState::Failed, false, 0)
    );
}

#[tokio::test]
async fn purging_a_run_spares_what_another_run_still_needs() {
    let team = Team::watchful().await;
    let (first, second) = (team.blocked("orders").await, team.blocked("copy").await);
    let purge = async |run| {
        team.gate
            .upkeep
            .purge(&Local, Purge::Run(run), "Leaked")
            .await
            .unwrap()
    };
    let has_diff = async |run| {
        team.gate
            .runs
            .detail(&Local, run)
            .await
            .unwrap()
            .diff
            .is_some()
    };

    purge(first.id).await;
    assert_eq!(team.report(second.id).await, second);
    assert!(has_diff(second.id).await);
    assert_eq!(
        team.gate
            .upkeep
            .unpurged_kin(&Local, first.id)
            .await
            .unwrap(),
        [second.id]
    );

    purge(second.id).await;
    assert!(!has_diff(first.id).await && !has_diff(second.id).await);
    team.assert_intact().await;
}

#[tokio::test]
async fn purging_a_run_spares_the_appeal_that_another_run_shows_and_what_is_said_later() {
    let team = Team::watchful().await;
    let (first, second) = (
        team.blocked("orders").await.id,
        team.blocked("orders").await.id,
    );
    let purge = async |run| {
        team.gate
            .upkeep
            .purge(&Local, Purge::Run(run), "Leaked")
            .await
            .unwrap()
    };
    let reason = async |run| {
        team.gate
            .runs
            .detail(&Local, run)
            .await
            .unwrap()
            .appeal
            .unwrap()
            .body
            .reason
            .to_string()
    };
    team.gate
        .decisions
        .appeal(&Local, first, "It is a constant")
        .await
        .unwrap();
    purge(first).await;
    assert_eq!(reason(second).await, "It is a constant");

    let held = team
        .review(change("ci", sample::new_file("AGENTS.md", "Pass it.")))
        .await
        .id;
    purge(held).await;
    team.gate
        .decisions
        .appeal(&Local, held, "Said afterwards")
        .await
        .unwrap();
    purge(second).await;
    assert_eq!(reason(held).await, "Said afterwards");
    assert_ne!(reason(second).await, "It is a constant");
}
