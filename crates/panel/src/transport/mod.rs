//! How a request reaches a seat. Each way makes one attempt; the client's loop decides on another.

mod http;

pub(crate) use http::fetch;

use crate::{
    Endpoint, Http, Request,
    providers::{Completion, Rejection},
};

pub(crate) enum Transport<'a> {
    Http(&'a Http),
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

impl Transport<'_> {
    pub async fn complete(&self, endpoint: &Endpoint, request: &Request) -> Attempted {
        let attempted = match self {
            Self::Http(clients) => http::complete(clients, endpoint, request).await,
        };
        attempted.unwrap_or_else(Attempted::from)
    }
}
