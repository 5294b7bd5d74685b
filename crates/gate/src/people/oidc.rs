//! Signing in through an OpenID Connect provider, by the code flow with PKCE.

use std::time::Duration;

use openidconnect::{
    AdditionalClaims, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, UserInfoClaims,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm, CoreProviderMetadata,
    },
};
use panel::Http;
use rules::{people::Identity, settings::Oidc};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use url::Url;

use super::newcomers::{self, Vouched};
use crate::{Actor, Error, People, Result, SignedIn, stored, system::Outbound};

const PATIENCE: Duration = Duration::from_secs(20);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;
type TokenWithGroups =
    IdToken<Groups, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

type UserInfo = UserInfoClaims<Groups, CoreGenderClaim>;

#[derive(Debug, Serialize, Deserialize)]
struct Groups {
    groups: Option<Vec<String>>,
}

impl AdditionalClaims for Groups {}

struct OidcProvider {
    oidc: Oidc,
    client: Client,
    /// Some providers refuse a scope that they do not know.
    has_groups_scope: bool,
}

/// What the browser's session keeps while it is at the provider.
#[derive(Serialize, Deserialize)]
pub struct OidcTrip {
    pub state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

impl People {
    /// Under `server.public_url`.
    pub const OIDC_CALLBACK: &str = "sign-in/-/oidc/callback";

    /// The provider's host, if there is one to sign in through.
    pub async fn sign_in_provider(&self) -> Result<Option<String>> {
        let oidc = stored::settings(&self.ledger).await?.oidc;
        Ok(oidc.and_then(|oidc| Some(Url::parse(&oidc.issuer).ok()?.host_str()?.to_owned())))
    }

    pub async fn leave_for_provider(&self) -> Result<(Url, OidcTrip)> {
        let OidcProvider {
            oidc,
            client,
            has_groups_scope,
        } = self.provider().await?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let groups = (has_groups_scope && oidc.asks_for_groups()).then_some("groups");
        let scopes = ["email", "profile"].into_iter().chain(groups);
        let (url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(scopes.map(|scope| Scope::new(scope.to_owned())))
            .set_pkce_challenge(challenge)
            .url();
        Ok((
            url,
            OidcTrip {
                state: state.into_secret(),
                nonce,
                verifier,
            },
        ))
    }

    /// If `holder` is signed in already, the provider's identity becomes theirs.
    pub async fn return_from_provider(
        &self,
        trip: OidcTrip,
        code: &str,
        holder: Option<&Actor>,
    ) -> Result<SignedIn> {
        let OidcProvider { oidc, client, .. } = self.provider().await?;
        let outbound = self.outbound.clone();
        let http = move |request| send(outbound.clone(), request);
        let exchange = client
            .exchange_code(AuthorizationCode::new(code.to_owned()))
            .map_err(failed)?;
        let reply = exchange
            .set_pkce_verifier(trip.verifier)
            .request_async(&http)
            .await
            .map_err(failed)?;
        let token = reply
            .extra_fields()
            .id_token()
            .ok_or_else(|| refused("it gave no ID token"))?;
        let token: TokenWithGroups = token.to_string().parse().map_err(failed)?;
        let claims = token
            .claims(&client.id_token_verifier(), &trip.nonce)
            .map_err(failed)?;

        let mut vouched = Vouched {
            identity: Identity::subject(&oidc.issuer, claims.subject()),
            username: claims.preferred_username().map(|name| name.to_string()),
            email: claims.email().map(|email| email.to_lowercase()),
            is_email_verified: claims.email_verified() == Some(true),
            groups: claims
                .additional_claims()
                .groups
                .clone()
                .unwrap_or_default(),
        };

        // Okta and Authelia give the address only there, and GitLab the groups.
        let lacks_groups = oidc.asks_for_groups() && claims.additional_claims().groups.is_none();
        if (claims.email_verified().is_none() || vouched.email.is_none() || lacks_groups)
            && let Ok(request) =
                client.user_info(reply.access_token().clone(), Some(claims.subject().clone()))
        {
            let info: UserInfo = request.request_async(&http).await.map_err(failed)?;
            if let Some(email) = info.email().filter(|_| !vouched.is_email_verified) {
                vouched.email = Some(email.to_lowercase());
                vouched.is_email_verified = info.email_verified() == Some(true);
            }
            vouched.username = vouched
                .username
                .or(info.preferred_username().map(|name| name.to_string()));
            vouched
                .groups
                .extend(info.additional_claims().groups.iter().flatten().cloned());
        }
        newcomers::admit(self.ledger.write().await?, &oidc, vouched, holder).await
    }

    async fn provider(&self) -> Result<OidcProvider> {
        let settings = stored::settings(&self.ledger).await?;
        let (Some(oidc), Some(here)) = (settings.oidc, settings.server.public_url) else {
            return Err(Error::NotFound("OpenID Connect provider".to_owned()));
        };
        let secret = self
            .outbound
            .secrets
            .get(&oidc.client_secret_env, "oidc.client_secret_env")?;
        let outbound = self.outbound.clone();
        let http = move |request| send(outbound.clone(), request);
        let issuer = IssuerUrl::new(oidc.issuer.clone()).map_err(failed)?;
        let provider = CoreProviderMetadata::discover_async(issuer, &http)
            .await
            .map_err(failed)?;
        let has_groups_scope = provider
            .scopes_supported()
            .into_iter()
            .flatten()
            .any(|scope| **scope == "groups");
        let (id, secret) = (
            ClientId::new(oidc.client_id.clone()),
            ClientSecret::new(secret.expose_secret().to_owned()),
        );
        let client = CoreClient::from_provider_metadata(provider, id, Some(secret))
            .set_redirect_uri(RedirectUrl::from_url(here.at(Self::OIDC_CALLBACK)));
        Ok(OidcProvider {
            oidc,
            client,
            has_groups_scope,
        })
    }
}

async fn send(outbound: Outbound, request: HttpRequest) -> Result<HttpResponse> {
    let unreachable = |error| Error::Internal(Http::describe(error));
    let mut request = reqwest::Request::try_from(request).map_err(unreachable)?;
    *request.timeout_mut() = Some(PATIENCE);
    let reply = outbound
        .client_for(request.url())?
        .execute(request)
        .await
        .map_err(unreachable)?;
    let mut response = HttpResponse::default();
    (*response.status_mut(), *response.headers_mut()) = (reply.status(), reply.headers().clone());
    *response.body_mut() = reply.bytes().await.map_err(unreachable)?.into();
    Ok(response)
}

fn failed(error: impl std::error::Error) -> Error {
    let causes = std::iter::successors(error.source(), |error| error.source());
    refused(&causes.fold(error.to_string(), |words, cause| {
        format!("{words}: {cause}")
    }))
}

fn refused(why: &str) -> Error {
    tracing::warn!(why, "a sign-in through OpenID Connect failed");
    Error::Forbidden(format!(
        "Signing in through the provider failed: {}",
        rules::one_line(why, 400)
    ))
}
