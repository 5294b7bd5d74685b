//! Fills a new Gitea, and calls it as each of its users.

use reqwest::{Method, RequestBuilder, header::SET_COOKIE};
use rules::settings::ForgeKind;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::{Gitea, server::Server};
use crate::{Site, Who, git::Repo, http};

pub const OWNER: &str = "owner";
const REPO: &str = "owner/demo";
const PASSWORD: &str = "not-a-secret";

impl Gitea {
    pub async fn start() -> Self {
        let (server, admin_token) = Server::start().await;
        let site = Site::new(ForgeKind::Gitea, &server.url, REPO, "", [0; 3]);
        let mut gitea = Self {
            site,
            admin_token,
            clone: Repo::new().into(),
            http: http(),
            server,
        };

        gitea
            .api(
                OWNER,
                Method::POST,
                "user/repos",
                json!({ "name": "demo", "private": true, "default_branch": "main" }),
            )
            .await;
        for who in Who::ALL {
            let login = who.login();
            let user = json!({ "username": login, "email": who.email(), "password": PASSWORD, "must_change_password": false });
            gitea.site.ids[who as usize] =
                gitea.api(OWNER, Method::POST, "admin/users", user).await["id"]
                    .as_u64()
                    .unwrap();
            gitea
                .repo(
                    OWNER,
                    Method::PUT,
                    &format!("collaborators/{login}"),
                    json!({ "permission": "write" }),
                )
                .await;
        }
        // The least that the manual asks for.
        let token = json!({ "name": "empanel", "scopes": ["write:repository", "write:issue", "read:user"] });
        let request = gitea
            .http
            .post(format!("{}/api/v1/users/gate/tokens", gitea.server.url));
        let token = answer(request.basic_auth("gate", Some(PASSWORD)).json(&token)).await;
        gitea.site.token = token["sha1"].as_str().unwrap().to_owned();

        gitea
            .clone
            .lock()
            .unwrap()
            .run(&["push", &gitea.remote(Who::Second), "main"]);
        crate::until("Gitea to see the first push", || async {
            (gitea
                .api(OWNER, Method::GET, &format!("repos/{REPO}"), Value::Null)
                .await["empty"]
                == false)
                .then_some(())
        })
        .await;
        gitea
    }

    pub(super) fn remote(&self, who: Who) -> String {
        format!(
            "http://{}:{PASSWORD}@{}/{REPO}.git",
            who.login(),
            self.site.settings.host()
        )
    }

    pub(super) fn request(&self, login: &str, method: Method, path: &str) -> RequestBuilder {
        let request = self
            .http
            .request(method, format!("{}/api/v1/{path}", self.server.url));
        request.bearer_auth(&self.admin_token).header("sudo", login)
    }

    pub(super) async fn api(&self, login: &str, method: Method, path: &str, body: Value) -> Value {
        answer(self.request(login, method, path).json(&body)).await
    }

    pub(super) async fn repo(&self, login: &str, method: Method, path: &str, body: Value) -> Value {
        self.api(login, method, &format!("repos/{REPO}/{path}"), body)
            .await
    }

    pub(super) async fn get(&self, path: &str) -> Value {
        self.repo(OWNER, Method::GET, path, Value::Null).await
    }

    pub(super) async fn list(&self, path: &str) -> Vec<Value> {
        let mut all = Vec::new();
        for page in 1.. {
            match self
                .get(&format!("{path}?sort=highestindex&page={page}"))
                .await
            {
                Value::Array(items) if !items.is_empty() => all.extend(items),
                _ => break,
            }
        }
        all
    }

    /// Does what a browser would. A header stands in for the sign-in form.
    pub(super) async fn consent(&self, who: Who, authorize: &Url) -> Url {
        let as_user =
            |request: RequestBuilder| request.header("x-webauth-user", who.login()).send();
        let mut response = as_user(self.http.get(authorize.clone())).await.unwrap();
        if response.status().is_success() {
            let cookies = response.headers().get_all(SET_COOKIE).iter();
            let cookies = cookies
                .filter_map(|cookie| cookie.to_str().ok()?.split(';').next()?.split_once('='));
            let cookies: std::collections::HashMap<_, _> = cookies.collect();
            let form = form_urlencoded::Serializer::new(authorize.query().unwrap().to_owned())
                .append_pair("granted", "true")
                .extend_pairs(cookies.get_key_value("_csrf"))
                .finish();
            let grant = self
                .http
                .post(format!("{}/login/oauth/grant", self.server.url));
            let grant = grant.header(
                "cookie",
                itertools::join(
                    cookies
                        .iter()
                        .map(|(name, value)| format!("{name}={value}")),
                    "; ",
                ),
            );
            response = as_user(
                grant
                    .header("content-type", "application/x-www-form-urlencoded")
                    .body(form),
            )
            .await
            .unwrap();
        }
        assert!(
            response.status().is_redirection(),
            "Gitea gave no code: {response:?}"
        );
        response.headers()["location"]
            .to_str()
            .unwrap()
            .parse()
            .unwrap()
    }
}

pub async fn answer(request: RequestBuilder) -> Value {
    let response = request.send().await.unwrap();
    let (status, url) = (response.status(), response.url().clone());
    let body = response.text().await.unwrap();
    assert!(
        status.is_success(),
        "Gitea answered {status} for {url}: {body}"
    );
    serde_json::from_str(&body).unwrap_or_default()
}
