//! The `empanel` binary: the command line, the HTTP API and the dashboard's server.

mod api;
mod cli;
mod web;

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
