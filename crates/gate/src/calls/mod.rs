//! One call to one seat: slot, budget, request, reading, recording and cost.
//!
//! Invariant: no other module talks to a model.

mod budget;
mod slots;
mod turns;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

pub(crate) use budget::{left_for_today, until_tomorrow};
use ledger::{
    JobId, Ledger, RunRow,
    event::{Answered, Opened},
};
use panel::{
    Client, Endpoint, Exchange, OnRetry, Prompts, Request,
    pack::{Pack, PackedPart},
};
use rules::{
    PartId, Text,
    change::{Background, ChangedFile, Passage, diff::Diff},
    reading::{
        Answer, Asked, Call, CallKey, Failure, FailureCause, Looked, Question, Receipt, Reply, Tool,
    },
    settings::{Budget, Model, Policy, Seat, SeatRole},
};

use self::budget::Reservation;
use crate::{Error, Result, queue::Queue, sources::Source, stored, system::Outbound};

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
    pub source: Source,
    /// The replies that asked for lookups in calls that were begun before, by their turn. A call
    /// goes on from there.
    earlier_turns: HashMap<(CallKey, usize), Text>,
    /// The code that each voter asked for when it cast its ballot on each part.
    looked_up: Mutex<HashMap<(Model, PartId), Vec<Passage>>>,
}

impl CallContext {
    pub async fn new(
        ledger: &Ledger,
        run: RunRow,
        policy: Policy,
        pack: Pack,
        source: Source,
    ) -> Result<Self> {
        let mut context = Self::without_past(run, policy, pack, source);
        if matches!(context.source, Source::Open(_)) {
            for entry in ledger.read().await?.lookup_turns(context.run.id).await? {
                let turn = entry.body;
                context.note_lookups(&turn.call, &turn.looked);
                if turn.reply.get().is_some() {
                    context
                        .earlier_turns
                        .entry((turn.call, turn.number))
                        .or_insert(turn.reply);
                }
            }
        }
        Ok(context)
    }

    /// For a drill, whose calls go on from none before them.
    pub fn without_past(run: RunRow, policy: Policy, pack: Pack, source: Source) -> Self {
        Self {
            run,
            policy,
            pack,
            source,
            earlier_turns: HashMap::new(),
            looked_up: Mutex::default(),
        }
    }

    fn note_lookups(&self, call: &CallKey, looked: &[Looked]) {
        // Code as it was before the change would pass for code as it is.
        let current = looked
            .iter()
            .filter(|looked| looked.lookup.tool != Some(Tool::Before));
        let passages = current.flat_map(|looked| &looked.passages);
        if call.asked == Asked::Review {
            let mut all = self
                .looked_up
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            all.entry((call.model.clone(), call.part))
                .or_default()
                .extend(passages.cloned());
        }
    }

    /// What the seat of `call` looked up for its ballot, as far as the rule still lets it be sent.
    fn looked_up_for(&self, call: &Call) -> Vec<Passage> {
        let all = self
            .looked_up
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let passages = all
            .get(&(call.model.clone(), call.part))
            .into_iter()
            .flatten();
        passages
            .filter(|passage| !self.policy.rule.private_paths.covers(&passage.path))
            .cloned()
            .collect()
    }
}

/// A call that no verdict waits for takes only a slot that no review wants, and only half of a
/// daily budget.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Recorded while this job is still ours.
    Verdict(JobId),
    /// A trial seat's ballot, or the answer to a person's question.
    Aside,
    /// Recorded by the caller within its drill, so that no count can inherit it.
    Drill,
}

impl Purpose {
    fn job(self) -> Option<JobId> {
        match self {
            Self::Verdict(job) => Some(job),
            _ => None,
        }
    }

    fn share_of(self, budget: Budget) -> Budget {
        match self {
            Self::Verdict(_) => budget,
            _ => budget.halved(),
        }
    }
}

/// A request's exchange, and what it holds of the budget until it is recorded.
type Sent<'a> = (Exchange, Option<Reservation<'a>>);

pub(crate) fn pack(diff: &Diff, background: &Background, policy: &Policy) -> Pack {
    Pack::build(
        diff,
        &ChangedFile::measure(diff, &background.base, &policy.rule),
        background,
        policy.context_tokens(),
    )
}

