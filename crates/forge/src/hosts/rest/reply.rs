//! What a forge answered, and which of our errors that is.

use std::{error::Error, iter::successors, time::Duration};

use itertools::Itertools;
use jiff::Timestamp;
use reqwest::{RequestBuilder, Response, StatusCode, header::HeaderMap};
use rules::change::diff::BoundedDiff;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{ForgeError, Result};

const ERROR_BYTES: usize = 64 << 10;
const LONGEST_WAIT_SECS: u64 = 3600;

pub struct Reply {
    pub status: StatusCode,
    pub body: Vec<u8>,
    /// The forge's reason for a failure, fit to be shown.
    pub message: String,
    headers: HeaderMap,
    path: String,
}

/// What is kept of a successful reply's body.
pub(super) enum Keep {
    /// Up to one byte past this limit.
    Start(usize),
    Diff,
}

impl Reply {
    pub(super) async fn read(
        request: RequestBuilder,
        path: &str,
        token: Option<&SecretString>,
        keep: Keep,
    ) -> Result<Self> {
        let mut response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        let body = match keep {
            _ if !status.is_success() => read_start(&mut response, ERROR_BYTES).await?,
            Keep::Start(limit) => read_start(&mut response, limit.saturating_add(1)).await?,
            Keep::Diff => read_diff(&mut response).await?,
        };

        let message = if status.is_success() {
            String::new()
        } else {
            message(&body, token)
        };
        let reply = Self {
            status,
            body,
            message,
            headers: response.headers().clone(),
            path: path.to_owned(),
        };
        if reply.is_rate_limited() {
            Err(reply.unavailable(reply.wait().or(Some(60))))
        } else if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT {
            Err(reply.unavailable(reply.number("retry-after")))
        } else {
            Ok(reply)
        }
    }

    pub fn success(self) -> Result<Self> {
        if self.status.is_success() {
            Ok(self)
        } else {
            Err(self.error())
        }
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        if !self.status.is_success() {
            return Err(self.error());
        }
        // The parser's own message would quote the reply, which can hold a token.
        serde_json::from_slice(&self.body).map_err(|error| {
            let (path, line, column) = (&self.path, error.line(), error.column());
            ForgeError::Refused(format!(
                "the reply from {path} is not what this API sends, at {line}:{column}"
            ))
        })
    }

    /// Nothing if it is missing, or the token may not read it.
    pub fn json_if_visible<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        match self.status {
            StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => Ok(None),
            _ => self.json().map(Some),
        }
    }

    pub fn error(&self) -> ForgeError {
        match self.status {
            StatusCode::NOT_FOUND => ForgeError::NotFound(self.path.clone()),
            status if status.is_redirection() => ForgeError::Refused(format!(
                "{} has moved; check the forge's url and the repository's name",
                self.path
            )),
            _ => ForgeError::Refused(self.problem()),
        }
    }

    /// Whether the reason holds `words`, which are in lower case.
    pub fn says(&self, words: &str) -> bool {
        self.message.to_lowercase().contains(words)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn number(&self, name: &str) -> Option<u64> {
        self.header(name)?.parse().ok()
    }

    pub fn has_next_link(&self) -> bool {
        self.headers.get_all("link").iter().any(|link| {
            link.to_str()
                .is_ok_and(|link| link.contains(r#"rel="next""#))
        })
    }

    fn is_rate_limited(&self) -> bool {
        let has_sign =
            || self.header("retry-after").is_some() || self.is_spent() || self.says("rate limit");
        self.status == StatusCode::TOO_MANY_REQUESTS
            || self.status == StatusCode::FORBIDDEN && has_sign()
    }

    fn is_spent(&self) -> bool {
        self.number("x-ratelimit-remaining") == Some(0)
    }

    fn wait(&self) -> Option<u64> {
        // GitHub sends its hourly reset with every reply, whichever limit was hit.
        let reset = self.number(if self.is_spent() {
            "x-ratelimit-reset"
        } else {
            "ratelimit-reset"
        });
        self.number("retry-after")
            .or(reset.map(|at| at.saturating_sub(Timestamp::now().as_second().unsigned_abs())))
    }

    fn unavailable(&self, wait_secs: Option<u64>) -> ForgeError {
        let retry_after =
            wait_secs.map(|secs| Duration::from_secs(secs.clamp(1, LONGEST_WAIT_SECS)));
        ForgeError::Unavailable {
            problem: self.problem(),
            retry_after,
        }
    }

    fn problem(&self) -> String {
        let problem = format!(
            "the forge answered {} for {}: {}",
            self.status, self.path, self.message
        );
        problem.trim_end_matches([':', ' ']).to_owned()
    }
}

async fn read_start(response: &mut Response, most: usize) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < most
        && let Some(chunk) = response.chunk().await.map_err(unreachable)?
    {
        body.extend_from_slice(&chunk);
    }
    body.truncate(most);
    Ok(body)
}

async fn read_diff(response: &mut Response) -> Result<Vec<u8>> {
    let mut diff = BoundedDiff::default();
    while !diff.is_too_large()
        && let Some(chunk) = response.chunk().await.map_err(unreachable)?
    {
        diff.push(&chunk);
    }
    Ok(diff.finish())
}

fn message(body: &[u8], token: Option<&SecretString>) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let mut parts = ["message", "error", "error_description", "errors"]
        .into_iter()
        .filter_map(|key| match &json[key] {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        });
    let mut text = parts.join(" ");
    // Gitea quotes a token that it does not know.
    if let Some(token) = token
        .map(ExposeSecret::expose_secret)
        .filter(|token| !token.is_empty())
    {
        text = text.replace(token, "[token]");
    }
    rules::one_line(&text, 300)
}

fn unreachable(error: reqwest::Error) -> ForgeError {
    if error.is_builder() {
        return ForgeError::Refused(
            "the token holds a character that cannot be sent, such as a line break".into(),
        );
    }
    let error = error.without_url();
    let causes = successors(Some(&error as &dyn Error), |&error| error.source()).join(": ");
    ForgeError::Unavailable {
        problem: format!("the forge could not be reached: {causes}"),
        retry_after: None,
    }
}
