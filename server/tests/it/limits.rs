//! The limits that the manual states: the last value that passes, and a clear refusal of the next.

use reqwest::{Method, header::COOKIE};
use rules::limits::{REQUEST_BYTES, SETTINGS_BYTES, SUBMISSION_BYTES, WHOLE_FILE_BYTES};
use scripted::sample;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    api::assert_refused,
    machine::{Machine, Server, answer, status},
};

/// As a client that looks for an answer only once it has sent everything.
async fn send_then_read(server: &Server, path: &str, headers: &str, body: &[u8]) -> String {
    let address = server.url.trim_start_matches("http://");
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\nContent-Type: application/json\r\n{headers}\r\n\r\n"
    );
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(head.as_bytes()).await.unwrap();
    stream.write_all(body).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    response
}

#[tokio::test]
async fn a_body_over_the_limit_gets_a_readable_refusal() {
    let machine = Machine::bare().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    // So far past every limit that no socket buffer hides the rest.
    let body = " ".repeat(2 * SUBMISSION_BYTES);
    let (length, chunks) = (
        format!("Content-Length: {}", body.len()),
        format!("{:x}\r\n{body}\r\n0\r\n\r\n", body.len()),
    );
    for (path, token, framing, body, expected, words) in [
        ("/api/v1/reviews", &*token, &*length, &body, 413, "32 MiB"),
        (
            "/api/v1/reviews",
            &token,
            "Transfer-Encoding: chunked",
            &chunks,
            413,
            "32 MiB",
        ),
        (
            "/api/v1/runs/1/appeals",
            &token,
            &length,
            &body,
            413,
            "256 KiB",
        ),
        ("/webhooks/code", "", &length, &body, 413, "32 MiB"),
        (
            "/api/v1/reviews",
            "guess",
            &length,
            &body,
            401,
            "bearer token",
        ),
    ] {
        let headers = format!("Authorization: Bearer {token}\r\n{framing}");
        let response = send_then_read(&server, path, &headers, body.as_bytes()).await;
        assert!(
            response.starts_with(&format!("HTTP/1.1 {expected}")) && response.contains(words),
            "{path}: {response}"
        );
    }
}

#[tokio::test]
async fn a_body_at_the_limit_is_read() {
    let machine = Machine::bare().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    for (path, limit) in [
        ("/api/v1/reviews", SUBMISSION_BYTES),
        ("/api/v1/runs/1/appeals", REQUEST_BYTES),
    ] {
        let send = |bytes: usize| {
            let request = server
                .request(Method::POST, path)
                .header("content-type", "application/json");
            request
                .body("{}".to_owned() + &" ".repeat(bytes - 2))
                .bearer_auth(&token)
        };
        assert_refused(send(limit), 422, "is required").await;
        assert_refused(send(limit + 1), 413, "too large").await;
    }
}

#[tokio::test]
async fn a_form_over_the_limit_gets_a_page_that_names_it() {
    let machine = Machine::bare().await;
    machine.hire("ana", "member").await;
    let server = machine.serve().await;
    let session = server.session("ana").await;
    for (path, limit, words) in [
        ("/reviews/new", SUBMISSION_BYTES, "32 MiB"),
        ("/account", REQUEST_BYTES, "256 KiB"),
        ("/sign-in", 16 << 10, "16 KiB"),
    ] {
        let form = server
            .request(Method::POST, path)
            .header("content-type", "application/x-www-form-urlencoded");
        let response = form
            .header(COOKIE, &session)
            .body("x".repeat(limit + 1))
            .send()
            .await
            .unwrap();
        assert_eq!(response.status(), 413);
        assert!(response.text().await.unwrap().contains(words));
    }
}

