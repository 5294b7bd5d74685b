//! `empanel models` and `empanel drill`.

use std::{num::NonZeroU16, path::PathBuf};

use anyhow::Result;
use clap::Args;
use gate::{Actor::Local, ledger::ScoreFilter};
use rules::{
    one_line,
    scoreboard::{Count, DrillKind, ModelReport, Rate},
};

use super::{Data, Exit, input, terminal};
use crate::wire::ModelList;

#[derive(Args)]
pub struct Models {
    /// Only runs in this repository
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// Only runs of the last so many days
    #[arg(long)]
    days: Option<NonZeroU16>,
    /// Only runs under this version of the prompts
    #[arg(long, value_name = "N")]
    prompt_version: Option<u32>,
    #[arg(long, value_enum, default_value_t)]
    format: terminal::Format,
}

#[derive(Args)]
pub struct Drill {
    /// Plant a real defect, instead of a false finding
    #[arg(long)]
    reverse: bool,
    /// Drill these seats instead of the stored ones
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn brief(rate: Option<Rate>) -> String {
    rate.map_or("no data".to_owned(), |rate| {
        format!(
            "{}/{} {} ({})",
            rate.hits,
            rate.of,
            rate.percent(),
            rate.interval()
        )
    })
}

impl Models {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let filter = ScoreFilter {
            repo: self
                .repo
                .map(|repo| repo.trim().to_owned())
                .filter(|repo| !repo.is_empty()),
            since: self.days.map(ScoreFilter::first_of_last),
            prompt_version: self.prompt_version,
        };
        let records = data
            .open()
            .await?
            .study
            .scoreboard(&Local, &filter)
            .await?
            .records;
        if self.format == terminal::Format::Json {
            terminal::print(terminal::json(&ModelList {
                models: records.iter().map(ModelReport::from).collect(),
            })?)?;
        } else if records.is_empty() {
            terminal::note("No model is seated, and none has reviewed anything that matches.");
        } else {
            let rows = records.iter().map(|record| {
                vec![
                    record.model.to_string(),
                    record.label().to_string(),
                    record.count(Count::Raised).to_string(),
                    brief(record.survival()),
                    brief(record.kills()),
                    brief(record.plants()),
                    brief(record.non_vote_rate()),
                ]
            });
            let table = terminal::table(
                &[
                    "Model",
                    "Label",
                    "Dissents",
                    "Survived",
                    "Canaries killed",
                    "Plants confirmed",
                    "Non-votes",
                ],
                rows,
            );
            let sentences = records
                .iter()
                .map(|record| format!("{}: {}", record.model, record.sentence()));
            terminal::print(terminal::inert(&format!(
                "{table}\n\n{}\n\nRanges are 95% Wilson intervals.",
                itertools::join(sentences, "\n")
            )))?;
        }
        Ok(Exit::Success)
    }
}

impl Drill {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let settings = self.config.as_deref().map(input::settings).transpose()?;
        let (run, drilled) = data
            .open_existing()
            .await?
            .study
            .drill(&Local, settings, self.reverse)
            .await?;
        let what = match drilled.kind {
            DrillKind::Canary(kind) => format!("A false finding ({kind}) on run {run}"),
            DrillKind::Planted(kind) => format!("A real defect ({kind}) in a copy of run {run}"),
        };
        let rows = drilled.results.iter().map(|result| {
            vec![
                result.model.to_string(),
                drilled.kind.describe(result.reaction).to_owned(),
            ]
        });
        let claim = one_line(drilled.finding.claim.as_str(), 500);
        terminal::print(terminal::inert(&format!(
            "{what}: {claim}\n\n{}",
            terminal::table(&["Model", "Result"], rows)
        )))?;
        if drilled.results.is_empty() {
            terminal::note("No seat was asked: drills stop once half of a daily budget is spent.");
        }
        Ok(Exit::Success)
    }
}
