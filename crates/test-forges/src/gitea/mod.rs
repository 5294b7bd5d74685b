//! The stage that is a real Gitea.

mod runner;
mod server;
mod setup;

use std::{collections::HashMap, sync::Mutex};

use forge::{CheckState, CommitStatus, STATUS_NAME};
use jiff::Timestamp;
use reqwest::Method;
use rules::reading::Side;
use serde_json::{Value, json};
use url::Url;

use self::{server::Server, setup::OWNER};
use crate::{
    Fake, OauthApp, Push, Said, SaidInline, Site, Stage, Who,
    git::Repo,
    stage::{parse_state, state_word},
    until,
};

const DRAFT: &str = "WIP: ";

pub struct Gitea {
    site: Site,
    admin_token: String,
    clone: Mutex<Repo>,
    http: reqwest::Client,
    server: Server,
}

impl Gitea {
    async fn edit(&self, number: u64, change: Value) {
        self.repo(
            Who::Author.login(),
            Method::PATCH,
            &format!("pulls/{number}"),
            change,
        )
        .await;
    }
}

#[async_trait::async_trait]
impl Stage for Gitea {
    fn site(&self) -> &Site {
        &self.site
    }

    fn fake(&self) -> Option<&Fake> {
        None
    }

    async fn push(&self, push: Push) -> String {
        let (clone, remote) = (self.clone.lock().unwrap(), self.remote(push.by));
        clone.run(&["fetch", &remote, "+refs/heads/*:refs/heads/*"]);
        let commit = clone.commit(&push);
        clone.run(&["push", "--force", &remote, &push.branch]);
        commit
    }

    async fn open(&self, branch: &str, title: &str) -> u64 {
        let pull = json!({ "head": branch, "base": "main", "title": title });
        number(
            &self
                .repo(Who::Author.login(), Method::POST, "pulls", pull)
                .await["number"],
        )
    }

    async fn open_draft(&self, branch: &str, title: &str) -> u64 {
        self.open(branch, &format!("{DRAFT}{title}")).await
    }

    async fn mark_ready(&self, number: u64) {
        let title = string(&self.get(&format!("pulls/{number}")).await["title"]);
        self.edit(number, json!({ "title": title.trim_start_matches(DRAFT) }))
            .await;
    }

    async fn retarget(&self, number: u64, target: &str) {
        self.edit(number, json!({ "base": target })).await;
    }

    async fn close(&self, number: u64) {
        self.edit(number, json!({ "state": "closed" })).await;
    }

    async fn comment(&self, pull: u64, who: Who, body: &str) -> u64 {
        number(
            &self
                .repo(
                    who.login(),
                    Method::POST,
                    &format!("issues/{pull}/comments"),
                    json!({ "body": body }),
                )
                .await["id"],
        )
    }

    async fn reply(&self, pull: u64, who: Who, body: &str) {
        let first = self.inline_comments(pull).await.remove(0);
        let comment = json!({ "path": first.path, "new_position": first.line, "body": body });
        let review = json!({ "event": "COMMENT", "comments": [comment] });
        self.repo(
            who.login(),
            Method::POST,
            &format!("pulls/{pull}/reviews"),
            review,
        )
        .await;
    }

    async fn review(&self, pull: u64, approves: bool, body: &str) {
        let review =
            json!({ "event": if approves { "APPROVED" } else { "REQUEST_CHANGES" }, "body": body });
        self.repo(
            Who::Second.login(),
            Method::POST,
            &format!("pulls/{pull}/reviews"),
            review,
        )
        .await;
    }

    async fn label(&self, pull: u64, name: Option<&str>) {
        let mut ids = Vec::new();
        if let Some(name) = name {
            let label = json!({ "name": name, "color": "#cc0000" });
            ids.push(self.repo(OWNER, Method::POST, "labels", label).await["id"].take());
        }
        self.repo(
            Who::Second.login(),
            Method::PUT,
            &format!("issues/{pull}/labels"),
            json!({ "labels": ids }),
        )
        .await;
    }

    async fn open_as_a_stranger(&self, branch: &str, title: &str) -> u64 {
        self.repo(
            OWNER,
            Method::PUT,
            "collaborators/author",
            json!({ "permission": "read" }),
        )
        .await;
        self.repo(Who::Author.login(), Method::POST, "forks", json!({}))
            .await;
        self.open(&format!("author:{branch}"), title).await
    }

    async fn edit_comment(&self, id: u64, body: &str) {
        // Gitea counts in seconds, so an edit within the first leaves no trace.
        let path = format!("issues/comments/{id}");
        let created: Timestamp = string(&self.get(&path).await["created_at"])
            .parse()
            .unwrap();
        until("the next second", || async {
            (Timestamp::now().as_second() > created.as_second()).then_some(())
        })
        .await;
        self.repo(
            Who::Second.login(),
            Method::PATCH,
            &path,
            json!({ "body": body }),
        )
        .await;
    }

    async fn delete_comment(&self, id: u64) {
        let path = format!("issues/comments/{id}");
        self.repo(Who::Second.login(), Method::DELETE, &path, json!(null))
            .await;
    }

