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
    app::session::begin(&session, gate.access.sign_in(&body.username, &body.password).await?).await?;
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

#[cfg(test)]
mod tests {
    use gate::{Actor, NewAccount, Secrets, ledger::Ledger};
    use reqwest::{RequestBuilder, Response, header};
    use rules::people::Role;
    use serde_json::json;

    use super::*;

    const PASSWORD: &str = "correct-horse-battery";

    /// The last page has room for a few more sessions.
    async fn first_refusal(sign_in: RequestBuilder) -> Response {
        for _ in 0..1_000 {
            let response = sign_in.try_clone().unwrap().send().await.unwrap();
            if !response.headers().contains_key(header::SET_COOKIE) {
                return response;
            }
        }
        panic!("the disk never filled");
    }

    #[tokio::test]
    async fn signing_in_on_a_full_disk_names_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::open(folder.path()).await.unwrap();
        let gate = Gate::over(ledger.clone(), Secrets::new(|_| None)).unwrap();
        let ana = NewAccount { name: "ana".into(), role: Role::Admin, emails: vec![], password: Some(PASSWORD.into()) };
        gate.people.add_account(&Actor::Local, ana).await.unwrap();
        ledger.limit_pages(1).await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, http) = (format!("http://{}", listener.local_addr().unwrap()), test_forges::http());
        tokio::spawn(axum::serve(listener, crate::web::router(gate, None)).into_future());

        let api = http.post(format!("{url}/api/v1/session")).json(&json!({"username": "ana", "password": PASSWORD}));
        let form = http.post(format!("{url}/sign-in")).body(format!("name=ana&password={PASSWORD}"));
        for sign_in in [api, form.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")] {
            let refusal = first_refusal(sign_in.header(header::ORIGIN, &url)).await;
            assert_eq!(refusal.status(), StatusCode::INSUFFICIENT_STORAGE);
            assert!(refusal.text().await.unwrap().contains("disk is full"));
        }
    }
}
