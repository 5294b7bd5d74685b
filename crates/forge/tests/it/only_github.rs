//! What only GitHub has.

use empanel_forge::{
    CheckState, ForgeError, Merged,
    hosts::{Credential, connect},
};
use rules::settings::MergeMethod;
use test_forges::{Fake, Switch, Who, http};

use crate::scene::{Scene, status};

on_stages!([github] {
    actions_knows_itself_without_asking_for_its_user,
    an_app_keeps_its_token_until_it_runs_out,
    an_app_can_own_the_status,
    an_app_needs_its_own_key_and_id,
    a_merge_queue_takes_the_pull_request,
    a_stack_is_not_merged_from_above,
});

fn app(id: u64) -> Credential {
    Credential::App {
        id,
        key: Fake::app_key().into(),
    }
}

async fn actions_knows_itself_without_asking_for_its_user(scene: &Scene) {
    let me = scene
        .connect(Credential::Token(scene.job_token().await.into()))
        .me(&scene.repo)
        .await
        .unwrap();
    assert_eq!(
        (me.id, &*me.login),
        (scene.site().user(Who::Gate).id, "github-actions[bot]")
    );
}

async fn an_app_keeps_its_token_until_it_runs_out(scene: &Scene) {
    let issued = || {
        scene
            .switches()
            .requests()
            .iter()
            .filter(|request| request.ends_with("/access_tokens"))
            .count()
    };
    let forge = scene.connect(app(Fake::APP_ID));
    scene.switches().turn_on(Switch::BriefTokens);
    assert_eq!(forge.me(&scene.repo).await.unwrap().login, "empanel[bot]");
    assert_eq!(issued(), 1);

    scene.switches().turn_off(Switch::BriefTokens);
    for _ in 0..3 {
        assert_eq!(forge.open_pulls(&scene.repo).await, Ok(Vec::new()));
    }
    assert_eq!(issued(), 2);
    assert!(matches!(
        forge.open_pulls("owner/elsewhere").await,
        Err(ForgeError::NotFound(_))
    ));
}

async fn an_app_can_own_the_status(scene: &Scene) {
    scene.protect().await;
    assert_eq!(
        scene
            .connect(app(Fake::APP_ID))
            .weaknesses(&scene.repo)
            .await,
        Ok(Vec::new())
    );
}

async fn an_app_needs_its_own_key_and_id(scene: &Scene) {
    assert!(matches!(
        scene.connect(app(1)).me(&scene.repo).await,
        Err(ForgeError::Refused(_))
    ));
    let garbled = Credential::App {
        id: Fake::APP_ID,
        key: "not a key".into(),
    };
    assert!(matches!(
        connect(&scene.site().settings, garbled, http()),
        Err(ForgeError::Refused(_))
    ));
}

async fn a_merge_queue_takes_the_pull_request(scene: &Scene) {
    scene.switches().turn_on(Switch::MergeQueue);
    let pull = scene.propose("fix").await;
    assert_eq!(
        scene.forge.merge(&pull, MergeMethod::Squash).await,
        Ok(Merged::Queued)
    );

    let commit = scene.switches().enqueue(pull.number);
    scene
        .forge
        .set_status(&pull, &commit, &status(CheckState::Success))
        .await
        .unwrap();
    assert_eq!(
        (
            scene.status_on(&commit).await,
            scene.status(pull.number).await
        ),
        (Some(status(CheckState::Success)), None)
    );
}

#[tokio::test]
#[should_panic(expected = "/colour is not declared")]
async fn a_request_that_github_does_not_describe_is_caught() {
    let scene = Scene::on(test_forges::github().await);
    let request = http().post(
        scene
            .site()
            .settings
            .url
            .at("api/v3/repos/owner/demo/statuses/abc"),
    );
    request
        .json(&serde_json::json!({ "state": "success", "colour": "green" }))
        .send()
        .await
        .unwrap();
    scene.finish();
}

async fn a_stack_is_not_merged_from_above(scene: &Scene) {
    scene.switches().turn_on(Switch::Stacked);
    let merged = scene
        .forge
        .merge(&scene.propose("fix").await, MergeMethod::Squash)
        .await;
    assert!(matches!(merged, Ok(Merged::NotYet(why)) if why.contains("stack")));
    assert!(
        !scene
            .switches()
            .requests()
            .iter()
            .any(|request| request.starts_with("PUT"))
    );
}
