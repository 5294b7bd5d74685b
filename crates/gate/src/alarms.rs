//! What needs an admin now: a failing seat or forge, a budget that is nearly spent, or a breach of the gate.

use std::time::Duration;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use ledger::{Event, FailingSeat, Reader, Task, Tx, View};
use rules::{
    RunId,
    change::Subject,
    counted, one_line,
    pull::{Problem, Trouble},
    reading::FailureCause,
    settings::{Budget, Mode, Settings},
};
use serde::Serialize;

use crate::{Result, queue::tasks, stored};

/// A forge, or a seat's replies, that fail less often in a row than this have only stumbled.
const OUTAGE_TIMES: u32 = 3;
const NEARLY_SPENT: f64 = 0.8;
/// How long a breach of the gate is shown.
const BREACH_SHOWN: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForgeProblem {
    pub repo: String,
    /// The names of the entry that watches it, and of its forge, in the settings.
    pub entry: String,
    pub forge: String,
    /// The pull request, unless it is the whole repository's.
    pub number: Option<u64>,
    pub trouble: Trouble,
    pub detail: String,
    pub remedy: String,
    pub since: Timestamp,
}

/// Of a seat, a budget or a breach.
#[derive(Debug, Clone, PartialEq)]
pub struct Alarm {
    pub about: Concern,
    pub headline: String,
    pub since: Timestamp,
    /// The last error, or what happens next.
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Concern {
    /// Its model.
    Seat(String),
    /// Its key.
    Budget(&'static str),
    /// Changes wait for room in some budget.
    BudgetHolds,
    /// Someone forged the status of this run's head, or merged it around the gate.
    Breach(RunId),
}

#[derive(Debug, Clone, PartialEq, Serialize, utoipa::ToSchema)]
pub struct BudgetUse {
    /// Its key in the settings.
    pub budget: &'static str,
    pub spent: f64,
    pub limit: f64,
    #[serde(skip)]
    pub since: Timestamp,
}

impl BudgetUse {
    pub fn share(&self) -> f64 {
        if self.limit > 0.0 {
            self.spent / self.limit
        } else {
            1.0
        }
    }
}

pub(crate) async fn budget_use(view: &mut View, budget: &Budget) -> Result<Vec<BudgetUse>> {
    if *budget == Budget::default() {
        return Ok(Vec::new());
    }
    let today = view.spent_today("").await?.all;
    let month = today.usd + view.spent_earlier_this_month().await?;
    let date = view.now().to_zoned_datetime(TimeZone::UTC).date();
    let start = |date: jiff::civil::Date| {
        date.to_zoned_datetime(TimeZone::UTC)
            .map_or(view.now(), |start| start.timestamp())
    };
    let budgets = [
        ("daily_usd", today.usd, budget.daily_usd, date),
        (
            "daily_tokens",
            today.tokens as f64,
            budget.daily_tokens.map(|tokens| tokens as f64),
            date,
        ),
        (
            "monthly_usd",
            month,
            budget.monthly_usd,
            date.first_of_month(),
        ),
    ];
    let stated = budgets
        .into_iter()
        .filter_map(|(budget, spent, limit, first)| {
            Some(BudgetUse {
                budget,
                spent,
                limit: limit?,
                since: start(first),
            })
        });
    Ok(stated.collect())
}

pub(crate) async fn standing(view: &mut View, settings: &Settings) -> Result<Vec<Alarm>> {
    let seats = failing_seats(view, settings)
        .await?
        .into_iter()
        .filter_map(of_seat);
    let held = view.held_by_a_budget().await?.map(|(count, since)| Alarm {
        about: Concern::BudgetHolds,
        headline: format!("A budget is holding {}", counted(count, "change")),
        since,
        detail: "Each goes on by itself once there is room.".to_owned(),
    });
    let budgets = budget_use(view, &settings.budget).await?.into_iter();
    let budgets = budgets
        .filter(|used| used.share() >= NEARLY_SPENT)
        .map(|used| Alarm {
            about: Concern::Budget(used.budget),
            headline: format!(
                "{:.0}% of budget.{} is spent",
                used.share() * 100.0,
                used.budget
            ),
            since: used.since,
            detail: "Once a call no longer fits, changes are held.".to_owned(),
        });
    let alarms = seats.chain(held).chain(budgets).collect_vec();
    Ok([breaches(view, settings).await?, alarms].concat())
}

/// The seats that failed as they are set now. One that has been changed since, or that a `--config` set otherwise, may work.
async fn failing_seats(view: &mut View, settings: &Settings) -> Result<Vec<FailingSeat>> {
    let mut failing = Vec::new();
    for failure in view.failing_seats().await? {
        let run = stored::run(view, failure.run).await?;
        let then = view.policy(run.policy).await?.seats;
        if then
            .iter()
            .any(|seat| seat.model == failure.model && settings.seats.contains(seat))
        {
            failing.push(failure);
        }
    }
    Ok(failing)
}

async fn breaches(view: &mut View, settings: &Settings) -> Result<Vec<Alarm>> {
    let mut alarms = Vec::new();
    for entry in view.breaches(view.now() - BREACH_SHOWN).await? {
        let Some(run) = entry.run else { continue };
        let Subject { repo, change, .. } = stored::run(view, run).await?.subject;
        // Where Empanel only observes, nobody is meant to wait for it.
        if settings
            .hosted(&repo)
            .is_none_or(|(entry, _)| entry.mode == Mode::Observe)
        {
            continue;
        }
        let (headline, detail) = match entry.body {
            Event::StatusForged {} => (
                format!("Someone else set Empanel's status on {repo} {change}"),
                "Empanel has put its own back.",
            ),
            _ => (
                format!("{repo} {change} was merged around the gate"),
                "No verdict or decision had allowed that head.",
            ),
        };
        alarms.push(Alarm {
            about: Concern::Breach(run),
            headline,
            since: entry.at,
            detail: detail.to_owned(),
        });
    }
    Ok(alarms)
}

fn of_seat(
    FailingSeat {
        model,
        since,
        times,
        last,
        ..
    }: FailingSeat,
) -> Option<Alarm> {
    // Such a call has been tried several times already.
    let is_unreachable = matches!(
        last.cause,
        FailureCause::Unavailable | FailureCause::Timeout
    );
    (is_unreachable || times >= OUTAGE_TIMES).then(|| Alarm {
        headline: format!(
            "The seat {model} is failing ({}; {})",
            last.cause,
            counted(times as usize, "call")
        ),
        about: Concern::Seat(model.to_string()),
        since,
        detail: one_line(last.detail.as_str(), 300),
    })
}

/// The most pressing first.
pub(crate) async fn forge_problems(
    view: &mut Reader,
    settings: &Settings,
) -> Result<Vec<ForgeProblem>> {
    let mut standing = view.problems().await?;
    standing.retain(|one| one.problem.trouble != Trouble::Down || one.times >= OUTAGE_TIMES);
    let problems = standing.into_iter().filter_map(|one| {
        let Problem { trouble, detail } = one.problem;
        let (entry, forge) = settings.hosted(&one.repo)?;
        Some(ForgeProblem {
            entry: entry.name.clone(),
            forge: forge.name.clone(),
            remedy: trouble.remedy(forge),
            repo: one.repo,
            number: one.number,
            trouble,
            detail,
            since: one.since,
        })
    });
    Ok(problems
        .sorted_by_key(|one| (one.trouble, one.number.is_some(), one.since))
        .collect())
}

/// Has the outgoing webhook told of each alarm that is new. An error's own words stay on the
/// dashboard, since they may quote code.
pub(crate) async fn announce(tx: &mut Tx) -> Result<()> {
    let settings = stored::settings_in(tx).await?;
    if settings.server.notify_url_env.is_none() {
        return Ok(());
    }
    let mut alarms = Vec::new();
    for alarm in standing(tx, &settings).await? {
        let key = match alarm.about {
            Concern::Seat(model) => format!("seat {model}"),
            Concern::Breach(run) => format!("breach {run} {}", alarm.since),
            Concern::BudgetHolds => "budget holds".to_owned(),
            Concern::Budget(budget) => format!("{budget} {}", alarm.since),
        };
        alarms.push((key, format!("{}.", alarm.headline)));
    }
    let problems = forge_problems(tx, &settings).await?.into_iter();
    for problem in
        problems.filter(|problem| problem.number.is_none() && problem.trouble.is_urgent())
    {
        let forge = &problem.forge;
        let words = format!(
            "{} ({forge}). {}",
            problem.trouble.headline(),
            problem.remedy
        );
        alarms.push((format!("forge {forge} {}", problem.trouble), words));
    }

    let news = tx
        .note_alarms(&alarms.iter().map(|(key, _)| key.as_str()).collect_vec())
        .await?;
    alarms.retain(|(key, _)| news.contains(key));
    let words = alarms
        .iter()
        .unique_by(|(key, _)| key)
        .map(|(_, words)| words)
        .join("\n");
    if !words.is_empty() {
        tasks::follow_up(tx, Task::Say(words), Duration::ZERO).await?;
    }
    Ok(())
}
