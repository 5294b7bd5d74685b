//! The frame around every page.

use std::sync::OnceLock;

use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use gate::{Actor, Alarm, ForgeProblem};
use secrecy::ExposeSecret;

use super::{alarms, each, prelude::*, when};
use crate::{Refusal, redirect::Note};

/// Fixed for the life of the process, so that even an error page, which has no request at hand, is
/// framed rightly.
pub static SITE: OnceLock<Site> = OnceLock::new();

pub struct Site {
    /// Where the static files are served.
    pub assets: String,
    pub is_demo: bool,
}

pub struct Chrome<'a> {
    pub actor: &'a Actor,
    pub path: &'a str,
    pub waiting: i64,
    pub problems: &'a [ForgeProblem],
    pub alarms: &'a [Alarm],
    pub note: Option<&'a Note>,
}

fn asset(name: &str) -> String {
    format!(
        "{}/{name}",
        SITE.get().map_or("/assets/0", |site| &site.assets)
    )
}

fn is_demo() -> bool {
    SITE.get().is_some_and(|site| site.is_demo)
}

/// Only the pages with an island load any script.
pub fn islands_script() -> AnyView {
    view! { <script type="module" src=asset("boot.js")></script> }.rendered()
}

pub fn fragment(content: AnyView) -> Response {
    Html(content.to_html()).into_response()
}

pub fn document(
    status: StatusCode,
    title: &str,
    chrome: Option<Chrome>,
    content: AnyView,
) -> Response {
    let width = if chrome.is_some() {
        "page"
    } else {
        "page alone"
    };
    let demo = when(is_demo(), || {
        view! { <p class="demo">"This is a demo: scripted seats, not real models, on a ledger that is thrown away."</p> }
    });
    let alarm = chrome.as_ref().map(|chrome| {
        let problems = if chrome.path == "/problems" {
            &[]
        } else {
            chrome.problems
        };
        alarms::banners(chrome.alarms, problems, chrome.actor)
    });
    let note = chrome.as_ref().and_then(|chrome| chrome.note).map(note);
    let page = view! {
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta name="color-scheme" content="light dark" />
                <title>{format!("{} · Empanel", rules::one_line(title, 120))}</title>
                <link rel="icon" href=asset("icon.svg") />
                <link rel="stylesheet" href=asset("style.css") />
            </head>
            <body>
                <a class="skip" href="#main">"Skip to content"</a>
                <header class="top">
                    {demo}
                    <div class="page">
                        <a class="brand" href="/">
                            <img src=asset("icon.svg") alt="" width="22" height="22" />"Empanel"
                        </a>
                        {chrome.map(navigation)}
                    </div>
                </header>
                <main id="main" class=width>{alarm}{note}{content}</main>
            </body>
        </html>
    };
    (status, Html(format!("<!DOCTYPE html>{}", page.to_html()))).into_response()
}

fn note(note: &Note) -> AnyView {
    let (class, words, secret) = match note {
        Note::Done(words) => ("notice good", words.as_str(), None),
        Note::Needless(words) => ("notice info", words.as_str(), None),
        Note::Token(token) => (
            "notice good",
            "Copy the token now; it is not shown again. ",
            Some(token),
        ),
    };
    let secret = secret.map(|token| view! { <code class="secret">{token.expose_secret()}</code> });
    view! { <p class=class role="status">{rules::visible(words)}{secret}</p> }.rendered()
}

fn navigation(
    Chrome {
        actor,
        path,
        waiting,
        problems,
        ..
    }: Chrome,
) -> AnyView {
    let section = if path.starts_with("/runs") { "/" } else { path };
    let places = [
        ("/", "History"),
        ("/appeals", "Inbox"),
        ("/overview", "Overview"),
        ("/models", "Models"),
        ("/backtests", "Backtests"),
        ("/audit", "Audit log"),
        ("/problems", "Problems"),
        ("/settings", "Settings"),
    ];
    let is_offered = |href: &str| match href {
        "/settings" => actor.is_admin(),
        "/problems" => !problems.is_empty() || path == href,
        _ => true,
    };
    let links = each(
        places.into_iter().filter(|(href, _)| is_offered(href)),
        |(href, label)| {
            let is_here = section == href || (href != "/" && section.starts_with(href));
            let count = when(
                href == "/appeals" && waiting > 0,
                || view! { <span class="count">{waiting}<span class="hidden">" waiting"</span></span> },
            );
            view! { <a href=href aria-current=is_here.then_some("page")>{label}{count}</a> }
        },
    );
    view! {
        <nav aria-label="Main">{links}</nav>
        <div class="me">
            <a href="/account" title="Your account">{actor.name().unwrap_or_default()}</a>
            {when(!is_demo(), || view! {
                <form method="post" action="/sign-out"><button class="plain">"Sign out"</button></form>
            })}
        </div>
    }
    .rendered()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let title = match self.status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "Not allowed",
            StatusCode::PAYLOAD_TOO_LARGE => "Too large",
            status if status.is_server_error() => "That failed",
            _ => "That was not done",
        };
        let content = view! {
            <div class="card padded">
                <h1>{title}</h1>
                <p>{self.message}</p>
                <p><a href="/">"Go to the history"</a></p>
            </div>
        };
        let mut response = document(self.status, title, None, content.rendered());
        response.headers_mut().extend(
            self.retry_after
                .map(|seconds| (header::RETRY_AFTER, seconds.into())),
        );
        response
    }
}

/// Links between the pages of one section.
pub fn tabs(label: &'static str, current: &str, tabs: &[(&str, &str)]) -> AnyView {
    let links = each(tabs, |&(href, label)| {
        view! { <a href=href aria-current=(href == current).then_some("page")>{label}</a> }
    });
    view! { <nav class="tabs" aria-label=label>{links}</nav> }.rendered()
}
