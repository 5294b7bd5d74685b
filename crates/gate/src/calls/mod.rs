//! One call to one seat: slot, budget, request, reading, recording and cost.
//!
//! Invariant: no other module talks to a model.

mod budget;
mod slots;

use std::sync::Arc;

use ledger::{Event, JobId, RunRow, event::Answered};
use panel::{
    Client, Endpoint, Prompts, Request,
    pack::{Pack, PackedPart},
};
use rules::{
    change::{Background, ChangedFile, diff::Diff},
    reading::{Answer, Call, FailureCause, Question, Receipt, Reply},
    settings::{Policy, Seat},
};

use crate::{Error, Result, queue::Queue, system::Outbound};

pub(crate) struct Calls {
    queue: Arc<Queue>,
    outbound: Outbound,
    prompts: Prompts,
    slots: slots::Slots,
    spending: Arc<budget::Spending>,
}

/// The run that calls are made for, and what its seats are shown.
pub(crate) struct CallContext {
    pub run: RunRow,
    pub policy: Policy,
    pub pack: Pack,
}

/// A call that no verdict waits for takes only a slot that no review wants, and only half of a
/// daily budget.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Recorded while this job is still ours.
    Verdict(JobId),
    Trial,
    /// Recorded by the caller within its drill, so that no count can inherit it.
    Drill,
}

pub(crate) fn pack(diff: &Diff, background: &Background, policy: &Policy) -> Pack {
    Pack::build(
        diff,
        &ChangedFile::measure(diff, &policy.rule),
        background,
        policy.context_tokens(),
    )
}

pub(crate) fn request(
    prompts: &Prompts,
    question: &Question,
    pack: &Pack,
    part: &PackedPart,
) -> Request {
    Request {
        kind: question.kind(),
        prompt: prompts.write(question, part, pack.room),
        reply_tokens: pack.room.reply,
    }
}

impl Calls {
    pub fn new(queue: Arc<Queue>, outbound: Outbound) -> Self {
        let spending = Arc::new(budget::Spending::new(queue.ledger.clone()));
        Self {
            queue,
            outbound,
            prompts: Prompts::default(),
            slots: Default::default(),
            spending,
        }
    }

    /// Records answers through another ledger's `queue`.
    pub fn for_replay(&self, queue: Arc<Queue>, prompts: Prompts) -> Self {
        Self {
            prompts,
            ..Self::new(queue, self.outbound.clone())
        }
    }

    /// From now on no call is started.
    pub fn close(&self) {
        self.slots.close();
    }

    /// Nothing if a review must stop here, or if the budget has no room for a call that no verdict
    /// waits for.
    pub async fn ask(
        &self,
        context: &CallContext,
        seat: &Seat,
        call: Call,
        purpose: Purpose,
    ) -> Result<Option<Answered>> {
        let CallContext { run, policy, pack } = context;
        let part = pack
            .part(call.part)
            .ok_or_else(|| Error::internal("a call's part does not exist"))?;
        let job = if let Purpose::Verdict(job) = purpose {
            Some(job)
        } else {
            None
        };
        let limits = if job.is_some() {
            policy.budget
        } else {
            budget::half_of(policy.budget)
        };
        // The slot comes first. A review may be holding it while it waits for every reservation to
        // settle.
        let attempt = || async {
            let request = request(&self.prompts, &call.question, pack, part);
            Ok::<_, Error>(
                match self
                    .spending
                    .reserve(&limits, &run.author, request.ceiling(seat))
                    .await?
                {
                    Ok(reservation) => (
                        self.exchange(seat, &call, part, request).await,
                        Some(reservation),
                    ),
                    Err(exhausted) => (
                        unsent(&call, request, FailureCause::OverBudget, exhausted),
                        None,
                    ),
                },
            )
        };
        let (answered, reservation) = if job.is_some() {
            let Some(_slot) = self.slots.take(seat, policy).await else {
                return Ok(None);
            };
            attempt().await?
        } else {
            let attempted = self.slots.when_idle(seat, policy, attempt).await;
            match attempted.ok_or_else(|| Error::conflict("The server is stopping."))?? {
                (_, None) => return Ok(None),
                sent => sent,
            }
        };
        if let Some(failure) = answered.answer.reply.failure() {
            tracing::warn!(run = %run.id, model = %seat.model, kind = %call.question.kind(), cause = %failure.cause, "a call brought no readable reply");
        }
        if purpose != Purpose::Drill
            && !self
                .queue
                .record(run.id, job, Event::Answered(answered.clone().into()))
                .await?
        {
            return Ok(None);
        }
        // Held until the answer is recorded, which is when its cost starts to count as spent.
        if let Some(reservation) = reservation {
            reservation.settle();
        }
        Ok(Some(answered))
    }

    /// The request and the reading alone. `doctor` tries a seat with it, outside any run.
    pub async fn exchange(
        &self,
        seat: &Seat,
        call: &Call,
        part: &PackedPart,
        request: Request,
    ) -> Answered {
        let exchange = match self.endpoint(seat) {
            Ok(endpoint) => self.client().call(&endpoint, &request).await,
            Err(missing) => return unsent(call, request, FailureCause::Unavailable, missing),
        };
        let reply = match exchange.content {
            Ok(content) => rules::reading::read(call, &part.shown, &content),
            Err(failure) => Reply::Failed(failure),
        };
        Answered {
            answer: Answer {
                call: call.key(),
                reply,
            },
            prompt: request.prompt,
            receipt: exchange.receipt,
        }
    }

    /// Fails if the seat's key is missing.
    pub fn endpoint(&self, seat: &Seat) -> Result<Endpoint> {
        Ok(Endpoint::new(seat, &self.outbound.secrets)?)
    }

    pub fn client(&self) -> Client {
        Client {
            http: self.outbound.http.clone(),
        }
    }
}

fn unsent(call: &Call, request: Request, cause: FailureCause, why: impl ToString) -> Answered {
    let answer = Answer {
        call: call.key(),
        reply: Reply::failed(cause, why.to_string()),
    };
    Answered {
        answer,
        prompt: request.prompt,
        receipt: Receipt::default(),
    }
}
