//! Drills: round two of a recorded change again, with one finding of known truth among the real ones.

use futures_util::future::try_join_all;
use itertools::Itertools;
use ledger::{
    Event, RunFilter, Task, Texts,
    event::{Drilled, Opened},
};
use panel::pack::Pack;
use rules::{
    ChangedFile, Digest, Exhibit, Finding, Policy, Question, Round, RunId, Settings, diff::Diff, drill, people::Role,
    scoreboard::DrillKind, settings::SeatRole,
};

use crate::{Actor, Error, Gate, Result, RunRow, random_hex};

/// How many of the latest runs are tried for one that a drill can be made from.
const CANDIDATES: u32 = 20;

struct Exercise {
    kind: DrillKind,
    finding: Finding,
    pack: Pack,
    part: usize,
}

impl Gate {
    /// Drills the latest run that it can, now, with the seats of `settings` or else the stored ones.
    pub async fn drill(&self, actor: &Actor, settings: Option<Settings>, is_reverse: bool) -> Result<(RunId, Drilled)> {
        actor.require(Role::Operator)?;
        let settings = match settings {
            Some(settings) => settings,
            None => self.ready_settings().await?.settings,
        };
        let runs = self.ledger.read().await?.runs(&RunFilter::default(), CANDIDATES).await?;
        for run in runs.iter().filter(|run| run.verdict.is_some()) {
            let policy = settings.policy_for(&run.subject.repo)?;
            if let Some(drilled) = self.drill_run(run, &policy, is_reverse, Digest::of(random_hex()?)).await? {
                return Ok((run.id, drilled));
            }
        }
        Err(Error::Conflict("No recent run has changed lines to make a drill from. Review a change first.".to_owned()))
    }

    /// Has the executor do it.
    pub async fn request_drill(&self, actor: &Actor, is_reverse: bool) -> Result<()> {
        actor.require(Role::Operator)?;
        self.ready_settings().await?;
        let mut tx = self.ledger.write().await?;
        tx.request(Task::Drill { is_reverse }, "drill".to_owned()).await?;
        tx.commit().await?;
        self.leases.announce_work();
        Ok(())
    }

    /// Nothing if no drill can be made from this run.
    pub(super) async fn drill_run(
        &self,
        run: &RunRow,
        policy: &Policy,
        is_reverse: bool,
        seed: Digest,
    ) -> Result<Option<Drilled>> {
        let mut view = self.ledger.read().await?;
        let (opened, concluded) = (view.opened(run.id, Texts::Load).await?, view.concluded(run.id, Texts::Load).await?);
        drop(view);
        let seed = u64::from_le_bytes(std::array::from_fn(|index| seed.0[index]));
        let Some(Exercise { kind, finding, pack, part }) = prepare(&opened, policy, is_reverse, seed) else {
            return Ok(None);
        };
        let part = &pack.parts[part];

        let is_here =
            |finding: &Finding| part.part.spans.iter().any(|span| span.contains(&finding.place.path, finding.place.at));
        let rulings = concluded.iter().flat_map(|entry| &entry.body.outcome.rulings);
        let real: Vec<_> = rulings
            .filter(|ruling| !ruling.rounds.is_empty() && is_here(&ruling.finding))
            .take(pack.room.findings_per_call() - 1)
            .collect();
        let seats = policy.seats.iter().filter(|seat| matches!(seat.role, SeatRole::Voter | SeatRole::Trial));
        let asks = seats.map(|seat| {
            let findings = real
                .iter()
                .map(|ruling| (&ruling.finding, ruling.source.raiser() == Some(&seat.model)))
                .chain([(&finding, false)]);
            let exhibits = findings
                .sorted_by_key(|(finding, _)| (&finding.place.path, finding.place.at, finding.id))
                .map(|(finding, is_own)| Exhibit {
                    finding: finding.clone(),
                    is_own,
                    arguments_for: Vec::new(),
                    arguments_against: Vec::new(),
                });
            self.ask_aside(
                run,
                policy,
                seat,
                &pack,
                part,
                Question::Stances { round: Round::Debate, exhibits: exhibits.collect() },
            )
        });
        let calls: Vec<_> = try_join_all(asks.collect::<Vec<_>>()).await?.into_iter().flatten().collect();

        let results = calls.iter().map(|call| {
            kind.judge(&call.answer.call.model, &call.answer.reply, finding.id, policy.rule.vote_confidence)
        });
        let drilled = Drilled { kind, results: results.collect(), finding, calls };
        self.record_aside(run, Event::Drilled(Box::new(drilled.clone()))).await?;
        Ok(Some(drilled))
    }
}

fn prepare(opened: &Opened, policy: &Policy, is_reverse: bool, seed: u64) -> Option<Exercise> {
    let diff = opened.diff.parse().ok()?;
    let pack = |diff: &Diff| {
        Pack::build(diff, &ChangedFile::measure(diff, &policy.rule), &opened.background, policy.context_tokens())
    };
    if is_reverse {
        let planted = drill::plant(&diff, &ChangedFile::measure(&diff, &policy.rule), seed)?;
        let pack = pack(&Diff::parse(planted.diff.as_bytes()).ok()?);
        let (part, finding) =
            pack.parts.iter().enumerate().find_map(|(index, part)| Some((index, planted.finding(&part.shown)?)))?;
        return Some(Exercise { kind: DrillKind::Planted(planted.kind), finding, pack, part });
    }
    let pack = pack(&diff);
    let mut parts =
        pack.parts.iter().enumerate().cycle().skip(seed as usize % pack.parts.len().max(1)).take(pack.parts.len());
    let (part, canary) = parts.find_map(|(index, part)| Some((index, drill::canary(&part.shown, seed)?)))?;
    Some(Exercise { kind: DrillKind::Canary(canary.kind), finding: canary.finding, pack, part })
}
