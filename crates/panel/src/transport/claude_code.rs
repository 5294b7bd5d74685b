//! A seat behind the `claude` program, which is a transport and no more.
//!
//! Invariant: an answer counts only if the program first said that it has no tools and no MCP servers.

use std::{io, path::Path};

use rules::{limits::REPLY_BYTES, reading::FailureCause};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::Command,
};

use super::{
    Attempted,
    program::{self, RunningProgram},
};
use crate::{
    Endpoint, Request,
    providers::{Completion, Rejection, anthropic_tokens},
};

/// The program resolves each of these to the latest model of its family.
pub(crate) const MODELS: [&str; 3] = ["opus", "sonnet", "haiku"];

/// `ANTHROPIC_API_KEY` is not among them, since the program would bill it in place of the sign-in.
const OWN_VARIABLES: [&str; 4] = [
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_AUTH_TOKEN",
];
/// One answer, with no tools, hooks, instructions, MCP servers or history.
const CONFINED: [&str; 11] = [
    "--print",
    "--output-format",
    "stream-json",
    "--verbose",
    "--tools",
    "",
    "--restricted",
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
];
/// How the program hands over a reply that follows a schema.
const REPLY_TOOL: &str = "StructuredOutput";
/// The events repeat a reply several times.
const EVENTS_BYTES: u64 = 8 * REPLY_BYTES as u64;
const COMPLAINT_BYTES: u64 = 4 << 10;

fn claude(endpoint: &Endpoint, folder: &Path) -> Command {
    let mut command = program::command("claude", folder, &endpoint.environment, &OWN_VARIABLES);
    command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    command
}

pub(crate) async fn version(endpoint: &Endpoint) -> Result<String, String> {
    let asked = async {
        claude(endpoint, tempfile::tempdir()?.path())
            .arg("--version")
            .output()
            .await
    };
    let output = asked.await.map_err(|error| unstarted(&error))?;
    Ok(rules::one_line(&rules::decode(&output.stdout), 100))
}

pub(super) async fn complete(
    endpoint: &Endpoint,
    request: &Request,
) -> Result<Attempted, Rejection> {
    let result = run(endpoint, request)
        .await
        .map_err(|error| unavailable(unstarted(&error)))??;
    let words = rules::one_line(
        result["result"]
            .as_str()
            .or(result["subtype"].as_str())
            .unwrap_or_default(),
        300,
    );
    let reply = &result["structured_output"];
    let completion = if result["is_error"] != false {
        Err(unavailable(format!("Claude Code says: {words}")))
    } else if reply.is_object() {
        Ok(Completion {
            content: Ok(reply.to_string()),
            used: anthropic_tokens(&result["usage"]),
        })
    } else {
        Err(Rejection::lasting(
            FailureCause::Unreadable,
            format!("Claude Code gave no reply of the required form: {words}"),
        ))
    };
    Ok(Attempted {
        status: None,
        body: result.to_string(),
        completion,
    })
}

/// Returns the program's `result` event.
async fn run(endpoint: &Endpoint, request: &Request) -> io::Result<Result<Value, Rejection>> {
    let seat = &endpoint.seat;
    let folder = tempfile::tempdir()?;
    let system = tempfile::NamedTempFile::new()?;
    tokio::fs::write(&system, request.prompt.system.as_str()).await?;
    let mut command = claude(endpoint, folder.path());
    command
        .args(CONFINED)
        .arg(format!("--model={}", seat.model))
        .args(
            seat.reasoning_effort
                .iter()
                .map(|effort| format!("--effort={effort}")),
        )
        .args([
            "--json-schema",
            &request.schema().to_string(),
            "--system-prompt-file",
        ])
        .arg(system.path());

    let mut running = RunningProgram::start(&mut command)?;
    let child = &mut running.0;
    let (Some(mut input), Some(events), Some(complaints)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let complaint = tokio::spawn(start_of(complaints));
    let prompt = one_message(endpoint, request);
    // A program that stops reading has ended, and its complaint says why.
    let _ = input.write_all(prompt.as_bytes()).await;
    drop(input);
    let result = result_in(events).await?;
    drop(running);
    Ok(match result {
        Some(result) => result,
        None => Err(unavailable(format!(
            "Claude Code ended with no answer: {}",
            complaint.await??
        ))),
    })
}

/// The program takes one message, so earlier turns of lookups are told within it.
fn one_message(endpoint: &Endpoint, request: &Request) -> String {
    let mut message = format!(
        "{}\n\n{}",
        request.prompt.pack,
        request.question(&endpoint.seat)
    );
    for turn in &request.prompt.turns {
        message += &format!("\n\nYou replied:\n{}\n\n{}", turn.reply, turn.answers);
    }
    message
}

async fn result_in(events: impl AsyncRead + Unpin) -> io::Result<Option<Result<Value, Rejection>>> {
    let mut lines = BufReader::new(events.take(EVENTS_BYTES)).lines();
    let mut is_confined = false;
    while let Some(line) = lines.next_line().await? {
        let event: Value = serde_json::from_str(&line).unwrap_or_default();
        let is_start = event["type"] == "system" && event["subtype"] == "init";
        if is_start {
            is_confined = has_no_tools(&event);
        }
        let is_result = event["type"] == "result";
        if (is_start || is_result) && !is_confined {
            return Ok(Some(Err(unavailable(
                "Claude Code did not start without tools and MCP servers, so it was stopped"
                    .to_owned(),
            ))));
        }
        if is_result {
            return Ok(Some(Ok(event)));
        }
    }
    Ok(None)
}

fn has_no_tools(start: &Value) -> bool {
    start["tools"]
        .as_array()
        .is_some_and(|tools| tools.iter().all(|tool| tool == REPLY_TOOL))
        && start["mcp_servers"].as_array().is_some_and(Vec::is_empty)
}

/// Reads all of `stream`, so that its writer never waits, and returns how it began.
async fn start_of(mut stream: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut start = Vec::new();
    (&mut stream)
        .take(COMPLAINT_BYTES)
        .read_to_end(&mut start)
        .await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    Ok(rules::one_line(&rules::decode(&start), 300))
}

fn unstarted(error: &io::Error) -> String {
    format!("`claude` could not be run: {error}. Install Claude Code, and sign in to it")
}

/// The program has made its own retries.
fn unavailable(detail: String) -> Rejection {
    Rejection::lasting(FailureCause::Unavailable, detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_answer_counts_only_after_a_start_with_no_tools() {
        let start = |tools: &str, servers: &str| {
            format!(
                r#"{{"type":"system","subtype":"init","tools":[{tools}],"mcp_servers":[{servers}]}}"#
            )
        };
        for (start, counts) in [
            (start(r#""StructuredOutput""#, ""), true),
            (start(r#""StructuredOutput","Bash""#, ""), false),
            (start("", r#"{"name":"files"}"#), false),
            (String::new(), false),
        ] {
            let events = format!("{start}\n{{\"type\":\"result\"}}\n");
            let result = result_in(events.as_bytes()).await.unwrap().unwrap();
            assert_eq!(result.is_ok(), counts, "{start}");
        }
    }
}
