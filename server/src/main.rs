//! The `empanel` binary: the command line, the HTTP API and the dashboard's server.

#[cfg(feature = "dashboard")]
mod api;
mod cli;
#[cfg(feature = "dashboard")]
mod web;
mod wire;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::Cli::parse()
        .run()
        .unwrap_or_else(|error| {
            cli::terminal::note(format!("error: {error:#}"));
            cli::Exit::CouldNotStart
        })
        .into()
}
