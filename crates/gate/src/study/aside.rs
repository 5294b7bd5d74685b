//! Calls that no verdict waits for.

use ledger::event::Answered;
use panel::{
    Request,
    pack::{Pack, PackedPart},
};
use rules::{
    Answer, Call, Policy, Question,
    settings::{Budget, Seat},
};

use crate::{Error, Gate, Result, RunRow};

impl Gate {
    /// It takes only a free slot, and gives it up and starts again if a review wants it.
    /// Nothing if half of a daily budget is spent.
    pub(super) async fn ask_aside(
        &self,
        run: &RunRow,
        policy: &Policy,
        seat: &Seat,
        pack: &Pack,
        part: &PackedPart,
        question: Question,
    ) -> Result<Option<Answered>> {
        let call = Call { model: seat.model.clone(), part: part.part.id, question };
        let (key, prompt) = (call.key(), self.prompts.write(&call.question, part, pack.room));
        let request = Request { kind: key.asked.kind(), prompt, reply_tokens: pack.room.reply };
        let budget = half_of(policy.budget);
        // The slot comes first. A review may be holding it while it waits for every reservation to settle.
        let attempt = || async {
            let Ok(reservation) = self.purse.reserve(&self.ledger, &budget, &run.author, request.ceiling(seat)).await?
            else {
                return Ok::<_, Error>(None);
            };
            let exchanged = self.exchange(seat, &request).await;
            reservation.settle();
            Ok(Some(exchanged))
        };
        let attempted = self.slots.when_idle(seat, policy, attempt).await;
        let exchanged = attempted.ok_or_else(|| Error::Conflict("The server is stopping.".to_owned()))??;
        let Some((content, receipt)) = exchanged else { return Ok(None) };
        let reply = content.map_or_else(|failed| failed, |content| rules::reading::read(&call, &part.shown, &content));
        Ok(Some(Answered { answer: Answer { call: key, reply }, prompt: request.prompt, receipt }))
    }
}

/// The other half is kept for reviews, which hold when it runs out.
fn half_of(budget: Budget) -> Budget {
    Budget {
        daily_usd: budget.daily_usd.map(|usd| usd / 2.0),
        daily_usd_per_author: budget.daily_usd_per_author.map(|usd| usd / 2.0),
        daily_tokens: budget.daily_tokens.map(|tokens| tokens / 2),
        daily_tokens_per_author: budget.daily_tokens_per_author.map(|tokens| tokens / 2),
    }
}
