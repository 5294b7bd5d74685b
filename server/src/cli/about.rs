//! What the binary says about itself: `empanel completions` and `empanel licences`.

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;

use super::{Cli, Exit, terminal};

#[derive(Subcommand)]
pub enum AboutCommand {
    /// Print a completion script for a shell
    Completions { shell: Shell },
    /// Print the licences of the built-in syntax grammars
    Licences,
}

impl AboutCommand {
    pub fn run(self) -> Result<Exit> {
        terminal::print(match self {
            Self::Completions { shell } => completions(shell)?,
            Self::Licences => grammar_licences(),
        })?;
        Ok(Exit::Success)
    }
}

fn completions(shell: Shell) -> Result<String> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "empanel", &mut script);
    Ok(String::from_utf8(script)?)
}

#[cfg(not(feature = "dashboard"))]
fn grammar_licences() -> String {
    "This build has no dashboard, and so no syntax grammars.".to_owned()
}

#[cfg(feature = "dashboard")]
fn grammar_licences() -> String {
    let listing = two_face::acknowledgement::listing();
    let licences = listing.for_syntaxes().iter();
    itertools::join(
        licences.map(|licence| {
            format!(
                "==== {}\n\n{}\n",
                licence.rel_path.display(),
                licence.text.trim_end()
            )
        }),
        "\n",
    )
}
