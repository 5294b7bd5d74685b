//! Calls that no verdict waits for.

use ledger::event::Answered;
use panel::{
    Request,
    pack::{Pack, PackedPart},
};
use rules::{Answer, Call, Policy, Question, settings::Seat};

use crate::{Error, Gate, Result, RunRow};

impl Gate {
    /// It takes only a free slot, and gives it up and starts again if a review wants it. Nothing if the budget is spent.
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
        let Ok(reservation) =
            self.purse.reserve(&self.ledger, &policy.budget, &run.author, request.ceiling(seat)).await?
        else {
            return Ok(None);
        };
        let exchanged = self.slots.when_idle(seat, policy, || self.exchange(seat, &request)).await;
        let (content, receipt) = exchanged.ok_or_else(|| Error::Conflict("The server is stopping.".to_owned()))?;
        reservation.settle();
        let reply = content.map_or_else(|failed| failed, |content| rules::reading::read(&call, &part.shown, &content));
        Ok(Some(Answered { answer: Answer { call: key, reply }, prompt: request.prompt, receipt }))
    }
}
