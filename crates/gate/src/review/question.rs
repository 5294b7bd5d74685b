//! One voter answers a person's question about a run. The answer changes no verdict.

use ledger::{PullQuestion, Texts};
use rules::{
    Text,
    reading::{Call, Exhibit, Question, Reply},
    settings::{Model, SeatRole},
};

use crate::{
    Result, Reviews,
    calls::{CallContext, Purpose, pack_of},
    stored,
    system::blocking,
};

impl Reviews {
    /// Asks the first voter whose ballot counted. Returns None if none can answer, as when its call
    /// fails, the budget has no room, or the diff has expired.
    pub(crate) async fn answer(&self, question: &PullQuestion) -> Result<Option<(Model, Text)>> {
        let mut view = self.ledger.read().await?;
        let run = stored::run(&mut view, question.run).await?;
        let Some(concluded) = view.concluded(run.id, Texts::Load).await? else {
            return Ok(None);
        };
        let opened = view.surveyed(run.id).await?;
        let mut policy = view.policy(run.policy).await?;
        policy.budget = stored::settings_in(&mut view).await?.budget;
        drop(view);

        let outcome = concluded.body.outcome;
        let ruling = question
            .finding
            .and_then(|index| outcome.rulings.get(index));
        let index = ruling.and_then(|ruling| ruling.part).unwrap_or(0);
        let source = self.sources.open(&opened, &policy.rule).await?;
        let tokens = policy.context_tokens();
        let Ok(pack) = blocking(move || pack_of(&opened, tokens)).await? else {
            return Ok(None);
        };
        let context = CallContext::without_past(run, policy, pack, source);
        let has_voted = |model: &Model| {
            outcome
                .parts
                .get(index)
                .is_some_and(|part| part.has_voter(model))
        };
        let seat = context
            .policy
            .seated(SeatRole::Voter)
            .find(|seat| has_voted(&seat.model));
        let (Some(seat), Some(part)) = (seat, context.pack.parts.get(index)) else {
            return Ok(None);
        };
        let call = Call {
            model: seat.model.clone(),
            part: part.part.id,
            question: Question::Ask {
                words: question.words.as_str().into(),
                about: ruling.map(|ruling| Exhibit::new(ruling.finding.clone(), false).into()),
            },
        };
        let answered = self
            .calls
            .ask(&context, seat, call, Purpose::Aside, &|_| {})
            .await?;
        Ok(match answered.map(|answered| answered.answer.reply) {
            Some(Reply::Summary(words)) => Some((seat.model.clone(), words)),
            _ => None,
        })
    }
}
