//! The built binary, with scripted seats, on a real Gitea and on fakes of GitHub and GitLab.
#![allow(clippy::unwrap_used)]

/// Tells each of these stories on all three stages.
macro_rules! on_every_forge {
    ($($story:ident),+ $(,)?) => {$(
        mod $story {
            #[tokio::test]
            async fn real_gitea() {
                super::$story(test_forges::gitea().await).await;
            }

            #[tokio::test]
            async fn fake_github() {
                super::$story(test_forges::github().await).await;
            }

            #[tokio::test]
            async fn fake_gitlab() {
                super::$story(test_forges::gitlab().await).await;
            }
        }
    )+};
}

mod bypasses;
mod changes;
mod commands;
mod deliveries;
mod job_memory;
mod jobs;
#[allow(dead_code)]
#[path = "../it/machine.rs"]
mod machine;
mod merging;
mod mirrors;
mod oidc;
mod other_checks;
mod patterns;
mod pipelines;
mod problems;
mod proxy;
mod publishing;
mod rulings;
mod second_draw;
mod set_up;
mod stories;
mod targets;
mod team;
mod unread;
mod vetoes;
