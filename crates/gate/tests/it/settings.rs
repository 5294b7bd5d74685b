//! Versions of the settings, and previews of a draft.

use empanel_gate::{Actor::Local, Submission};
use rules::{VerdictKind::*, people::Role, settings::Settings};
use scripted::{sample, script};

use crate::team::{Team, assert_refused, change};

const STRICT: &str = "[rule]\nconsensus_confidence = 0.95";

#[tokio::test]
async fn each_change_is_a_version_and_a_revert_is_one_more() {
    let team = Team::new().await;
    let ana = team.hire("ana", Role::Admin).await;
    assert_eq!(
        [team.configure(STRICT).await, team.configure(STRICT).await],
        [2, 2]
    );
    assert_eq!(
        team.review(change("one", sample::harmless(1)))
            .await
            .verdict,
        Some(Hold)
    );

    assert_refused(
        team.gate.settings.revert(&ana, 7, "Oops", None, None).await,
        "no settings version 7",
    );
    assert_eq!(
        team.gate
            .settings
            .revert(&ana, 1, "Too many holds", Some(2), None)
            .await
            .unwrap(),
        3
    );
    let newest = team
        .gate
        .settings
        .history(&ana, None, 1)
        .await
        .unwrap()
        .remove(0);
    assert_eq!(
        (newest.actor.as_deref(), newest.body.reason.as_str()),
        (Some("ana"), "Back to version 1: Too many holds")
    );
    assert_eq!(
        team.review(change("one", sample::harmless(1)))
            .await
            .verdict,
        Some(Merge)
    );
}

#[tokio::test]
async fn a_save_needs_an_admin_a_reason_a_panel_and_the_latest_version() {
    let team = Team::new().await;
    let (olga, gate, draft) = (
        team.hire("olga", Role::Operator).await,
        &team.gate,
        team.settings(""),
    );
    team.configure(STRICT).await;

    assert_refused(
        gate.settings.save(&olga, &draft, "Why", None).await,
        "needs the admin role",
    );
    assert_refused(
        gate.settings.save(&Local, &draft, "", None).await,
        "reason: is required",
    );
    assert_refused(
        gate.settings
            .save(&Local, &Settings::default(), "Why", None)
            .await,
        "at least two voters",
    );
    assert_refused(
        gate.settings.save(&Local, &draft, "Why", Some(1)).await,
        "Someone saved version 2",
    );
}

#[tokio::test]
async fn a_queued_run_keeps_the_settings_that_it_was_accepted_under() {
    let team = Team::new().await;
    let run = team.submit(change("one", sample::harmless(1))).await;
    team.configure(STRICT).await;
    let _executor = team.serve();
    assert_eq!(team.finished(run).await.verdict, Some(Merge));
}

#[tokio::test]
async fn a_preview_names_the_runs_that_would_flip_and_changes_nothing() {
    let team = Team::watchful().await;
    team.review(Submission {
        repo: "blog".into(),
        ..change("one", sample::harmless(1))
    })
    .await;
    team.review(change("one", sample::harmless(1))).await;
    let latest = team.review(change("one", sample::harmless(1))).await;
    team.seats.take_log();
    let entries = team.number("SELECT count(*) FROM entry").await;

    let draft = team.settings("[[repo]]\nname = \"shop\"\nrule = { consensus_confidence = 0.95 }");
    let preview = team
        .gate
        .study
        .preview(&Local, &draft, None, None)
        .await
        .unwrap();
    let flips = Vec::from_iter(
        preview
            .flips
            .iter()
            .map(|flip| (flip.run.id, flip.from, flip.to.kind())),
    );
    assert_eq!(
        (preview.recounted, flips),
        (2, vec![(latest.id, Merge, Hold)])
    );
    assert_eq!(
        (
            team.seats.calls().len(),
            team.number("SELECT count(*) FROM entry").await
        ),
        (0, entries)
    );
}

#[tokio::test]
async fn a_preview_never_guesses_an_answer_that_was_not_given() {
    let team = Team::new().await;
    team.seats.script_all(|call| match call.kind.as_str() {
        "review" => call.ballot(&[]).with("confidence", 0.6),
        _ => script::passes(call),
    });
    let held = team.review(change("one", sample::harmless(1))).await;

    // The lower floor would lead on to an audit, which was never asked for.
    let preview = team
        .gate
        .study
        .preview(
            &Local,
            &team.settings("[rule]\nconsensus_confidence = 0.5"),
            None,
            None,
        )
        .await
        .unwrap();
    assert_eq!((preview.flips.len(), preview.undecided[0].id), (0, held.id));

    let unaudited = team.settings("[rule]\nconsensus_confidence = 0.5\naudit = false");
    assert_eq!(
        team.gate
            .study
            .preview(&Local, &unaudited, None, None)
            .await
            .unwrap()
            .flips[0]
            .to
            .kind(),
        Merge
    );
}

#[tokio::test]
async fn a_preview_does_not_vouch_for_a_file_that_nobody_read() {
    let team = Team::new().await;
    team.configure("[rule]\nskip_paths = ['Cargo.lock']").await;
    team.review(change(
        "one",
        sample::harmless(1) + &sample::new_file("Cargo.lock", "version = 4"),
    ))
    .await;
    let preview = team
        .gate
        .study
        .preview(
            &Local,
            &team.settings("[rule]\nskip_paths = []"),
            None,
            None,
        )
        .await
        .unwrap();
    assert_eq!((preview.flips.len(), preview.undecided.len()), (0, 1));
}

#[tokio::test]
async fn the_preview_of_a_pattern_recounts_the_repositories_that_it_matches() {
    let team = Team::new().await;
    team.review(crate::team::change("orders", scripted::sample::harmless(1)))
        .await;
    let draft = team.settings("");
    for (pattern, recounted) in [("sh*", 1), ("blog*", 0)] {
        let preview = team
            .gate
            .study
            .preview(&empanel_gate::Actor::Local, &draft, Some(pattern), None)
            .await;
        assert_eq!(preview.unwrap().recounted, recounted);
    }
}
