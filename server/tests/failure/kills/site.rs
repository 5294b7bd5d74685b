//! A machine whose server merges on a fake GitHub and a fake GitLab.

use std::{process::Stdio, time::Duration};

use gate::ledger::Job;
use jiff::Timestamp;
use test_forges::{Stage, github, gitlab};
use tokio::process::Command;

use super::storm::Storm;
use crate::{
    file::sql,
    machine::{Machine, NO_DRILLS, SERVE, Server, VOTERS},
};

pub struct Site {
    pub machine: Machine,
    pub stages: [Box<dyn Stage>; 2],
}

impl Site {
    pub async fn new(storm: &Storm) -> Self {
        let (machine, stages) = (Machine::bare().await, [github().await, gitlab().await]);
        storm.blow_on_seats(&machine.seats);
        let mut settings = NO_DRILLS.to_owned();
        settings.extend(VOTERS.map(|model| machine.seats.seat(model, "timeout_secs = 2")));
        for stage in &stages {
            storm.blow_on_forge(stage.fake().unwrap());
            let (repo, kind, url) = (
                &stage.site().repo,
                stage.site().settings.kind,
                &stage.site().settings.url,
            );
            settings += &format!(
                "[[repo]]\nforge = '{kind}'\nname = '{repo}'\nmode = 'merge'\n\
                 [[forge]]\nname = '{kind}'\nkind = '{kind}'\nurl = '{url}'\ntoken_env = 'TOKEN'\npoll_secs = 1\n"
            );
        }
        machine.pipe(&settings, "settings import -").await.exits(0);
        Self { machine, stages }
    }

    fn command(&self) -> Command {
        let mut command = self.machine.command(SERVE);
        command.env("TOKEN", &self.stages[0].site().token);
        command
    }

    pub async fn serve(&self) -> Server {
        self.machine.serve_with(&mut self.command()).await
    }

    pub async fn kill_while_starting(&self, after: Duration) {
        let mut child = self.command().stderr(Stdio::null()).spawn().unwrap();
        tokio::time::sleep(after).await;
        child.kill().await.unwrap();
        assert_eq!(
            child.wait().await.unwrap().code(),
            None,
            "it stopped by itself"
        );
    }

    /// Leaves the jobs as a long stay down would: the dead process's leases are over, and so is
    /// every backoff.
    ///
    /// Call it once the server is up, so that it is the server that recovers the file.
    pub async fn skip_downtime(&self, killed_at: Timestamp) {
        let (last_lease, now) = (
            (killed_at + Job::LEASE).as_millisecond(),
            Timestamp::now().as_millisecond(),
        );
        let lapse = format!("lease_until = iif(lease_until <= {last_lease}, 0, lease_until)");
        sql(
            &self.machine.path("data"),
            &format!("UPDATE job SET due_at = min(due_at, {now}), {lapse}"),
        )
        .await;
    }

    pub async fn is_idle(&self) -> bool {
        sql(
            &self.machine.path("data"),
            "SELECT task FROM job WHERE task ->> 'poll' IS NULL",
        )
        .await
        .is_empty()
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.machine.path("serve.log")).unwrap_or_default()
    }

    pub fn assert_only_the_forges_failed(&self) {
        for line in self.log().lines() {
            assert!(
                !line.contains("panicked")
                    && (!line.contains("ERROR") || line.contains("the forge: ")),
                "{line}"
            );
        }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}
