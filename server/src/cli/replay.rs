//! `empanel replay`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gate::{Actor::Local, Estimate, LabelledChange, Prompts, Replay as Results, Replayed};
use rules::{VerdictKind, counted, one_line, settings::SeatRole};

use super::{Data, Exit, input, models::brief, terminal};

#[derive(Args)]
pub struct ReplayCommand {
    /// The settings to try [default: the stored ones]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Ask the seats afresh, about every labelled run and imported case. Without it, only the
    /// rule's values are tried, for free
    #[arg(long)]
    live: bool,
    /// A folder with any of system.txt, review.txt, debate.txt, rebuttal.txt, judge.txt and
    /// audit.txt, to try in place of ours
    #[arg(long, value_name = "DIR", requires = "live")]
    prompts: Option<PathBuf>,
    /// Spend without asking
    #[arg(long, requires = "live")]
    yes: bool,
    /// Only runs in this repository
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// At most this many of the latest runs. A free replay adds every labelled one
    #[arg(long, default_value_t = 10_000)]
    limit: u32,
    #[arg(long, value_enum, default_value_t)]
    format: terminal::Format,
}

impl ReplayCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let gate = data.open_existing().await?;
        let settings = match &self.config {
            Some(path) => input::settings(path)?,
            None => gate.settings.ready().await?.settings,
        };
        let results = if self.live {
            let (prompts, changes) = (
                self.prompts()?,
                gate.study
                    .changes(&Local, self.repo.as_deref(), self.limit)
                    .await?,
            );
            ensure!(
                !changes.is_empty(),
                "there is nothing labelled to replay; label some runs, or run `empanel cases import --starter`"
            );
            agree_to_spend(
                changes.len(),
                &Estimate::of(
                    changes.iter().map(LabelledChange::submission),
                    &settings,
                    &[SeatRole::Voter],
                )?,
                self.yes,
            )?;
            gate.study
                .replay_live(changes, &settings, prompts, &|run| {
                    terminal::note(format!("  {}", line(run)))
                })
                .await?
        } else {
            if settings.seats != gate.settings.current(&Local).await?.settings.seats {
                terminal::note(
                    "Each run keeps the seats that it had. To try these seats, add --live.",
                );
            }
            gate.study
                .replay(&Local, &settings, self.repo.as_deref(), self.limit)
                .await?
        };
        terminal::print(if self.format == terminal::Format::Json {
            terminal::json(&results)?
        } else {
            terminal::inert(&render(&results))
        })?;
        let unknown = results.after.unknown + results.new_cases.unknown;
        if self.live && unknown > 0 {
            terminal::note(format!(
                "It stopped at half of the budget, with {} unfinished. The other half is kept for reviews.",
                counted(unknown, "change")
            ));
        }
        Ok(match (results.is_regression, unknown) {
            (true, _) => Exit::Refused,
            (false, 0) => Exit::Success,
            (false, _) => Exit::Hold,
        })
    }

    fn prompts(&self) -> Result<Prompts> {
        let mut prompts = Prompts::default();
        let Some(folder) = &self.prompts else {
            return Ok(prompts);
        };
        for entry in std::fs::read_dir(folder)
            .with_context(|| format!("{} cannot be read", folder.display()))?
        {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "txt") {
                let (name, text) = (
                    path.file_stem().unwrap_or_default().to_string_lossy(),
                    input::text(&path)?,
                );
                prompts
                    .replace(&name, &text)
                    .map_err(anyhow::Error::msg)
                    .with_context(|| path.display().to_string())?;
            }
        }
        ensure!(
            prompts != Prompts::default(),
            "{} holds no prompt",
            folder.display()
        );
        Ok(prompts)
    }
}

pub fn tell_estimate(changes: usize, estimate: &Estimate) -> String {
    let cost = if estimate.is_priced {
        format!("${:.2}", estimate.most.usd)
    } else {
        "an unknown price, since a seat has no `price` setting".to_owned()
    };
    format!(
        "{}: the ballots take {}, at most {} tokens and {cost}. Debate, audit and summary come on top, each call costing about as much, \
         and so does what the seats read beyond the changed files.",
        counted(changes, "change"),
        counted(estimate.calls, "call"),
        estimate.most.tokens
    )
}

pub fn agree_to_spend(changes: usize, estimate: &Estimate, has_agreed: bool) -> Result<()> {
    terminal::note(tell_estimate(changes, estimate));
    if has_agreed || terminal::confirm("Go on?")? {
        return Ok(());
    }
    bail!("nothing was spent; pass --yes to go on")
}

fn line(run: &Replayed) -> String {
    let word = |verdict: Option<VerdictKind>, absent: &str| {
        verdict.map_or(absent.to_owned(), |verdict| verdict.to_string())
    };
    let (id, truth) = (
        run.run
            .map_or("case".to_owned(), |run| format!("run {run}")),
        run.truth
            .map_or("unlabelled".to_owned(), |truth| truth.to_string()),
    );
    format!(
        "{id} ({truth}): {} -> {}  {}",
        word(run.before, "new"),
        word(run.after, "would need more calls"),
        one_line(&run.title, 80)
    )
}

fn render(results: &Results) -> String {
    let Results {
        before,
        after,
        new_cases,
        runs,
        ..
    } = results;
    let has_new_cases = new_cases.clean + new_cases.defective > 0;
    let rows = itertools::izip!(before.rates(), after.rates(), new_cases.rates()).map(
        |((name, before), (_, after), (_, new))| {
            [name.to_owned(), brief(before), brief(after)]
                .into_iter()
                .chain(has_new_cases.then(|| brief(new)))
                .collect()
        },
    );
    let headings = &[
        "On labelled runs",
        "Before",
        "After",
        "Cases not reviewed before",
    ][..3 + usize::from(has_new_cases)];
    let flipped: Vec<_> = runs
        .iter()
        .filter(|run| run.before.is_some() && run.before != run.after)
        .map(line)
        .collect();
    let conclusion = match (
        results.is_regression,
        after.unknown,
        after.clean + after.defective,
    ) {
        (true, ..) => {
            "Regression: there are more false blocks or missed defects than before.".to_owned()
        }
        (false, 0, 0) => {
            "No labelled run has a verdict to compare with, so a regression would not show."
                .to_owned()
        }
        (false, 0, _) if after.holds > before.holds => {
            format!(
                "No regression, but {} would wait for a person.",
                counted(after.holds - before.holds, "more run")
            )
        }
        (false, 0, _) => "No regression.".to_owned(),
        (false, unknown, _) => {
            format!(
                "No regression so far, but {} would need more calls. Try --live.",
                counted(unknown, "labelled run")
            )
        }
    };
    let changed = format!(
        "{} of {} changed{}",
        flipped.len(),
        counted(runs.len(), "run"),
        if flipped.is_empty() { "." } else { ":" }
    );
    [
        terminal::table(headings, rows),
        [vec![changed], flipped].concat().join("\n  "),
        conclusion,
    ]
    .join("\n\n")
}