    async fn set_check(&self, commit: &str, name: &str, state: CheckState) {
        let status = json!({ "context": name, "state": state_word(state) });
        self.repo(
            Who::Second.login(),
            Method::POST,
            &format!("statuses/{commit}"),
            status,
        )
        .await;
    }

    async fn merge_by_hand(&self, number: u64) {
        let path = format!("repos/{}/pulls/{number}/merge", self.site.repo);
        until("Gitea to allow the merge", || async {
            let request = self
                .request(Who::Second.login(), Method::POST, &path)
                .json(&json!({ "Do": "merge" }));
            let response = request.send().await.unwrap();
            let (status, body) = (response.status(), response.text().await.unwrap());
            assert!(
                status.is_success() || body.contains("try again later"),
                "Gitea refused the merge: {body}"
            );
            status.is_success().then_some(())
        })
        .await;
    }

    async fn protect(&self) {
        // Only an administrator of the repository may read its protection.
        self.repo(
            OWNER,
            Method::PUT,
            "collaborators/gate",
            json!({ "permission": "admin" }),
        )
        .await;
        let rule = json!({
            "rule_name": "main",
            "enable_status_check": true,
            "status_check_contexts": [STATUS_NAME],
            "enable_merge_whitelist": true,
            "merge_whitelist_usernames": [Who::Gate.login()],
            "block_admin_merge_override": true,
        });
        self.repo(OWNER, Method::POST, "branch_protections", rule)
            .await;
    }

    async fn forbid_statuses(&self) {
        self.repo(
            OWNER,
            Method::PUT,
            "collaborators/gate",
            json!({ "permission": "read" }),
        )
        .await;
    }

    async fn comments(&self, pull: u64) -> Vec<Said> {
        let comments = self.get(&format!("issues/{pull}/comments")).await;
        let said = |it: &Value| Said {
            id: number(&it["id"]),
            author: number(&it["user"]["id"]),
            body: string(&it["body"]),
        };
        comments.as_array().unwrap().iter().map(said).collect()
    }

    async fn inline_comments(&self, pull: u64) -> Vec<SaidInline> {
        let mut all = Vec::new();
        for review in self.list(&format!("pulls/{pull}/reviews")).await {
            for comment in self
                .get(&format!("pulls/{pull}/reviews/{}/comments", review["id"]))
                .await
                .as_array()
                .unwrap()
            {
                let (side, line) = match number(&comment["position"]) {
                    0 => (Side::Old, number(&comment["original_position"])),
                    line => (Side::New, line),
                };
                let (path, body) = (string(&comment["path"]), string(&comment["body"]));
                all.push(SaidInline {
                    path,
                    side,
                    line: line as u32,
                    body,
                });
            }
        }
        all
    }

    async fn head(&self, number: u64) -> String {
        string(&self.get(&format!("pulls/{number}")).await["head"]["sha"])
    }

    async fn status_on(&self, commit: &str) -> Option<CommitStatus> {
        let history = self.list(&format!("statuses/{commit}")).await.into_iter();
        let latest = history
            .filter(|status| status["context"] == STATUS_NAME)
            .max_by_key(|status| number(&status["id"]))?;
        Some(CommitStatus {
            state: parse_state(&string(&latest["status"]))
                .expect("a state whose effect on a merge is plain"),
            description: string(&latest["description"]),
            link: Some(string(&latest["target_url"])).filter(|link| !link.is_empty()),
        })
    }

    async fn merges(&self, number: u64) -> Vec<String> {
        if self.get(&format!("pulls/{number}")).await["merged"] == false {
            return Vec::new();
        }
        // Unlike the branch, this stays where it was at the merge.
        vec![string(
            &self.get(&format!("git/refs/pull/{number}/head")).await[0]["object"]["sha"],
        )]
    }

    async fn add_webhook(&self, url: &str) {
        let config =
            json!({ "url": url, "content_type": "json", "secret": self.site.webhook_secret });
        let hook = json!({ "type": "gitea", "active": true, "events": ["pull_request", "status"], "config": config });
        self.repo(OWNER, Method::POST, "hooks", hook).await;
    }

    async fn add_oauth_app(&self, redirect: &Url) -> OauthApp {
        let app =
            json!({ "name": "Empanel", "redirect_uris": [redirect], "confidential_client": true });
        let app = self
            .api(OWNER, Method::POST, "user/applications/oauth2", app)
            .await;
        OauthApp {
            client_id: string(&app["client_id"]),
            secret: string(&app["client_secret"]),
        }
    }

    async fn sign_in(&self, who: Who, authorize: &Url) -> Url {
        self.consent(who, authorize).await
    }

    async fn job_token(&self) -> String {
        self.take_job().await
    }

    async fn ci_variables(&self, number: u64) -> HashMap<String, String> {
        self.site
            .ci_variables(number, &self.head(number).await, self.server.folder())
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// The id of the Actions account is negative.
fn number(value: &Value) -> u64 {
    value.as_i64().unwrap().cast_unsigned()
}
