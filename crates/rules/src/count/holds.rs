//! The strictest result of all the parts, with every reason that applies.

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use crate::{
    Status, Text,
    reading::{Failure, FailureCause},
    settings::{Model, Rule, SkippedOnly},
    verdict::{Hold, HoldReason, PartOutcome, Ruling, Standing, Verdict},
};

/// The calls of one part that a budget or an unreadable repository kept from being made.
pub(super) type Unasked = Vec<(Model, Failure)>;

/// What is behind one reason.
#[derive(Default)]
struct Grounds<'a> {
    seats: BTreeSet<&'a Model>,
    paths: BTreeSet<&'a str>,
    hosts: BTreeSet<&'a String>,
    source_problem: Option<&'a Text>,
}

#[derive(Default)]
struct HoldList<'a>(BTreeMap<HoldReason, Grounds<'a>>);

/// `unasked` has an entry for each of `parts`.
pub(super) fn reach(
    case: &Case,
    rule: &Rule,
    parts: &[PartOutcome],
    rulings: &[Ruling],
    unasked: &[Unasked],
) -> Verdict {
    if rulings
        .iter()
        .any(|ruling| ruling.status == Status::Blocking)
    {
        return Verdict::Block;
    }
    let mut holds = HoldList::default();
    for (part, unasked) in parts.iter().zip(unasked) {
        holds.add_for_votes(part, unasked, rule);
        holds.add_for_unasked_calls(unasked);
    }
    holds.add_for_unresolved(rulings);
    if case.is_notebook_lost {
        holds.add(HoldReason::NotebookLost);
    } else {
        holds.add_for_unread_files(case, rule);
    }
    holds.add_for_guarded_files(case, rule);
    if case.was_denied {
        holds.add(HoldReason::Denied);
    }
    holds.into_verdict()
}

impl<'a> HoldList<'a> {
    fn add(&mut self, reason: HoldReason) -> &mut Grounds<'a> {
        self.0.entry(reason).or_default()
    }

    /// A seat that was never asked has not failed, so no reason here names it.
    fn add_for_votes(&mut self, part: &'a PartOutcome, unasked: &Unasked, rule: &Rule) {
        let was_asked = |model: &Model| unasked.iter().all(|(seat, _)| seat != model);
        let (standing, fallen): (Vec<_>, Vec<_>) = part
            .ballots
            .iter()
            .partition(|ballot| ballot.standing == Standing::Stands);
        let fallen = fallen.into_iter().map(|ballot| &ballot.model);

        if !part.has_quorum {
            let failed: Vec<_> = fallen.filter(|model| was_asked(model)).collect();
            if part.ballots.len() - failed.len() < rule.quorum.max(2) {
                self.add(HoldReason::NoQuorum).seats.extend(failed);
            }
        } else if standing.len() < 2 {
            self.add(HoldReason::NoConsensus).seats.extend(fallen);
        } else if part.consensus < Some(rule.consensus_confidence) {
            let unsure = standing.into_iter().filter(|ballot| {
                let mut cast = ballot.cast.iter();
                cast.any(|cast| cast.confidence < rule.consensus_confidence)
            });
            let unsure = unsure.map(|ballot| &ballot.model);
            self.add(HoldReason::LowConfidence).seats.extend(unsure);
        }

        if let Some(audit) = &part.audit
            && audit.fault.is_some()
            && was_asked(&audit.model)
        {
            self.add(HoldReason::AuditUnavailable)
                .seats
                .insert(&audit.model);
        }
    }

    fn add_for_unasked_calls(&mut self, unasked: &'a Unasked) {
        for (seat, failure) in unasked {
            let grounds = self.add(HoldReason::Incomplete);
            grounds.seats.insert(seat);
            if failure.cause == FailureCause::NoSource {
                grounds.source_problem.get_or_insert(&failure.detail);
            }
        }
    }

    fn add_for_unresolved(&mut self, rulings: &'a [Ruling]) {
        for ruling in rulings
            .iter()
            .filter(|ruling| ruling.status == Status::Unresolved)
        {
            let serious = ruling
                .voices()
                .iter()
                .filter(|voice| voice.position.is_serious());
            let grounds = self.add(HoldReason::Unresolved);
            grounds.seats.extend(serious.map(|voice| &voice.model));
            grounds.seats.extend(ruling.source.model());
            grounds.paths.insert(&ruling.finding.place.path);
        }
    }

    fn add_for_unread_files(&mut self, case: &'a Case, rule: &Rule) {
        for file in &case.files {
            let is_missed = if case.parts.is_empty() {
                !file.skipped || rule.skipped_only == SkippedOnly::Hold
            } else {
                file.brings_in_unread_content()
            };
            if is_missed && !case.is_approved(&file.path) {
                self.add(HoldReason::Incomplete).paths.insert(&file.path);
            }
        }
    }

    fn add_for_guarded_files(&mut self, case: &'a Case, rule: &Rule) {
        for path in case.unapproved_human_paths(rule) {
            self.add(HoldReason::HumanPath).paths.insert(path);
        }
        for file in case.files_with_new_sources() {
            let grounds = self.add(HoldReason::NewSource);
            grounds.paths.insert(&file.path);
            grounds.hosts.extend(&file.new_hosts);
        }
    }

    fn into_verdict(self) -> Verdict {
        if self.0.is_empty() {
            return Verdict::Merge;
        }
        let holds = self.0.into_iter().map(|(reason, grounds)| Hold {
            reason,
            seats: grounds.seats.into_iter().cloned().collect(),
            paths: grounds.paths.into_iter().map(str::to_owned).collect(),
            hosts: grounds.hosts.into_iter().cloned().collect(),
            source_problem: grounds.source_problem.cloned(),
        });
        Verdict::Hold(holds.collect())
    }
}
