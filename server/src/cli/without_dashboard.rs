//! `serve` and `demo`, in a binary that was built with `--no-default-features`.

use anyhow::{Result, bail};
use clap::Args;

use super::{Data, Exit};

#[derive(Args)]
#[command(after_help = "This build has no dashboard, so it cannot run this command.")]
pub struct Missing {
    #[arg(hide = true, allow_hyphen_values = true)]
    _arguments: Vec<String>,
}

impl Missing {
    pub async fn run(self, _: &Data) -> Result<Exit> {
        bail!("this build has no dashboard; build Empanel without --no-default-features")
    }
}
