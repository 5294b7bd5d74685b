//! `empanel demo`: the dashboard on a throwaway ledger, filled by the real pipeline and scripted seats.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use gate::{Actor, DecisionRequest, Gate, LabelRequest, NamedCase, NewAccount, Secrets, Submission, ledger::Ledger};
use jiff::{SignedDuration, Timestamp};
use rules::{
    Settings, VerdictKind,
    people::{Decision, Role},
    report::Report,
    scoreboard::Truth,
};
use scripted::{
    Finding, Reply, Seats,
    character::{Change, Character},
};

use super::{Exit, cases, serve, terminal};

const REPOS: [&str; 4] = ["demo/shop", "demo/billing", "demo/tools", "demo/api"];
const DAYS: i64 = 42;
/// In the last two weeks one seat starts to nod, so that the dashboard has something to warn of.
const DRIFT_DAYS: i64 = 14;
const OPERATOR: &str = "demo";

const SEATS: [(&str, Character, &str); 6] = [
    ("scripted-careful", Character::CAREFUL, "voter"),
    ("scripted-drifting", Character::CAREFUL, "voter"),
    ("scripted-steady", Character { finds: 0.6, invents: 0.1, ..Character::CAREFUL }, "voter"),
    ("scripted-inventive", Character::INVENTIVE, "voter"),
    ("scripted-agreeable", Character::AGREEABLE, "voter"),
    ("scripted-dismissive", Character::DISMISSIVE, "trial"),
];

#[derive(Args)]
pub struct Demo {
    /// Loopback only, since the demo has no sign-in
    #[arg(long, value_name = "ADDR", default_value_t = SocketAddr::from((Ipv4Addr::LOCALHOST, 7870)))]
    listen: SocketAddr,
}

impl Demo {
    pub async fn run(self) -> Result<Exit> {
        ensure!(self.listen.ip().is_loopback(), "the demo has no sign-in, so it listens on loopback only");
        let listener = serve::bind(&self.listen.to_string()).await?;
        let (folder, cases) = (tempfile::tempdir()?, cases::starter()?);
        let hours_ago = Arc::new(AtomicI64::new(DAYS * 24));
        let clock = hours_ago.clone();
        let now = move || Timestamp::now() - SignedDuration::from_hours(clock.load(Ordering::Relaxed));
        let gate = Gate::over(Ledger::open(folder.path()).await?.with_clock(Arc::new(now)), Secrets::new(|_| None))?;

        let seats = Seats::start().await;
        let settings = seat(&seats, &cases, &hours_ago)?;
        gate.save_settings(&Actor::Local, &settings, "Seat the scripted panel", None).await?;
        let password = Some(rules::Digest::of(folder.path().as_os_str().as_encoded_bytes()).to_string().into());
        gate.add_account(
            &Actor::Local,
            NewAccount { name: OPERATOR.to_owned(), role: Role::Admin, emails: Vec::new(), password },
        )
        .await?;
        let operator =
            Actor::Person(gate.accounts(&Actor::Local).await?.pop().context("the demo's account is missing")?);

        terminal::note("Running sample changes past scripted seats. No model is called, and nothing is kept.");
        for step in 0..cases.len() {
            // Shuffled, so that every week has both clean and defective changes.
            let reviews = REPOS.iter().enumerate().map(|(offset, repo)| {
                let number = step * REPOS.len() + offset;
                live_through(
                    &gate,
                    &operator,
                    repo,
                    &cases[(step * 13 + offset * 9) % cases.len()],
                    number,
                    step + 3 >= cases.len(),
                )
            });
            hours_ago.store(DAYS * 24 * (cases.len() - 1 - step) as i64 / cases.len() as i64, Ordering::Relaxed);
            futures_util::future::try_join_all(reviews).await?;
            seats.take_log();
        }
        terminal::note(format!("The demo is at http://{}/models", listener.local_addr()?));
        serve::until_stopped(listener, gate, Some(operator)).await
    }
}

fn seat(seats: &Seats, cases: &[NamedCase], hours_ago: &Arc<AtomicI64>) -> Result<Settings> {
    let changes = cases.iter().map(|NamedCase { case, .. }| {
        let defect = case.defect.as_ref().map(|defect| Finding::major(&defect.path, &defect.quote, &defect.claim));
        (format!("> {}\n", case.title), Change { diff: case.diff.clone(), defect })
    });
    let changes: Arc<[_]> = changes.collect();
    let mut toml = "[rule]\ncanary_rate = 0.6\n".to_owned();
    for (model, character, role) in SEATS {
        toml += &seats.seat(model, &format!("role = \"{role}\"\nprice = {{ input = 1, output = 4 }}"));
        let (changes, hours_ago) = (changes.clone(), hours_ago.clone());
        seats.script(model, move |call| {
            let is_drifting = model == "scripted-drifting" && hours_ago.load(Ordering::Relaxed) < DRIFT_DAYS * 24;
            let character = if is_drifting { Character { nods: 0.65, ..character } } else { character };
            // A diff that someone pastes has no known defect.
            let pasted = Change { diff: call.prompt.clone(), defect: None };
            let change =
                changes.iter().find(|(title, _)| call.prompt.contains(title)).map_or(&pasted, |(_, change)| change);
            let occasion = call.prompt.lines().find(|line| line.starts_with("> Sample "));
            Reply::text(&character.answer(call, change, occasion))
        });
    }
    Ok(Settings::parse(&toml)?)
}

/// A change's review, and what people then did about it. Recent ones are left for the visitor.
async fn live_through(
    gate: &Gate,
    operator: &Actor,
    repo: &str,
    case: &NamedCase,
    number: usize,
    is_recent: bool,
) -> gate::Result<()> {
    let mut submission =
        Submission { repo: repo.to_owned(), author: Some(format!("agent-{}", number % 3 + 1)), ..case.submission() };
    submission.background.description = format!("{}\nSample {number} of the demo.", case.case.description).into();
    let Report { id, verdict, findings, .. } = gate.review(submission, None, &|_| {}).await?;
    gate.study(id, true).await?;

    let truth = case.case.truth();
    if verdict == Some(VerdictKind::Block) && (truth == Truth::Clean || is_recent || number.is_multiple_of(5)) {
        gate.appeal(&Actor::Local, id, "The callers already rule this case out, so it cannot happen in practice.")
            .await?;
    } else if verdict != Some(VerdictKind::Hold) {
        let label = LabelRequest {
            truth: Some(truth),
            note: "From the sample's model-made label.".to_owned(),
            ..LabelRequest::default()
        };
        return if number % 5 < 3 && !is_recent { gate.label(operator, id, &label).await } else { Ok(()) };
    }
    let (decision, reason) = match truth {
        Truth::Defective => (Decision::Deny, "The defect is real. Please fix it."),
        Truth::Clean if findings.iter().any(|finding| finding.status.is_open()) => {
            (Decision::Overturn, "The code around it rules this out.")
        }
        Truth::Clean => (Decision::Accept, "Read it myself, and it is fine."),
    };
    if !is_recent {
        gate.decide(operator, id, &DecisionRequest { decision, reason: reason.to_owned(), findings: Vec::new() })
            .await?;
    }
    Ok(())
}
