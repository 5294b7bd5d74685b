//! Signing in through a forge. The person's token is used once, to learn who they are.

use rules::{
    one_line,
    settings::{ForgeKind, ForgeSettings},
};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use super::{rest::Endpoint, wire::Account};
use crate::{ForgeError, Result, User};

#[derive(Deserialize)]
#[serde(untagged)]
enum Grant {
    Token {
        access_token: SecretString,
    },
    /// GitHub sends this with status 200.
    Refusal {
        error: String,
    },
}

/// Where to send the browser. The forge sends it back to `redirect`, with `state` and a code.
pub fn authorize_url(settings: &ForgeSettings, client_id: &str, redirect: &Url, state: &str) -> Url {
    let (path, scope) = match settings.kind {
        ForgeKind::Github => ("login/oauth/authorize", None),
        ForgeKind::Gitlab => ("oauth/authorize", Some("read_user")),
        ForgeKind::Gitea => ("login/oauth/authorize", Some("read:user")),
    };
    let mut url = settings.url.at(path);
    url.query_pairs_mut()
        .append_pair("client_id", client_id)
        .append_pair("redirect_uri", redirect.as_str())
        .append_pair("response_type", "code")
        .append_pair("state", state)
        .extend_pairs(scope.map(|scope| ("scope", scope)));
    url
}

/// The person whom the forge gave `code` to.
pub async fn identify(
    settings: &ForgeSettings,
    client_id: &str,
    secret: &SecretString,
    redirect: &Url,
    code: &str,
    http: reqwest::Client,
) -> Result<User> {
    let path = match settings.kind {
        ForgeKind::Github | ForgeKind::Gitea => "login/oauth/access_token",
        ForgeKind::Gitlab => "oauth/token",
    };
    let fields = [
        ("grant_type", "authorization_code"),
        ("client_id", client_id),
        ("client_secret", secret.expose_secret()),
        ("redirect_uri", redirect.as_str()),
        ("code", code),
    ];
    match Endpoint::new(http.clone(), settings.url.at("")).at(path).post_form(&fields).await?.json()? {
        Grant::Token { access_token } => {
            super::api(settings, http).bearer(access_token).at("user").get::<Account>().await.map(User::from)
        }
        Grant::Refusal { error } => {
            Err(ForgeError::Refused(format!("the forge refused the sign-in: {}", one_line(&error, 100))))
        }
    }
}
