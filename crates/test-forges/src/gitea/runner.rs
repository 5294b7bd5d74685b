//! Just enough of an Actions runner to be given a job's token.

use reqwest::Method;
use serde_json::{Value, json};

use super::{
    Gitea,
    setup::{OWNER, answer},
    string,
};
use crate::{Push, Stage, until};

const WORKFLOW: &str =
    "on: push\njobs:\n  wait:\n    runs-on: stage\n    steps:\n      - run: 'true'\n";

impl Gitea {
    /// The job never finishes, so its token stays good.
    pub(super) async fn take_job(&self) -> String {
        let call = |method| {
            self.http.post(format!(
                "{}/api/actions/runner.v1.RunnerService/{method}",
                self.server.url
            ))
        };
        let invitation = self
            .repo(
                OWNER,
                Method::POST,
                "actions/runners/registration-token",
                Value::Null,
            )
            .await;
        let runner = json!({ "name": "stage", "token": invitation["token"], "labels": ["stage"] });
        let runner = &answer(call("Register").json(&runner)).await["runner"];

        self.push(Push::to("actions").write(".gitea/workflows/wait.yml", WORKFLOW))
            .await;
        until("Gitea to hand out a job", || async {
            let fetch = call("FetchTask").header("x-runner-uuid", string(&runner["uuid"]));
            let work = answer(
                fetch
                    .header("x-runner-token", string(&runner["token"]))
                    .json(&json!({})),
            )
            .await;
            work.pointer("/task/context/token").map(string)
        })
        .await
    }
}
