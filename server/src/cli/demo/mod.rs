//! `empanel demo`: the dashboard on a throwaway ledger, filled by the real pipeline and scripted
//! seats.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use gate::{
    Actor, DecisionRequest, Gate, LabelRequest, NamedCase, NewAccount, Secrets, Submission,
    ledger::Ledger,
};
use jiff::{SignedDuration, Timestamp};
use rules::{
    VerdictKind,
    people::{Account, Decision, Role},
    report::Report,
    scoreboard::Truth,
    settings::Settings,
};
use scripted::{
    Finding, Reply, Seats,
    character::{Change, Character},
};
use secrecy::SecretString;

use super::{Data, Exit, cases, serve, terminal};

mod false_block;
mod patched;
mod teams;

const REPOS: [&str; 3] = ["demo/shop", "demo/billing", "demo/api"];
const DAYS: i64 = 42;
/// These are left for [`teams`].
const LAST_HOURS: i64 = 3;
/// At each step every repository has a change: enough to earn every label, and few enough to start
/// quickly.
const STEPS: usize = 16;
/// The last runs are left for the visitor to decide.
const UNDECIDED: usize = 6;
/// In the last two weeks one seat starts to nod, so that the dashboard has something to warn of.
const DRIFT_DAYS: i64 = 14;
const MOST_EXTRA_DRILLS: usize = 30;
const AUTHORS: usize = 4;
const OPERATOR: &str = "demo";
const ROUTINE: &str = "Raise the build number";

const SEATS: [(&str, Character, &str); 6] = [
    ("scripted-careful", Character::CAREFUL, "voter"),
    (
        "scripted-drifting",
        Character {
            finds: 0.95,
            invents: 0.12,
            ..Character::CAREFUL
        },
        "voter",
    ),
    (
        "scripted-steady",
        Character {
            finds: 0.6,
            invents: 0.1,
            ..Character::CAREFUL
        },
        "voter",
    ),
    ("scripted-inventive", Character::INVENTIVE, "voter"),
    ("scripted-agreeable", Character::AGREEABLE, "voter"),
    (
        "scripted-dismissive",
        Character {
            denies: 1.0,
            ..Character::DISMISSIVE
        },
        "trial",
    ),
];

#[derive(Args)]
pub struct Demo {
    /// Loopback only, since the demo has no sign-in
    #[arg(long, value_name = "ADDR", default_value_t = SocketAddr::from((Ipv4Addr::LOCALHOST, 7870)))]
    listen: SocketAddr,
}

impl Demo {
    pub async fn run(self, _: &Data) -> Result<Exit> {
        ensure!(
            self.listen.ip().is_loopback(),
            "the demo has no sign-in, so it listens on loopback only"
        );
        let listener = serve::bind(&self.listen.to_string()).await?;
        let (folder, cases) = (tempfile::tempdir()?, cases::starter()?);
        let hours_ago = Arc::new(AtomicI64::new(LAST_HOURS + DAYS * 24));
        let clock = hours_ago.clone();
        let now =
            move || Timestamp::now() - SignedDuration::from_hours(clock.load(Ordering::Relaxed));
        let gate = Gate::over(
            Ledger::open(folder.path()).await?.with_clock(Arc::new(now)),
            Secrets::new(|_| None),
        )?;

        let seats = Seats::start().await;
        let settings = seat(&seats, &cases, &hours_ago)?;
        gate.settings
            .save(&Actor::Local, &settings, "Seat the scripted panel", None)
            .await?;
        let password = Some(
            rules::Digest::of(folder.path().as_os_str().as_encoded_bytes())
                .to_string()
                .into(),
        );
        let operator =
            Actor::Person(hire(&gate, OPERATOR.to_owned(), Role::Admin, password).await?);
        let mut authors = Vec::new();
        for number in 1..=AUTHORS {
            authors.push(Actor::Token(
                hire(&gate, format!("agent-{number}"), Role::Service, None).await?,
            ));
        }

        terminal::note(
            "Running sample changes past scripted seats. No model is called, and nothing is kept.",
        );
        // Shuffled, so that every week has both clean and defective changes.
        let live = |number: usize| {
            live_through(
                &gate,
                [&authors[number % AUTHORS], &operator],
                &cases[number * 13 % cases.len()],
                number,
            )
        };
        for step in 0..STEPS {
            hours_ago.store(
                LAST_HOURS + DAYS * 24 * (STEPS - 1 - step) as i64 / STEPS as i64,
                Ordering::Relaxed,
            );
            futures_util::future::try_join_all((step * REPOS.len()..).take(REPOS.len()).map(live))
                .await?;
            seats.take_log();
            // Early enough that any routine changes stay off the history's first screen.
            if step == STEPS * 2 / 3 {
                ensure_spot_check(&gate, &operator).await?;
                false_block::show(&gate, [&authors[0], &operator]).await?;
            }
        }
        teams::show(&gate, &operator, &hours_ago).await?;
        patched::show(&gate, &authors[0]).await?;
        // Canaries are drawn by chance, and too few recent ones would leave the fall in doubt.
        for _ in 0..MOST_EXTRA_DRILLS {
            if !gate.study.falling_kills(&operator).await?.is_empty() {
                break;
            }
            gate.study.drill(&operator, None, false).await?;
        }
        terminal::note(format!(
            "The demo is at http://{}/models",
            listener.local_addr()?
        ));
        serve::until_stopped(listener, gate, Some(operator)).await
    }
}

