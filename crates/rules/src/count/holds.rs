//! The strictest result of all the parts, with every reason that applies.

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use crate::{
    Status,
    reading::{Failure, FailureCause},
    settings::{Model, Rule, SkippedOnly},
    verdict::{Hold, HoldReason, PartOutcome, Ruling, Standing, Verdict},
};

/// The seats and paths behind each reason.
#[derive(Default)]
struct Holds<'a>(BTreeMap<HoldReason, (BTreeSet<&'a Model>, BTreeSet<&'a str>)>);

impl<'a> Holds<'a> {
    fn seats(&mut self, reason: HoldReason, seats: impl IntoIterator<Item = &'a Model>) {
        self.0.entry(reason).or_default().0.extend(seats);
    }

    fn path(&mut self, reason: HoldReason, path: &'a str) {
        self.0.entry(reason).or_default().1.insert(path);
    }
}

pub(super) fn reach(
    case: &Case,
    rule: &Rule,
    parts: &[PartOutcome],
    rulings: &[Ruling],
    unasked: &[(Model, Failure)],
) -> Verdict {
    if rulings
        .iter()
        .any(|ruling| ruling.status == Status::Blocking)
    {
        return Verdict::Block;
    }
    let mut holds = Holds::default();
    for part in parts {
        let seats = |stands: bool| {
            part.ballots
                .iter()
                .filter(move |ballot| (ballot.standing == Standing::Stands) == stands)
                .map(|b| &b.model)
        };
        if !part.has_quorum {
            holds.seats(HoldReason::NoQuorum, seats(false));
        } else if seats(true).count() < 2 {
            holds.seats(HoldReason::NoConsensus, seats(false));
        } else if part.consensus < Some(rule.consensus_confidence) {
            let unsure = part.ballots.iter().filter(|ballot| {
                ballot.standing == Standing::Stands
                    && ballot
                        .cast
                        .iter()
                        .any(|c| c.confidence < rule.consensus_confidence)
            });
            holds.seats(
                HoldReason::LowConfidence,
                unsure.map(|ballot| &ballot.model),
            );
        }
        if let Some(audit) = part.audit.as_ref().filter(|audit| audit.fault.is_some()) {
            holds.seats(HoldReason::AuditUnavailable, [&audit.model]);
        }
    }
    for ruling in rulings
        .iter()
        .filter(|ruling| ruling.status == Status::Unresolved)
    {
        let serious = ruling
            .voices()
            .iter()
            .filter(|voice| voice.position.is_serious())
            .map(|voice| &voice.model);
        holds.seats(HoldReason::Unresolved, serious.chain(ruling.source.model()));
        holds.path(HoldReason::Unresolved, &ruling.finding.place.path);
    }
    if !unasked.is_empty() {
        holds.seats(HoldReason::Incomplete, unasked.iter().map(|(seat, _)| seat));
    }
    let source_problem = unasked
        .iter()
        .find(|(_, failure)| failure.cause == FailureCause::NoSource)
        .map(|(_, failure)| &failure.detail);
    // No seat failed: none was asked.
    if source_problem.is_some() {
        holds.0.remove(&HoldReason::NoQuorum);
    }
    let needs_a_reading = parts.is_empty() && rule.skipped_only == SkippedOnly::Hold;
    for file in &case.files {
        let is_missed = if file.skipped {
            needs_a_reading
        } else {
            file.opaque.is_some() || parts.is_empty()
        };
        if is_missed {
            holds.path(HoldReason::Incomplete, &file.path);
        }
        for name in file
            .names()
            .filter(|name| rule.human_paths.covers(name) && !case.is_approved(name))
        {
            holds.path(HoldReason::HumanPath, name);
        }
    }

    let holds = holds.0.into_iter().map(|(reason, (seats, paths))| Hold {
        reason,
        seats: seats.into_iter().cloned().collect(),
        paths: paths.into_iter().map(str::to_owned).collect(),
        source_problem: source_problem
            .filter(|_| reason == HoldReason::Incomplete)
            .cloned(),
    });
    let holds: Vec<_> = holds.collect();
    if holds.is_empty() {
        Verdict::Merge
    } else {
        Verdict::Hold(holds)
    }
}
