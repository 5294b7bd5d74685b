//! Trial seats read what the voters read, once the verdict is in.

use futures_util::future::try_join_all;
use itertools::iproduct;
use ledger::{Event, Texts};
use panel::pack::Pack;
use rules::{Asked, Outcome, Policy, Question, scoreboard::TrialBallot, settings::SeatRole};

use crate::{Gate, Result, RunRow};

impl Gate {
    pub(super) async fn try_out(&self, run: &RunRow, policy: &Policy, outcome: &Outcome) -> Result<()> {
        let seats: Vec<_> = policy.seated(SeatRole::Trial).collect();
        if seats.is_empty() {
            return Ok(());
        }
        let mut view = self.ledger.read().await?;
        let (opened, started) = (view.opened(run.id, Texts::Load).await?, view.started(run.id, Texts::Omit).await?);
        let (Ok(diff), Some(started)) = (opened.diff.parse(), started) else { return Ok(()) };
        let given = view.transcript(run.id, &started, Texts::Load).await?;
        drop(view);
        let pack = &Pack::build(&diff, &opened.files, &opened.background, policy.context_tokens());

        let given = &given;
        let asks = iproduct!(seats, &pack.parts).map(|(seat, part)| async move {
            let is_this = |answer: &&rules::Answer| {
                answer.call.model == seat.model
                    && answer.call.part == part.part.id
                    && answer.call.asked == Asked::Review
            };
            if let Some(answer) = given.iter().rfind(is_this) {
                return Ok(Some(answer.clone()));
            }
            let Some(answered) = self.ask_aside(run, policy, seat, pack, part, Question::Review).await? else {
                return Ok(None);
            };
            let answer = answered.answer.clone();
            self.record_aside(run, Event::Answered(Box::new(answered))).await.map(|()| Some(answer))
        });
        let answers = try_join_all(asks.collect::<Vec<_>>()).await?;
        let ballots = answers
            .iter()
            .flatten()
            .filter_map(|answer| TrialBallot::score(answer, &started.case, &policy.rule, outcome));
        self.record_aside(run, Event::Tried(ballots.collect())).await
    }

    pub(super) async fn record_aside(&self, run: &RunRow, event: Event) -> Result<()> {
        let _turn = self.backlog.lock().await;
        let mut tx = self.ledger.write().await?;
        tx.append(Some(run.id), None, event).await?;
        Ok(tx.commit().await?)
    }
}
