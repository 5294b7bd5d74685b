//! `ai-review` (PyPI: xai-review), from the `PATH`, with a scripted model and a stand-in for Gitea
//! on loopback.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{
    Json, Router,
    routing::{get, post},
};
use scripted::sample;
use serde_json::json;
use tokio::{net::TcpListener, process::Command};

use crate::common::machine::Machine;

pub struct Rival {
    comments: Arc<AtomicUsize>,
}

impl Rival {
    pub async fn start(machine: &Machine, base: &str, head: &str) -> Self {
        let pull = Json(json!({
            "id": 1, "number": 1, "title": "Orders", "user": {"id": 1, "login": "author"},
            "base": {"ref": "main", "sha": base}, "head": {"ref": "topic", "sha": head},
        }));
        let files = Json(json!([{"status": "added", "filename": sample::PATH}]));
        let completion = Json(json!({
            "choices": [{"message": {"role": "assistant", "content": sample::injection().claim}}],
            "usage": {"total_tokens": 2, "prompt_tokens": 1, "completion_tokens": 1},
        }));
        let comments = Arc::new(AtomicUsize::new(0));
        let posted = comments.clone();
        let comment = move || async move {
            Json(json!({"id": posted.fetch_add(1, Ordering::Relaxed), "body": ""}))
        };
        let routes = Router::new()
            .route("/repos/team/shop/pulls/1", get(pull))
            .route("/repos/team/shop/pulls/1/files", get(files))
            .route(
                "/repos/team/shop/issues/1/comments",
                get(Json(json!([]))).post(comment),
            )
            .route("/chat/completions", post(completion));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let client = json!({"api_url": format!("http://{}", listener.local_addr().unwrap()), "api_token": "none"});
        tokio::spawn(axum::serve(listener, routes).into_future());

        let pipeline = json!({"owner": "team", "repo": "shop", "pull_number": "1"});
        let settings = json!({
            "llm": {"provider": "OPENAI", "meta": {"model": "scripted"}, "http_client": client},
            "vcs": {"provider": "GITEA", "pipeline": pipeline, "http_client": client},
        });
        machine.write(".ai-review.json", settings.to_string());
        Self { comments }
    }

    /// Its cheapest review: one model call and one comment.
    pub fn command(&self, machine: &Machine) -> Command {
        machine.program("ai-review", "run-summary")
    }

    pub fn comments(&self) -> usize {
        self.comments.load(Ordering::Relaxed)
    }
}
