//! Errors as JSON, and extractors whose refusals name the field at fault.

use axum::{
    Json,
    extract::{
        FromRequest, FromRequestParts,
        rejection::{JsonRejection, PathRejection, QueryRejection},
    },
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};

use crate::wire::{ErrorBody, ErrorDetail};

/// A parser's complaint quotes the value at fault, which may be as long as the body.
const COMPLAINT_CHARS: usize = 500;

fn complaint(text: &str) -> String {
    rules::one_line(&rules::plain_complaint(text), COMPLAINT_CHARS)
}

pub struct ApiError(app::Refusal);

impl ApiError {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self(app::Refusal::new(status, message))
    }
}

impl From<gate::Error> for ApiError {
    fn from(error: gate::Error) -> Self {
        Self(error.into())
    }
}

impl From<app::Refusal> for ApiError {
    fn from(refusal: app::Refusal) -> Self {
        Self(refusal)
    }
}

impl From<JsonRejection> for ApiError {
    fn from(rejection: JsonRejection) -> Self {
        Self(app::Refusal::of_body(
            rejection.status(),
            complaint(&rejection.body_text()),
        ))
    }
}

impl From<QueryRejection> for ApiError {
    fn from(rejection: QueryRejection) -> Self {
        Self::new(
            StatusCode::UNPROCESSABLE_ENTITY,
            complaint(&rejection.body_text()),
        )
    }
}

impl From<PathRejection> for ApiError {
    fn from(_: PathRejection) -> Self {
        Self::new(StatusCode::NOT_FOUND, "There is no run with that id.")
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let app::Refusal {
            status,
            message,
            retry_after,
            ..
        } = self.0;
        let code = match status.as_u16() {
            400 | 415 => "malformed",
            401 => "unauthenticated",
            403 => "forbidden",
            404 => "not_found",
            405 => "method_not_allowed",
            409 => "conflict",
            413 => "too_large",
            422 => "invalid",
            429 => "throttled",
            507 => "disk_full",
            _ => "internal",
        };
        let mut response = (
            status,
            Json(ErrorBody {
                error: ErrorDetail {
                    code: code.to_owned(),
                    message,
                },
            }),
        )
            .into_response();
        response
            .headers_mut()
            .extend(retry_after.map(|seconds| (header::RETRY_AFTER, seconds.into())));
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

#[derive(FromRequest)]
#[from_request(via(Json), rejection(ApiError))]
pub struct Body<T>(pub T);

#[derive(FromRequestParts)]
#[from_request(via(axum::extract::Query), rejection(ApiError))]
pub struct Params<T>(pub T);

#[derive(FromRequestParts)]
#[from_request(via(axum::extract::Path), rejection(ApiError))]
pub struct Id<T>(pub T);
