//! Fetches one commit, with no history.
//!
//! Invariant: the token is in git's environment alone, and is sent only to the remote's address.

use std::{path::Path, pin::pin, process::Stdio, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use panel::Http;
use secrecy::ExposeSecret;
use tokio::{process::Command, time::Instant};

use super::Remote;
use crate::git::{Result, SourceError, git};

const MOST_MINUTES: u64 = 15;
const CHECK_EVERY: Duration = Duration::from_millis(100);

/// A ref is written only once all of its commit is there, and lets the next fetch send less.
fn reference(commit: &str) -> String {
    format!("refs/reviewed/{commit}")
}

/// Whether it has all of each commit that it says it has.
pub(super) async fn is_sound(git_dir: &Path) -> bool {
    run(command(
        git_dir,
        &["rev-list", "--objects", "--all", "--quiet"],
    ))
    .await
    .is_ok()
}

fn command(git_dir: &Path, args: &[&str]) -> Command {
    let mut git = Command::from(git(git_dir));
    git.args(args)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    git
}

pub(super) async fn has(git_dir: &Path, commit: &str) -> bool {
    let tree = format!("{}^{{tree}}", reference(commit));
    git_dir.exists()
        && run(command(git_dir, &["rev-parse", "--verify", &tree]))
            .await
            .is_ok()
}

/// Stops as soon as `check` fails, which is asked as the mirror grows.
pub(super) async fn download(
    git_dir: &Path,
    remote: &Remote,
    commit: &str,
    mut check: impl FnMut() -> Result<()>,
) -> Result<()> {
    let format = if commit.len() == 64 {
        "--object-format=sha256"
    } else {
        "--object-format=sha1"
    };
    run(command(
        git_dir,
        &["init", "--quiet", "--bare", "--template=", format],
    ))
    .await?;

    let (options, refspec) = (
        "fetch --quiet --depth=1 --no-tags --no-recurse-submodules --no-write-fetch-head",
        format!("+{commit}:{}", reference(commit)),
    );
    let mut fetch = command(git_dir, &Vec::from_iter(options.split(' ')));
    fetch.args(["--", remote.url.as_str(), &refspec]);
    let (password, basic) = (
        remote.password.expose_secret(),
        configure(&mut fetch, remote),
    );

    match run_until(fetch, watch(&mut check)).await {
        Ok(()) => check(),
        Err(SourceError::Git(said)) => Err(SourceError::Git(explain(
            &said.replace(&basic, "[token]").replace(password, "[token]"),
        ))),
        Err(error) => Err(error),
    }
}

/// Ends only with a reason to stop the fetch.
async fn watch(mut check: impl FnMut() -> Result<()>) -> SourceError {
    let deadline = Instant::now() + Duration::from_mins(MOST_MINUTES);
    while Instant::now() < deadline {
        tokio::time::sleep(CHECK_EVERY).await;
        if let Err(reason) = check() {
            return reason;
        }
    }
    SourceError::TooSlow(MOST_MINUTES)
}

/// Once this returns, nothing that the command started still writes to the mirror.
async fn run_until(mut command: Command, stop: impl Future<Output = SourceError>) -> Result<()> {
    #[cfg(unix)]
    let group = super::process_group::ProcessGroup::around(command.as_std_mut())?;
    let mut running = pin!(run(command));
    let reason = tokio::select! {
        ended = &mut running => return ended,
        reason = stop => reason,
    };
    #[cfg(unix)]
    {
        drop(group);
        // This reads standard error to its end, which comes when the last helper is gone.
        let _killed = running.await;
    }
    Err(reason)
}

/// Gives the credential as it is sent.
fn configure(fetch: &mut Command, remote: &Remote) -> String {
    let basic = BASE64_STANDARD.encode(format!(
        "{}:{}",
        remote.user,
        remote.password.expose_secret()
    ));
    let (header, authorization) = (
        format!("http.{}.extraHeader", remote.url),
        format!("Authorization: Basic {basic}"),
    );
    let mut settings = vec![
        // An empty one clears any that the machine's own configuration has.
        (&*header, ""),
        (&header, &authorization),
        ("credential.helper", ""),
        ("http.followRedirects", "false"),
        ("http.lowSpeedLimit", "1"),
        ("http.lowSpeedTime", "120"),
        ("protocol.version", "2"),
        ("core.hooksPath", "/dev/null"),
        ("fetch.unpackLimit", "1"),
        ("gc.auto", "0"),
        ("maintenance.auto", "false"),
    ];
    if Http::is_local(&remote.url) {
        settings.push(("http.proxy", ""));
    }
    fetch.env("GIT_CONFIG_COUNT", settings.len().to_string());
    for (index, (key, value)) in settings.into_iter().enumerate() {
        fetch
            .env(format!("GIT_CONFIG_KEY_{index}"), key)
            .env(format!("GIT_CONFIG_VALUE_{index}"), value);
    }
    fetch.envs([
        ("GIT_ALLOW_PROTOCOL", "http:https"),
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_ASKPASS", ""),
        ("LC_ALL", "C"),
    ]);
    // A trace could write the header to a file.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_TRACE"))
    {
        fetch.env_remove(name);
    }
    // So that git trusts whom the forge's API is trusted by.
    if let Some(roots) = std::env::var_os("SSL_CERT_FILE") {
        fetch.env("GIT_SSL_CAINFO", roots);
    }
    basic
}

async fn run(mut command: Command) -> Result<()> {
    let ended = command.spawn()?.wait_with_output().await?;
    if ended.status.success() {
        Ok(())
    } else {
        Err(SourceError::Git(rules::decode(&ended.stderr).into_owned()))
    }
}

fn explain(said: &str) -> String {
    // This is how git reports a 401 when it may not ask anyone.
    if said.contains("could not read Username") {
        return "the forge refused the token; it must be allowed to clone the repository"
            .to_owned();
    }
    rules::one_line(said, 300)
}
