//! Signing in and out.

use axum::{extract::State, http::StatusCode};
use gate::Gate;
use secrecy::SecretString;
use serde::Deserialize;
use tower_sessions::Session;
use utoipa::ToSchema;

use super::{ApiError, ErrorBody, error::Body};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    username: String,
    #[schema(value_type = String, format = Password)]
    password: SecretString,
}

/// Signs in, and sets the session cookie.
#[utoipa::path(post, path = "/session", operation_id = "signIn", security(()), request_body = Credentials, responses(
    (status = 204, description = "Signed in"),
    (status = "4XX", description = "401 for a wrong name or password; 429 after too many", body = ErrorBody),
    (status = 507, description = "The disk is full", body = ErrorBody),
))]
pub async fn create(
    State(gate): State<Gate>,
    session: Session,
    Body(body): Body<Credentials>,
) -> Result<StatusCode, ApiError> {
    app::session::begin(
        &session,
        gate.access.sign_in(&body.username, &body.password).await?,
    )
    .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Signs out.
#[utoipa::path(delete, path = "/session", operation_id = "signOut", responses(
    (status = 204, description = "Signed out"),
    (status = "4XX", description = "Not signed in", body = ErrorBody),
))]
pub async fn delete(session: Session) -> Result<StatusCode, ApiError> {
    app::session::end(&session).await?;
    Ok(StatusCode::NO_CONTENT)
}
