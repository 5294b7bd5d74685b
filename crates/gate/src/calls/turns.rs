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
    reading::{
        Answer, Call, FailureCause, Looked, Lookup, Prompt, Question, Receipt, Reference, Reply,
    },
    settings::Seat,
};

use super::{CallContext, Calls, Purpose, budget::Reservation, request};
use crate::{
    Error, Result,
    sources::{self, Source},
};

/// What a read of the repository gave.
type SourceRead<T> = std::result::Result<T, source::SourceError>;

/// Why a call ends before the seat has answered.
#[derive(Debug, thiserror::Error)]
enum Stop {
    /// The repository could not be read. That is an outage, and fails the call.
    #[error(transparent)]
    Unreadable(#[from] source::SourceError),
    #[error(transparent)]
    Error(#[from] Error),
}

/// All that stays the same through a call.
struct CallInProgress<'a> {
    calls: &'a Calls,
    context: &'a CallContext,
    seat: &'a Seat,
    call: Call,
    purpose: Purpose,
    on_retry: OnRetry<'a>,
}

impl Calls {
    /// Makes one call and records it. Returns None if a review must stop here, or if a call that no verdict waits for cannot be made.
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
        panel::prompt::fit_patches(&mut call.question, context.pack.room);
        CallInProgress {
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

impl<'a> CallInProgress<'a> {
    async fn until_answered(&self) -> Result<Option<Answered>> {
        let mut talk = self.begin()?;
        let mut spent = Receipt::default();
        match self.converse(&mut talk, &mut spent).await {
            Ok(answered) => Ok(answered.map(|answered| Answered {
                receipt: spent,
                ..answered
            })),
            Err(Stop::Error(error)) => Err(error),
            Err(Stop::Unreadable(problem)) => {
                let reply = Reply::failed(FailureCause::NoSource, sources::describe(&problem));
                let answered =
                    self.answered(reply, talk.request().prompt.clone(), Receipt::default());
                let is_ours = self
                    .record(Event::Answered(answered.clone().into()), None)
                    .await?;
                Ok(is_ours.then_some(Answered {
                    receipt: spent,
                    ..answered
                }))
            }
        }
    }

    /// Takes turns until the seat has answered, and adds each turn's receipt to `spent`. An
    /// unreadable reply is asked for once more, since it may have held the only true finding.
    async fn converse(
        &self,
        talk: &mut Conversation<'a>,
        spent: &mut Receipt,
    ) -> std::result::Result<Option<Answered>, Stop> {
        self.prepare(talk).await?;
        let key = self.call.key();
        let mut may_ask_again = true;
        loop {
            let prompt = talk.request().prompt.clone();
            let number = prompt.turns.len();
            let earlier = self.context.earlier_turns.get(&(key.clone(), number));
            if let Some(reply) = earlier.filter(|_| talk.may_look()) {
                self.look_up(talk, reply.as_str()).await??;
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
            *spent = std::mem::take(spent) + receipt.clone();

            let mut reply = match content {
                Ok(reply) if talk.may_look() && !Lookup::all_in(&reply).is_empty() => {
                    match self.look_up(talk, &reply).await? {
                        Ok(looked) => {
                            self.context.note_lookups(&key, &looked);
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
                        Err(problem) => {
                            Reply::failed(FailureCause::NoSource, sources::describe(&problem))
                        }
                    }
                }
                Ok(reply) => {
                    self.with_sound_patches(talk.read(&self.call, &reply))
                        .await?
                }
                Err(failure) => Reply::Failed(failure),
            };

            let mut asks_again = false;
            if let Reply::Failed(failure) = &mut reply {
                asks_again =
                    failure.cause == FailureCause::Unreadable && std::mem::take(&mut may_ask_again);
                failure.is_asked_again = asks_again;
                tracing::warn!(model = %key.model, kind = %key.asked.kind(), cause = %failure.cause, "a call brought no readable reply");
            }
            let answered = self.answered(reply, prompt, receipt);
            if !self
                .record(Event::Answered(answered.clone().into()), reservation)
                .await?
            {
                return Ok(None);
            }
            if !asks_again {
                return Ok(Some(answered));
            }
        }
    }

    /// Drops each patch that does not fit the real file, or makes it parse worse.
    async fn with_sound_patches(&self, mut reply: Reply) -> Result<Reply> {
        let Source::Open(source) = &self.context.source else {
            return Ok(reply);
        };
        for finding in reply.findings_mut() {
            let Some(patch) = finding
                .patch
                .as_ref()
                .and_then(|patch| patch.at(&finding.place))
            else {
                continue;
            };
            // A read that fails costs only the patch.
            if !source
                .read(move |tree| tree.is_sound(&patch))
                .await?
                .unwrap_or(false)
            {
                finding.patch = None;
            }
        }
        Ok(reply)
    }

    fn answered(&self, reply: Reply, prompt: Prompt, receipt: Receipt) -> Answered {
        let answer = Answer {
            call: self.call.key(),
            reply,
        };
        Answered {
            answer,
            prompt,
            receipt,
        }
    }

    fn begin(&self) -> Result<Conversation<'a>> {
        let pack = &self.context.pack;
        let part = pack
            .part(self.call.part)
            .ok_or_else(|| Error::internal("a call's part does not exist"))?;
        let request = request(&self.calls.prompts, &self.call.question, pack, part);
        Ok(Conversation::new(request, part, self.seat))
    }

    /// Adds the findings' evidence to the question, and the offer of lookups.
    async fn prepare(&self, talk: &mut Conversation<'a>) -> std::result::Result<(), Stop> {
        let CallContext { policy, source, .. } = self.context;
        let may_look = matches!(source, Source::Open(_))
            && policy.rule.lookup_rounds > 0
            && self.can_afford_two_turns(talk).await?;
        let mut looked_up = Vec::new();
        if let Question::Stances { exhibits, .. } = &self.call.question
            && may_look
            && talk.has_room_to_look()
        {
            talk.narrow_to(exhibits);
            looked_up = self.context.looked_up_for(&self.call);
        }
        talk.show_evidence(self.evidence().await??, looked_up);
        if may_look {
            talk.offer_lookups(policy.rule.lookup_rounds);
        }
        Ok(())
    }

    /// What the findings in the question rest on, with the code around it, so that no voter need
    /// repeat the search.
    async fn evidence(&self) -> Result<SourceRead<Vec<(Reference, Option<Passage>)>>> {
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
                        let with_code = |one: Reference| tree.around(&one).map(|code| (one, code));
                        references.into_iter().map(with_code).collect()
                    })
                    .await
            }
            _ => Ok(references.into_iter().map(|one| Ok((one, None))).collect()),
        }
    }

    /// Answers the lookups in `reply`, and gives them as the seat is to see them.
    async fn look_up(
        &self,
        talk: &mut Conversation<'_>,
        reply: &str,
    ) -> Result<SourceRead<Vec<Looked>>> {
        let Source::Open(source) = &self.context.source else {
            return Err(Error::internal("lookups were offered with no source"));
        };
        let mut looked = Vec::new();
        for lookup in Lookup::all_in(reply).into_iter().take(LOOKUPS_PER_TURN) {
            match source.read(move |tree| tree.look_up(&lookup)).await? {
                Ok(answer) => looked.push(answer),
                Err(problem) => return Ok(Err(problem)),
            }
        }
        let can_afford_more = self.can_afford_two_turns(talk).await?;
        talk.answer(reply, &mut looked, can_afford_more);
        Ok(Ok(looked))
    }

    /// Whether the budget has room for two more turns. Otherwise the seat is told to decide in the
    /// next.
    async fn can_afford_two_turns(&self, talk: &Conversation<'_>) -> Result<bool> {
        let limits = self.purpose.share_of(self.context.policy.budget);
        let one = talk.request().ceiling(self.seat);
        self.calls
            .spending
            .has_room(&limits, &self.context.run, one + one)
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
