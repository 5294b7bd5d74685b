//! A machine with Empanel on it: an empty working folder, a data folder, and three scripted voters.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use reqwest::{Method, RequestBuilder, header::SET_COOKIE, redirect::Policy};
use scripted::Seats;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

pub const VOTERS: [&str; 3] = ["a", "b", "c"];
pub const SERVE: &str = "serve --listen 127.0.0.1:0";
pub const PASSWORD: &str = "correct horse battery";
/// Drills are drawn at random, and would add to the calls that a test counts.
pub const NO_DRILLS: &str = "[rule]\ncanary_rate = 0\n";

pub struct Machine {
    pub seats: Seats,
    folder: TempDir,
}

/// What a command left behind.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    /// Standard output, if the command exited with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &str {
        assert_eq!(self.code, Some(code), "{self:#?}");
        &self.out
    }

    /// The command could not start, and said why on standard error alone.
    #[track_caller]
    pub fn assert_refused(&self, words: &str) {
        assert!(
            self.exits(2).is_empty() && self.err.contains(words),
            "expected `{words}`: {self:#?}"
        );
    }
}

impl Machine {
    /// Nothing is stored yet, and `panel.toml` seats the voters.
    pub async fn bare() -> Self {
        let machine = Self {
            seats: Seats::start().await,
            folder: tempfile::tempdir().unwrap(),
        };
        machine.write(
            "panel.toml",
            NO_DRILLS.to_owned() + &machine.seats.settings(&VOTERS),
        );
        machine
    }

    pub async fn new() -> Self {
        let machine = Self::bare().await;
        machine.run("settings import panel.toml").await.exits(0);
        machine
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Nothing of the developer's own environment reaches it but the PATH.
    pub fn program(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.folder.path())
            .kill_on_drop(true);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("EMPANEL_DATA", self.path("data"));
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.program(&binary(), arguments)
    }

    pub async fn run(&self, arguments: &str) -> Ran {
        self.pipe("", arguments).await
    }

    pub async fn pipe(&self, input: &str, arguments: &str) -> Ran {
        finish(&mut self.command(arguments), input).await
    }

    /// Adds an account with the address NAME@example.com, and returns a token for it.
    pub async fn hire(&self, name: &str, role: &str) -> String {
        self.pipe(
            PASSWORD,
            &format!("user add {name} --role {role} --email {name}@example.com"),
        )
        .await
        .exits(0);
        self.run(&format!("token create {name}"))
            .await
            .exits(0)
            .trim_end()
            .to_owned()
    }

    pub async fn serve(&self) -> Server {
        self.serve_with(&mut self.command(SERVE)).await
    }

    /// `command` is [`SERVE`], with whatever else it needs.
    pub async fn serve_with(&self, command: &mut Command) -> Server {
        let log = self.path("serve.log");
        let child = command
            .stderr(std::fs::File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let url = eventually("the server listen", async || {
            word_after(&log, "listening on ")
        })
        .await;
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .tls_certs_only([])
            .build()
            .unwrap();
        Server {
            url,
            log,
            http,
            child,
        }
    }
}

/// `EMPANEL` names another build, such as an optimised or an older one.
pub fn binary() -> String {
    std::env::var("EMPANEL").unwrap_or(env!("CARGO_BIN_EXE_empanel").to_owned())
}

pub async fn finish(command: &mut Command, input: &str) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // A command may exit without reading all of its input.
    let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
    let output = tokio::join!(feed, child.wait_with_output()).1.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

/// Waits for `look` to find something.
pub async fn eventually<T>(what: &str, look: impl AsyncFn() -> Option<T>) -> T {
    let search = async {
        loop {
            match look().await {
                Some(found) => break found,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(120), search)
        .await
        .unwrap_or_else(|_| panic!("never saw {what}"))
}

fn word_after(log: &Path, words: &str) -> Option<String> {
    let log = std::fs::read_to_string(log).unwrap();
    Some(
        log.split_once(words)?
            .1
            .split_once(char::is_whitespace)?
            .0
            .to_owned(),
    )
}

/// A running `serve`, killed when it is dropped.
pub struct Server {
    pub url: String,
    log: PathBuf,
    http: reqwest::Client,
    child: Child,
}

impl Server {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str, body: Value) -> RequestBuilder {
        self.request(Method::POST, path).json(&body)
    }

    pub fn sign_in(&self, name: &str) -> RequestBuilder {
        self.post(
            "/api/v1/session",
            json!({"username": name, "password": PASSWORD}),
        )
    }

    /// The `Cookie` header of a new session.
    pub async fn session(&self, name: &str) -> String {
        set_cookie(self.sign_in(name))
            .await
            .split(';')
            .next()
            .unwrap()
            .to_owned()
    }

    /// Returns the run's path.
    pub async fn submit(&self, token: &str, diff: &str) -> String {
        let request = self.post("/api/v1/reviews", json!({"repo": "shop", "diff": diff}));
        let (status, body) = answer(request.bearer_auth(token)).await;
        assert_eq!(status, 202, "{body}");
        format!("/api/v1/runs/{}", body["id"])
    }

    pub async fn finished(&self, token: &str, run: &str) -> Value {
        let report = async || answer(self.get(run).bearer_auth(token)).await.1;
        eventually("a verdict", async || {
            Some(report().await).filter(|report| report["state"] == "done")
        })
        .await
    }

    /// Waits for the log to have `words`, and returns the word after them.
    pub async fn logs(&self, words: &str) -> String {
        eventually(words, async || word_after(&self.log, words)).await
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().unwrap().cast_signed())
    }

    pub fn terminate(&self) {
        self.signal(Signal::SIGTERM);
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    pub async fn exit_code(mut self) -> Option<i32> {
        self.child.wait().await.unwrap().code()
    }
}

/// The status, and the body if it is JSON.
pub async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (
        response.status().as_u16(),
        response.json().await.unwrap_or_default(),
    )
}

pub async fn status(request: RequestBuilder) -> u16 {
    answer(request).await.0
}

pub async fn set_cookie(request: RequestBuilder) -> String {
    request.send().await.unwrap().headers()[SET_COOKIE]
        .to_str()
        .unwrap()
        .to_owned()
}
