//! The ways in which one request to a fake can go wrong.

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use futures_util::stream;

use super::exchange::Answer;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Does nothing, and answers with this status.
    Error(u16),
    /// Does nothing, and answers 429 with a wait of one second.
    RateLimit,
    /// Does nothing, and never answers.
    Hang,
    /// Does what was asked, and answers 502.
    DoneThenError,
    /// Does what was asked, and breaks the connection.
    DoneThenCut,
    /// Does what was asked, and never answers.
    DoneThenHang,
}

pub type Chooser = Box<dyn FnMut(&str) -> Option<Fault> + Send>;

/// Nothing if no answer is ever to come.
pub fn respond(fault: Option<Fault>, act: impl FnOnce() -> Answer) -> Option<Response> {
    let (is_done, response) = match fault {
        None => return Some(act().into_response()),
        Some(Fault::Error(status)) => (
            false,
            Some(Answer::error(status, "It went wrong").into_response()),
        ),
        Some(Fault::RateLimit) => (
            false,
            Some(
                Answer::error(429, "Later")
                    .header("retry-after", 1)
                    .into_response(),
            ),
        ),
        Some(Fault::Hang) => (false, None),
        Some(Fault::DoneThenError) => (
            true,
            Some(Answer::error(502, "Bad Gateway").into_response()),
        ),
        Some(Fault::DoneThenCut) => {
            let broken =
                stream::iter([Ok("{"), Err(std::io::Error::other("the connection is cut"))]);
            (true, Some(Body::from_stream(broken).into_response()))
        }
        Some(Fault::DoneThenHang) => (true, None),
    };
    if is_done {
        act();
    }
    response
}
