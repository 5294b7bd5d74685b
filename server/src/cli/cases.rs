//! `empanel cases`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use gate::{Actor::Local, Estimate, NamedCase};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use rules::{counted, limits::SUBMISSION_BYTES, scoreboard::replay::Errors, settings::SeatRole};

use super::{Data, Exit, input, models::brief, replay::agree_to_spend, terminal};

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../cases");

#[derive(Subcommand)]
pub enum CasesCommand {
    /// Store case files, all of them or none
    Import {
        /// Files, or folders of .toml files
        #[arg(required_unless_present = "starter")]
        paths: Vec<PathBuf>,
        /// The built-in set of small, model-labelled changes
        #[arg(long)]
        starter: bool,
    },
    /// Write the stored cases and the labelled runs to a folder. They hold the diffs, unscrubbed
    Export { folder: PathBuf },
    /// List the stored cases
    List,
    /// Review the stored cases as recorded runs, to fill the scoreboard and to give `replay` a
    /// baseline
    Review {
        /// Only these [default: all]
        names: Vec<String>,
        /// Use these settings instead of the stored ones
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// Spend without asking
        #[arg(long)]
        yes: bool,
    },
}

fn name(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

pub fn starter() -> gate::Result<Vec<NamedCase>> {
    STARTER
        .files()
        .map(|file| NamedCase::parse(&name(file.path()), &rules::decode(file.contents())))
        .collect()
}

fn read(path: &Path) -> Result<Vec<NamedCase>> {
    if path.is_dir() {
        let mut files: Vec<_> = std::fs::read_dir(path)?
            .map_ok(|entry| entry.path())
            .try_collect()?;
        files.retain(|file| file.is_file() && file.extension().is_some_and(|end| end == "toml"));
        files.sort();
        ensure!(!files.is_empty(), "{} holds no .toml file", path.display());
        return read_all(&files);
    }
    let bytes = input::bytes(path, SUBMISSION_BYTES)?;
    ensure!(
        bytes.len() <= SUBMISSION_BYTES,
        "{} is larger than the limit of {} MiB",
        path.display(),
        SUBMISSION_BYTES >> 20
    );
    Ok(vec![
        NamedCase::parse(&name(path), &rules::decode(&bytes))
            .with_context(|| format!("{} is refused", path.display()))?,
    ])
}

fn read_all(paths: &[PathBuf]) -> Result<Vec<NamedCase>> {
    paths.iter().map(|path| read(path)).flatten_ok().collect()
}

impl CasesCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let gate = data.open().await?;
        match self {
            Self::Import {
                paths,
                starter: with_starter,
            } => {
                let mut cases = read_all(&paths).context("nothing was imported")?;
                if with_starter {
                    cases.extend(starter()?);
                }
                let twice = cases.iter().map(|case| &case.name).duplicates().join(", ");
                ensure!(
                    twice.is_empty(),
                    "nothing was imported: more than one file is named {twice}"
                );
                let new = gate.study.import_cases(&Local, &cases).await?;
                terminal::note(format!(
                    "Imported {}, {new} of them new or changed. Next: empanel cases review",
                    counted(cases.len(), "case")
                ));
            }
            Self::Export { folder } => {
                let cases = gate.study.export_cases(&Local).await?;
                std::fs::create_dir_all(&folder)
                    .with_context(|| format!("{} cannot be made", folder.display()))?;
                for NamedCase { name, case } in &cases {
                    let file = folder.join(format!("{name}.toml"));
                    std::fs::write(&file, case.to_toml())
                        .with_context(|| format!("{} cannot be written", file.display()))?;
                }
                terminal::note(format!(
                    "Wrote {} to {}.",
                    counted(cases.len(), "case"),
                    folder.display()
                ));
            }
            Self::List => {
                let cases = gate.study.cases(&Local).await?;
                if cases.is_empty() {
                    terminal::note(
                        "No case is stored. For the built-in set: empanel cases import --starter",
                    );
                    return Ok(Exit::Success);
                }
                let rows = cases.into_iter().map(|NamedCase { name, case }| {
                    vec![
                        name,
                        case.expected.to_string(),
                        rules::one_line(&case.labelled_by, 30),
                        rules::one_line(&case.title, 80),
                    ]
                });
                terminal::print(terminal::table(
                    &["Name", "Expected", "Labelled by", "Title"],
                    rows,
                ))?;
            }
            Self::Review { names, config, yes } => {
                let given = config.as_deref().map(input::settings).transpose()?;
                let settings = match &given {
                    Some(given) => given.clone(),
                    None => gate.settings.ready().await?.settings,
                };
                let mut cases = gate.study.cases(&Local).await?;
                let unknown = names
                    .iter()
                    .filter(|name| !cases.iter().any(|case| case.name == **name))
                    .join(", ");
                ensure!(unknown.is_empty(), "no stored case is named {unknown}");
                cases.retain(|case| names.is_empty() || names.contains(&case.name));
                ensure!(
                    !cases.is_empty(),
                    "no case is stored; run `empanel cases import --starter`"
                );
                agree_to_spend(
                    cases.len(),
                    &Estimate::of(
                        &Vec::from_iter(cases.iter().map(NamedCase::submission)),
                        &settings,
                        &[SeatRole::Voter, SeatRole::Trial],
                    )?,
                    yes,
                )?;
                let mut results = Vec::new();
                for case in &cases {
                    let report = gate.study.review_case(case, given.clone()).await?;
                    terminal::note(format!(
                        "  {} (expected {}): {}",
                        case.name,
                        case.case.expected,
                        report.headline()
                    ));
                    results.push((case.case.truth(), report.verdict));
                }
                let rows = Errors::of(results)
                    .rates()
                    .map(|(name, rate)| vec![name.to_owned(), brief(rate)]);
                terminal::print(format!(
                    "{}\n\nFor each model: empanel models",
                    terminal::table(&["The panel", "Result"], rows)
                ))?;
            }
        }
        Ok(Exit::Success)
    }
}
