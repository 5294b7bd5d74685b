//! The JSON API under `/api/v1`, and the OpenAPI document that is generated from it.

mod error;
mod models;
mod overview;
mod reviews;
mod runs;
mod session;

use std::sync::Arc;

use axum::{Json, Router, extract::DefaultBodyLimit, http::StatusCode, routing::get};
pub use error::ApiError;
use gate::Gate;
use utoipa::{
    OpenApi,
    openapi::security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme},
};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::wire::{Created, ErrorBody};

pub const PREFIX: &str = "/api/v1";
pub const COOKIE: &str = "empanel_session";

#[derive(OpenApi)]
#[openapi(info(title = "Empanel"), servers((url = "/api/v1")), security(("token" = []), ("session" = [])))]
struct Document;

pub fn router() -> Router<Gate> {
    let submit = OpenApiRouter::new()
        .routes(routes!(reviews::submit))
        .layer(DefaultBodyLimit::max(rules::limits::SUBMISSION_BYTES));
    let (router, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .merge(submit)
        .routes(routes!(session::create, session::delete))
        .routes(routes!(runs::list))
        .routes(routes!(runs::show))
        .routes(routes!(runs::appeal))
        .routes(routes!(runs::decide))
        .routes(routes!(models::list))
        .routes(routes!(models::label))
        .routes(routes!(overview::show))
        .routes(routes!(reviews::private_paths))
        .split_for_parts();
    let components = document.components.get_or_insert_default();
    components.add_security_scheme(
        "token",
        SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)),
    );
    components.add_security_scheme(
        "session",
        SecurityScheme::ApiKey(ApiKey::Cookie(ApiKeyValue::new(COOKIE))),
    );

    // A handler is cloned, with all that it holds, for every connection.
    let document = Arc::new(document);
    router
        .route("/openapi.json", get(async move || Json(document)))
        .method_not_allowed_fallback(async || {
            ApiError::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "This route does not take that method.",
            )
        })
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "There is no such route."))
}
