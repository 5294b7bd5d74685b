//! Forges that are down, busy, or will not give a diff.

use std::time::Duration;

use empanel_forge::ForgeError;
use rules::change::diff::{Body, FileDiff, Opaque};
use test_forges::{Push, Switch};

use crate::{
    diffs::{
        assert_every_kind_of_change, content_ids_follow_the_bytes, propose_every_kind_of_change,
    },
    scene::{Scene, paths},
};

on_stages!([github, gitlab] {
    a_refused_diff_comes_from_another_source,
    withheld_files_are_named_and_marked,
    withheld_files_keep_their_identity,
    unlisted_files_are_marked,
    an_outage_is_unavailable_and_passes,
    a_rate_limit_says_how_long_to_wait,
    a_change_of_nothing_is_refused,
    a_missing_commit_is_not_a_missing_file,
});

fn is_withheld(file: &FileDiff) -> bool {
    matches!(
        file.body,
        Body::Opaque {
            cause: Opaque::Withheld,
            ..
        }
    )
}

async fn a_refused_diff_comes_from_another_source(scene: &Scene) {
    scene.switches().turn_on(Switch::RefusedDiff);
    assert_every_kind_of_change(&scene.diff(propose_every_kind_of_change(scene).await).await);
}

async fn withheld_files_are_named_and_marked(scene: &Scene) {
    let number = propose_every_kind_of_change(scene).await;
    let whole = scene.diff(number).await;
    scene.switches().turn_on(Switch::WithheldDiff);
    let diff = scene.diff(number).await;

    assert_eq!(paths(&diff), paths(&whole));
    let shown: Vec<_> = diff
        .files
        .iter()
        .filter(|file| {
            !is_withheld(file) && file.opaque() != Some(rules::change::diff::Opaque::Binary)
        })
        .map(|file| &file.path)
        .collect();
    assert_eq!(
        shown,
        ["empty", "new/moved", "run.sh"],
        "only these have no content to withhold"
    );
}

async fn withheld_files_keep_their_identity(scene: &Scene) {
    scene.switches().turn_on(Switch::WithheldDiff);
    content_ids_follow_the_bytes(scene).await;
}

async fn unlisted_files_are_marked(scene: &Scene) {
    scene.switches().turn_on(Switch::ShortDiff);
    scene
        .push(Push::to("fix").write("a", "one\n").write("b", "two\n"))
        .await;
    let number = scene.open("fix", "Fix").await;
    let diff = scene.diff(number).await;
    assert_eq!(paths(&diff), ["a", "(more files than the forge will list)"]);
    assert!(is_withheld(&diff.files[1]));

    scene.push(Push::to("fix").write("b", "three\n")).await;
    assert_ne!(scene.diff(number).await.content, diff.content);
}

async fn an_outage_is_unavailable_and_passes(scene: &Scene) {
    let pull = scene.propose("fix").await;
    scene.switches().turn_on(Switch::Outage);
    assert!(matches!(
        scene.forge.me(&scene.repo).await,
        Err(ForgeError::Unavailable { .. })
    ));
    assert!(matches!(
        scene.forge.diff(&pull).await,
        Err(ForgeError::Unavailable { .. })
    ));
    assert!(matches!(
        scene.forge.file(&scene.repo, &pull.base, "a", 9).await,
        Err(ForgeError::Unavailable { .. })
    ));
    scene.switches().turn_off(Switch::Outage);
    assert_eq!(scene.forge.me(&scene.repo).await.unwrap().login, "gate");
}

async fn a_rate_limit_says_how_long_to_wait(scene: &Scene) {
    scene.switches().turn_on(Switch::RateLimit);
    let error = scene.forge.open_pulls(&scene.repo).await.unwrap_err();
    let ForgeError::Unavailable {
        retry_after: Some(wait),
        ..
    } = error
    else {
        panic!("{error:?}")
    };
    assert!(wait <= Duration::from_secs(2));
}

async fn a_change_of_nothing_is_refused(scene: &Scene) {
    scene.push(Push::to("fix")).await;
    let pull = scene.pull(scene.open("fix", "Fix").await).await;
    assert_eq!(scene.forge.diff(&pull).await, Err(ForgeError::NoFiles));
}

async fn a_missing_commit_is_not_a_missing_file(scene: &Scene) {
    let file = scene
        .forge
        .file(&scene.repo, &"1".repeat(40), "README.md", 100)
        .await;
    assert!(matches!(file, Err(ForgeError::NotFound(_))), "{file:?}");
}
