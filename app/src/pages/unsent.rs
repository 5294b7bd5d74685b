//! A form that arrived after its session had ended. What was typed is handed back, to send again.

use std::time::Duration;

use axum::{
    body::{Body, to_bytes},
    extract::{FromRequest, Request},
    http::StatusCode,
    response::Response,
};
use tokio::{sync::Semaphore, time::timeout};

use crate::{
    form::Form,
    ui::{controls, each, layout, prelude::*, when},
};

/// Anyone can send a form, so little is held for one, briefly, and for few at once.
const MOST_BYTES: usize = 2 << 20;
const PATIENCE: Duration = Duration::from_secs(20);
static READERS: Semaphore = Semaphore::const_new(2);

const PASSWORDS: [&str; 2] = ["password", "current"];

pub async fn unsent_form(request: Request) -> Response {
    // Browsers read `//host` and `/\host` as another site.
    let action = format!("/{}", request.uri().path().trim_start_matches(['/', '\\']));
    let reader = READERS.try_acquire();
    let form = match reader {
        Ok(_) => read(request).await,
        Err(_) => None,
    };
    let has_no_password = |form: &Form| PASSWORDS.iter().all(|name| form.get(name).is_empty());
    let again = match form.filter(has_no_password) {
        Some(form) => again(&action, &form),
        None => view! { <p>"Then come back and reload this page, which sends the form again."</p> }
            .rendered(),
    };
    let content = view! {
        <div class="card padded">
            <h1>"Your session has ended"</h1>
            <p role="alert">
                "Nothing was done, and what you typed is kept. "
                <a href="/sign-in" target="_blank">"Sign in, in a new tab."</a>
            </p>
            {again}
        </div>
    };
    layout::document(
        StatusCode::UNAUTHORIZED,
        "Your session has ended",
        None,
        content.rendered(),
    )
}

async fn read(request: Request) -> Option<Form> {
    let (parts, body) = request.into_parts();
    let body = timeout(PATIENCE, to_bytes(body, MOST_BYTES))
        .await
        .ok()?
        .ok()?;
    let mut request = Request::from_parts(parts, Body::from(body));
    axum::extract::DefaultBodyLimit::max(MOST_BYTES).apply(&mut request);
    Form::from_request(request, &()).await.ok()
}

fn again(action: &str, form: &Form) -> AnyView {
    let values = each(form.values().take(500), |(name, value)| {
        controls::hidden(name, value)
    });
    let diff = form.get("diff");
    view! {
        <form method="post" action=action>
            {values}
            {when(!diff.is_empty(), || view! {
                <p>{format!("That includes your diff of {}.", rules::counted(diff.lines().count(), "line"))}</p>
            })}
            <p>"Then come back here."</p>
            <button class="primary">"Send it again"</button>
        </form>
    }
    .rendered()
}