async fn hire(
    gate: &Gate,
    name: String,
    role: Role,
    password: Option<SecretString>,
) -> Result<Account> {
    gate.people
        .add_account(
            &Actor::Local,
            NewAccount {
                name: name.clone(),
                role,
                emails: Vec::new(),
                password,
            },
        )
        .await?;
    let accounts = gate.people.accounts(&Actor::Local).await?;
    accounts
        .into_iter()
        .find(|account| account.name == name)
        .context("a new account is missing")
}

fn seat(seats: &Seats, cases: &[NamedCase], hours_ago: &Arc<AtomicI64>) -> Result<Settings> {
    let changes = cases.iter().map(|NamedCase { case, .. }| {
        let defect = case
            .defect
            .as_ref()
            .map(|defect| Finding::major(&defect.path, &defect.quote, &defect.claim));
        (
            format!("> {}\n", case.title),
            Change {
                diff: case.diff.clone(),
                defect,
            },
        )
    });
    let misread = (false_block::TITLE.to_owned(), false_block::change());
    let patched = (patched::TITLE.to_owned(), patched::change());
    let changes: Arc<[_]> = changes.chain([misread, patched]).collect();
    // Every run is drilled, so that the labels do not rest on a lucky sample.
    let mut toml = "[rule]\ncanary_rate = 1.0\n[budget]\nmonthly_usd = 25\n".to_owned();
    for (model, character, role) in SEATS {
        toml += &seats.seat(
            model,
            &format!("role = \"{role}\"\nprice = {{ input = 1, output = 4 }}"),
        );
        let (changes, hours_ago) = (changes.clone(), hours_ago.clone());
        seats.script(model, move |call| {
            let is_drifting =
                model == "scripted-drifting" && hours_ago.load(Ordering::Relaxed) < DRIFT_DAYS * 24;
            let character = if call.prompt.contains(patched::TITLE) {
                patched::UNERRING
            } else if call.prompt.contains(ROUTINE) {
                Character {
                    invents: 0.0,
                    hallucinates: 0.0,
                    babbles: 0.0,
                    ..character
                }
            } else if is_drifting {
                Character {
                    nods: 1.0,
                    ..character
                }
            } else {
                character
            };
            // A diff that someone pastes has no known defect.
            let pasted = Change {
                diff: call.prompt.clone(),
                defect: None,
            };
            let change = changes
                .iter()
                .find(|(title, _)| call.prompt.contains(title))
                .map_or(&pasted, |(_, change)| change);
            let occasion = call
                .prompt
                .lines()
                .find(|line| line.starts_with("> Sample "));
            Reply::text(&character.answer(call, change, occasion))
        });
    }
    Ok(Settings::parse(&toml)?)
}

/// Spot checks are drawn by chance, and now and then a history this short has none.
async fn ensure_spot_check(gate: &Gate, operator: &Actor) -> gate::Result<()> {
    let mut build = 0;
    while gate.decisions.spot_checks(operator).await?.is_empty() {
        build += 1;
        gate.reviews.review(routine(build), None, &|_| {}).await?;
    }
    Ok(())
}

/// A change that every seat passes, so that it adds no dissent and no hold.
fn routine(build: u32) -> Submission {
    let diff = format!(
        "--- a/build.py\n+++ b/build.py\n@@ -1 +1 @@\n-BUILD_NUMBER = {}\n+BUILD_NUMBER = {build}\n",
        build - 1
    );
    let mut submission = Submission {
        repo: REPOS[0].to_owned(),
        diff: diff.into(),
        ..Submission::default()
    };
    submission.background.title = ROUTINE.into();
    submission
}

/// A change's review, and what people then did about it.
async fn live_through(
    gate: &Gate,
    [author, operator]: [&Actor; 2],
    case: &NamedCase,
    number: usize,
) -> gate::Result<()> {
    let mut submission = Submission {
        repo: REPOS[number % REPOS.len()].to_owned(),
        author: author.name().map(str::to_owned),
        ..case.submission()
    };
    submission.background.description =
        format!("{}\nSample {number} of the demo.", case.case.description).into();
    let Report {
        id,
        verdict,
        findings,
        ..
    } = gate.reviews.review(submission, None, &|_| {}).await?;
    gate.study.after_verdict(id, true).await?;
    let is_recent = number + UNDECIDED >= STEPS * REPOS.len();
    if !is_recent
        && gate
            .decisions
            .spot_checks(operator)
            .await?
            .iter()
            .any(|run| run.id == id)
    {
        return Ok(());
    }

    let truth = case.case.truth();
    if verdict == Some(VerdictKind::Block)
        && (truth == Truth::Clean || is_recent || number.is_multiple_of(5))
    {
        gate.decisions
            .appeal(
                author,
                id,
                "The callers already rule this case out, so it cannot happen in practice.",
            )
            .await?;
    } else if verdict != Some(VerdictKind::Hold) {
        let label = LabelRequest {
            truth: Some(truth),
            note: "From the starter case, which is model-labelled.".to_owned(),
            ..LabelRequest::default()
        };
        if !is_recent {
            gate.decisions.label(operator, id, &label).await?;
        }
        return Ok(());
    }
    let (decision, reason) = match truth {
        Truth::Defective => (Decision::Deny, "The defect is real. Please fix it."),
        Truth::Clean if findings.iter().any(|finding| finding.status.is_open()) => {
            (Decision::Overturn, "The code around it rules this out.")
        }
        Truth::Clean => (Decision::Approve, "Read it myself, and it is fine."),
    };
    if !is_recent {
        gate.decisions
            .decide(
                operator,
                id,
                &DecisionRequest {
                    decision,
                    reason: reason.to_owned(),
                    findings: Vec::new(),
                },
            )
            .await?;
    }
    Ok(())
}
