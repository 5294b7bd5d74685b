//! A machine whose server merges on a fake GitHub and a fake GitLab. Both send webhooks, which are lost
//! while it is down, and both are polled.

use std::{process::Stdio, time::Duration};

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
                 [[forge]]\nname = '{kind}'\nkind = '{kind}'\nurl = '{url}'\ntoken_env = 'TOKEN'\n\
                 webhook_secret_env = 'SECRET'\npoll_secs = 1\n"
            );
        }
        machine.pipe(&settings, "settings import -").await.exits(0);
        Self { machine, stages }
    }

    fn command(&self) -> Command {
        let mut command = self.machine.command(SERVE);
        let site = self.stages[0].site();
        command
            .env("TOKEN", &site.token)
            .env("SECRET", &site.webhook_secret);
        command
    }

    pub async fn serve(&self) -> Server {
        let server = self.machine.serve_with(&mut self.command()).await;
        for stage in &self.stages {
            stage
                .add_webhook(&format!(
                    "{}/webhooks/{}",
                    server.url,
                    stage.site().settings.kind
                ))
                .await;
        }
        server
    }

    /// Its port may go to another test's server.
    pub fn forget_server(&self) {
        for stage in &self.stages {
            stage.fake().unwrap().remove_webhooks();
        }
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

    /// Ends every backoff, as a long stay down would. Leases are left for the server to find dead.
    ///
    /// Call it once the server is up, so that it is the server that recovers the file.
    pub async fn skip_backoffs(&self) {
        let now = Timestamp::now().as_millisecond();
        sql(
            &self.machine.path("data"),
            &format!("UPDATE job SET due_at = min(due_at, {now})"),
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
        let is_expected =
            |line: &str| line.contains("the forge: ") || line.contains("has set it aside");
        for line in self.log().lines() {
            assert!(
                !line.contains("panicked") && (!line.contains("ERROR") || is_expected(line)),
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
