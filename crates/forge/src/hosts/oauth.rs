//! Signing in through a forge. The person's token is used once, to learn who they are.

use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, HttpRequest,
    HttpResponse, RedirectUrl, RequestTokenError, Scope, TokenResponse, TokenUrl,
    basic::{BasicClient, BasicErrorResponse, BasicRequestTokenError},
};
use rules::settings::ForgeSettings;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{rest::Resource, wire::Account};
use crate::{ForgeError, Result, User};

/// Below the forge's own address.
pub struct SignInPaths {
    pub authorize: &'static str,
    pub token: &'static str,
    /// The least that lets us learn who signed in.
    pub scope: Option<&'static str>,
}

/// Where to send the browser. The forge sends it back to `redirect`, with `state` and a code.
pub fn authorize_url(
    settings: &ForgeSettings,
    client_id: &str,
    redirect: &Url,
    state: &str,
) -> Url {
    let SignInPaths {
        authorize: path,
        scope,
        ..
    } = super::platform(settings.kind).sign_in_paths();
    let client = client(client_id, redirect).set_auth_uri(AuthUrl::from_url(settings.url.at(path)));
    let request = client.authorize_url(|| CsrfToken::new(state.to_owned()));
    request
        .add_scopes(scope.map(|scope| Scope::new(scope.to_owned())))
        .url()
        .0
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
    let path = super::platform(settings.kind).sign_in_paths().token;
    let client = client(client_id, redirect)
        .set_client_secret(ClientSecret::new(secret.expose_secret().to_owned()))
        .set_auth_type(AuthType::RequestBody)
        .set_token_uri(TokenUrl::from_url(settings.url.at(path)));
    let issuer = Resource::new(http.clone(), settings.url.at("")).at(path);
    let post = move |request| post(issuer.clone(), request);
    let grant = client
        .exchange_code(AuthorizationCode::new(code.to_owned()))
        .request_async(&post)
        .await;

    let token = grant
        .map_err(refusal)?
        .access_token()
        .secret()
        .as_str()
        .into();
    super::api(settings, http)
        .bearer(token)
        .at("user")
        .get::<Account>()
        .await
        .map(User::from)
}

fn client(client_id: &str, redirect: &Url) -> BasicClient {
    BasicClient::new(ClientId::new(client_id.to_owned()))
        .set_redirect_uri(RedirectUrl::from_url(redirect.clone()))
}

/// Under the same limits as every other request to a forge.
async fn post(issuer: Resource, request: HttpRequest) -> Result<HttpResponse> {
    Ok(HttpResponse::new(
        issuer.post_form(request.into_body()).await?.success()?.body,
    ))
}

fn refusal(error: BasicRequestTokenError<ForgeError>) -> ForgeError {
    let cause = match error {
        RequestTokenError::Request(error) => return error,
        // GitHub refuses with status 200. Any other body is left unquoted, since it may hold a
        // token.
        RequestTokenError::Parse(_, body) => {
            serde_json::from_slice::<BasicErrorResponse>(&body).ok()
        }
        RequestTokenError::ServerResponse(cause) => Some(cause),
        RequestTokenError::Other(_) => None,
    };
    let cause = cause.map_or("it sent no token".to_owned(), |cause| {
        rules::one_line(cause.error().as_ref(), 100)
    });
    ForgeError::Refused(format!("the forge refused the sign-in: {cause}"))
}
