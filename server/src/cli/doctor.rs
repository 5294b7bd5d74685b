//! `empanel doctor`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use console::style;
use gate::{Actor, Check, Gate, Health};
use rules::settings::Settings;

use super::{
    Data, Exit, input,
    settings::{USUAL_FILE, explain_unstored_file},
    terminal,
};

#[derive(Args)]
pub struct DoctorCommand {
    /// Check these settings instead of the stored ones
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl DoctorCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let gate = data.open().await?;
        let settings = match &self.config {
            Some(path) => input::settings(path)?,
            None => stored(&gate).await?,
        };
        let machine = gate
            .doctor
            .examine_machine(&Actor::Local, &settings, Path::new("."))?;
        if !machine.is_empty() {
            terminal::print(style("This machine").bold().to_string())?;
        }
        let mut worst = print(&machine)?;
        // One at a time, since seats often share a local server that runs one model at once.
        for seat in &settings.seats {
            terminal::print(format!(
                "{} ({}, {})",
                style(&seat.model).bold(),
                seat.role,
                seat.address()
            ))?;
            worst = worst.max(print(&gate.doctor.examine(&Actor::Local, seat).await?)?);
        }
        for forge in &settings.forges {
            terminal::print(format!(
                "{} ({}, {})",
                style(&forge.name).bold(),
                forge.kind,
                forge.url
            ))?;
            let mut checks = gate
                .doctor
                .examine_forge(&Actor::Local, &settings, forge)
                .await?;
            checks.push(gate.doctor.examine_deciders(&Actor::Local, forge).await?);
            worst = worst.max(print(&checks)?);
        }
        Ok(if worst == Health::Broken {
            Exit::Refused
        } else {
            Exit::Success
        })
    }
}

/// Someone who has just edited the file would take the results for its own.
async fn stored(gate: &Gate) -> Result<Settings> {
    explain_unstored_file(gate).await?;
    let (stored, file) = (gate.settings.ready().await?.settings, Path::new(USUAL_FILE));
    if file.exists() && input::settings(file).ok().as_ref() != Some(&stored) {
        terminal::note(format!(
            "note: checking the stored settings, which differ from {USUAL_FILE}. To store it: empanel settings import {USUAL_FILE}"
        ));
    } else {
        terminal::note(
            "Checking the stored settings. To store an edited file: empanel settings import FILE",
        );
    }
    Ok(stored)
}

/// Returns the worst result.
fn print(checks: &[Check]) -> Result<Health> {
    for check in checks {
        let mark = match check.health {
            Health::Good => style("ok  ").green(),
            Health::Doubtful => style("warn").yellow(),
            Health::Broken => style("FAIL").red(),
        };
        terminal::print(format!(
            "  {mark}  {:10}  {}",
            check.subject,
            rules::one_line(&check.detail, 500)
        ))?;
    }
    Ok(checks
        .iter()
        .map(|check| check.health)
        .max()
        .unwrap_or(Health::Good))
}
