//! Deliveries from forges. The signature is their only credential.

use std::time::Duration;

use app::Refusal;
use axum::{
    body::Body,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header::CONTENT_LENGTH},
};
use futures_util::StreamExt;
use gate::{Gate, Incoming};
use rules::limits::SUBMISSION_BYTES;

use crate::api::ApiError;

/// No forge waits this long for an answer.
const PATIENCE: Duration = Duration::from_secs(60);

/// Ignored events get 200 as well, because GitLab switches off a hook that is often refused.
pub async fn receive(
    State(gate): State<Gate>,
    Path(forge): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, ApiError> {
    let announced = headers
        .get(CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse().ok());
    within_limit(announced.unwrap_or(0))?;
    let mut incoming = gate.pulls.expect(&forge, &headers).await?;
    let read = tokio::time::timeout(PATIENCE, read(body, &mut incoming)).await;
    read.map_err(|_| {
        Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "The body took too long to arrive.",
        )
    })??;
    gate.pulls.accept(incoming).await?;
    Ok(StatusCode::OK)
}

async fn read(body: Body, incoming: &mut Incoming<'_>) -> Result<(), Refusal> {
    let mut pieces = body.into_data_stream();
    while let Some(piece) = pieces.next().await {
        let piece =
            piece.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "The body was cut off."))?;
        within_limit(incoming.add(&piece))?;
    }
    Ok(())
}

fn within_limit(bytes: usize) -> Result<(), Refusal> {
    if bytes > SUBMISSION_BYTES {
        return Err(Refusal::of_body(
            StatusCode::PAYLOAD_TOO_LARGE,
            String::new(),
        ));
    }
    Ok(())
}