/// Each limit is read from the OpenAPI document, so that the document cannot drift from the checks.
#[tokio::test]
async fn each_field_of_a_submission_has_the_limit_that_is_described() {
    let machine = Machine::new().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let document = answer(server.get("/api/v1/openapi.json").bearer_auth(&token))
        .await
        .1;
    let described = |schema: &str, field: &str| {
        let field = &document["components"]["schemas"][schema]["properties"][field];
        usize::try_from(
            field["maxLength"]
                .as_u64()
                .or(field["maxItems"].as_u64())
                .unwrap(),
        )
        .unwrap()
    };
    let own = |field| described("ReviewRequest", field);
    type Fill = fn(usize) -> Value;
    let text: Fill = |count| json!("é".repeat(count));
    let cases: [(&str, usize, Fill); 9] = [
        ("repo", own("repo"), text),
        ("change", own("change"), text),
        ("title", own("title"), text),
        ("description", own("description"), text),
        ("author_emails", own("author_emails"), |count| {
            (0..count).map(|n| format!("{n}@example.com")).collect()
        }),
        ("forge_identities", own("forge_identities"), |count| {
            (0..count).map(|n| format!("git.example/{n}")).collect()
        }),
        ("discussion", own("discussion"), |count| {
            json!(vec![json!({"author": "bo", "body": "Why?"}); count])
        }),
        (
            "discussion",
            described("CommentRequest", "author"),
            |count| json!([{"author": "é".repeat(count), "body": ""}]),
        ),
        (
            "discussion",
            described("CommentRequest", "body"),
            |count| json!([{"author": "bo", "body": "é".repeat(count)}]),
        ),
    ];
    for (field, limit, fill) in cases {
        let submit = |count| {
            let mut body = json!({"repo": "shop", "diff": sample::fixed_diff()});
            body[field] = fill(count);
            server.post("/api/v1/reviews", body).bearer_auth(&token)
        };
        assert_eq!(status(submit(limit)).await, 202, "{field}");
        assert_refused(submit(limit + 1), 422, &format!("the limit of {limit} ")).await;
    }

    let limit = described("AppealRequest", "reason");
    let appeal = |count| {
        server
            .post("/api/v1/runs/99/appeals", json!({"reason": text(count)}))
            .bearer_auth(&token)
    };
    assert_refused(appeal(limit), 404, "no run 99").await;
    assert_refused(appeal(limit + 1), 422, &format!("the limit of {limit} ")).await;
}

#[tokio::test]
async fn an_oversized_document_is_left_out() {
    let machine = Machine::new().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let documents = json!([
        {"path": "REVIEW.md", "text": "Too long\n".repeat(WHOLE_FILE_BYTES / 8)},
        {"path": "AGENTS.md", "text": "Short enough"},
    ]);
    let body = json!({"repo": "shop", "diff": sample::fixed_diff(), "documents": documents});
    assert_eq!(
        status(server.post("/api/v1/reviews", body).bearer_auth(&token)).await,
        202
    );
    machine.seats.until_called(1).await;
    let prompt = &machine.seats.calls()[0].prompt;
    assert!(prompt.contains("Short enough") && !prompt.contains("Too long"));
}

#[tokio::test]
async fn a_refusal_does_not_repeat_a_long_value() {
    let machine = Machine::bare().await;
    let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
    let (status, body) = answer(
        server
            .post("/api/v1/reviews", json!({"files": "x".repeat(100_000)}))
            .bearer_auth(token),
    )
    .await;
    let message = body["error"]["message"].as_str().unwrap();
    assert!(
        status == 422 && message.contains("files: found the text") && message.len() < 1_000,
        "{message}"
    );
}

#[tokio::test]
async fn the_command_line_refuses_what_is_over_a_limit() {
    let machine = Machine::bare().await;
    let (x, settings) = (
        |count| "x".repeat(count),
        machine.seats.settings(&["a", "b"]),
    );
    for (input, command, words) in [
        (
            x(SETTINGS_BYTES + 1),
            "settings import -".to_owned(),
            "limit of 1 MiB",
        ),
        (
            settings,
            format!("settings import - --reason {}", x(4_001)),
            "limit of 4000",
        ),
        (
            machine.seats.settings(&["a", &x(301)]),
            "settings import -".to_owned(),
            "at most 300",
        ),
        (
            x(1_025),
            "user add bo --role member".to_owned(),
            "10 to 1024",
        ),
        (
            String::new(),
            format!("user add {} --role service", x(65)),
            "1 to 64",
        ),
    ] {
        machine.pipe(&input, &command).await.assert_refused(words);
    }
    machine.write("large.toml", x(SUBMISSION_BYTES + 1));
    machine
        .run("cases import large.toml")
        .await
        .assert_refused("limit of 32 MiB");
}

#[tokio::test]
async fn a_diff_of_too_many_lines_or_files_is_refused_with_its_limit() {
    use rules::limits::{DIFF_FILES, DIFF_LINES};
    let machine = Machine::new().await;
    let lines = scripted::sample::new_file("a.txt", &"\n".repeat(DIFF_LINES + 1));
    let files: String = (0..=DIFF_FILES)
        .map(|file| scripted::sample::new_file(&format!("{file}.txt"), "x"))
        .collect();
    for diff in [lines, files] {
        machine
            .pipe(&diff, "review --diff -")
            .await
            .assert_refused("limit");
    }
    assert!(machine.seats.calls().is_empty());
}
