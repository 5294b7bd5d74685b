//! `empanel pre-push`: git's hook, which reviews each branch that is about to be pushed.
//!
//! Invariant: a branch that could not be reviewed stops the push.

mod install;
mod pushed;

use anyhow::{Context, Result, ensure};
use clap::Args;
use rules::{VerdictKind, report::Report};
use source::checkout::{Branch, GitError};

use self::pushed::Pushed;
use super::{
    Data, Exit,
    backend::BackendOptions,
    local_change::{self, checkout},
    terminal, text_report,
};

#[derive(Args)]
pub struct PrePush {
    /// Make this checkout's pre-push hook run this command, with the options that are given here
    #[arg(long)]
    install: bool,
    /// Review each branch against its merge base with this revision [default: as for `review`]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[command(flatten)]
    options: BackendOptions,
    /// The remote's name and address, as git passes them to a hook
    #[arg(num_args = 0..=2, value_name = "REMOTE")]
    _destination: Vec<String>,
}

impl PrePush {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let backend = self.options.backend(data)?;
        if self.install {
            return self.write_hook(data);
        }
        let mut exit = Exit::Success;
        for pushed in pushed::branches()? {
            let branch = self
                .change_in(&pushed)
                .context("the branch cannot be reviewed, and --no-verify pushes it all the same")?;
            let Some(branch) = branch else { continue };
            let print = |report: &Report, link: Option<&str>| {
                Ok(terminal::print(text_report::render(report, link))?)
            };
            let report = backend
                .review(local_change::submission(branch), None, print)
                .await?;
            match report.verdict {
                _ if report.may_merge() => {}
                // A person can see the change only once it is pushed.
                Some(VerdictKind::Hold)
                    if !report.is_worth_retrying() && report.decision.is_none() =>
                {
                    terminal::note("It is held for a person, and the push goes on.");
                }
                Some(VerdictKind::Hold) | None if report.decision.is_none() => {
                    terminal::note(
                        "It could not be reviewed, so the push is refused. Push again to try again, or push with --no-verify.",
                    );
                    exit = Exit::Refused;
                }
                _ => {
                    terminal::note(
                        "The push is refused. Commit a fix, or push with --no-verify and appeal.",
                    );
                    exit = Exit::Refused;
                }
            }
        }
        Ok(exit)
    }

    /// Returns None if the base has all of the branch already.
    fn change_in(&self, pushed: &Pushed) -> Result<Option<Branch>> {
        let checkout = checkout();
        let against = |base| checkout.pushed(base, &pushed.tip, pushed.name.as_deref());
        let mut base = self.base.as_deref();
        let mut branch = against(base);
        // A local base proves nothing about what the remote has.
        if base.is_none()
            && matches!(
                branch,
                Err(GitError::Unchanged(_) | GitError::NoDefaultBase)
            )
            && !checkout.knows_a_default_branch()?
        {
            base = pushed.replaces.as_deref();
            ensure!(
                base.is_some(),
                "no branch of the remote is known to compare it with; fetch, or give the hook --base"
            );
            branch = against(base);
        }
        match branch {
            Err(GitError::Unchanged(base)) => {
                terminal::note(format!(
                    "note: {:.10} is not reviewed, since it adds nothing to {}",
                    pushed.tip,
                    rules::visible(&base)
                ));
                Ok(None)
            }
            branch => Ok(Some(branch?)),
        }
    }
}
