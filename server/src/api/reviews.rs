//! Submitting a change.

use axum::{Extension, Json, extract::State, http::StatusCode};
use gate::{Actor, Gate};

use super::{
    ApiError, Created, ErrorBody,
    error::{Body, Params},
};
use crate::wire::{PrivatePaths, ReviewRequest};

/// Queues a review. The answer comes once it is safely in the ledger.
#[utoipa::path(post, path = "/reviews", operation_id = "submitReview", request_body = ReviewRequest, responses(
    (status = 202, description = "Queued as the run with this id", body = Created),
    (status = "4XX", description = "422 for an empty or unparsable diff; 413 above the size limit; 409 with no panel seated", body = ErrorBody),
    (status = 507, description = "The disk is full", body = ErrorBody),
))]
pub async fn submit(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Body(request): Body<ReviewRequest>,
) -> Result<(StatusCode, Json<Created>), ApiError> {
    let run = gate.reviews.submit(&actor, request.try_into()?).await?;
    Ok((StatusCode::ACCEPTED, Json(Created { id: run.0 })))
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RepoQuery {
    repo: String,
}

/// Gives the patterns of the files that are private in a repository.
#[utoipa::path(get, path = "/private-paths", operation_id = "listPrivatePaths", params(("repo" = String, Query)), responses(
    (status = 200, description = "The patterns", body = PrivatePaths),
    (status = "4XX", description = "403 for a caller who may not submit there", body = ErrorBody),
))]
pub async fn private_paths(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Params(query): Params<RepoQuery>,
) -> Result<Json<PrivatePaths>, ApiError> {
    let paths = gate
        .settings
        .private_paths(&actor, query.repo.trim())
        .await?;
    Ok(Json(PrivatePaths {
        private_paths: paths.into(),
    }))
}
