//! The JSON that the API and the command line share.

mod review;

pub use review::ReviewRequest;
use rules::scoreboard::ModelReport;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Created {
    pub id: i64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    pub error: ErrorDetail,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ErrorDetail {
    pub code: String,
    pub message: String,
}

#[derive(Serialize, ToSchema)]
pub struct ModelList {
    pub models: Vec<ModelReport>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PrivatePaths {
    pub private_paths: Vec<String>,
}

/// The header of a response to a token that will soon stop working.
pub const TOKEN_EXPIRES: &str = "empanel-token-expires";
