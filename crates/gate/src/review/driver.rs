//! The one loop: advance, make the calls, record each answer as it arrives, and advance again.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, PoisonError},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use ledger::{JobId, Texts, event::Concluded};
use rules::{
    PartId, RunId,
    count::{Step, advance},
    one_line,
    reading::{Answer, Call, CallKey, CallKind, Failure, Transcript},
    settings::Model,
};
use tokio::time::{Instant, sleep_until};

use super::start::ActiveRun;
use crate::{Error, Result, Reviews, calls::Purpose};

/// Each advance counts every part. While calls are in flight, the next waits this many times as
/// long as the last took, which keeps a change in hundreds of parts from costing their square.
const REST: u32 = 10;

/// What a person who is waiting can be told.
#[derive(Debug, Clone)]
pub enum Progress<'a> {
    /// For another process that is reviewing the same content.
    Waiting,
    Warning(&'a str),
    Started {
        parts: usize,
        inherited: usize,
    },
    Asked(&'a CallKey),
    Answered {
        answer: &'a Answer,
        millis: u64,
    },
}

pub(crate) type Watcher<'a> = &'a (dyn Fn(Progress) + Sync);

/// The seats whose retries have been told of. Once is enough, where a change makes hundreds of calls.
#[derive(Default)]
struct Retried(Mutex<HashSet<Model>>);

impl Retried {
    fn warn(&self, model: &Model, failure: &Failure, watch: Watcher<'_>) {
        let mut told = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if told.insert(model.clone()) {
            let why = one_line(failure.detail.as_str(), 200);
            watch(Progress::Warning(&format!(
                "{model} failed, and is being tried again. {why}"
            )));
        }
    }
}

impl Reviews {
    /// Takes a run from wherever it stopped to its verdict. Does nothing once the job is no longer
    /// ours.
    pub(crate) async fn drive(&self, run: RunId, job: JobId, watch: Watcher<'_>) -> Result<()> {
        let Some((active, started)) = self.start(run, job).await? else {
            return Ok(());
        };
        let inherited = started.inherited.len() + started.recalled.len();
        watch(Progress::Started {
            parts: active.case.parts.len(),
            inherited,
        });
        let recorded = self
            .ledger
            .read()
            .await?
            .answers(run, &started, Texts::Load)
            .await?;
        let is_draw = |answer: &Answer| answer.call.asked.kind() != CallKind::Summary;
        let mut has_drawn = recorded
            .iter()
            .any(|entry| entry.run == Some(run) && is_draw(&entry.body));
        let mut transcript: Transcript = started
            .recalled
            .into_iter()
            .chain(recorded.into_iter().map(|entry| entry.body))
            .collect();

        let mut in_flight = HashMap::<PartId, HashSet<CallKey>>::new();
        let retried = Retried::default();
        let mut replies = FuturesUnordered::new();
        let outcome = loop {
            let counting = Instant::now();
            match advance(&active.case, &active.context.policy, &transcript) {
                Step::Done(outcome) => break outcome,
                Step::Need(calls) => {
                    for call in calls {
                        if in_flight.entry(call.part).or_default().insert(call.key()) {
                            replies.push(self.ask(&active, call, &retried, watch));
                        }
                    }
                }
            }
            let rested = Instant::now() + counting.elapsed() * REST;
            // Nothing new can be needed until some part has all of its answers.
            let mut some_part_is_idle = false;
            while let Some(answer) = tokio::select! {
                answer = replies.next() => answer,
                () = sleep_until(rested), if some_part_is_idle => None,
            } {
                let Some(answer) = answer? else {
                    // Cancelled or shutting down. The calls that are still in flight are paid for,
                    // so they are recorded.
                    while replies.next().await.is_some() {}
                    return Ok(());
                };
                let waiting = in_flight.entry(answer.call.part).or_default();
                waiting.remove(&answer.call);
                some_part_is_idle |= waiting.is_empty();
                has_drawn |= is_draw(&answer);
                transcript.push(answer);
            }
        };
        drop(replies);
        let reused = !has_drawn && inherited > 0;
        let conclusion = active.conclusion(Concluded { outcome, reused });
        self.conclude(&active.context.run, &active.context.policy, job, conclusion)
            .await
    }

    /// Asks one seat and records its answer. Returns None if the run was cancelled meanwhile.
    #[tracing::instrument(name = "call", skip_all, fields(
        run = %active.context.run.id,
        repo = %active.context.run.subject.repo,
        seat = %call.model,
    ))]
    async fn ask(
        &self,
        active: &ActiveRun,
        call: Call,
        retried: &Retried,
        watch: Watcher<'_>,
    ) -> Result<Option<Answer>> {
        let seat = active
            .context
            .policy
            .seat_for(&call)
            .ok_or_else(|| Error::internal("a call has no seat"))?;
        watch(Progress::Asked(&call.key()));
        let on_retry = |failure: &Failure| retried.warn(&seat.model, failure, watch);
        let answered = self
            .calls
            .ask(
                &active.context,
                seat,
                call,
                Purpose::Verdict(active.job),
                &on_retry,
            )
            .await?;
        let Some(answered) = answered else {
            return Ok(None);
        };
        watch(Progress::Answered {
            answer: &answered.answer,
            millis: answered.receipt.millis,
        });
        Ok(Some(answered.answer))
    }
}
