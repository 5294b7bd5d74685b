//! `empanel demo`.

use test_forges::{http, until};

use crate::machine::Machine;

#[tokio::test]
async fn the_demo_warns_of_falling_kills_and_has_appeals_to_decide() {
    let machine = Machine::bare().await;
    let (log, mut command) = (
        machine.path("demo.log"),
        machine.command("demo --listen 127.0.0.1:0"),
    );
    // It is killed, so it cannot remove its own ledger.
    command
        .env("TMPDIR", machine.path(""))
        .stderr(std::fs::File::create(&log).unwrap());
    let _demo = command.spawn().unwrap();
    let address = || async {
        let log = std::fs::read_to_string(&log).unwrap();
        Some(
            log.split_once("The demo is at ")?
                .1
                .split_once("/models\n")?
                .0
                .to_owned(),
        )
    };
    let url = until("the demo start", address).await;
    let page = async |path| {
        http()
            .get(format!("{url}{path}"))
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    };

    let models = page("/models").await;
    assert!(
        models.contains("This is a demo") && models.contains("Canary kills have fallen"),
        "{models}"
    );
    let inbox = page("/appeals").await;
    assert!(
        inbox.contains(" appealed</strong>") && inbox.contains("Record the decision"),
        "{inbox}"
    );
}
