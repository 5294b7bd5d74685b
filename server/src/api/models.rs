//! The scoreboard, and the labels that feed it.

use app::ScoreQuery;
use axum::{Extension, Json, extract::State, http::StatusCode};
use gate::{Actor, Gate, LabelRequest};
use rules::{RunId, scoreboard::ModelReport};

use super::{
    ApiError, ErrorBody,
    error::{Body, Id, Params},
};
use crate::wire::ModelList;

/// Gives each model's record, by name.
#[utoipa::path(get, path = "/models", operation_id = "listModels", params(
    ("repo" = Option<String>, Query),
    ("days" = Option<u16>, Query, minimum = 1, maximum = 65535, description = "Only runs of the last so many UTC days, today included"),
    ("prompt_version" = Option<i64>, Query, minimum = 0, maximum = 4_294_967_295_u32),
), responses(
    (status = 200, description = "The scoreboard", body = ModelList),
    (status = "4XX", description = "A filter is invalid", body = ErrorBody),
))]
pub async fn list(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Params(query): Params<ScoreQuery>,
) -> Result<Json<ModelList>, ApiError> {
    let records = gate
        .study
        .scoreboard(&actor, &query.filter()?)
        .await?
        .records;
    Ok(Json(ModelList {
        models: records.iter().map(ModelReport::from).collect(),
    }))
}

/// Labels a run or its findings. Only a signed-in operator may, and it changes no verdict.
#[utoipa::path(post, path = "/runs/{id}/labels", operation_id = "labelRun", security(("session" = [])), params(("id" = i64, Path)), request_body = LabelRequest, responses(
    (status = 204, description = "Recorded"),
    (status = "4XX", description = "403 for a caller who may not label; 409 for a run with no verdict", body = ErrorBody),
))]
pub async fn label(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Id(id): Id<RunId>,
    Body(request): Body<LabelRequest>,
) -> Result<StatusCode, ApiError> {
    gate.decisions.label(&actor, id, &request).await?;
    Ok(StatusCode::NO_CONTENT)
}
