//! `empanel runs`, `show`, `appeal` and `what-now`.

use anyhow::Result;
use clap::Subcommand;
use rules::{RunId, VerdictKind, one_line, report::Report};

use super::{Data, Exit, backend::ServerOption, output, terminal, text_report};

#[derive(Subcommand)]
pub enum RunsCommand {
    /// List the latest runs
    Runs {
        #[arg(long, value_name = "NAME")]
        repo: Option<String>,
        /// merge, block or hold
        #[arg(long)]
        verdict: Option<VerdictKind>,
        #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=200))]
        limit: u32,
        #[arg(long, value_enum, default_value_t)]
        format: terminal::Format,
        #[command(flatten)]
        remote: ServerOption,
    },
    /// Print one run, with each finding's evidence and both sides' reasons
    Show {
        id: i64,
        #[arg(long, value_enum, default_value_t)]
        format: output::Format,
        #[command(flatten)]
        remote: ServerOption,
    },
    /// Ask a person to overrule a block or a hold. Each content can be appealed once
    Appeal {
        id: i64,
        /// Why the panel is wrong
        #[arg(long, allow_hyphen_values = true)]
        reason: String,
        #[command(flatten)]
        remote: ServerOption,
    },
    /// Say what to do about a block or a hold
    WhatNow,
}

impl RunsCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        terminal::print(match self {
            Self::Runs {
                repo,
                verdict,
                limit,
                format,
                remote,
            } => {
                let runs = remote.backend(data)?.runs(repo, verdict, limit).await?;
                match format {
                    terminal::Format::Text => table(&runs),
                    terminal::Format::Json => terminal::json(&serde_json::json!({ "runs": runs }))?,
                }
            }
            Self::Show { id, format, remote } => {
                let (report, link) = remote.backend(data)?.report(RunId(id)).await?;
                match format {
                    output::Format::Text => {
                        let mut text = text_report::with_debate(&report, link.as_deref());
                        if let Some(step) = text_report::next_step(&report) {
                            text += &format!("\n\n{step}");
                        }
                        text
                    }
                    other => other.render(&report, link.as_deref())?,
                }
            }
            Self::Appeal { id, reason, remote } => {
                remote.backend(data)?.appeal(RunId(id), &reason).await?
            }
            Self::WhatNow => include_str!("../../../docs/what-now.md").to_owned(),
        })?;
        Ok(Exit::Success)
    }
}

pub fn table(runs: &[Report]) -> String {
    if runs.is_empty() {
        return "No run matches.".to_owned();
    }
    let row = |run: &Report| {
        let mut verdict = run
            .verdict
            .map_or(run.state.to_string(), |verdict| verdict.to_string());
        if let Some(decided) = &run.decision {
            verdict += &format!(", {}", decided.decision.past_tense());
        } else if run.appealed {
            verdict += ", appealed";
        }
        vec![
            run.id.to_string(),
            verdict,
            one_line(&run.repo, 40),
            one_line(&run.change_key, 30),
            one_line(&run.title, 60),
        ]
    };
    terminal::table(
        &["Run", "Verdict", "Repository", "Change", "Title"],
        runs.iter().map(row),
    )
}
