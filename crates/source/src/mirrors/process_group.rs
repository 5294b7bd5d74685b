//! Ends a command with all that it started. Git leaves a download to helpers, and they go on
//! writing when git alone is killed.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

/// Killed when it is dropped, and when this process dies in any way: its leader waits for the end
/// of a pipe that only we hold.
pub(super) struct ProcessGroup {
    leader: Child,
}

impl ProcessGroup {
    /// The command is still to be started.
    pub fn around(command: &mut Command) -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "read -r nothing; kill -s KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        command.process_group(leader.id().cast_signed());
        Ok(Self { leader })
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        drop(self.leader.stdin.take());
        let _ = self.leader.wait();
    }
}
