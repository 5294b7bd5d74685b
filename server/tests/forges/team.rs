//! A team whose server watches the stage's repository. Its scripted seats object to
//! [`crate::changes::flawed`].

use std::path::PathBuf;

use forge::{CheckState, CommitStatus};
use reqwest::{RequestBuilder, header::COOKIE};
use scripted::{sample, script};
use serde_json::{Value, json};
use test_forges::{Fake, Stage, Who};
use tokio::process::{Child, Command};

use crate::machine::{Machine, NO_DRILLS, PASSWORD, VOTERS, answer, eventually, set_cookie};

/// Polls come too seldom to hide a delivery that was not acted on.
pub const WEBHOOKS: &str = "webhook_secret_env = 'HOOK_SECRET'\npoll_secs = 3600";
pub const POLLING: &str = "poll_secs = 1";

pub struct Team {
    pub server: Child,
    pub url: String,
    pub machine: Machine,
    pub stage: Box<dyn Stage>,
    pub token: String,
    pub http: reqwest::Client,
}

impl Team {
    /// `hearing` is [`WEBHOOKS`] or [`POLLING`].
    pub async fn start(stage: Box<dyn Stage>, mode: &str, hearing: &str) -> Self {
        let machine = Machine::bare().await;
        machine
            .seats
            .script_all(script::objects_to(sample::injection()));
        let token = machine.hire("reader", "service").await;
        let (server, url) = serve(
            command(&machine, &*stage, "serve --listen 127.0.0.1:0"),
            machine.path("log"),
        )
        .await;
        let team = Self {
            server,
            url,
            machine,
            stage,
            token,
            http: test_forges::http(),
        };
        team.configure(mode, hearing).await;
        if hearing == WEBHOOKS {
            team.stage.add_webhook(&team.hook()).await;
        }
        team
    }

    pub async fn configure(&self, mode: &str, more: &str) {
        let (site, seats, public) = (
            self.stage.site(),
            self.machine.seats.settings(&VOTERS),
            &self.url,
        );
        let (repo, kind, url) = (&site.repo, site.settings.kind, &site.settings.url);
        let settings = format!(
            "{NO_DRILLS}{seats}[server]\npublic_url = '{public}'\n[[repo]]\nforge = '{kind}'\nname = '{repo}'\nmode = '{mode}'\n\
             [[forge]]\nname = '{kind}'\nkind = '{kind}'\nurl = '{url}'\ntoken_env = 'FORGE_TOKEN'\n{more}\n"
        );
        self.machine
            .pipe(&settings, "settings import -")
            .await
            .exits(0);
    }

    /// Stores the settings again, with `from` replaced.
    pub async fn amend(&self, from: &str, to: &str) {
        let settings = self.machine.run("settings export").await.out;
        assert!(settings.contains(from), "{settings}");
        self.machine
            .pipe(&settings.replace(from, to), "settings import -")
            .await
            .exits(0);
    }

    pub fn command(&self, arguments: &str) -> Command {
        command(&self.machine, &*self.stage, arguments)
    }

    /// Gives the server no time to tidy up. It comes back at another address.
    pub async fn kill(&mut self) {
        self.server.kill().await.unwrap();
    }

    pub async fn revive(&mut self, secret: &str) {
        self.revive_with("OAUTH_SECRET", secret).await;
    }

    pub async fn revive_with(&mut self, variable: &str, value: &str) {
        let mut command = self.command("serve --listen 127.0.0.1:0");
        command.env(variable, value);
        (self.server, self.url) = serve(command, self.machine.path("log")).await;
    }

    pub fn fake(&self) -> &Fake {
        self.stage.fake().unwrap()
    }

    pub fn hook(&self) -> String {
        format!("{}/webhooks/{}", self.url, self.stage.site().settings.name)
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.http.get(format!("{}{path}", self.url))
    }

