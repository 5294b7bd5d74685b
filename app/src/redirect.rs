//! What follows a form that has done its work: a redirect, so that a reload does not do it again,
//! and a note for the next page, so that no page has to believe its URL.
//!
//! Invariant: a form with a `once` input is carried out once, however often it
//! is sent within a minute.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use axum::{
    body::{Body, Bytes},
    extract::{FromRequest, Request, State},
    http::Method,
    middleware::Next,
    response::{IntoResponse, Response},
};
use gate::{Actor, Error, SignedIn};
use rules::Digest;
use secrecy::SecretString;
use tower_sessions::{Session, session::Id};

use crate::{Refusal, session};

const KEPT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Redirect {
    to: String,
    note: Option<Note>,
    signs_in: Option<SignedIn>,
}

/// Shown once, at the top of the page.
#[derive(Clone)]
pub enum Note {
    Done(String),
    /// The form did nothing, and this is why.
    Needless(String),
    Token(SecretString),
}

impl Redirect {
    pub fn to(url: impl Into<String>) -> Self {
        Self {
            to: url.into(),
            note: None,
            signs_in: None,
        }
    }

    pub fn saying(self, words: impl Into<String>) -> Self {
        self.with(Note::Done(words.into()))
    }

    pub fn with(self, note: Note) -> Self {
        Self {
            note: Some(note),
            ..self
        }
    }

    pub fn signing_in(self, signed_in: SignedIn) -> Self {
        Self {
            signs_in: Some(signed_in),
            ..self
        }
    }

    pub fn go(self) -> Result<Response, Refusal> {
        let mut response = axum::response::Redirect::to(&self.to).into_response();
        response.extensions_mut().insert(self);
        Ok(response)
    }
}

/// An account, its session and a page's path.
type Addressee = (String, Option<Id>, String);
/// Locked while the form is carried out.
type Answer = Arc<tokio::sync::Mutex<Option<Redirect>>>;

#[derive(Default)]
pub struct Recent {
    answers: Mutex<HashMap<Digest, (Instant, Answer)>>,
    notes: Mutex<HashMap<Addressee, (Instant, Note)>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Recent {
    fn answer_to(&self, form: Digest) -> Answer {
        let mut answers = locked(&self.answers);
        answers.retain(|_, (at, answer)| {
            let is_given = || answer.try_lock().is_ok_and(|given| given.is_some());
            Arc::strong_count(answer) > 1 || (at.elapsed() < KEPT && is_given())
        });
        answers
            .entry(form)
            .or_insert_with(|| (Instant::now(), Answer::default()))
            .1
            .clone()
    }

    fn notes(&self) -> MutexGuard<'_, HashMap<Addressee, (Instant, Note)>> {
        let mut notes = locked(&self.notes);
        notes.retain(|_, (at, _)| at.elapsed() < KEPT);
        notes
    }

    async fn carry_out(
        &self,
        who: &str,
        request: Request,
        next: Next,
    ) -> Result<Response, Refusal> {
        let (parts, body) = request.into_parts();
        let body = Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await;
        let body =
            body.map_err(|rejection| Refusal::of_body(rejection.status(), rejection.body_text()))?;
        let is_marked = url::form_urlencoded::parse(&body).any(|(name, _)| name == "once");
        let form = Digest::of(format!("{who} {} {}", parts.uri, Digest::of(&body)));
        let answer = if is_marked {
            self.answer_to(form)
        } else {
            Answer::default()
        };

        // A second click drops the first request, whose work must still be finished and remembered.
        let work = tokio::spawn(async move {
            let mut answer = answer.lock().await;
            if let Some(redirect) = answer.clone() {
                return redirect.go();
            }
            let response = next.run(Request::from_parts(parts, Body::from(body))).await;
            *answer = response.extensions().get().cloned();
            Ok(response)
        });
        work.await.map_err(Error::internal)?
    }
}

pub async fn follow(
    State(recent): State<Arc<Recent>>,
    session: Session,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let actor = request.extensions().get::<Actor>();
    let who = actor.and_then(Actor::name).unwrap_or_default().to_owned();
    if request.method() != Method::POST {
        let note = recent
            .notes()
            .remove(&(who, session.id(), request.uri().path().to_owned()));
        request.extensions_mut().insert(note.map(|(_, note)| note));
        return Ok(next.run(request).await);
    }

    let mut response = recent.carry_out(&who, request, next).await?;
    let Some(Redirect { to, note, signs_in }) = response.extensions_mut().remove() else {
        return Ok(response);
    };
    if let Some(signed_in) = signs_in {
        response
            .extensions_mut()
            .insert(session::BrowserMark(signed_in.browser_mark.clone()));
        session::begin(&session, signed_in).await?;
    }
    let path = to.split(['?', '#']).next().unwrap_or_default().to_owned();
    recent
        .notes()
        .extend(note.map(|note| ((who, session.id(), path), (Instant::now(), note))));
    Ok(response)
}
