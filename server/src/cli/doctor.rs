//! `empanel doctor`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use console::style;
use gate::{Actor, Health};

use super::{Data, Exit, input, terminal};

#[derive(Args)]
pub struct Doctor {
    /// Check these settings instead of the stored ones
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Doctor {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let gate = data.open().await?;
        let settings = match &self.config {
            Some(path) => input::settings(path)?,
            None => gate.ready_settings().await?.settings,
        };
        let mut worst = Health::Good;
        // One at a time, since seats often share a local server that runs one model at once.
        for seat in &settings.seats {
            terminal::print(format!("{} ({}, {})", style(&seat.model).bold(), seat.role, seat.base_url))?;
            for check in gate.examine(&Actor::Local, seat).await? {
                let mark = match check.health {
                    Health::Good => style("ok  ").green(),
                    Health::Doubtful => style("warn").yellow(),
                    Health::Broken => style("FAIL").red(),
                };
                terminal::print(format!("  {mark}  {:9}  {}", check.subject, rules::one_line(&check.detail, 500)))?;
                worst = worst.max(check.health);
            }
        }
        Ok(if worst == Health::Broken { Exit::Refused } else { Exit::Success })
    }
}