/// The pack that a run's seats are shown. Fails once its diff has expired or been purged.
pub(crate) fn pack_of(opened: &Opened, context_tokens: u32) -> Result<Pack> {
    let diff = opened.diff.parse()?;
    Ok(Pack::build(
        &diff,
        &opened.files,
        &opened.background,
        context_tokens,
    ))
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

    /// Whether the budget has room for a ballot on `pack` by each voter in turn, were nothing else
    /// to be spent.
    pub async fn can_afford_a_ballot(
        &self,
        run: &RunRow,
        policy: &Policy,
        pack: &Pack,
    ) -> Result<bool> {
        let Some(part) = pack.parts.first() else {
            return Ok(true);
        };
        let request = request(&self.prompts, &Question::Review, pack, part);
        for seat in policy.seated(SeatRole::Voter) {
            if !self
                .spending
                .has_room(&policy.budget, run, request.ceiling(seat))
                .await?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// From now on no call is started.
    pub fn close(&self) {
        self.slots.close();
    }

    /// Sends one request. Returns None if a review must stop here, or if a call that no verdict waits for cannot be made.
    async fn send(
        &self,
        context: &CallContext,
        seat: &Seat,
        request: &Request,
        purpose: Purpose,
        on_retry: OnRetry<'_>,
    ) -> Result<Option<Sent<'_>>> {
        let CallContext { run, policy, .. } = context;
        // The slot comes first. A review may be holding it while it waits for every reservation to
        // settle.
        let attempt = || async {
            if let Source::Unavailable(problem) = &context.source {
                return Ok((unsent(FailureCause::NoSource, problem), None));
            }
            // The run's own settings may be a file's, or older than a limit on its repository.
            if !stored::settings(&self.queue.ledger)
                .await?
                .may_show(&run.subject.repo, seat)
            {
                let why = "the stored settings do not let this model see the repository";
                return Ok((unsent(FailureCause::Unavailable, why), None));
            }
            let limits = purpose.share_of(policy.budget);
            let reserved = self.spending.reserve(&limits, run, request.ceiling(seat));
            Ok::<_, Error>(match reserved.await? {
                Ok(reservation) => (
                    self.exchange(seat, request, on_retry).await,
                    Some(reservation),
                ),
                Err(exhausted) => (unsent(FailureCause::OverBudget, exhausted), None),
            })
        };
        if purpose.job().is_some() {
            let party = format!("{} {}", run.author, run.subject.repo.folded());
            let Some(_slot) = self.slots.take(seat, policy, party).await else {
                return Ok(None);
            };
            return attempt().await.map(Some);
        }
        let attempted = self.slots.when_idle(seat, policy, attempt).await;
        let sent = attempted.ok_or_else(|| Error::conflict("The server is stopping."))??;
        Ok(Some(sent).filter(|(_, reservation)| reservation.is_some()))
    }

    /// One request and its reading, outside any run. Someone is waiting, so an outage is not waited
    /// out.
    pub async fn try_seat(
        &self,
        endpoint: &Endpoint,
        call: &Call,
        part: &PackedPart,
        request: Request,
    ) -> Answered {
        let Exchange { content, receipt } = self.client().probe(endpoint, &request).await;
        let reply = content.map_or_else(Reply::Failed, |content| {
            rules::reading::read(call, &part.shown, &content)
        });
        Answered {
            answer: Answer {
                call: call.key(),
                reply,
            },
            prompt: request.prompt,
            receipt,
        }
    }

    async fn exchange(&self, seat: &Seat, request: &Request, on_retry: OnRetry<'_>) -> Exchange {
        match self.endpoint(seat) {
            Ok(endpoint) => self.client().call(&endpoint, request, on_retry).await,
            Err(missing) => unsent(FailureCause::Unavailable, missing),
        }
    }

    /// Fails if the seat's key is missing, or it is a program that this process may not start.
    pub fn endpoint(&self, seat: &Seat) -> Result<Endpoint> {
        if seat.provider.is_program() && !self.outbound.secrets.has_a_persons_sign_ins() {
            return Err(Error::invalid(
                format!("seat {}: provider", seat.model),
                format!(
                    "{} is for a person's own commands, so neither a server nor a CI job calls it",
                    seat.provider
                ),
            ));
        }
        Ok(Endpoint::new(seat, &self.outbound.secrets)?)
    }

    pub fn client(&self) -> Client {
        Client {
            http: self.outbound.http.clone(),
        }
    }
}

fn unsent(cause: FailureCause, why: impl ToString) -> Exchange {
    Exchange {
        content: Err(Failure::new(cause, why.to_string())),
        receipt: Receipt::default(),
    }
}
