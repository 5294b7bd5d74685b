//! Local branches, published text, and the forge clients, against a real Gitea and fakes of GitHub
//! and GitLab.

#![allow(clippy::unwrap_used)]

/// Makes a test of each story on each of the stages.
macro_rules! on_stages {
    ([$($stage:ident),+] $stories:tt) => {
        $(on_stages!($stage $stories);)+
    };
    ($stage:ident { $($story:ident),+ $(,)? }) => {
        mod $stage {
            $(#[tokio::test]
            async fn $story() {
                let scene = crate::scene::Scene::on(test_forges::$stage().await);
                super::$story(&scene).await;
                scene.finish();
            })+
        }
    };
}

mod contract;
mod diffs;
mod faults;
mod locate;
mod oauth;
mod only_github;
mod only_gitlab;
mod publishing;
mod rest;
mod scene;
mod webhooks;
