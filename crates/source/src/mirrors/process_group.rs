//! Ends a command with all that it started. Git leaves a download to helpers, and they go on
//! writing when git alone is killed.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use nix::{
    sys::signal::{SIGKILL, killpg},
    unistd::Pid,
};

/// Killed when it is dropped. If this process dies first, the leader sees its input end, and kills
/// the group itself.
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
        // The id is still the group's, since its leader has not been waited for.
        let _ = killpg(Pid::from_raw(self.leader.id().cast_signed()), SIGKILL);
        let _ = self.leader.wait();
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn the_group_is_killed_when_its_owner_dies() {
        let mut command = Command::new("sleep");
        let mut group = ProcessGroup::around(command.arg("60")).unwrap();
        let mut member = command.spawn().unwrap();
        // This is all that the leader sees of a death.
        drop(group.leader.stdin.take());
        assert_eq!(member.wait().unwrap().signal(), Some(SIGKILL as i32));
    }
}
