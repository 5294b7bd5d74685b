//! Signing in through a forge.

use std::collections::HashMap;

use empanel_forge::{
    ForgeError,
    hosts::oauth::{authorize_url, identify},
};
use test_forges::{Who, http};

use crate::scene::Scene;

on_stages!([gitea, github, gitlab] { a_code_names_its_person_once });

async fn a_code_names_its_person_once(scene: &Scene) {
    let (settings, redirect) = (
        &scene.site().settings,
        "https://empanel.example/callback".parse().unwrap(),
    );
    let app = scene.add_oauth_app(&redirect).await;
    let callback = scene
        .sign_in(
            Who::Second,
            &authorize_url(settings, &app.client_id, &redirect, "a&b"),
        )
        .await;
    let query: HashMap<_, _> = callback.query_pairs().collect();
    assert_eq!(query["state"], "a&b");

    let secret = app.secret.into();
    let redeem = || {
        identify(
            settings,
            &app.client_id,
            &secret,
            &redirect,
            &query["code"],
            http(),
        )
    };
    assert_eq!(redeem().await, Ok(scene.site().user(Who::Second)));
    assert!(matches!(redeem().await, Err(ForgeError::Refused(_))));
}
