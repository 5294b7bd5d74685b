//! The one loop: advance, make the calls, record each answer as it arrives, and advance again.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, stream::FuturesUnordered};
use itertools::Itertools;
use ledger::{
    Event, JobId, Texts,
    event::{Answered, Concluded, Opened, Retry, Started},
};
use panel::{Endpoint, Request, pack::Pack};
use rules::{
    Answer, Call, CallKey, CallKind, Case, FailureCause, PartId, Policy, Receipt, Reply, RunId, Step, Transcript,
    advance,
    notebook::{Notebook, Sketch},
    settings::Seat,
};
use tokio::time::{Instant, sleep_until};

use crate::{Error, Gate, Result, RunRow};

/// Each advance counts every part. While calls are in flight, the next waits this many times as long as the last took,
/// which keeps a change in hundreds of parts from costing their square.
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

/// A run in progress.
pub(super) struct Sitting {
    pub row: RunRow,
    pub job: JobId,
    pub policy: Policy,
    pub case: Case,
    pub sketch: Sketch,
    pub retry: Option<Retry>,
    pack: Pack,
}

impl Gate {
    /// Takes a run from wherever it stopped to its verdict. Does nothing once the job is no longer ours.
    pub(crate) async fn drive(&self, run: RunId, job: JobId, watch: &(dyn Fn(Progress) + Sync)) -> Result<()> {
        let Some((sitting, started)) = self.start(run, job).await? else { return Ok(()) };
        let inherited = started.inherited.len() + started.recalled.len();
        watch(Progress::Started { parts: sitting.case.parts.len(), inherited });
        let recorded = self.ledger.read().await?.answers(run, &started, Texts::Load).await?;
        let is_draw = |answer: &Answer| answer.call.asked.kind() != CallKind::Summary;
        let mut has_drawn = recorded.iter().any(|entry| entry.run == Some(run) && is_draw(&entry.body));
        let mut transcript: Transcript =
            started.recalled.into_iter().chain(recorded.into_iter().map(|entry| entry.body)).collect();

        let mut in_flight = HashMap::<PartId, HashSet<CallKey>>::new();
        let mut replies = FuturesUnordered::new();
        let outcome = loop {
            let counting = Instant::now();
            match advance(&sitting.case, &sitting.policy, &transcript) {
                Step::Done(outcome) => break outcome,
                Step::Need(calls) => {
                    let new =
                        calls.into_iter().filter(|call| in_flight.entry(call.part).or_default().insert(call.key()));
                    replies.extend(new.map(|call| self.ask(&sitting, call, watch)));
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
                    // Cancelled or shutting down. The calls that are still in flight are paid for, so they are recorded.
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
        self.conclude(sitting, Concluded { outcome, reused }).await
    }

    async fn start(&self, run: RunId, job: JobId) -> Result<Option<(Sitting, Started)>> {
        let mut view = self.ledger.read().await?;
        let Some(row) = view.run(run).await?.filter(|row| !row.is_finished()) else { return Ok(None) };
        let (mut opened, policy) = (view.opened(run, Texts::Load).await?, view.policy(row.policy).await?);
        let resumed = view.started(run, Texts::Load).await?;
        drop(view);

        let memory = std::mem::take(&mut opened.memory);
        let (retry, context_tokens) = (opened.retry, policy.context_tokens());
        let (pack, sketch, mut case) =
            tokio::task::spawn_blocking(move || measure(opened, context_tokens)).await.map_err(Error::internal)??;
        let started = match resumed {
            Some(mut started) if started.case.parts == case.parts => {
                // While this run was away, another on the same content may have asked what it still lacks.
                let (known, offered) = (started.inherited.len(), self.ledger.read().await?.inheritance(&row).await?);
                started.inherited = started.inherited.into_iter().merge(offered).dedup().collect();
                let has_grown = started.inherited.len() > known;
                if has_grown && !self.record(run, job, Event::Started(Box::new(started.clone()))).await? {
                    return Ok(None);
                }
                started
            }
            Some(_) => return Err(Error::internal("its texts were purged while it ran")),
            None => {
                let mut view = self.ledger.read().await?;
                let (history, inherited) = (view.history(&row, &sketch).await?, view.inheritance(&row).await?);
                drop(view);
                let content = row.subject.content;
                let history = if memory.is_empty() { history } else { memory.history(content) };
                case.notebook = Notebook::open(&history, content, &sketch, &case);
                let started = Started { case, inherited, recalled: memory.answers(content, panel::prompt::VERSION) };
                if !self.record(run, job, Event::Started(Box::new(started.clone()))).await? {
                    return Ok(None);
                }
                started
            }
        };
        Ok(Some((Sitting { row, job, policy, case: started.case.clone(), sketch, retry, pack }, started)))
    }

    /// False, with nothing written, if the run was cancelled or taken over.
    async fn record(&self, run: RunId, job: JobId, event: Event) -> Result<bool> {
        let _turn = self.backlog.lock().await;
        let mut tx = self.ledger.write_unsynced().await?;
        let is_ours = tx.holds(self.leases.holder(), job).await?;
        if is_ours {
            tx.append(Some(run), None, event).await?;
            tx.commit().await?;
        }
        Ok(is_ours)
    }

    /// Nothing if the run must stop here.
    async fn ask(&self, sitting: &Sitting, call: Call, watch: &(dyn Fn(Progress) + Sync)) -> Result<Option<Answer>> {
        let (Some(seat), Some(part)) = (sitting.policy.seat_for(&call), sitting.pack.part(call.part)) else {
            return Err(Error::internal("a call was needed for a seat or part that does not exist"));
        };
        let key = call.key();
        watch(Progress::Asked(&key));
        let Some(slot) = self.slots.take(seat, &sitting.policy).await else { return Ok(None) };
        let prompt = self.prompts.write(&call.question, part, sitting.pack.room);
        let request = Request { kind: key.asked.kind(), prompt, reply_tokens: sitting.pack.room.reply };
        // Held until the answer is recorded, which is when its cost starts to count as spent.
        let reservation = self
            .purse
            .reserve(&self.ledger, &sitting.policy.budget, &sitting.row.author, request.ceiling(seat))
            .await?;

        let (content, receipt) = match &reservation {
            Ok(_) => self.exchange(seat, &request).await,
            Err(exhausted) => (Err(Reply::failed(FailureCause::OverBudget, exhausted.to_string())), Receipt::default()),
        };
        drop(slot);
        let reply = content.map_or_else(|failed| failed, |content| rules::reading::read(&call, &part.shown, &content));
        if let Some(failure) = reply.failure() {
            tracing::warn!(run = %sitting.row.id, model = %seat.model, kind = %request.kind, cause = %failure.cause, "a call brought no readable reply");
        }
        let (answer, millis) = (Answer { call: key, reply }, receipt.millis);
        let answered = Answered { answer: answer.clone(), prompt: request.prompt, receipt };
        let is_ours = self.record(sitting.row.id, sitting.job, Event::Answered(Box::new(answered))).await?;
        if let (true, Ok(reservation)) = (is_ours, reservation) {
            reservation.settle();
        }
        watch(Progress::Answered { answer: &answer, millis });
        Ok(is_ours.then_some(answer))
    }

    /// The reply's content, or the failed reply that stands for it.
    pub(crate) async fn exchange(
        &self,
        seat: &Seat,
        request: &Request,
    ) -> (std::result::Result<String, Reply>, Receipt) {
        match Endpoint::new(seat, &self.secrets) {
            Ok(endpoint) => {
                let exchange = self.client.call(&endpoint, request).await;
                (exchange.content.map_err(Reply::Failed), exchange.receipt)
            }
            Err(missing) => (Err(Reply::failed(FailureCause::Unavailable, missing.to_string())), Receipt::default()),
        }
    }
}

fn measure(opened: Opened, context_tokens: u32) -> Result<(Pack, Sketch, Case)> {
    if opened.prompt_version != panel::prompt::VERSION {
        return Err(Error::internal("Empanel was upgraded to new prompts while it ran"));
    }
    if opened.diff.text.get().is_none() {
        return Err(Error::internal("its diff was purged while it ran"));
    }
    let pack = Pack::build(&opened.diff.parse()?, &opened.files, &opened.background, context_tokens);
    let sketch = Sketch::of(pack.parts.iter().map(|packed| &packed.shown));
    let case = pack.case(opened.files);
    Ok((pack, sketch, case))
}
