//! What a script answers, and when.

use std::time::Duration;

use axum::{
    Json,
    http::{HeaderMap, HeaderValue, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::Call;

#[derive(Debug, Clone)]
pub struct Finding {
    pub path: String,
    pub line: u32,
    pub quote: String,
    pub claim: String,
    /// `minor`, `major` or `critical`.
    pub severity: &'static str,
    pub fix: String,
    /// Whole lines, and what should replace them.
    pub patch: Option<[String; 2]>,
}

impl Finding {
    pub fn major(path: &str, quote: &str, claim: &str) -> Self {
        Self {
            path: path.into(),
            line: 1,
            quote: quote.into(),
            claim: claim.into(),
            severity: "major",
            fix: String::new(),
            patch: None,
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        let Self {
            path,
            line,
            quote,
            claim,
            severity,
            fix,
            patch,
        } = self;
        let [old, new] = patch.clone().unwrap_or_default();
        json!({
            "path": path, "line": line, "quote": quote, "claim": claim, "fix": fix,
            "patch": {"old": old, "new": new}, "severity": severity,
        })
    }
}

/// Holds replies back until it is released. Clones share one state.
#[derive(Debug, Clone, Default)]
pub struct Latch(CancellationToken);

impl Latch {
    pub fn release(&self) {
        self.0.cancel();
    }
}

#[derive(Debug, Clone)]
pub struct Reply {
    body: Body,
    headers: HeaderMap,
    delay: Duration,
    latch: Option<Latch>,
}

#[derive(Debug, Clone)]
enum Body {
    Json(Value),
    Text(String),
    Raw(StatusCode, String),
}

impl Reply {
    fn new(body: Body) -> Self {
        Self {
            body,
            headers: HeaderMap::new(),
            delay: Duration::ZERO,
            latch: None,
        }
    }

    /// A completion whose content is this object.
    pub fn json(content: Value) -> Self {
        Self::new(Body::Json(content))
    }

    /// A completion whose content is this text.
    pub fn text(content: &str) -> Self {
        Self::new(Body::Text(content.into()))
    }

    /// A whole HTTP response.
    pub fn raw(status: u16, body: &str) -> Self {
        Self::new(Body::Raw(
            StatusCode::from_u16(status).expect("a script gives a valid status"),
            body.into(),
        ))
    }

    /// An outage that the client does not retry within the call.
    pub fn down() -> Self {
        Self::raw(
            503,
            r#"{"error": {"message": "The scripted seat is down"}}"#,
        )
        .header("x-should-retry", "false")
    }

    /// Sets one key of a JSON reply, such as `confidence`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let Body::Json(content) = &mut self.body else {
            panic!("only a JSON reply has keys")
        };
        content[key] = value.into();
        self
    }

    /// Sets one key of each object in the reply's `list`.
    pub fn with_in_each(mut self, list: &str, key: &str, value: impl Into<Value> + Clone) -> Self {
        let Body::Json(content) = &mut self.body else {
            panic!("only a JSON reply has keys")
        };
        for item in content[list].as_array_mut().into_iter().flatten() {
            item[key] = value.clone().into();
        }
        self
    }

    /// Adds a lookup to a JSON reply.
    pub fn asking(mut self, tool: &str, path: &str, text: &str) -> Self {
        let Body::Json(content) = &mut self.body else {
            panic!("only a JSON reply has keys")
        };
        let lookup = json!({"tool": tool, "path": path, "text": text, "line": 0});
        match content["lookups"].as_array_mut() {
            Some(lookups) => lookups.push(lookup),
            None => content["lookups"] = json!([lookup]),
        }
        self
    }

    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.insert(name, HeaderValue::from_static(value));
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn held_by(self, latch: &Latch) -> Self {
        Self {
            latch: Some(latch.clone()),
            ..self
        }
    }

    pub(crate) async fn send(self, call: &Call) -> Response {
        if let Some(Latch(released)) = &self.latch {
            released.cancelled().await;
        }
        tokio::time::sleep(self.delay).await;
        let content = match self.body {
            Body::Raw(status, body) => return (status, self.headers, body).into_response(),
            Body::Json(content) => content.to_string(),
            Body::Text(content) => content,
        };
        let completion = json!({
            "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": content}}],
            "usage": {"prompt_tokens": call.prompt.len() / 4, "completion_tokens": content.len() / 4},
        });
        (self.headers, Json(completion)).into_response()
    }
}
