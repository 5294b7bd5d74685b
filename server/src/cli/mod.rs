//! The command line. Results go to standard output; progress and errors go to standard error.

mod about;
mod backend;
mod backtest;
mod cases;
#[cfg(feature = "dashboard")]
mod demo;
mod doctor;
mod fix;
mod hook;
mod init;
mod input;
mod local_change;
mod mcp;
mod models;
mod output;
mod people;
mod progress;
mod remote;
mod replay;
mod review;
mod runs;
#[cfg(feature = "dashboard")]
mod serve;
mod settings;
mod signals;
pub mod terminal;
mod text_report;
mod upkeep;
#[cfg(not(feature = "dashboard"))]
mod without_dashboard;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use etcetera::BaseStrategy;
use gate::{Actor, Gate, Secrets, ledger::Ledger};
use rules::settings::Settings;

#[cfg(not(feature = "dashboard"))]
use self::without_dashboard::{Missing as Demo, Missing as Serve};
#[cfg(feature = "dashboard")]
use self::{demo::Demo, serve::Serve};

/// A merge gate: a panel of language models reviews each change, and plain code counts the votes.
#[derive(Parser)]
#[command(name = "empanel", version)]
pub struct Cli {
    /// The folder that holds the ledger [default: the platform's data folder]
    #[arg(long, global = true, env = "EMPANEL_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the dashboard, the API and background reviews
    Serve(Serve),
    /// Review a branch or a diff. Exits 0 for merge, 1 for block, 3 for hold, and 2 if it could not
    /// start
    Review(Box<review::ReviewCommand>),
    #[command(flatten)]
    Runs(runs::RunsCommand),
    /// Apply a run's patches to the work tree. Exits 1 if a file has changed and is left alone
    Fix(fix::ApplyPatches),
    /// Review each branch that git is about to push, or install the hook that does. Exits 1 on a block
    PrePush(hook::PrePush),
    /// Serve review, show, runs and appeal to a coding agent, over the Model Context Protocol
    Mcp(backend::BackendOptions),
    /// Try the panel on this checkout's own history. Exits 3 if an outage or a budget stops it early
    Backtest(backtest::BacktestCommand),
    /// Write a settings file for a provider, from the models that it offers
    Init(init::Init),
    /// Check that each seat answers, enforces the schema and has the context that it is set to, and
    /// check each forge
    Doctor(doctor::DoctorCommand),
    /// Print the scoreboard: whose objections survive, and who nods along
    Models(models::Models),
    /// Put a false finding, or a planted defect, about the latest run to every seat
    Drill(models::Drill),
    /// Score other settings against labelled runs. Exits 1 on a regression, and 3 if that needs
    /// more calls to tell
    Replay(replay::ReplayCommand),
    /// Import, export and review changes that have a known answer
    #[command(subcommand)]
    Cases(cases::CasesCommand),
    /// Open the dashboard on a throwaway ledger, filled by scripted seats
    Demo(Demo),
    /// Store or print the settings
    #[command(subcommand)]
    Settings(settings::SettingsCommand),
    /// Manage accounts
    #[command(subcommand)]
    User(people::UserCommand),
    /// Manage API tokens
    #[command(subcommand)]
    Token(people::TokenCommand),
    #[command(flatten)]
    Upkeep(upkeep::UpkeepCommand),
    #[command(flatten)]
    About(about::AboutCommand),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// A block, or a check that found a fault.
    Refused = 1,
    CouldNotStart = 2,
    Hold = 3,
}

/// Opens the ledger only for the commands that turn out to need it.
#[derive(Clone)]
pub struct Data(Option<PathBuf>);

impl Data {
    fn folder(&self) -> Result<PathBuf> {
        if let Some(folder) = &self.0 {
            return Ok(folder.clone());
        }
        let platform = etcetera::base_strategy::choose_native_strategy()
            .context("there is no home folder to keep data in; pass --data DIR")?;
        Ok(platform.data_dir().join("empanel"))
    }

    async fn open(&self) -> Result<Gate> {
        let secrets = Secrets::from_environment().with_a_persons_sign_ins();
        Ok(Gate::open_for_a_command(&self.folder()?, secrets).await?)
    }

    async fn settings(&self) -> Result<Settings> {
        let gate = self.open().await?;
        Ok(gate.settings.current(&Actor::Local).await?.settings)
    }

    /// For commands whose answer about an empty ledger would mislead.
    async fn open_existing(&self) -> Result<Gate> {
        let file = self.folder()?.join(Ledger::FILE_NAME);
        anyhow::ensure!(file.exists(), "there is no ledger at {}", file.display());
        self.open().await
    }
}

impl Cli {
    pub fn run(self) -> Result<Exit> {
        let mut runtime = match self.command {
            Command::Serve(_) | Command::Demo(_) => tokio::runtime::Builder::new_multi_thread(),
            _ => tokio::runtime::Builder::new_current_thread(),
        };
        let data = Data(self.data);
        runtime.enable_all().build()?.block_on(async {
            match self.command {
                Command::Serve(command) => command.run(&data).await,
                Command::Review(command) => command.run(&data).await,
                Command::Runs(command) => command.run(&data).await,
                Command::Fix(command) => command.run(&data).await,
                Command::PrePush(command) => command.run(&data).await,
                Command::Mcp(options) => mcp::serve(&options, &data).await,
                Command::Backtest(command) => command.run(&data).await,
                Command::Init(command) => command.run(&data).await,
                Command::Doctor(command) => command.run(&data).await,
                Command::Models(command) => command.run(&data).await,
                Command::Drill(command) => command.run(&data).await,
                Command::Replay(command) => command.run(&data).await,
                Command::Cases(command) => command.run(&data).await,
                Command::Demo(command) => command.run(&data).await,
                Command::Settings(command) => command.run(&data).await,
                Command::User(command) => command.run(&data).await,
                Command::Token(command) => command.run(&data).await,
                Command::Upkeep(command) => command.run(&data).await,
                Command::About(command) => command.run(),
            }
        })
    }
}
