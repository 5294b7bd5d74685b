//! `empanel backtest`.

mod commits;
mod text;

use std::{
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::Result;
use clap::{ArgGroup, Args, value_parser};
use gate::{Actor, Estimate, Gate, PastCommit};
use itertools::Itertools;
use rules::{
    backtest::{self, BacktestComparison, Tested},
    settings::Settings,
};
use serde_json::json;

use super::{
    Data, Exit, input,
    replay::{agree_to_spend, tell_estimate},
    settings::explain_unstored_file,
    terminal::{self, Format},
};

#[derive(Args)]
#[command(group = ArgGroup::new("commits").required(true).multiple(true))]
pub struct BacktestCommand {
    /// Review the last N first-parent commits, each against its parent
    #[arg(long, value_name = "N", group = "commits", value_parser = value_parser!(u32).range(1..=2_000))]
    last: Option<u32>,
    /// Review the last N commits that the history itself calls defective
    #[arg(long, value_name = "N", group = "commits", value_parser = value_parser!(u32).range(1..=2_000))]
    regressions: Option<u32>,
    /// Whose history
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    branch: String,
    /// The repository [default: this checkout's]
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// Use these settings instead of the stored ones
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Also review the same commits under these settings, and compare the two panels
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Say what it would cost, and stop
    #[arg(long, conflicts_with = "yes")]
    estimate: bool,
    /// Spend without asking
    #[arg(long, short)]
    yes: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl BacktestCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let (commits, skipped) = commits::gather(&self)?;
        let gate = data.open().await?;
        let panels = self.panels(&gate).await?;
        let mut due = 0;
        let mut estimate = Estimate {
            is_priced: true,
            ..Estimate::default()
        };
        for settings in &panels {
            let (more, cost) = gate.study.estimate_backtest(&commits, settings).await?;
            due += more;
            estimate.calls += cost.calls;
            estimate.most = estimate.most + cost.most;
            estimate.is_priced &= cost.is_priced;
        }
        if self.estimate {
            let usd = estimate.is_priced.then_some(estimate.most.usd);
            terminal::print(match self.format {
                Format::Text => tell_estimate(due, &estimate),
                Format::Json => terminal::json(
                    &json!({"changes": due, "calls": estimate.calls, "tokens": estimate.most.tokens, "usd": usd}),
                )?,
            })?;
            return Ok(Exit::Success);
        }
        if due > 0 {
            agree_to_spend(due, &estimate, self.yes)?;
        }

        let mut results = Vec::new();
        for settings in &panels {
            results.push(review(&gate, &commits, settings).await?);
        }
        gate.close().await;
        self.print(&results, &commits, &skipped)?;
        if results.iter().all(|(_, backtest)| backtest.unfinished == 0) {
            return Ok(Exit::Success);
        }
        terminal::note(
            "It stopped early. Once the cause is mended, run it again: what is done is not paid for twice.",
        );
        Ok(Exit::Hold)
    }

    async fn panels(&self, gate: &Gate) -> Result<Vec<Settings>> {
        let first = match &self.config {
            Some(file) => input::settings(file)?,
            None => {
                explain_unstored_file(gate).await?;
                anyhow::ensure!(
                    gate.settings.has_panel().await?,
                    "no panel is seated yet; run `empanel init`, or pass --config"
                );
                gate.settings.current(&Actor::Local).await?.settings
            }
        };
        let second = self.against.as_deref().map(input::settings).transpose()?;
        Ok([first].into_iter().chain(second).collect())
    }

    fn print(
        &self,
        results: &[(i64, backtest::Backtest)],
        commits: &[PastCommit],
        skipped: &[commits::Skipped],
    ) -> Result<()> {
        let comparison = match results {
            [(_, first), (_, second)] => Some(BacktestComparison::of(first, second)),
            _ => None,
        };
        if self.format == Format::Text {
            let reports = results
                .iter()
                .map(|(id, backtest)| text::report(*id, backtest, commits));
            let mut all = reports.chain(comparison.as_ref().map(text::comparison));
            return Ok(terminal::print(all.join("\n\n"))?);
        }
        let mut reports = results.iter().map(|(id, backtest)| {
            let mut report = json!(backtest.summary());
            (report["id"], report["runs"], report["unfinished"]) =
                (json!(id), json!(backtest.runs), json!(backtest.unfinished));
            report
        });
        let mut first = reports.next().unwrap_or_default();
        (first["skipped"], first["against"], first["comparison"]) =
            (json!(skipped), json!(reports.next()), json!(comparison));
        Ok(terminal::print(terminal::json(&first)?)?)
    }
}

async fn review(
    gate: &Gate,
    commits: &[PastCommit],
    settings: &Settings,
) -> Result<(i64, backtest::Backtest)> {
    let done = AtomicUsize::new(0);
    let watch = |news: Result<&Tested, &str>| match news {
        Ok(tested) => terminal::note(format!(
            "[{}/{}] {}",
            done.fetch_add(1, Ordering::Relaxed) + 1,
            commits.len(),
            text::line(tested, commits)
        )),
        Err(why) => terminal::note(format!("Stopping. {why}")),
    };
    Ok(gate.study.backtest(commits, settings, &watch).await?)
}
