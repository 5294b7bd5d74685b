//! `empanel settings`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Subcommand;
use gate::{Actor, Gate};

use super::{Data, Exit, input, terminal};

/// What `init` writes, and what a team commits for its CI job.
pub const USUAL_FILE: &str = "empanel.toml";

/// Settings say where keys are sent, so a file that came with a checkout is never used unasked.
pub async fn explain_unstored_file(gate: &Gate) -> Result<()> {
    ensure!(
        !Path::new(USUAL_FILE).exists() || gate.settings.has_panel().await?,
        "no panel is stored, and {USUAL_FILE} is not used unasked, since it says where your keys go. \
         Read it, then pass `--config {USUAL_FILE}` or run `empanel settings import {USUAL_FILE}`"
    );
    Ok(())
}

#[derive(Subcommand)]
pub enum Command {
    /// Store a file as the next version of the settings
    Import {
        /// `-` is standard input
        file: PathBuf,
        /// Why, for the history of changes
        #[arg(long, default_value = "Imported from a file")]
        reason: String,
    },
    /// Print the current settings
    Export,
}

impl Command {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        match self {
            Self::Import { file, reason } => {
                let settings = input::settings(&file)?;
                let version = data
                    .open()
                    .await?
                    .settings
                    .save(&Actor::Local, &settings, &reason, None)
                    .await?;
                terminal::note(format!("Settings version {version} is in force."));
            }
            Self::Export => {
                let stored = data.open().await?.settings.current(&Actor::Local).await?;
                ensure!(
                    stored.version > 0,
                    "no settings are stored yet; run `empanel init`"
                );
                terminal::print(terminal::inert(&stored.settings.to_toml()))?;
            }
        }
        Ok(Exit::Success)
    }
}
