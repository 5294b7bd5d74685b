//! One team's gate: a fresh ledger, three scripted voters named a, b and c, and a clock that moves
//! only when told to.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use empanel_gate::{Actor, DecisionRequest, Gate, NewAccount, Result, Secrets, Submission};
use jiff::Timestamp;
use ledger::Ledger;
use rules::{
    Fraction, RunId, VerdictKind,
    change::Background,
    people::{Decision, Role},
    report::{Report, RunState},
    settings::Settings,
};
use scripted::{Seats, sample, script};
use sqlx::{AssertSqlSafe, ConnectOptions, SqliteConnection, sqlite::SqliteConnectOptions};
use tempfile::TempDir;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

pub const VOTERS: [&str; 3] = ["a", "b", "c"];
pub const PASSWORD: &str = "correct horse battery";
pub const DAY: i64 = 86_400;
/// The log of a review that finds nothing.
pub const CLEAN_REVIEW: [&str; 5] = ["audit:a", "review:a", "review:b", "review:c", "summary:a"];

pub struct Team {
    pub gate: Gate,
    pub ledger: Ledger,
    pub seats: Seats,
    seconds: Arc<AtomicI64>,
    secrets: Secrets,
    folder: TempDir,
}

/// A running executor. Dropping it is a crash: nothing is handed back.
pub struct Executor {
    stop: CancellationToken,
    task: AbortOnDropHandle<()>,
}

impl Executor {
    pub fn ask_to_stop(&self) {
        self.stop.cancel();
    }

    pub async fn stop(self) {
        self.ask_to_stop();
        self.task.await.unwrap();
    }
}

/// A revision of the change `key`.
pub fn change(key: &str, diff: impl Into<Vec<u8>>) -> Submission {
    let background = Background {
        title: "List a customer's orders".into(),
        ..Default::default()
    };
    Submission {
        repo: "shop".into(),
        change: Some(key.into()),
        diff: diff.into(),
        background,
        ..Default::default()
    }
}

