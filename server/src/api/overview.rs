//! What the gate has caught, stopped and cost.

use app::PeriodQuery;
use axum::{Extension, Json, extract::State};
use gate::{Actor, BudgetUse, Figures, Gate};
use rules::overview::{Figure, Overview};
use serde::Serialize;
use utoipa::ToSchema;

use super::{ApiError, ErrorBody, error::Params};

#[derive(Serialize, ToSchema)]
pub struct OverviewBody {
    #[serde(flatten)]
    overview: Overview,
    /// Each UTC day of the period, or its last 182.
    days: Vec<Day>,
    /// Empty for an account that may not read every repository.
    budgets: Vec<BudgetUse>,
}

#[derive(Serialize, ToSchema)]
struct Day {
    day: String,
    changes: u64,
    defects_caught: u64,
    false_blocks: u64,
    held: u64,
    known_usd: f64,
}

/// Gives defects caught, false blocks, holds, waiting and cost, in the repositories that the caller may read.
#[utoipa::path(get, path = "/overview", operation_id = "showOverview", params(
    ("repo" = Option<String>, Query, description = "A name, or a pattern such as team/*"),
        ("days" = Option<String>, Query, pattern = "^([1-9][0-9]{0,3}|20[0-9]{2}-(0[1-9]|1[0-2]))$",
            description = "The last so many UTC days, today included, or a month such as 2026-03. All time if left out"),
), responses(
    (status = 200, description = "The overview", body = OverviewBody),
    (status = "4XX", description = "A filter is invalid", body = ErrorBody),
))]
pub async fn show(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
    Params(query): Params<PeriodQuery>,
) -> Result<Json<OverviewBody>, ApiError> {
    let Figures {
        overview,
        days,
        budgets,
    } = gate.overview.figures(&actor, &query.period()?).await?;
    let days = days.iter().map(|(start, sums)| Day {
        day: start.strftime("%Y-%m-%d").to_string(),
        changes: sums.get(&Figure::Changes).count,
        defects_caught: sums.get(&Figure::Caught).count,
        false_blocks: sums.get(&Figure::FalseBlocks).count,
        held: sums.get(&Figure::Held(None)).count,
        known_usd: sums.get(&Figure::Cost).usd(),
    });
    Ok(Json(OverviewBody {
        overview,
        days: days.collect(),
        budgets,
    }))
}
