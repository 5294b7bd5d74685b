//! A seat's settings, from the file and the settings page to its requests.

use reqwest::{
    Method,
    header::{CONTENT_TYPE, COOKIE},
};
use scripted::{Reply, Seats, sample};

use crate::machine::{Machine, finish};

const MORE: &str =
    "reply_tokens = 9000\nreply_format = \"json_object\"\nheaders_env = { X-Team = \"TEAM_ID\" }";
const TEAM: &str = "team-of-this-test";

#[tokio::test]
async fn a_review_and_the_doctor_use_them_and_keep_no_headers_value() {
    let machine = Machine::bare().await;
    machine.write(
        "more.toml",
        machine.seats.seat("a", MORE)
            + &machine.seats.seat("b", MORE)
            + &machine.seats.seat("c", MORE),
    );
    machine
        .seats
        .script("c", |_| Reply::raw(403, &format!("{TEAM} is unknown")));
    let review = "review --diff - --config more.toml --format json --artifact record.json";
    machine
        .pipe(&sample::fixed_diff(), review)
        .await
        .assert_refused("header X-Team of the seat a needs the environment variable TEAM_ID");

    for (command, code) in [(review, 0), ("doctor --config more.toml", 1)] {
        let ran = finish(
            machine.command(command).env("TEAM_ID", TEAM),
            &sample::fixed_diff(),
        )
        .await;
        assert!(!ran.exits(code).contains(TEAM) && !ran.err.contains(TEAM));
    }
    let record = std::fs::read_to_string(machine.path("record.json")).unwrap();
    assert!(record.contains("[redacted header] is unknown") && !record.contains(TEAM));
    for call in machine.seats.calls() {
        assert_eq!(call.headers["x-team"], TEAM);
        assert_eq!(call.request["max_tokens"], 9000);
        assert_eq!(call.request["response_format"]["type"], "json_object");
    }
}

#[tokio::test]
async fn the_settings_page_saves_and_shows_them() {
    let machine = Machine::new().await;
    machine.hire("ana", "admin").await;
    let server = machine.serve().await;
    let session = server.session("ana").await;
    let save = async |headers: &str| {
        let seat = format!(
            "seat=voter:a&model=a&provider=openai&base_url={}",
            machine.seats.base_url()
        );
        let body = format!(
            "{seat}&reply_tokens=9000&reply_format=json_object&headers_env={headers}&version=1&reason=Gateway"
        );
        let request = server
            .request(Method::POST, "/settings/seats/edit")
            .header(COOKIE, &session);
        let request = request
            .header("origin", &server.url)
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        request.body(body).send().await.unwrap()
    };
    let refused = save("X-Team").await;
    assert_eq!(refused.status(), 422);
    assert!(
        refused
            .text()
            .await
            .unwrap()
            .contains("More headers: expected a header and its variable")
    );
    assert_eq!(
        save("X-Team%3DEMPANEL_KEY_TEAM%0D%0A%0D%0AX-Site:+EMPANEL_KEY_SITE")
            .await
            .status(),
        303
    );

    let exported = machine.run("settings export").await.exits(0).to_owned();
    for line in [
        "reply_tokens = 9000",
        "reply_format = \"json_object\"",
        "X-Team = \"EMPANEL_KEY_TEAM\"",
        "X-Site = \"EMPANEL_KEY_SITE\"",
    ] {
        assert_eq!(exported.matches(line).count(), 1, "{exported}");
    }
    let page = server
        .get("/settings/seats/edit?seat=voter:a")
        .header(COOKIE, &session)
        .send()
        .await
        .unwrap();
    let page = page.text().await.unwrap();
    for shown in [
        "value=\"9000\"",
        "value=\"json_object\" selected",
        "X-Site=EMPANEL_KEY_SITE\nX-Team=EMPANEL_KEY_TEAM</textarea>",
    ] {
        assert!(page.contains(shown), "{shown}: {page}");
    }
}

#[tokio::test]
async fn init_writes_the_headers_that_it_listed_the_models_with() {
    let machine = Machine::bare().await;
    let init = format!(
        "init vllm --base-url {} --model a --model b --header-env",
        machine.seats.base_url()
    );
    machine
        .run(&format!("{init} X-Team"))
        .await
        .assert_refused("--header-env");
    finish(
        machine
            .command(&format!("{init} X-Team=TEAM_ID"))
            .env("TEAM_ID", TEAM),
        "",
    )
    .await
    .exits(0);
    let written = std::fs::read_to_string(machine.path("empanel.toml")).unwrap();
    assert_eq!(
        written.matches("X-Team = \"TEAM_ID\"").count(),
        2,
        "{written}"
    );
}

#[tokio::test]
async fn a_seat_on_this_machine_is_not_reached_through_a_proxy() {
    let (machine, proxy) = (Machine::new().await, Seats::start().await);
    let mut command = machine.command("review --diff -");
    for variable in ["HTTP_PROXY", "all_proxy"] {
        command.env(variable, proxy.base_url().trim_end_matches("/v1"));
    }
    finish(&mut command, &sample::fixed_diff()).await.exits(0);
    assert!(proxy.calls().is_empty() && !machine.seats.calls().is_empty());
}

#[tokio::test]
async fn a_pasted_endpoint_and_a_key_in_a_file_are_used_as_meant() {
    let machine = Machine::bare().await;
    let file = machine.path("key.txt");
    let init = format!(
        "init vllm --model a --model b --base-url {}/chat/completions --api-key-file key.txt",
        machine.seats.base_url()
    );
    machine.run(&init).await.exits(0);
    for (number, key) in [(1, "first-key"), (2, "second-key")] {
        std::fs::write(&file, format!("\u{feff}{key}\r\n")).unwrap();
        machine
            .pipe(&scripted::sample::harmless(number), "review --diff -")
            .await
            .exits(0);
        assert_eq!(
            machine.seats.calls().last().unwrap().headers["authorization"],
            format!("Bearer {key}")
        );
    }
}
