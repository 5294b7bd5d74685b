//! Drills: round two of a recorded change again, with one finding of known truth among the real
//! ones.

use futures_util::future::try_join_all;
use ledger::{
    Event, LastDrill, RunFilter, RunRow, Task, Texts,
    event::{Drilled, Opened},
};
use panel::pack::Pack;
use rules::{
    Digest, RunId,
    change::{ChangedFile, diff::Diff},
    people::Role,
    reading::{Call, Exhibit, Finding, Question, Round},
    scoreboard::{DrillKind, drill},
    settings::{Policy, SeatRole, Settings},
};

use crate::{
    Actor, Error, Result, Study,
    calls::{self, CallContext, Purpose},
    review,
    sources::Source,
    stored,
    system::{blocking, random_hex},
};

/// How many of the latest runs are tried for one that a drill can be made from.
const CANDIDATES: u32 = 20;
const LANE: &str = "drill";

pub enum RequestedDrill {
    Queued,
    Ended(LastDrill),
}

struct Exercise {
    kind: DrillKind,
    finding: Finding,
    pack: Pack,
    part: usize,
}

impl Study {
    /// Drills the latest run that it can, now, with the seats of `settings` or else the stored
    /// ones.
    pub async fn drill(
        &self,
        actor: &Actor,
        settings: Option<Settings>,
        is_reverse: bool,
    ) -> Result<(RunId, Drilled)> {
        actor.require(Role::Operator)?;
        let stored = stored::settings(&self.ledger).await?;
        let settings = match settings {
            Some(settings) => settings.within_budget(stored.budget),
            None => stored::ready_settings(&self.ledger).await?.settings,
        };
        let runs = self
            .access
            .read(actor, Role::Operator)
            .await?
            .runs(&RunFilter::default(), CANDIDATES)
            .await?;
        let is_fit = |run: &RunRow| {
            run.verdict.is_some()
                && super::require_allowed_seats(&stored, &settings, &run.subject.repo).is_ok()
        };
        for run in runs.into_iter().filter(is_fit) {
            let (id, policy) = (run.id, settings.policy_for(&run.subject.repo)?);
            if let Some(drilled) = self
                .drill_run(run, policy, is_reverse, Digest::of(random_hex()?))
                .await?
            {
                return Ok((id, drilled));
            }
        }
        Err(Error::conflict(
            "No recent run has changed lines to make a drill from. Review a change first.",
        ))
    }

    /// Has the executor do it.
    pub async fn request_drill(&self, actor: &Actor, is_reverse: bool) -> Result<()> {
        actor.require(Role::Operator)?;
        stored::ready_settings(&self.ledger).await?;
        let mut tx = self.ledger.write().await?;
        let by = actor.name().map(str::to_owned);
        tx.request(Task::Drill { is_reverse, by }, LANE.to_owned())
            .await?;
        self.queue.commit(tx).await
    }

    /// What the executor does for [`Self::request_drill`]. However it ends, that is kept.
    pub(crate) async fn drill_as_requested(
        &self,
        is_reverse: bool,
        by: Option<&str>,
    ) -> Result<()> {
        let actor = match by {
            Some(name) => {
                let account = self.ledger.read().await?.account(name).await?;
                Actor::Person(
                    account.ok_or_else(|| Error::NotFound(format!("account named {name}")))?,
                )
            }
            None => Actor::Local,
        };
        let result = match self.drill(&actor, None, is_reverse).await {
            Ok((run, drilled)) if drilled.results.iter().any(|result| result.stance.is_some()) => {
                Ok(run)
            }
            Ok(_) => {
                Err("No seat gave a readable answer to it, or the budget had no room.".to_owned())
            }
            Err(error @ Error::Ledger(_)) => return Err(error),
            Err(error) => Err(error.to_string()),
        };
        self.note_drill(result).await
    }

    pub(crate) async fn note_drill(
        &self,
        result: std::result::Result<RunId, String>,
    ) -> Result<()> {
        let mut tx = self.ledger.write().await?;
        tx.note_drill(result).await?;
        Ok(tx.commit().await?)
    }

    /// Nothing if none has been asked for.
    pub async fn requested_drill(&self, actor: &Actor) -> Result<Option<RequestedDrill>> {
        let mut view = self.access.read(actor, Role::Service).await?;
        if view.has_job_in(LANE).await? {
            return Ok(Some(RequestedDrill::Queued));
        }
        let last = view.last_drill().await?;
        let is_hidden = match last.as_ref().map(|last| &last.result) {
            Some(Ok(run)) => view.run(*run).await?.is_none(),
            _ => false,
        };
        Ok(last.filter(|_| !is_hidden).map(RequestedDrill::Ended))
    }

