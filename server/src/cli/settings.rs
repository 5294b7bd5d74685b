//! `empanel settings`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Subcommand;
use gate::{Actor, Gate};
use rules::settings::Difference;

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
pub enum SettingsCommand {
    /// Store a file as the next version of the settings
    Import {
        /// `-` is standard input
        file: PathBuf,
        /// Why, for the history of changes
        #[arg(long, default_value = "Imported from a file")]
        reason: String,
        /// Import it without asking, even if it removes a guard such as a budget
        #[arg(long)]
        yes: bool,
    },
    /// Print the current settings
    Export,
}

impl SettingsCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        match self {
            Self::Import { file, reason, yes } => import(&file, &reason, yes, data).await?,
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

async fn import(file: &Path, reason: &str, has_agreed: bool, data: &Data) -> Result<()> {
    let settings = input::settings(file)?;
    let gate = data.open().await?;
    let stored = gate.settings.current(&Actor::Local).await?;
    for Difference { key, words } in settings.differences_from(&stored.settings) {
        terminal::note(format!("{key}: {words}"));
    }

    for effect in gate.settings.side_effects(&Actor::Local, &settings).await? {
        terminal::note(format!("note: {effect}"));
    }
    let removed = settings.guards_removed_from(&stored.settings);
    // The first settings replace only defaults, which nobody chose.
    if !removed.is_empty() && stored.version > 0 && !has_agreed {
        terminal::note(format!(
            "This removes these guards:\n  {}",
            removed.join("\n  ")
        ));
        ensure!(
            terminal::confirm("Remove them?")?,
            "nothing was imported; put them back in the file, or pass --yes"
        );
    }
    let saved = gate
        .settings
        .save(&Actor::Local, &settings, reason, Some(stored.version));
    terminal::note(format!("Settings version {} is in force.", saved.await?));
    Ok(())
}