    /// Newest first.
    pub async fn runs(&self) -> Vec<Value> {
        answer(self.get("/api/v1/runs?limit=200").bearer_auth(&self.token))
            .await
            .1["runs"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Waits until the newest run is as wanted.
    pub async fn run(&self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(what, async || {
            self.runs().await.into_iter().next().filter(&is_wanted)
        })
        .await
    }

    pub async fn verdict_on(&self, head: &str) -> Value {
        self.run("a verdict on the head", |run| {
            run["pull"]["head"] == head && run["state"] == "done"
        })
        .await
    }

    pub async fn turns(&self, head: &str, state: CheckState) -> CommitStatus {
        let look = async || {
            self.stage
                .status_on(head)
                .await
                .filter(|status| status.state == state)
        };
        eventually(&format!("the status {state:?}"), look).await
    }

    /// Waits for a status whose description has `words`.
    pub async fn status_says(&self, head: &str, words: &str) -> CommitStatus {
        let look = async || {
            self.stage
                .status_on(head)
                .await
                .filter(|status| status.description.contains(words))
        };
        eventually(&format!("a status with `{words}`"), look).await
    }

    /// Waits until a comment of Empanel's in the conversation has `words`.
    pub async fn says(&self, number: u64, words: &str) {
        let look = async || (self.times_said(number, words).await > 0).then_some(());
        eventually(&format!("a comment with `{words}`"), look).await;
    }

    pub async fn times_said(&self, number: u64, words: &str) -> usize {
        let gate = self.stage.site().user(Who::Gate).id;
        let comments = self.stage.comments(number).await;
        comments
            .iter()
            .filter(|said| said.author == gate && said.body.contains(words))
            .count()
    }

    /// Waits until the first thread on a line opens with `heading`, and returns its first comment.
    pub async fn thread_opens_with(&self, number: u64, heading: &str) -> String {
        let look = async || {
            let first = self
                .stage
                .inline_comments(number)
                .await
                .into_iter()
                .next()?;
            first
                .body
                .starts_with(&format!("**{heading}"))
                .then_some(first.body)
        };
        eventually(&format!("a thread that opens with `{heading}`"), look).await
    }

    /// Waits for the merge to be recorded, and gives the head at each time that the forge merged.
    pub async fn merged(&self, number: u64) -> Vec<String> {
        self.run("the merge", |run| run["pull"]["ending"] == "merged")
            .await;
        self.stage.merges(number).await
    }

    pub async fn has_metric(&self, line: &str) -> bool {
        let metrics = self
            .get("/metrics")
            .bearer_auth(&self.token)
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        metrics.lines().any(|found| found == line)
    }

    /// Waits until no job is left but the next poll.
    pub async fn idle(&self) {
        eventually("an idle server", async || {
            self.has_metric("empanel_jobs 1").await.then_some(())
        })
        .await;
    }

    /// Waits for the fake to be asked `times` more for a path with this ending.
    pub async fn asks(&self, ending: &str, times: usize) {
        let count = || {
            self.fake()
                .requests()
                .iter()
                .filter(|request| request.ends_with(ending))
                .count()
        };
        let wanted = count() + times;
        eventually(ending, async || (count() >= wanted).then_some(())).await;
    }

    /// Waits until a server that polls the fake GitHub has done all that it will about what is
    /// there now.
    pub async fn caught_up(&self) {
        self.asks("/pulls", 2).await;
        self.idle().await;
    }

    /// Adds an operator, who is `who` on the forge.
    pub async fn hire(&self, name: &str, who: Option<Who>) {
        let site = self.stage.site();
        self.machine
            .pipe(
                PASSWORD,
                &format!("user add {name} --role operator --email {name}@example.test"),
            )
            .await
            .exits(0);
        if let Some(who) = who {
            self.machine
                .run(&format!(
                    "user add-identity {name} {} {}",
                    site.settings.name,
                    site.user(who).id
                ))
                .await
                .exits(0);
        }
    }

    /// The `Cookie` header of a new sign-in.
    pub async fn cookie(&self, name: &str) -> String {
        let credentials = json!({"username": name, "password": PASSWORD});
        let cookie = set_cookie(
            self.http
                .post(format!("{}/api/v1/session", self.url))
                .json(&credentials),
        )
        .await;
        cookie.split(';').next().unwrap().to_owned()
    }

    /// Waits until the page has `words`, and gives all of it.
    pub async fn page_with(&self, cookie: &str, path: &str, words: &str) -> String {
        let look = async || {
            let page = self.get(path).header(COOKIE, cookie).send().await.unwrap();
            Some(page.text().await.unwrap()).filter(|page| page.contains(words))
        };
        eventually(&format!("`{words}` on {path}"), look).await
    }

    /// Sends a form of the dashboard, and gives the status.
    pub async fn submit(&self, cookie: &str, path: &str, form: &'static str) -> u16 {
        let request = self
            .http
            .post(format!("{}{path}", self.url))
            .header(COOKIE, cookie);
        answer(
            request
                .header("content-type", "application/x-www-form-urlencoded")
                .body(form),
        )
        .await
        .0
    }

    /// Tries to accept the run's findings. Gives the refusal, if there is one.
    pub async fn accept(&self, name: &str, run: &Value) -> Result<(), String> {
        let request = self
            .http
            .post(format!("{}/api/v1/runs/{}/decision", self.url, run["id"]));
        let request =
            request.json(&json!({"decision": "accept", "reason": "Only staff reach this query"}));
        match answer(request.header(COOKIE, self.cookie(name).await)).await {
            (200, _) => Ok(()),
            (_, body) => Err(body["error"]["message"].to_string()),
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{}",
                std::fs::read_to_string(self.machine.path("log")).unwrap_or_default()
            );
        }
    }
}

fn command(machine: &Machine, stage: &dyn Stage, arguments: &str) -> Command {
    let mut command = machine.command(arguments);
    command
        .env("FORGE_TOKEN", &stage.site().token)
        .env("HOOK_SECRET", &stage.site().webhook_secret);
    command
}

async fn serve(mut command: Command, log: PathBuf) -> (Child, String) {
    let child = command
        .stderr(std::fs::File::create(&log).unwrap())
        .spawn()
        .unwrap();
    let address = async || {
        let log = std::fs::read_to_string(&log).unwrap();
        Some(
            log.split_once("listening on ")?
                .1
                .split_once(char::is_whitespace)?
                .0
                .to_owned(),
        )
    };
    (child, eventually("the server listen", address).await)
}
