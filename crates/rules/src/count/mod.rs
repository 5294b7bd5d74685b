//! The review as one pure step: from the answers so far to the calls still needed, or to the
//! verdict.

mod audit;
mod ballots;
mod carried;
mod case;
mod debate;
mod docket;
mod excuses;
mod grouping;
mod hold_cause;
mod holds;
mod judge;
mod links;
mod part;
mod ruling;
mod softening;
mod tally;

use itertools::Itertools;

use self::part::{Counted, PartCount};
pub(crate) use self::{ballots::ballot, debate::stance_on, ruling::peers_on};
pub use self::{case::Case, hold_cause::hold_cause};
use crate::{
    Status,
    change::{HunkStarts, reads_the_same},
    reading::{Answer, Call, FailureCause, Question, Reply, Transcript},
    settings::Policy,
    verdict::{Hold, Outcome, Raiser, Ruling, Summary, Verdict},
};

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Never empty. The calls may be made in any order, or at once.
    Need(Vec<Call>),
    Done(Outcome),
}

/// A result, or the calls that it waits for.
type Pending<T> = Result<T, Vec<Call>>;

/// Answering some of the needed calls never withdraws or alters the rest, so a driver can advance
/// at any moment.
pub fn advance(case: &Case, policy: &Policy, transcript: &Transcript) -> Step {
    match decide(case, policy, transcript)
        .and_then(|outcome| summarise(outcome, case, policy, transcript))
    {
        Ok(outcome) => Step::Done(outcome),
        Err(calls) => Step::Need(calls),
    }
}

/// What a run would come to if every call that it still needs were to fail.
pub fn outcome_so_far(case: &Case, policy: &Policy, mut transcript: Transcript) -> Outcome {
    loop {
        let calls = match advance(case, policy, &transcript) {
            Step::Done(outcome) => return outcome,
            Step::Need(calls) => calls,
        };
        for call in calls {
            let reply = Reply::failed(FailureCause::Unavailable, "The run was interrupted");
            transcript.push(Answer {
                call: call.key(),
                reply,
            });
        }
    }
}

/// The verdict that a finished run's answers give under another policy, or `None` if that would
/// need more calls.
pub fn recount(case: &Case, policy: &Policy, transcript: &Transcript) -> Option<Verdict> {
    if !reads_the_same(&case.files, &policy.rule) {
        return None;
    }
    Some(decide(case, policy, transcript).ok()?.verdict)
}

fn decide(case: &Case, policy: &Policy, transcript: &Transcript) -> Pending<Outcome> {
    let hunks = &HunkStarts::of(&case.files);
    let parts = (0..case.parts.len()).map(|index| PartCount {
        case,
        hunks,
        policy,
        transcript,
        index,
    });
    // Once the audit has begun, the panel is known to be clear, so this first count never waits
    // again.
    let panel = all(parts.clone().map(|part| part.count(None)))?;
    let unaudited = conclude(panel, case, policy);
    if !policy.rule.audit {
        return Ok(unaudited);
    }
    let is_due = unaudited.verdict != Verdict::Block
        && unaudited
            .verdict
            .holds()
            .iter()
            .all(Hold::needs_only_an_approval);
    let audited = all(parts.zip(&unaudited.parts).map(|(part, outcome)| {
        let audit = if is_due {
            part.audit(outcome)?
        } else {
            // One that was already given counts all the same, since it can only tighten.
            part.audit_already_given()
                .filter(|audit| audit.reply.fault().is_none())
        };
        part.count(audit)
    }))?;
    Ok(conclude(audited, case, policy))
}

/// Every result, or every call that any of them waits for.
fn all<T>(results: impl IntoIterator<Item = Pending<T>>) -> Pending<Vec<T>> {
    let (done, calls): (Vec<T>, Vec<Vec<Call>>) = results.into_iter().partition_result();
    if calls.is_empty() {
        Ok(done)
    } else {
        Err(calls.concat())
    }
}

fn conclude(counted: Vec<Counted>, case: &Case, policy: &Policy) -> Outcome {
    let mut parts = Vec::new();
    let mut rulings = Vec::new();
    let mut struck = Vec::new();
    let mut unasked = Vec::new();
    for part in counted {
        parts.push(part.outcome);
        rulings.extend(part.rulings);
        struck.extend(part.struck);
        unasked.push(part.unasked);
    }
    carried::add_unheard(&mut rulings, case);
    rulings.sort_by(|a, b| (a.status, a.reading_order()).cmp(&(b.status, b.reading_order())));
    grouping::number(&mut rulings);
    let repeats = carried::take_repeats(&mut rulings);

    let verdict = holds::reach(case, &policy.rule, &parts, &rulings, &unasked);
    let stuck =
        verdict == Verdict::Block && case.notebook.blocked_in_a_row + 1 >= policy.rule.stuck_after;
    let guarded_paths = if verdict == Verdict::Block {
        case.guarded_paths(&policy.rule)
    } else {
        Vec::new()
    };
    Outcome {
        guarded_paths,
        verdict,
        parts,
        rulings,
        repeats,
        struck,
        stuck,
        summary: None,
    }
}

fn summarise(
    mut outcome: Outcome,
    case: &Case,
    policy: &Policy,
    transcript: &Transcript,
) -> Pending<Outcome> {
    let (Some(part), Some(first)) = (case.parts.first(), outcome.parts.first()) else {
        return Ok(outcome);
    };
    if !policy.rule.summary || !outcome.parts.iter().all(|part| part.has_quorum) {
        return Ok(outcome);
    }
    let mut seats = policy.seats.iter();
    let Some(writer) = seats.find(|seat| first.has_voter(&seat.model)) else {
        return Ok(outcome);
    };
    let published = outcome
        .rulings
        .iter()
        .filter(|ruling| ruling.status.is_published())
        .unique_by(|ruling| ruling.group);
    let findings = published
        .take(case.findings_per_call)
        .map(|ruling| (ruling.status, ruling.finding.clone()))
        .collect();
    let call = Call {
        model: writer.model.clone(),
        part: part.id,
        question: Question::Summary {
            verdict: outcome.verdict.kind(),
            findings,
        },
    };
    let Some(answer) = transcript.answer(&call.model, call.part, &call.key().asked) else {
        return Err(vec![call]);
    };
    if let Reply::Summary(text) = &answer.reply {
        outcome.summary = Some(Summary {
            model: call.model,
            text: text.clone(),
        });
    }
    Ok(outcome)
}

impl Ruling {
    fn new(
        finding: crate::reading::Finding,
        source: Raiser,
        part: Option<usize>,
        status: Status,
    ) -> Self {
        Self {
            finding,
            source,
            part,
            group: 0,
            status,
            rounds: Vec::new(),
            judgement: None,
            same_as: Vec::new(),
            was_suggestion: false,
            is_below_block_on: false,
            excuse: None,
        }
    }

    /// Tells nothing of who raised it.
    fn reading_order(&self) -> impl Ord {
        (
            &self.finding.place.path,
            self.finding.place.at,
            self.finding.id,
        )
    }
}
