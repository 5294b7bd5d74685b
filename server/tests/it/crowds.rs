//! What strangers can do to a server that has no proxy in front.

use reqwest::header::{CONTENT_TYPE, COOKIE, SET_COOKIE};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::machine::{Machine, PASSWORD, status};

#[tokio::test]
async fn at_the_limit_the_quietest_connection_makes_way() {
    let machine = Machine::new().await;
    let server = machine.serve().await;
    let mut crowd = Vec::new();
    for _ in 0..450 {
        let mut connection = TcpStream::connect(server.url.trim_start_matches("http://"))
            .await
            .unwrap();
        connection
            .write_all(b"POST /sign-in HTTP/1.1\r\nHost: here\r\n")
            .await
            .unwrap();
        crowd.push(connection);
    }
    assert_eq!(status(server.get("/healthz")).await, 200);
    assert_eq!(crowd[0].read(&mut [0]).await.unwrap_or(0), 0);
}

#[tokio::test]
async fn a_strangers_wrong_passwords_lock_out_no_browser_that_has_signed_in() {
    let machine = Machine::new().await;
    machine.hire("ana", "member").await;
    let server = machine.serve().await;
    let sign_in = |password: &str| {
        let request = server
            .request(reqwest::Method::POST, "/sign-in")
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        request.body(format!("name=ana&password={password}"))
    };
    let first = sign_in(PASSWORD).send().await.unwrap();
    let mark = first
        .headers()
        .get_all(SET_COOKIE)
        .iter()
        .next_back()
        .unwrap()
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    for _ in 0..5 {
        status(sign_in("wrong")).await;
    }
    assert_eq!(status(sign_in(PASSWORD)).await, 429);
    assert_eq!(
        status(sign_in(PASSWORD).header(COOKIE, "empanel_browser=guess")).await,
        429
    );
    assert_eq!(status(sign_in(PASSWORD).header(COOKIE, mark)).await, 303);
}
