//! What only GitLab has.

use empanel_forge::{ForgeError, Inline};
use rules::reading::Side;
use test_forges::Switch;

use crate::scene::Scene;

on_stages!([gitlab] { no_note_runs_a_quick_action, a_merge_request_without_a_diff_yet_is_unavailable });

async fn no_note_runs_a_quick_action(scene: &Scene) {
    const BODY: &str = "/merge\n```\n\r/approve\r\na/b";
    let pull = scene.propose("fix").await;
    scene.forge.write_comment(&pull, None, BODY).await.unwrap();
    let said = scene.comments(pull.number).await.remove(0);
    scene
        .forge
        .write_comment(&pull, Some(said.id), BODY)
        .await
        .unwrap();
    let path = "fix.txt".to_owned();
    let inline = Inline {
        old_path: path.clone(),
        path,
        side: Side::New,
        line: 1,
        lines_above: 0,
        unchanged_from: None,
        body: BODY.into(),
    };
    scene.forge.write_inline(&pull, &inline).await.unwrap();

    assert_eq!(said.body, "\\/merge\n```\n\\/approve\na/b");
    assert!(scene.switches().quick_actions().is_empty());
}

async fn a_merge_request_without_a_diff_yet_is_unavailable(scene: &Scene) {
    let pull = scene.propose("fix").await;
    scene.switches().turn_on(Switch::Unprepared);
    let unprepared = scene.forge.pull(&scene.repo, pull.number).await.unwrap();
    assert_eq!((&unprepared.head, &*unprepared.base), (&pull.head, ""));
    assert!(matches!(
        scene.forge.diff(&unprepared).await,
        Err(ForgeError::Unavailable { .. })
    ));
}
