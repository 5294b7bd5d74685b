//! What every signed-in page needs from its request.

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
    response::Response,
};
use gate::{Actor, Alarm, ForgeProblem, Gate, StoredSettings};

pub use crate::ui::url;
use crate::{
    Refusal,
    redirect::Note,
    ui::{
        layout::{self, Chrome},
        prelude::*,
    },
};

pub type PageResult = Result<Response, Refusal>;

pub struct Visit {
    pub gate: Gate,
    pub actor: Actor,
    pub problems: Vec<ForgeProblem>,
    alarms: Vec<Alarm>,
    path: String,
    waiting: i64,
    note: Option<Note>,
}

impl FromRequestParts<Gate> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, gate: &Gate) -> Result<Self, Refusal> {
        let actor: Actor = parts
            .extensions
            .get()
            .cloned()
            .ok_or(gate::Error::Unauthenticated("Sign in first."))?;
        Ok(Self {
            waiting: gate.decisions.inbox_size(&actor).await?,
            problems: gate.pulls.problems(&actor).await?,
            alarms: if actor.is_admin() {
                gate.overview.alarms(&actor).await?
            } else {
                Vec::new()
            },
            gate: gate.clone(),
            actor,
            path: parts.uri.path().to_owned(),
            note: parts.extensions.remove().flatten(),
        })
    }
}

impl Visit {
    pub async fn settings(&self) -> gate::Result<StoredSettings> {
        self.gate.settings.current(&self.actor).await
    }

    pub fn page(&self, status: StatusCode, title: &str, content: impl RenderHtml) -> PageResult {
        let chrome = Chrome {
            actor: &self.actor,
            path: &self.path,
            waiting: self.waiting,
            problems: &self.problems,
            alarms: &self.alarms,
            note: self.note.as_ref(),
        };
        Ok(layout::document(
            status,
            title,
            Some(chrome),
            content.rendered(),
        ))
    }
}
