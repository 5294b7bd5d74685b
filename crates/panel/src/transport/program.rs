//! Runs a coding agent's program in an empty folder, with a cleaned environment.
//!
//! Invariant: once a [`RunningProgram`] is dropped, nothing that it started goes on.

use std::{io, path::Path, process::Stdio};

use tokio::process::{Child, Command};

use crate::Secrets;

/// What any program needs in order to start, find its sign-in and reach the network.
const ORDINARY_VARIABLES: [&str; 21] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "TMPDIR",
    "XDG_CONFIG_HOME",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "SystemRoot",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "TEMP",
    "PATHEXT",
];

pub(super) struct RunningProgram(pub Child);

/// `own_variables` are passed on as well.
pub(super) fn command(
    name: &str,
    folder: &Path,
    environment: &Secrets,
    own_variables: &[&str],
) -> Command {
    let names = ORDINARY_VARIABLES.iter().chain(own_variables);
    let mut command = Command::new(name);
    command
        .current_dir(folder)
        .env_clear()
        .envs(names.filter_map(|name| Some((name, environment.plain(name)?))))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    command
}

impl RunningProgram {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(Self)
    }
}

#[cfg(unix)]
impl Drop for RunningProgram {
    fn drop(&mut self) {
        use nix::{sys::signal, unistd::Pid};
        if let Some(group) = self.0.id() {
            // It fails only if all of them have ended.
            let _ = signal::killpg(Pid::from_raw(group.cast_signed()), signal::SIGKILL);
        }
    }
}
