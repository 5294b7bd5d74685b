//! `empanel mcp`, with the official clients for Rust and for Python.

use std::process::Stdio;

use rmcp::{ServiceExt, model::CallToolRequestParams};
use scripted::shop;
use serde_json::{Value, json};

use crate::{
    checkout::Shop,
    machine::{binary, finish},
};

#[tokio::test]
async fn an_agent_learns_what_to_mend_and_can_appeal_but_not_decide() {
    let shop = Shop::new("").await;
    shop.git("reset --quiet main").await;
    let mut server = shop.0.command("mcp --config panel.toml");
    let mut server = server
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
    let client = ().serve(pipes).await.unwrap();
    let call = async |tool: &'static str, arguments: Value| {
        let request = CallToolRequestParams::new(tool)
            .with_arguments(serde_json::from_value(arguments).unwrap());
        json!(client.call_tool(request).await.unwrap())
    };

    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(
        Vec::from_iter(tools.iter().map(|tool| &*tool.name)),
        ["review", "show", "runs", "appeal"]
    );
    let review = call("review", json!({})).await["structuredContent"].take();
    let finding = &review["findings"][0];
    assert_eq!(
        (&review["verdict"], &finding["path"]),
        (&json!("block"), &json!(shop::PRICING))
    );
    assert!(
        finding["line"].is_u64() && finding["claim"].is_string() && finding["fix"].is_string(),
        "{finding}"
    );
    assert!(finding["evidence"][0]["path"].is_string(), "{finding}");

    shop.git("worktree add --detach data/other main").await;
    shop.0.write("data/other/notes.py", "NOTE = 1\n");
    let other = call(
        "review",
        json!({"path": shop.0.path("data/other"), "base": " "}),
    )
    .await["structuredContent"]
        .take();
    assert_eq!(
        (&other["verdict"], &other["base"]),
        (&json!("merge"), &json!("main"))
    );

    let id = &review["id"];
    assert_eq!(
        call("show", json!({"id": id})).await["structuredContent"]["findings"],
        review["findings"]
    );
    assert_eq!(
        call("runs", json!({})).await["structuredContent"]["runs"][1]["id"],
        *id
    );
    assert_eq!(
        call("appeal", json!({"id": id, "reason": "No caller is left"})).await["isError"],
        false
    );
    for (tool, arguments) in [
        ("show", json!({"id": 99})),
        ("show", json!({"run": 1})),
        ("review", json!({"base": "--output=x"})),
        ("decide", json!({})),
    ] {
        assert_eq!(call(tool, arguments).await["isError"], true, "{tool}");
    }
    client.cancel().await.unwrap();
    assert!(server.wait().await.unwrap().success());
}

#[tokio::test]
async fn the_python_client_has_its_own_root_reviewed_and_hears_of_progress() {
    let shop = Shop::new("").await;
    shop.git("worktree add --detach data/other main").await;
    shop.0.write("data/other/notes.py", "NOTE = 1\n");
    let root = shop.0.path("data/other").canonicalize().unwrap();
    let python = std::env::var("MCP_PYTHON").unwrap_or("python3".to_owned());
    let mut client = shop.0.program(&python, "");
    client
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/it/mcp_client.py"
        ))
        .arg(&root);
    client.args([&binary(), "mcp", "--config", "panel.toml"]);

    let printed: Value = serde_json::from_str(finish(&mut client, "").await.exits(0)).unwrap();
    assert_eq!(printed["review"]["path"], json!(root));
    assert_eq!(printed["review"]["verdict"], "merge");
    assert!(printed["progress"][0].is_number(), "{printed}");
}
