//! The command line, the HTTP API and the dashboard's server.
//!
//! They are a library because Cargo compiles one beside its dependencies, and a binary only after
//! them.

#[cfg(feature = "dashboard")]
mod api;
mod cli;
#[cfg(feature = "dashboard")]
mod web;
mod wire;

use std::process::ExitCode;

use clap::Parser;

/// Does what this process's arguments say.
pub fn run() -> ExitCode {
    let exit = cli::Cli::parse().run().unwrap_or_else(|error| {
        cli::terminal::note(format!("error: {error:#}"));
        cli::Exit::CouldNotStart
    });
    ExitCode::from(exit as u8)
}
