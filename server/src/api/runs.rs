//! Reading runs, appealing them and deciding them.

use app::HistoryQuery;
use axum::{Extension, Json, extract::State, http::StatusCode};
use gate::{Actor, DecisionRequest, Gate};
use rules::{RunId, VerdictKind, report::Report};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ApiError, Created, ErrorBody,
    error::{Body, Id, Params},
};

#[derive(Serialize, ToSchema)]
pub struct RunList {
    runs: Vec<Report>,
    /// Pass it as `cursor` for the next page. Null on the last one.
    next: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AppealRequest {
    #[schema(min_length = 1, max_length = 4000)]
    reason: String,
}

/// Lists runs, newest first. A blank filter is ignored.
#[utoipa::path(get, path = "/runs", operation_id = "listRuns", params(
    ("q" = Option<String>, Query, description = "Words to find in titles, paths, names and findings"),
    ("repo" = Option<String>, Query),
    ("verdict" = Option<VerdictKind>, Query),
    ("author" = Option<String>, Query),
    ("model" = Option<String>, Query),
    ("from" = Option<String>, Query, format = Date, description = "The first UTC day"),
    ("to" = Option<String>, Query, format = Date, description = "The last UTC day"),
    ("cursor" = Option<String>, Query, description = "The `next` of the page before"),
    ("limit" = Option<u32>, Query, minimum = 1, maximum = 200, description = "50 if left out"),
), responses(
    (status = 200, description = "One page of runs", body = RunList),
    (status = "4XX", description = "A filter is invalid", body = ErrorBody),
))]
pub async fn list(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Params(query): Params<HistoryQuery>,
) -> Result<Json<RunList>, ApiError> {
    let page = gate
        .runs
        .history(&actor, &query.filter()?, query.limit()?)
        .await?;
    let mut runs = Vec::new();
    for row in &page.runs {
        runs.push(gate.runs.report(&actor, row.id).await?);
    }
    Ok(Json(RunList {
        runs,
        next: page.next.map(|cursor| cursor.to_string()),
    }))
}

/// Gives one run's report.
#[utoipa::path(get, path = "/runs/{id}", operation_id = "getRun", params(("id" = i64, Path)), responses(
    (status = 200, description = "The report", body = Report),
    (status = "4XX", description = "There is no such run", body = ErrorBody),
))]
pub async fn show(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Id(id): Id<RunId>,
) -> Result<Json<Report>, ApiError> {
    Ok(Json(gate.runs.report(&actor, id).await?))
}

/// Appeals a blocked or held run, once for its content.
#[utoipa::path(post, path = "/runs/{id}/appeals", operation_id = "appealRun", params(("id" = i64, Path)), request_body = AppealRequest, responses(
    (status = 201, description = "The appeal is in the inbox", body = Created),
    (status = "4XX", description = "409 when there is nothing to appeal, or this content has been appealed", body = ErrorBody),
))]
pub async fn appeal(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Id(id): Id<RunId>,
    Body(request): Body<AppealRequest>,
) -> Result<(StatusCode, Json<Created>), ApiError> {
    Ok((
        StatusCode::CREATED,
        Json(Created {
            id: gate.decisions.appeal(&actor, id, &request.reason).await?,
        }),
    ))
}

/// Decides a blocked or held run, and its appeal if it has one. Only a signed-in operator who did not contribute may.
#[utoipa::path(post, path = "/runs/{id}/decision", operation_id = "decideRun", security(("session" = [])), params(("id" = i64, Path)), request_body = DecisionRequest, responses(
    (status = 200, description = "The report, with the decision", body = Report),
    (status = "4XX", description = "403 for a caller who may not decide; 409 when already decided, or the change has moved on", body = ErrorBody),
))]
pub async fn decide(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Id(id): Id<RunId>,
    Body(request): Body<DecisionRequest>,
) -> Result<Json<Report>, ApiError> {
    Ok(Json(gate.decisions.decide(&actor, id, &request).await?))
}
