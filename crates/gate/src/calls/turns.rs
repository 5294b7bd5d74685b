//! One call, turn by turn: its lookups are answered until the seat decides.

use itertools::Itertools;
use ledger::{
    Event,
    event::{Answered, LookedUp, LookupTurn},
};
use panel::{Conversation, Exchange, OnRetry};
use rules::{
    change::Passage,
    limits::LOOKUPS_PER_TURN,
    reading::{Answer, Call, Looked, Lookup, Receipt, Reference, Reply},
    settings::Seat,
};

use super::{CallContext, Calls, Purpose, budget::Reservation, request};
use crate::{Error, Result, sources::Source};

/// All that stays the same through a call.
struct Asking<'a> {
    calls: &'a Calls,
    context: &'a CallContext,
    seat: &'a Seat,
    call: Call,
    purpose: Purpose,
    on_retry: OnRetry<'a>,
}

impl Calls {
    /// Nothing if a review must stop here, or if a call that no verdict waits for cannot be made.
    /// The receipt that it gives is of all its turns.
    pub async fn ask(
        &self,
        context: &CallContext,
        seat: &Seat,
        mut call: Call,
        purpose: Purpose,
        on_retry: OnRetry<'_>,
    ) -> Result<Option<Answered>> {
        call.question.confine_to(&context.policy.rule);
        Asking {
            calls: self,
            context,
            seat,
            call,
            purpose,
            on_retry,
        }
        .until_answered()
        .await
    }
}

impl<'a> Asking<'a> {
    async fn until_answered(&self) -> Result<Option<Answered>> {
        let (mut talk, key) = (self.begin().await?, self.call.key());
        let mut spent = Receipt::default();
        loop {
            let prompt = talk.request().prompt.clone();
            let number = prompt.turns.len();
            let earlier = self.context.earlier_turns.get(&(key.clone(), number));
            if let Some(reply) = earlier.filter(|_| talk.may_look()) {
                self.look_up(&mut talk, reply.as_str()).await?;
                continue;
            }

            let sent = self.calls.send(
                self.context,
                self.seat,
                talk.request(),
                self.purpose,
                self.on_retry,
            );
            let Some((Exchange { content, receipt }, reservation)) = sent.await? else {
                return Ok(None);
            };
            spent = spent + receipt.clone();
            let reply = match content {
                Ok(reply) if talk.may_look() && !Lookup::all_in(&reply).is_empty() => {
                    let looked = self.look_up(&mut talk, &reply).await?;
                    let turn = LookupTurn {
                        call: key.clone(),
                        number,
                        reply: reply.into(),
                        looked,
                    };
                    let turn = Event::LookedUp(Box::new(LookedUp {
                        turn,
                        prompt,
                        receipt,
                    }));
                    if self.record(turn, reservation).await? {
                        continue;
                    }
                    return Ok(None);
                }
                Ok(reply) => talk.read(&self.call, &reply),
                Err(failure) => Reply::Failed(failure),
            };

            if let Some(failure) = reply.failure() {
                let (run, model, kind) = (self.context.run.id, &key.model, key.asked.kind());
                tracing::warn!(%run, %model, %kind, cause = %failure.cause, "a call brought no readable reply");
            }
            let answered = Answered {
                answer: Answer { call: key, reply },
                prompt,
                receipt,
            };
            let is_ours = self
                .record(Event::Answered(answered.clone().into()), reservation)
                .await?;
            return Ok(is_ours.then_some(Answered {
                receipt: spent,
                ..answered
            }));
        }
    }

    async fn begin(&self) -> Result<Conversation<'a>> {
        let CallContext {
            pack,
            policy,
            source,
            ..
        } = self.context;
        let part = pack
            .part(self.call.part)
            .ok_or_else(|| Error::internal("a call's part does not exist"))?;
        let request = request(&self.calls.prompts, &self.call.question, pack, part);
        let mut talk = Conversation::new(request, part, self.seat);
        talk.show_evidence(self.evidence().await?);
        if matches!(source, Source::Open(_)) && self.can_afford_two_turns(&talk).await? {
            talk.offer_lookups(policy.rule.lookup_rounds);
        }
        Ok(talk)
    }

    /// What the findings in the question rest on, with the code around it, so that no voter need
    /// repeat the search.
    async fn evidence(&self) -> Result<Vec<(Reference, Option<Passage>)>> {
        let exhibits = self.call.question.exhibits().iter();
        let references = exhibits.flat_map(|exhibit| &exhibit.finding.evidence);
        let references = references
            .unique_by(|one| (&one.path, one.line))
            .cloned()
            .collect_vec();
        match &self.context.source {
            Source::Open(source) if !references.is_empty() => {
                source
                    .read(|tree| {
                        let code = references
                            .iter()
                            .map(|one| tree.around(one).ok().flatten())
                            .collect_vec();
                        references.into_iter().zip(code).collect()
                    })
                    .await
            }
            _ => Ok(references.into_iter().map(|one| (one, None)).collect()),
        }
    }

    /// Answers the lookups in `reply`, and gives them as the seat is to see them.
    async fn look_up(&self, talk: &mut Conversation<'_>, reply: &str) -> Result<Vec<Looked>> {
        let Source::Open(source) = &self.context.source else {
            return Err(Error::internal("lookups were offered with no source"));
        };
        let mut looked = Vec::new();
        for lookup in Lookup::all_in(reply).into_iter().take(LOOKUPS_PER_TURN) {
            looked.push(source.read(move |tree| tree.look_up(&lookup)).await?);
        }
        let can_afford_more = self.can_afford_two_turns(talk).await?;
        talk.answer(reply, &mut looked, can_afford_more);
        Ok(looked)
    }

    /// Otherwise the seat is told to decide in the next.
    async fn can_afford_two_turns(&self, talk: &Conversation<'_>) -> Result<bool> {
        let (limits, one) = (
            self.purpose.share_of(self.context.policy.budget),
            talk.request().ceiling(self.seat),
        );
        self.calls
            .spending
            .has_room(&limits, &self.context.run.author, one + one)
            .await
    }

    /// False if the job is no longer ours.
    async fn record(&self, event: Event, reservation: Option<Reservation<'_>>) -> Result<bool> {
        let is_ours = self.purpose == Purpose::Drill
            || self
                .calls
                .queue
                .record(self.context.run.id, self.purpose.job(), event)
                .await?;
        // Held until now, which is when its cost starts to count as spent.
        if let Some(reservation) = reservation.filter(|_| is_ours) {
            reservation.settle();
        }
        Ok(is_ours)
    }
}