pub fn request(decision: Decision) -> DecisionRequest {
    DecisionRequest {
        decision,
        reason: "I read the code".into(),
        findings: Vec::new(),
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
    tokio::time::timeout(Duration::from_secs(60), search)
        .await
        .unwrap_or_else(|_| panic!("never saw {what}"))
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("it was allowed").to_string();
    assert!(message.contains(words), "expected `{words}` in `{message}`");
}

impl Team {
    pub async fn new() -> Self {
        Self::with_secrets(Secrets::new(|_| None)).await
    }

    pub async fn with_secrets(secrets: Secrets) -> Self {
        let (folder, seats) = (tempfile::tempdir().unwrap(), Seats::start().await);
        let noon: Timestamp = "2026-03-02T12:00:00Z".parse().unwrap();
        let seconds = Arc::new(AtomicI64::new(noon.as_second()));
        let ledger = open(folder.path(), &seconds).await;
        let gate = Gate::over(ledger.clone(), secrets.clone()).unwrap();
        let team = Self {
            gate,
            ledger,
            seats,
            seconds,
            secrets,
            folder,
        };
        team.configure("").await;
        team
    }

    /// A team whose voters all object to the sample's defect.
    pub async fn watchful() -> Self {
        let team = Self::new().await;
        team.seats
            .script_all(script::objects_to(sample::injection()));
        team
    }

    /// The gate of another process that shares the ledger.
    pub async fn other_process(&self) -> Gate {
        Gate::over(
            open(self.folder.path(), &self.seconds).await,
            self.secrets.clone(),
        )
        .unwrap()
    }

    pub async fn restart(&mut self) {
        self.gate = self.other_process().await;
    }

    pub fn serve(&self) -> Executor {
        let (gate, stop) = (self.gate.clone(), CancellationToken::new());
        let stopped = stop.clone();
        Executor {
            stop,
            task: AbortOnDropHandle::new(tokio::spawn(
                async move { gate.executor.run(stopped).await },
            )),
        }
    }

    pub fn pass_seconds(&self, seconds: i64) {
        self.seconds.fetch_add(seconds, Ordering::SeqCst);
    }

    /// The three voters, followed by `tables`.
    pub fn settings(&self, tables: &str) -> Settings {
        without_drills(Settings::parse(&(self.seats.settings(&VOTERS) + tables)).unwrap())
    }

    pub async fn configure(&self, tables: &str) -> i64 {
        self.save(&self.settings(tables)).await
    }

    /// Saves `draft` as an edit of the version `based_on`, over a question that must have `words`.
    pub async fn insist(&self, based_on: i64, draft: &Settings, words: &str) {
        let apply = |consent| {
            let edit = empanel_gate::Edit {
                draft,
                reason: "Mine",
                based_on,
                consent,
            };
            self.gate.settings.apply(&Actor::Local, edit)
        };
        apply(asked(apply(None).await, words)).await.unwrap();
    }

    pub async fn save(&self, settings: &Settings) -> i64 {
        let settings = without_drills(settings.clone());
        self.gate
            .settings
            .save(&Actor::Local, &settings, "For this story", None)
            .await
            .unwrap()
    }

    /// Adds an account with the address NAME@example.com, and acts as it: signed in, or by token
    /// for a service.
    pub async fn hire(&self, name: &str, role: Role) -> Actor {
        let password = (role != Role::Service).then(|| PASSWORD.into());
        let account = NewAccount {
            name: name.into(),
            role,
            emails: vec![format!("{name}@example.com")],
            password,
        };
        self.gate
            .people
            .add_account(&Actor::Local, account)
            .await
            .unwrap();
        let account = self
            .ledger
            .read()
            .await
            .unwrap()
            .account(name)
            .await
            .unwrap()
            .unwrap();
        if role == Role::Service {
            Actor::Token(account)
        } else {
            Actor::Person(account)
        }
    }

    /// Reviews as the command line does, with no executor.
    pub async fn review(&self, submission: Submission) -> Report {
        self.gate
            .reviews
            .review(submission, None, &|_| {})
            .await
            .unwrap()
    }

    pub async fn submit(&self, submission: Submission) -> RunId {
        self.gate
            .reviews
            .submit(&Actor::Local, submission)
            .await
            .unwrap()
    }

    /// Submits as `actor`, and waits for an executor to finish the run.
    pub async fn review_as(&self, actor: &Actor, submission: Submission) -> Report {
        self.finished(self.gate.reviews.submit(actor, submission).await.unwrap())
            .await
    }

    /// A blocked run of the sample, from a watchful team.
    pub async fn blocked(&self, key: &str) -> Report {
        let report = self.review(change(key, sample::diff())).await;
        assert_eq!(report.verdict, Some(VerdictKind::Block));
        report
    }

    pub async fn report(&self, run: RunId) -> Report {
        self.gate.runs.report(&Actor::Local, run).await.unwrap()
    }

    pub async fn finished(&self, run: RunId) -> Report {
        let is_over = |report: &Report| matches!(report.state, RunState::Done | RunState::Failed);
        eventually("the run end", async || {
            self.gate
                .runs
                .report(&Actor::Local, run)
                .await
                .ok()
                .filter(is_over)
        })
        .await
    }

    /// Waits until the run has recorded this many calls of its own.
    pub async fn until_recorded(&self, run: RunId, calls: u64) {
        eventually("the answers recorded", async || {
            (self.report(run).await.usage.calls >= calls).then_some(())
        })
        .await;
    }

    pub async fn until_idle(&self) {
        eventually("the queue empty", async || {
            (self.number("SELECT count(*) FROM job").await == 0).then_some(())
        })
        .await;
    }

    /// What `verify` finds wrong.
    pub async fn problems(&self) -> Vec<String> {
        self.gate
            .upkeep
            .verify(&Actor::Local)
            .await
            .unwrap()
            .problems
    }

    pub async fn assert_intact(&self) {
        assert_eq!(self.problems().await, [""; 0]);
    }

    pub fn file(&self) -> PathBuf {
        self.folder.path().join(Ledger::FILE_NAME)
    }

    /// Goes round the gate, with SQLite's defaults, as anyone with the file could.
    pub async fn sql(&self, statements: &str) -> sqlx::Result<()> {
        sqlx::raw_sql(AssertSqlSafe(statements))
            .execute(&mut self.connect().await)
            .await
            .map(drop)
    }

    pub async fn number(&self, query: &str) -> i64 {
        sqlx::query_scalar(AssertSqlSafe(query))
            .fetch_one(&mut self.connect().await)
            .await
            .unwrap()
    }

    async fn connect(&self) -> SqliteConnection {
        let options = SqliteConnectOptions::new()
            .filename(self.file())
            .foreign_keys(false);
        options
            .busy_timeout(Duration::from_secs(60))
            .connect()
            .await
            .unwrap()
    }
}

/// Unless a story asks for them. They are drawn at random, and would add to the calls that it
/// counts.
fn without_drills(mut settings: Settings) -> Settings {
    settings
        .rule
        .canary_rate
        .get_or_insert(Fraction::percent(0));
    settings
}

async fn open(folder: &Path, seconds: &Arc<AtomicI64>) -> Ledger {
    let seconds = seconds.clone();
    let clock = move || Timestamp::from_second(seconds.load(Ordering::SeqCst)).unwrap();
    Ledger::open(folder)
        .await
        .unwrap()
        .with_clock(Arc::new(clock))
}

/// Asserts that a save was refused with a question that has `words`, and gives the yes to it.
#[track_caller]
pub fn asked(result: empanel_gate::Result<i64>, words: &str) -> Option<rules::settings::Consent> {
    match result {
        Err(empanel_gate::Error::Unconfirmed { question, consent }) if question.contains(words) => {
            Some(consent)
        }
        other => panic!("expected a question with `{words}`, not {other:?}"),
    }
}
