//! Who we are to GitHub: the owner of a token, Actions, or an App.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{Mutex, OnceCell};

use crate::{
    ForgeError, Result, User,
    hosts::{
        Credential,
        rest::Resource,
        wire::{Account, ListedRepo},
    },
};

/// Longer than any one operation, so that no token expires in the middle of it.
const MARGIN: SignedDuration = SignedDuration::from_mins(10);

pub struct Auth {
    /// Carries the token, unless we are an App.
    api: Resource,
    app: Option<App>,
    me: OnceCell<User>,
}

struct App {
    api: Resource,
    id: u64,
    key: EncodingKey,
    /// By repository. Locked while one is renewed, so that a burst of reviews asks once.
    tokens: Mutex<HashMap<String, InstallationToken>>,
}

#[derive(Deserialize)]
struct InstallationToken {
    token: SecretString,
    expires_at: Timestamp,
}

#[derive(Deserialize)]
struct Installation {
    id: u64,
    app_slug: String,
    #[serde(default)]
    permissions: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Installed {
    repositories: Vec<ListedRepo>,
}

#[derive(Deserialize)]
struct ViewerReply {
    data: ViewerData,
}

#[derive(Deserialize)]
struct ViewerData {
    viewer: Viewer,
}

#[derive(Deserialize)]
struct Viewer {
    login: String,
}

impl Auth {
    pub fn new(api: Resource, credential: Credential) -> Result<Self> {
        let (api, app) = match credential {
            Credential::Token(token) => (api.bearer(token), None),
            Credential::App { id, key } => {
                // A variable often cannot hold a line break, so people paste its escape.
                let pem = key.expose_secret().replace(r"\n", "\n").replace(r"\r", "");
                let key = EncodingKey::from_rsa_pem(pem.as_bytes()).map_err(unusable_key)?;
                let app = App {
                    api: api.clone(),
                    id,
                    key,
                    tokens: Mutex::default(),
                };
                (api, Some(app))
            }
        };
        Ok(Self {
            api,
            app,
            me: OnceCell::new(),
        })
    }

    pub fn app_id(&self) -> Option<u64> {
        self.app.as_ref().map(|app| app.id)
    }

    /// The root of the API, with a token that is good for `repo`.
    pub async fn api_for(&self, repo: &str) -> Result<Resource> {
        Ok(match &self.app {
            Some(app) => self.api.clone().bearer(app.token(repo).await?),
            None => self.api.clone(),
        })
    }

    pub async fn me(&self, repo: &str) -> Result<User> {
        self.me
            .get_or_try_init(|| self.look_up(repo))
            .await
            .cloned()
    }

    pub async fn repositories(&self) -> Result<Vec<ListedRepo>> {
        let Some(app) = &self.app else {
            return self.api.at("user/repos").list().await;
        };
        let (installations, mut all) = (app.signed()?.at("app/installations"), Vec::new());
        for Installation { id, .. } in installations.list().await? {
            let issuer = installations.at(format!("{id}/access_tokens"));
            let least = json!({ "permissions": { "metadata": "read" } });
            let issued: InstallationToken = issuer.send(Method::POST, least).await?.json()?;
            let list = self
                .api
                .clone()
                .bearer(issued.token)
                .at("installation/repositories");
            all.extend(list.list_in(|page: Installed| page.repositories).await?);
        }
        Ok(all)
    }

    /// An App is sent comments only if it may read issues.
    pub async fn hears_comments(&self, repo: &str) -> Result<bool> {
        let Some(app) = &self.app else {
            return Ok(true);
        };
        let installation = app.installation(repo).await?;
        Ok(installation.permissions.contains_key("issues"))
    }

    /// Whose installation token this is, which only GraphQL will say.
    async fn viewer(&self) -> Result<String> {
        let graphql = self.api.clone().without_version("/v3").at("graphql");
        let reply = graphql
            .send(Method::POST, json!({ "query": "{ viewer { login } }" }))
            .await?;
        let login = reply.json::<ViewerReply>()?.data.viewer.login;
        Ok(login.trim_end_matches("[bot]").to_owned())
    }

    async fn look_up(&self, repo: &str) -> Result<User> {
        let bot = match &self.app {
            Some(app) => app.installation(repo).await?.app_slug,
            None => {
                let reply = self.api.at("user").fetch().await?;
                if reply.status != StatusCode::FORBIDDEN
                    || !reply.says("not accessible by integration")
                {
                    return reply.json::<Account>().map(User::from);
                }
                self.viewer().await?
            }
        };
        self.api_for(repo)
            .await?
            .at(format!("users/{bot}[bot]"))
            .get::<Account>()
            .await
            .map(User::from)
    }
}

impl App {
    async fn token(&self, repo: &str) -> Result<SecretString> {
        let mut tokens = self.tokens.lock().await;
        if let Some(cached) = tokens
            .get(repo)
            .filter(|cached| Timestamp::now().duration_until(cached.expires_at) > MARGIN)
        {
            return Ok(cached.token.clone());
        }
        let installation = self.installation(repo).await?;
        let issuer = self.signed()?.at(format!(
            "app/installations/{}/access_tokens",
            installation.id
        ));
        let name = repo.split_once('/').map_or(repo, |(_, name)| name);
        let fresh: InstallationToken = issuer
            .send(Method::POST, json!({ "repositories": [name] }))
            .await?
            .json()?;
        let token = fresh.token.clone();
        tokens.insert(repo.to_owned(), fresh);
        Ok(token)
    }

    async fn installation(&self, repo: &str) -> Result<Installation> {
        self.signed()?
            .at(format!("repos/{repo}/installation"))
            .get()
            .await
    }

    fn signed(&self) -> Result<Resource> {
        // A minute inside GitHub's limits at each end, for clocks that differ.
        let now = Timestamp::now().as_second();
        let claims = json!({ "iss": self.id.to_string(), "iat": now - 60, "exp": now + 540 });
        let jwt = jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key)
            .map_err(unusable_key)?;
        Ok(self.api.clone().bearer(jwt.into()))
    }
}

fn unusable_key(_: jsonwebtoken::errors::Error) -> ForgeError {
    ForgeError::Refused("the App's key is not an RSA private key in PEM form".into())
}
