//! The dashboard, as a browser without scripts uses it.

mod forms;
mod lists;
mod outsiders;
mod runs;
mod saving;

use reqwest::{
    Method,
    header::{CONTENT_TYPE, COOKIE, LOCATION},
};

use crate::machine::{Machine, Server};

/// An admin who is signed in, and a service's token.
struct Desk {
    machine: Machine,
    server: Server,
    session: String,
    token: String,
}

#[derive(Debug)]
struct Page {
    status: u16,
    path: String,
    html: String,
}

impl Page {
    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.html.contains(words), "expected `{words}`: {self:#?}");
        self
    }

    #[track_caller]
    fn lacks(&self, words: &str) -> &Self {
        assert!(
            !self.html.contains(words),
            "did not expect `{words}`: {self:#?}"
        );
        self
    }
}

impl Desk {
    async fn new() -> Self {
        let machine = Machine::new().await;
        machine.hire("ana", "admin").await;
        let (token, server) = (machine.hire("ci", "service").await, machine.serve().await);
        Self {
            session: server.session("ana").await,
            machine,
            server,
            token,
        }
    }

    async fn review(&self, diff: &str) -> String {
        let run = self.server.submit(&self.token, diff).await;
        self.server.finished(&self.token, &run).await;
        run.replace("/api/v1", "")
    }

    async fn get(&self, path: &str) -> Page {
        let response = self
            .server
            .get(path)
            .header(COOKIE, &self.session)
            .send()
            .await
            .unwrap();
        Page {
            status: response.status().as_u16(),
            path: path.to_owned(),
            html: response.text().await.unwrap(),
        }
    }

    /// Follows the redirect, if there is one.
    async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        let response = form(&self.server, path, fields)
            .header(COOKIE, &self.session)
            .send()
            .await
            .unwrap();
        match response.headers().get(LOCATION) {
            Some(next) => self.get(next.to_str().unwrap()).await,
            None => Page {
                status: response.status().as_u16(),
                path: path.to_owned(),
                html: response.text().await.unwrap(),
            },
        }
    }
}

fn form(server: &Server, path: &str, fields: &[(&str, &str)]) -> reqwest::RequestBuilder {
    let body = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish();
    server
        .request(Method::POST, path)
        .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
        .body(body)
}
