//! `empanel pre-push`: git's hook, which reviews each branch that is about to be pushed.

use std::{env, io::BufRead, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rules::report::Report;
use source::checkout::GitError;

use super::{
    Data, Exit,
    backend::BackendOptions,
    local_change::{self, checkout},
    output, terminal, text_report,
};

const OPENING: &str = "#!/bin/sh\n# Written by `empanel pre-push --install`.\n";

#[derive(Args)]
pub struct PrePush {
    /// Make this checkout's pre-push hook run this command, with the options that are given here
    #[arg(long)]
    install: bool,
    #[command(flatten)]
    options: BackendOptions,
}

impl PrePush {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let backend = self.options.backend(data)?;
        if self.install {
            return self.write_hook(data);
        }
        let mut exit = Exit::Success;
        for (name, tip) in pushed()? {
            let branch = match checkout().pushed(None, &tip, name.as_deref()) {
                Err(GitError::Unchanged(base)) => {
                    terminal::note(format!(
                        "note: {tip:.10} is not reviewed, since it adds nothing to {}",
                        rules::visible(&base)
                    ));
                    continue;
                }
                Err(GitError::NoDefaultBase) => bail!(
                    "the default branch is not known; run `git remote set-head origin --auto`, or push with --no-verify"
                ),
                other => other.context(
                    "the branch cannot be reviewed, and --no-verify pushes it all the same",
                )?,
            };
            let print = |report: &Report, link: Option<&str>| {
                Ok(terminal::print(text_report::render(report, link))?)
            };
            let report = backend
                .review(local_change::submission(branch), None, print)
                .await?;
            match output::exit(&report) {
                Exit::Success => {}
                // A hold waits for a person, who can see the change only once it is pushed.
                Exit::Hold => terminal::note("It is held, and the push goes on."),
                _ => exit = Exit::Refused,
            }
        }
        if exit != Exit::Success {
            terminal::note(
                "Nothing was pushed. Commit a fix, or push with --no-verify and appeal.",
            );
        }
        Ok(exit)
    }

    fn write_hook(&self, data: &Data) -> Result<Exit> {
        let hook = checkout().hook("pre-push")?;
        ensure!(
            !hook.exists()
                || std::fs::read_to_string(&hook).is_ok_and(|script| script.starts_with(OPENING)),
            "{} exists already; add the line `empanel pre-push` to it",
            hook.display()
        );
        let absolute =
            |path: &PathBuf| std::path::absolute(path).map(|path| path.display().to_string());
        let BackendOptions { config, remote } = &self.options;
        let options = [
            ("--data", data.0.as_ref().map(absolute).transpose()?),
            ("--config", config.as_ref().map(absolute).transpose()?),
            ("--server", remote.server.as_ref().map(ToString::to_string)),
        ];
        let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
        let options: String = options
            .into_iter()
            .filter_map(|(option, value)| Some(format!(" {option} {}", quoted(&value?))))
            .collect();
        let script = format!(
            "{OPENING}exec {} pre-push{options}\n",
            quoted(&absolute(&env::current_exe()?)?)
        );
        let write = || {
            std::fs::create_dir_all(hook.with_file_name(""))?;
            std::fs::write(&hook, script)?;
            #[cfg(unix)]
            std::fs::set_permissions(&hook, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            std::io::Result::Ok(())
        };
        write().with_context(|| format!("{} cannot be written", hook.display()))?;
        terminal::note(format!("Wrote {}", hook.display()));
        Ok(Exit::Success)
    }
}

/// The name and the tip of each branch that is pushed. Tags and deletions are left out.
fn pushed() -> Result<Vec<(Option<String>, String)>> {
    let branch = |reference: &str| reference.strip_prefix("refs/heads/").map(str::to_owned);
    // The pre-commit framework has read git's lines itself.
    if env::var_os("PRE_COMMIT").is_some() {
        let name = env::var("PRE_COMMIT_REMOTE_BRANCH").ok();
        if name.as_deref().is_some_and(|name| branch(name).is_none()) {
            return Ok(Vec::new());
        }
        return Ok(vec![(
            name.as_deref().and_then(branch),
            env::var("PRE_COMMIT_TO_REF").unwrap_or("HEAD".to_owned()),
        )]);
    }
    if terminal::is_interactive() {
        return Ok(vec![(None, "HEAD".to_owned())]);
    }
    let mut pushed = Vec::new();
    for line in std::io::stdin().lock().lines() {
        if let [_, tip, remote, _] = Vec::from_iter(line?.split(' '))[..]
            && let Some(name) = branch(remote)
            && tip.contains(|digit| digit != '0')
        {
            pushed.push((Some(name), tip.to_owned()));
        }
    }
    Ok(pushed)
}
