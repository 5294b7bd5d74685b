//! What several services read from the ledger. Nothing here asks who is reading: that is for
//! `access`.

use std::sync::{Mutex, PoisonError};

use ledger::{Ledger, Phase, Reader, RunRow, Texts, event::SettingsSaved};
use rules::{
    RunId,
    report::{PullReport, Report},
    settings::Settings,
};

use crate::{Error, Result};

/// Who may read what is asked many times for each page, and parsing compiles every path pattern.
static LAST_READ: Mutex<Option<(String, Settings)>> = Mutex::new(None);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StoredSettings {
    /// 0 until something is saved.
    pub version: i64,
    pub settings: Settings,
}

impl StoredSettings {
    pub(crate) fn read(saved: &SettingsSaved) -> Result<Self> {
        let mut last = LAST_READ.lock().unwrap_or_else(PoisonError::into_inner);
        let settings = match &*last {
            Some((toml, settings)) if *toml == saved.toml => settings.clone(),
            _ => {
                let settings = Settings::parse_draft(&saved.toml)
                    .map_err(|error| ledger::Error::Damaged(format!("stored settings: {error}")))?;
                *last = Some((saved.toml.clone(), settings.clone()));
                settings
            }
        };
        Ok(Self {
            version: saved.version,
            settings: if saved.lists_add_to_defaults {
                settings
            } else {
                settings.without_copied_defaults()
            },
        })
    }
}

pub(crate) async fn latest_settings(view: &mut Reader) -> Result<StoredSettings> {
    match view.settings_versions(None, 1).await?.first() {
        Some(entry) => StoredSettings::read(&entry.body),
        None => Ok(StoredSettings::default()),
    }
}

/// Version 0 is the empty settings.
pub(crate) async fn settings_version(view: &mut Reader, version: i64) -> Result<Settings> {
    match view.settings_versions(Some(version), 1).await?.first() {
        Some(entry) if entry.body.version == version => {
            Ok(StoredSettings::read(&entry.body)?.settings)
        }
        _ if version == 0 => Ok(Settings::default()),
        _ => Err(Error::NotFound(format!("settings version {version}"))),
    }
}

pub(crate) async fn settings_in(view: &mut Reader) -> Result<Settings> {
    Ok(latest_settings(view).await?.settings)
}

pub(crate) async fn settings(ledger: &Ledger) -> Result<Settings> {
    settings_in(&mut *ledger.read().await?).await
}

/// The latest settings, if they seat a panel.
pub(crate) async fn ready_settings(ledger: &Ledger) -> Result<StoredSettings> {
    let stored = latest_settings(&mut *ledger.read().await?).await?;
    let unready =
        "No panel is seated yet. Add two voters on the settings page, or run `empanel init`.";
    stored
        .settings
        .validate()
        .map_err(|_| Error::conflict(unready))?;
    Ok(stored)
}

pub(crate) async fn run(view: &mut Reader, run: RunId) -> Result<RunRow> {
    view.run(run)
        .await?
        .ok_or_else(|| Error::NotFound(format!("run {run}")))
}

pub(crate) async fn report_of(ledger: &Ledger, id: RunId) -> Result<Report> {
    let mut view = ledger.read().await?;
    let row = run(&mut view, id).await?;
    report(&mut view, &row).await
}

pub(crate) async fn report(view: &mut Reader, row: &RunRow) -> Result<Report> {
    let phase = view.phase(row).await?;
    report_in(view, row, &phase).await
}

pub(crate) async fn report_in(view: &mut Reader, row: &RunRow, phase: &Phase) -> Result<Report> {
    let files = match phase.case() {
        Some(case) => case.files.clone(),
        None => view.opened(row.id, Texts::Omit).await?.files,
    };
    let pull = match &row.pull {
        Some(pull) => Some(PullReport {
            waits_for: row
                .merge_wait
                .filter(|_| row.latest_run == row.id && !row.has_ended),
            let_in_by: view.let_in_by(row).await?,
            ..PullReport::new(pull, view.ending(row.id).await?)
        }),
        None => None,
    };
    let report = Report {
        reused: row.reused,
        appealed: row.appealed,
        is_backtest: row.is_backtest,
        usage: row.usage,
        pull,
        ..Report::pending(row.id, row.state, &row.subject, row.title.as_str(), &files)
    };
    Ok(match phase {
        Phase::Queued | Phase::Running(_) => report,
        Phase::Failed { cause, .. } => Report {
            failure: Some(cause.to_string()),
            ..report
        },
        Phase::Done { started, concluded } => {
            let decided = view.decision(row).await?.map(|entry| entry.body);
            let rulings = match row.pull {
                Some(_) => view.partial_rulings(row).await?,
                None => Vec::new(),
            };
            let report = report.concluded(
                &started.case,
                &concluded.body.outcome,
                decided.as_ref(),
                &rulings,
            );
            Report {
                chain_head: Some(concluded.hash.clone()),
                ..report
            }
        }
    })
}
