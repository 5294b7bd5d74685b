//! How a request reaches a seat. Each way makes one attempt; the client's loop decides on another.

pub(crate) mod claude_code;
mod http;
mod program;

pub(crate) use http::fetch;
use rules::settings::{Seat, WebUrl};

use crate::{
    Endpoint, Http, Request,
    providers::{Completion, Rejection},
};

pub(crate) enum Transport<'a> {
    Http(&'a Http, &'a WebUrl),
    ClaudeCode,
}

/// What one attempt came to.
pub(crate) struct Attempted {
    /// Of an HTTP response.
    pub status: Option<u16>,
    /// The reply as it came, or what went wrong.
    pub body: String,
    pub completion: Result<Completion, Rejection>,
}

impl From<Rejection> for Attempted {
    fn from(rejection: Rejection) -> Self {
        Self {
            status: None,
            body: rejection.failure.detail.to_string(),
            completion: Err(rejection),
        }
    }
}

impl<'a> Transport<'a> {
    pub fn of(seat: &'a Seat, clients: &'a Http) -> Self {
        seat.base_url
            .as_ref()
            .map_or(Self::ClaudeCode, |base| Self::Http(clients, base))
    }
    pub async fn complete(&self, endpoint: &Endpoint, request: &Request) -> Attempted {
        let attempted = match self {
            Self::Http(clients, base) => http::complete(clients, base, endpoint, request).await,
            Self::ClaudeCode => claude_code::complete(endpoint, request).await,
        };
        attempted.unwrap_or_else(Attempted::from)
    }
}