    /// Nothing if no drill can be made from this run.
    pub(super) async fn drill_run(
        &self,
        run: RunRow,
        policy: Policy,
        is_reverse: bool,
        seed: Digest,
    ) -> Result<Option<Drilled>> {
        let mut view = self.ledger.read().await?;
        let (mut opened, concluded) = (
            view.surveyed(run.id).await?,
            view.concluded(run.id, Texts::Load).await?,
        );
        drop(view);
        // `policy` may be a later one than the run's, and send less.
        review::confine(&mut opened, &policy.rule);
        // The repository has no planted defect, and would rightly prove it false.
        if is_reverse {
            (opened.source, opened.background.related) = (None, Vec::new());
        }
        let source = match self.sources.open(&opened, &policy.rule).await? {
            // The pack alone disproves a canary.
            Source::Unavailable(_) => Source::Absent,
            source => source,
        };
        let seed = u64::from_le_bytes(std::array::from_fn(|index| seed.0[index]));
        let (exercise, policy) =
            blocking(move || (prepare(&opened, &policy, is_reverse, seed), policy)).await?;
        let Some(Exercise {
            kind,
            finding,
            pack,
            part,
        }) = exercise
        else {
            return Ok(None);
        };
        let context = &CallContext::without_past(run, policy, pack, source);
        let CallContext {
            run, policy, pack, ..
        } = context;
        let part = &pack.parts[part].part;

        let is_here = |found: &Finding| {
            part.spans
                .iter()
                .any(|span| span.contains(&found.place.path, found.place.at))
        };
        let rulings = concluded
            .iter()
            .flat_map(|entry| &entry.body.outcome.rulings);
        let real = rulings.filter(|ruling| !ruling.rounds.is_empty() && is_here(&ruling.finding));
        let real = real
            .take(pack.room.findings_per_call() - 1)
            .map(|real| (&real.finding, real.source.raiser()));
        let mut shown: Vec<_> = real.chain([(&finding, None)]).collect();
        shown.sort_by_key(|(finding, _)| (&finding.place.path, finding.place.at, finding.id));
        let mut asks = Vec::new();
        for seat in policy
            .seats
            .iter()
            .filter(|seat| matches!(seat.role, SeatRole::Voter | SeatRole::Trial))
        {
            let exhibits = shown.iter().map(|&(finding, raiser)| {
                // Evidence on the real ones alone would give the other away.
                Exhibit::new(
                    Finding {
                        evidence: Vec::new(),
                        ..finding.clone()
                    },
                    raiser == Some(&seat.model),
                )
            });
            let question = Question::Stances {
                round: Round::Debate,
                exhibits: exhibits.collect(),
            };
            let call = Call {
                model: seat.model.clone(),
                part: part.id,
                question,
            };
            asks.push(self.calls.ask(context, seat, call, Purpose::Drill, &|_| {}));
        }
        let calls: Vec<_> = try_join_all(asks).await?.into_iter().flatten().collect();

        let results = calls.iter().map(|call| {
            kind.judge(
                &call.answer.call.model,
                &call.answer.reply,
                finding.id,
                policy.rule.vote_confidence,
            )
        });
        let drilled = Drilled {
            kind,
            results: results.collect(),
            finding,
            calls,
        };
        self.queue
            .record(run.id, None, Event::Drilled(Box::new(drilled.clone())))
            .await?;
        Ok(Some(drilled))
    }
}

fn prepare(opened: &Opened, policy: &Policy, is_reverse: bool, seed: u64) -> Option<Exercise> {
    let diff = opened.diff.parse().ok()?;
    let pack = |diff: &Diff| calls::pack(diff, &opened.background, policy);
    if is_reverse {
        let planted = drill::plant(
            &diff,
            &ChangedFile::measure(&diff, &opened.background.base, &policy.rule),
            seed,
        )?;
        let pack = pack(&Diff::parse(planted.diff.as_bytes()).ok()?);
        let (part, finding) = pack
            .parts
            .iter()
            .enumerate()
            .find_map(|(at, p)| Some((at, planted.finding(&p.shown)?)))?;
        return Some(Exercise {
            kind: DrillKind::Planted(planted.kind),
            finding,
            pack,
            part,
        });
    }
    let pack = pack(&diff);
    let count = pack.parts.len();
    let mut parts = pack
        .parts
        .iter()
        .enumerate()
        .cycle()
        .skip(seed as usize % count.max(1))
        .take(count);
    let (part, canary) =
        parts.find_map(|(index, part)| Some((index, drill::canary(&part.shown, seed)?)))?;
    Some(Exercise {
        kind: DrillKind::Canary(canary.kind),
        finding: canary.finding,
        pack,
        part,
    })
}
