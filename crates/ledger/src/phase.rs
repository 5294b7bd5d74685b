//! How far a run has come, with what it has by then.

use rules::{count::Case, report::RunState};

use crate::{
    Entry, Error, Reader, Result, RunRow, Texts,
    event::{Concluded, Failed, Started},
};

/// The start is without its texts.
#[derive(Debug)]
pub enum Phase {
    Queued,
    Running(Started),
    Done {
        started: Started,
        concluded: Box<Entry<Concluded>>,
    },
    Failed {
        started: Option<Started>,
        cause: Failed,
    },
}

impl Phase {
    pub fn started(&self) -> Option<&Started> {
        match self {
            Self::Queued => None,
            Self::Running(started) | Self::Done { started, .. } => Some(started),
            Self::Failed { started, .. } => started.as_ref(),
        }
    }

    pub fn case(&self) -> Option<&Case> {
        self.started().map(|started| &started.case)
    }
}

impl Reader {
    pub async fn phase(&mut self, run: &RunRow) -> Result<Phase> {
        let lacks = |entry| {
            Error::Damaged(format!(
                "run {} is {}, and has no {entry}",
                run.id, run.state
            ))
        };
        let started = self.started(run.id, Texts::Omit).await?;
        Ok(match (run.state, started) {
            (RunState::Queued, _) => Phase::Queued,
            (RunState::Running, Some(started)) => Phase::Running(started),
            (RunState::Done, Some(started)) => {
                let concluded = self
                    .concluded(run.id, Texts::Load)
                    .await?
                    .ok_or_else(|| lacks("verdict"))?;
                Phase::Done {
                    started,
                    concluded: Box::new(concluded),
                }
            }
            (RunState::Running | RunState::Done, None) => return Err(lacks("start")),
            (RunState::Failed, started) => Phase::Failed {
                started,
                cause: self.failed(run.id).await?.ok_or_else(|| lacks("cause"))?,
            },
        })
    }
}
