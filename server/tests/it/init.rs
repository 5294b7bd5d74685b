//! `empanel init`, at a terminal and with the presets that need an address.

use scripted::{sample, script};

use crate::machine::{Machine, binary, finish};

#[tokio::test]
async fn it_offers_only_models_that_can_review_and_asks_again_after_a_slip() {
    let machine = Machine::bare().await;
    for model in ["a", "b", "text-embedding-3-small"] {
        machine.seats.script(model, script::passes);
    }
    // `script` gives it a terminal.
    let mut terminal = machine.program("script", "--quiet --return /dev/null --command");
    terminal.arg(format!(
        "{} init vllm --base-url {}",
        binary(),
        machine.seats.base_url()
    ));
    let (none_chosen, all_chosen, no) = ("\n", "a\n", "n");
    let ran = finish(
        terminal.env("TERM", "xterm"),
        &[none_chosen, all_chosen, no].concat(),
    )
    .await;

    assert!(
        ran.exits(0).contains("Choose two or more") && !ran.out.contains("embedding"),
        "{ran:#?}"
    );
    let written = std::fs::read_to_string(machine.path("empanel.toml")).unwrap();
    assert!(
        written.contains("model = \"a\"") && written.contains("model = \"b\""),
        "{written}"
    );
}

#[tokio::test]
async fn bedrock_and_vertex_name_their_address_and_send_a_bearer_token() {
    for (preset, address, variable) in [
        (
            "bedrock",
            "bedrock-runtime.REGION.amazonaws.com/openai/v1",
            "AWS_BEARER_TOKEN_BEDROCK",
        ),
        (
            "vertex",
            "projects/PROJECT/locations/global/endpoints/openapi",
            "VERTEX_ACCESS_TOKEN",
        ),
    ] {
        let machine = Machine::bare().await;
        let init = format!("init {preset} --model a --model b");
        machine.run(&init).await.assert_refused(address);
        machine
            .run(&format!("{init} --base-url {}", machine.seats.base_url()))
            .await
            .exits(0);
        finish(
            machine
                .command("review --diff -")
                .env(variable, "the-token"),
            &sample::harmless(1),
        )
        .await
        .exits(0);
        assert_eq!(
            machine.seats.calls()[0].headers["authorization"],
            "Bearer the-token"
        );
    }
}
