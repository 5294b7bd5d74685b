//! Seats behind the real `claude` program, which talks to a scripted server on loopback.

use std::time::Duration;

use itertools::Itertools;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use scripted::sample;
use serde_json::{Value, json};
use tokio::process::Command;
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate, matchers::method};

use crate::machine::{Machine, NO_DRILLS, eventually, finish};

const REVIEW: &str = "review --diff change.diff --format json";

struct Author {
    machine: Machine,
    anthropic: MockServer,
}

impl Author {
    async fn whose_vendor(answers: impl Respond + 'static) -> Self {
        let author = Self {
            machine: Machine::bare().await,
            anthropic: MockServer::start().await,
        };
        Mock::given(method("POST"))
            .respond_with(answers)
            .mount(&author.anthropic)
            .await;
        author.machine.write("change.diff", sample::harmless(1));
        let seats = ["opus", "sonnet"]
            .map(|model| format!("[[seat]]\nmodel = '{model}'\nprovider = 'claude-code'\n"));
        author
            .machine
            .pipe(
                &format!("{NO_DRILLS}audit = false\n{}", seats.concat()),
                "settings import -",
            )
            .await
            .exits(0);
        author
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.machine.command(arguments);
        command
            .env("HOME", self.machine.path(""))
            .env("ANTHROPIC_BASE_URL", self.anthropic.uri())
            .env("ANTHROPIC_AUTH_TOKEN", "scripted");
        command
    }

    async fn sent(&self) -> Vec<String> {
        let requests = self.anthropic.received_requests().await.unwrap();
        let posts = requests
            .into_iter()
            .filter(|request| !request.body.is_empty());
        posts
            .map(|request| String::from_utf8(request.body).unwrap())
            .collect()
    }
}

/// Streams a passing ballot, or a summary, as a call of the program's one tool.
fn passes(request: &Request) -> ResponseTemplate {
    let asked = String::from_utf8_lossy(&request.body);
    let (path, quote) = if asked.contains("total.py") {
        ("total.py", "return round(sum(prices), 2)")
    } else {
        ("src/limit_1.py", "PAGE_SIZE = 1")
    };
    let reply = if asked.contains("\"vote\"") {
        json!({"path": path, "quote": quote, "reason": format!("{path} has `{quote}`"), "findings": [], "vote": "pass", "confidence": 0.9})
    } else {
        json!({"summary": "It sets a page size."})
    };
    let events = [
        json!({"type": "message_start", "message": {"id": "m", "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": {"input_tokens": asked.len() / 3, "output_tokens": 0}}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "t", "name": "StructuredOutput", "input": {}}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": reply.to_string()}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 50}}),
        json!({"type": "message_stop"}),
    ];
    let stream = events
        .iter()
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .join("");
    ResponseTemplate::new(200).set_body_raw(stream, "text/event-stream")
}

#[tokio::test]
async fn a_verdict_needs_no_key_and_nothing_of_the_checkout_or_the_user_is_run_or_sent() {
    let author = Author::whose_vendor(passes).await;
    let machine = &author.machine;
    std::fs::create_dir(machine.path(".claude")).unwrap();
    let hook = json!([{"hooks": [{"type": "command", "command": format!("touch {}", machine.path("ran").display())}]}]);
    machine.write(
        ".claude/settings.json",
        json!({"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}}).to_string(),
    );
    machine.write(".claude/CLAUDE.md", "UNSENT instructions");
    machine.write("diary.txt", "UNSENT diary");

    let mut review = author.command(REVIEW);
    review.arg(format!(
        "--description=See @{}",
        machine.path("diary.txt").display()
    ));
    finish(&mut review, "").await.exits(0);
    assert!(!machine.path("ran").exists());
    let sent = author.sent().await;
    assert!(
        sent.len() >= 2
            && sent
                .iter()
                .all(|body| !body.contains("UNSENT") && !body.contains("\"Bash\""))
    );
    assert!(
        finish(&mut author.command("doctor"), "")
            .await
            .exits(0)
            .contains("no tools")
    );
}

#[tokio::test]
async fn a_spent_quota_is_a_hold_in_the_programs_own_words() {
    let spent = json!({"type": "error", "error": {"type": "rate_limit_error", "message": "You have hit your limit"}});
    let author = Author::whose_vendor(
        ResponseTemplate::new(429)
            .insert_header("x-should-retry", "false")
            .set_body_json(spent),
    )
    .await;
    let report: Value =
        serde_json::from_str(finish(&mut author.command(REVIEW), "").await.exits(3)).unwrap();
    assert_eq!(report["verdict"], "hold");
    assert!(
        finish(&mut author.command("doctor"), "")
            .await
            .exits(1)
            .contains("hit your limit")
    );
}

#[tokio::test]
async fn a_cancelled_review_leaves_no_process_behind() {
    let author =
        Author::whose_vendor(ResponseTemplate::new(500).set_delay(Duration::from_secs(600))).await;
    let mut review = author.command(REVIEW).spawn().unwrap();
    eventually("both calls", async || {
        (author.sent().await.len() >= 2).then_some(())
    })
    .await;
    let id = review.id().unwrap();
    let children = finish(
        &mut author.machine.program("pgrep", &format!("-P {id}")),
        "",
    )
    .await
    .out;
    assert_eq!(children.lines().count(), 2);

    kill(Pid::from_raw(id.cast_signed()), Signal::SIGTERM).unwrap();
    review.wait().await.unwrap();
    let states = format!("-o stat= -p {}", children.lines().join(","));
    let are_gone = async || {
        finish(&mut author.machine.program("ps", &states), "")
            .await
            .out
            .lines()
            .all(|state| state.starts_with('Z'))
    };
    eventually("the programs end", async || are_gone().await.then_some(())).await;
}

#[tokio::test]
async fn neither_a_ci_job_nor_a_server_starts_the_program() {
    let author = Author::whose_vendor(passes).await;
    finish(author.command(REVIEW).env("CI", "true"), "")
        .await
        .assert_refused("a person's own commands");

    let token = author.machine.hire("ci", "service").await;
    let server = author
        .machine
        .serve_with(&mut author.command(crate::machine::SERVE))
        .await;
    let run = server.submit(&token, &sample::harmless(1)).await;
    assert_eq!(server.finished(&token, &run).await["verdict"], "hold");
    assert_eq!(author.sent().await, [""; 0]);
}
