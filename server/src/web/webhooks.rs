//! Deliveries from forges. The signature is their only credential.

use axum::{
    body::Bytes,
    extract::{Path, State, rejection::BytesRejection},
    http::{HeaderMap, StatusCode},
};
use gate::Gate;

use crate::api::ApiError;

/// Ignored events get 200 as well, because GitLab switches off a hook that is often refused.
pub async fn receive(
    State(gate): State<Gate>,
    Path(forge): Path<String>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Result<StatusCode, ApiError> {
    let body =
        body.map_err(|rejection| app::Refusal::of_body(rejection.status(), rejection.body_text()))?;
    gate.pulls.receive(&forge, &headers, &body).await?;
    Ok(StatusCode::OK)
}
