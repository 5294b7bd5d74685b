//! Trial seats read what the voters read, once the verdict is in.

use futures_util::future::try_join_all;
use itertools::iproduct;
use ledger::{Event, RunRow, Texts};
use rules::{
    reading::{Call, Question},
    scoreboard::TrialBallot,
    settings::{Policy, SeatRole},
    verdict::Outcome,
};

use crate::{
    Result, Study,
    calls::{CallContext, Purpose, pack_of},
    system::blocking,
};

impl Study {
    pub(super) async fn try_out(
        &self,
        run: RunRow,
        policy: Policy,
        outcome: &Outcome,
    ) -> Result<()> {
        // With no survey, they would be shown less than any voter ever is.
        let was_unreadable = outcome
            .verdict
            .holds()
            .iter()
            .any(|hold| hold.source_problem.is_some());
        if was_unreadable || policy.seated(SeatRole::Trial).next().is_none() {
            return Ok(());
        }
        let mut view = self.ledger.read().await?;
        let Some(started) = view.started(run.id, Texts::Omit).await? else {
            return Ok(());
        };
        let given = &view.transcript(run.id, &started, Texts::Load).await?;
        let (opened, tokens) = (view.surveyed(run.id).await?, policy.context_tokens());
        drop(view);
        let source = self.sources.open(&opened, &policy.rule).await?;
        let Ok(pack) = blocking(move || pack_of(&opened, tokens)).await? else {
            return Ok(());
        };
        let context = &CallContext::new(&self.ledger, run, policy, pack, source).await?;
        let CallContext {
            run, policy, pack, ..
        } = context;

        let seats: Vec<_> = policy.seated(SeatRole::Trial).collect();
        let asks = iproduct!(seats, &pack.parts).map(|(seat, part)| async move {
            let call = Call {
                model: seat.model.clone(),
                part: part.part.id,
                question: Question::Review,
            };
            if let Some(answer) = given.iter().rfind(|answer| answer.call == call.key()) {
                return Ok(Some(answer.clone()));
            }
            Result::Ok(
                self.calls
                    .ask(context, seat, call, Purpose::Aside, &|_| {})
                    .await?
                    .map(|answered| answered.answer),
            )
        });
        let answers = try_join_all(asks.collect::<Vec<_>>())
            .await?
            .into_iter()
            .flatten();
        let ballots = answers
            .filter_map(|answer| TrialBallot::score(&answer, &started.case, &policy.rule, outcome));
        self.queue
            .record(run.id, None, Event::Tried(ballots.collect()))
            .await
            .map(drop)
    }
}
