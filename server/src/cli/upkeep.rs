//! The commands that look after the ledger.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::{Args, Subcommand};
use gate::{
    Actor::Local,
    ledger::{self, Ledger, Purge},
};
use rules::{RunId, counted};
use secrecy::ExposeSecret;
use tempfile::TempDir;

use super::{Data, Exit, input, terminal};

#[derive(Subcommand)]
pub enum UpkeepCommand {
    /// Check the ledger's chain, texts and derived tables. Exits 1 if it is not intact
    Verify,
    /// Copy the ledger to a new file. Safe while serving
    Backup { file: PathBuf },
    /// Remove stored texts for good. Verdicts, counts and the chain are unaffected
    Purge {
        #[command(flatten)]
        which: Which,
        /// Why, for the audit log
        #[arg(long)]
        reason: String,
    },
    /// Write the derived tables afresh from the record
    Rebuild,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Which {
    /// Diffs, prompts and replies that no run has used for this many days
    #[arg(long, value_name = "DAYS")]
    older_than: Option<u16>,
    /// Every text of this run
    #[arg(long, value_name = "ID")]
    run: Option<i64>,
    /// Every text that holds a string, such as a leaked key, read from a prompt or standard input
    #[arg(long)]
    containing: bool,
}

impl UpkeepCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        // Opening it would make a new ledger of it, which is intact.
        if data
            .folder()?
            .join(Ledger::FILE_NAME)
            .metadata()
            .is_ok_and(|file| file.len() == 0)
        {
            return Ok(not_intact(&["its file is empty".to_owned()]));
        }
        let copy = match self {
            Self::Verify | Self::Backup { .. } => copy_if_read_only(&data.folder()?)?,
            Self::Purge { .. } | Self::Rebuild => None,
        };
        let data = copy
            .as_ref()
            .map_or(data.clone(), |copy| Data(Some(copy.path().to_owned())));
        let gate = match (data.open_existing().await, &self) {
            (Err(error), Self::Verify) if is_damage(&error) => {
                return Ok(not_intact(&[error.to_string()]));
            }
            (gate, _) => gate?,
        };
        match self {
            Self::Verify => {
                let found = gate.upkeep.verify(&Local).await?;
                if !found.problems.is_empty() {
                    return Ok(not_intact(&found.problems));
                }
                terminal::print(format!(
                    "The ledger is intact. Entries: {}. Texts: {}. Head: {}",
                    found.entries, found.texts, found.head
                ))?;
            }
            Self::Backup { file } => {
                gate.upkeep.backup(&Local, &file).await?;
                terminal::note(format!(
                    "Wrote {}. To restore it, put it in an empty data folder as empanel.db.",
                    file.display()
                ));
            }
            Self::Purge { which, reason } => {
                let removed = match (which.older_than, which.run) {
                    (Some(days), _) => gate.upkeep.purge_older_than(&Local, days, &reason).await?,
                    (_, Some(run)) => {
                        gate.upkeep
                            .purge(&Local, Purge::Run(RunId(run)), &reason)
                            .await?
                    }
                    _ => {
                        gate.upkeep
                            .purge(
                                &Local,
                                Purge::Containing(input::secret("Text to purge")?.expose_secret()),
                                &reason,
                            )
                            .await?
                    }
                };
                if let Some(run) = which.run {
                    let kin = gate.upkeep.unpurged_kin(&Local, RunId(run)).await?;
                    let named = match &kin[..] {
                        [] => String::new(),
                        kin => format!(
                            " The same change or diff has these runs too: {}.",
                            rules::shortlist(kin.iter().map(RunId::to_string), 20)
                        ),
                    };
                    terminal::note(format!(
                        "note: texts that other runs need are kept.{named} To remove a leaked string everywhere, use --containing."
                    ));
                }
                terminal::print(match removed {
                    0 if which.run.is_some() => {
                        "It has no text of its own, so nothing was removed.".to_owned()
                    }
                    0 => "No stored text matches, so nothing was removed.".to_owned(),
                    _ => format!(
                        "Removed {}. Earlier backups are unchanged.",
                        counted(removed, "text")
                    ),
                })?;
            }
            Self::Rebuild => {
                gate.upkeep.rebuild(&Local).await?;
                terminal::note("The derived tables were written afresh from the record.");
            }
        }
        Ok(Exit::Success)
    }
}

/// Opening a ledger writes to its folder, so a read-only snapshot is opened as a temporary copy.
fn copy_if_read_only(folder: &Path) -> Result<Option<TempDir>> {
    let file = folder.join(Ledger::FILE_NAME);
    let is_writable =
        || tempfile::tempfile_in(folder).is_ok() && File::options().write(true).open(&file).is_ok();
    if !file.exists() || is_writable() {
        return Ok(None);
    }
    let copy = tempfile::tempdir()?;
    for name in [
        Ledger::FILE_NAME.to_owned(),
        format!("{}-wal", Ledger::FILE_NAME),
    ] {
        if folder.join(&name).exists() {
            io::copy(
                &mut File::open(folder.join(&name))?,
                &mut File::create(copy.path().join(&name))?,
            )?;
        }
    }
    Ok(Some(copy))
}

fn is_damage(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(gate::Error::Ledger(
            ledger::Error::Damaged(_) | ledger::Error::Database(_)
        ))
    )
}

fn not_intact(problems: &[String]) -> Exit {
    terminal::note(format!(
        "The ledger is NOT intact:\n- {}",
        problems.join("\n- ")
    ));
    Exit::Refused
}
