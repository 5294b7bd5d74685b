//! `empanel settings`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Subcommand;
use gate::Actor;

use super::{Data, Exit, input, terminal};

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
                let version = data.open().await?.save_settings(&Actor::Local, &settings, &reason, None).await?;
                terminal::note(format!("Settings version {version} is in force."));
            }
            Self::Export => {
                let stored = data.open().await?.settings(&Actor::Local).await?;
                ensure!(stored.version > 0, "no settings are stored yet; run `empanel init`");
                terminal::print(terminal::inert(&stored.settings.to_toml()))?;
            }
        }
        Ok(Exit::Success)
    }
}
