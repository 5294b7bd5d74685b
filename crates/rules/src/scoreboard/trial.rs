//! Trial seats, which review beside the voters and are scored against the voters' rulings.

use serde::{Deserialize, Serialize};

use super::{Card, Dissent};
use crate::{
    FindingId,
    change::HunkStarts,
    count::{Case, peers_on},
    reading::{Answer, Finding, Reply, StruckFinding},
    settings::Rule,
    verdict::{CountedBallot, Outcome},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrialBallot {
    pub part: usize,
    pub ballot: CountedBallot,
    /// The serious ones.
    pub findings: Vec<TrialFinding>,
    pub struck: Vec<StruckFinding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrialFinding {
    pub finding: Finding,
    /// The voters' findings about the same defect. With none, no voter has ruled on it, and it
    /// stays open.
    pub like: Vec<FindingId>,
    pub peers: Option<bool>,
}

impl TrialBallot {
    pub fn score(answer: &Answer, case: &Case, rule: &Rule, outcome: &Outcome) -> Option<Self> {
        let part = case
            .parts
            .iter()
            .position(|part| part.id == answer.call.part)?;
        let mut scored = Self {
            part,
            ballot: crate::count::ballot(answer, rule),
            findings: Vec::new(),
            struck: Vec::new(),
        };
        if let Reply::Ballot(ballot) = &answer.reply {
            let serious = ballot
                .inspection
                .findings
                .iter()
                .filter(|finding| finding.severity.is_serious());
            for mut finding in serious.take(crate::limits::FINDINGS_PER_REPLY).cloned() {
                let hunks = HunkStarts::of(
                    case.files
                        .iter()
                        .filter(|file| file.path == finding.place.path),
                );
                finding.place.rebase(&hunks);
                let like: Vec<_> = outcome
                    .rulings
                    .iter()
                    .filter(|ruling| ruling.finding.resembles(&finding))
                    .collect();
                let peers = like
                    .iter()
                    .filter_map(|ruling| peers_on(ruling, &outcome.rulings))
                    .max();
                scored.findings.push(TrialFinding {
                    finding,
                    like: like.iter().map(|ruling| ruling.finding.id).collect(),
                    peers,
                });
            }
            scored.struck = ballot
                .inspection
                .struck
                .iter()
                .filter(|finding| finding.severity.is_serious())
                .cloned()
                .collect();
        }
        Some(scored)
    }
}

impl Card {
    /// Takes the place of the same ballot as it was scored before, when the voters may not have ruled.
    pub fn add_trial(
        &mut self,
        TrialBallot {
            part,
            ballot,
            findings,
            struck,
        }: &TrialBallot,
    ) {
        let model = &ballot.model;
        self.ballots
            .retain(|known| (&known.model, known.part) != (model, *part));
        let is_its = |dissent: &mut Dissent| (&dissent.model, dissent.part) == (model, Some(*part));
        let earlier: Vec<_> = self.dissents.extract_if(.., is_its).collect();
        let first = self.dissents.len();
        for TrialFinding {
            finding,
            like,
            peers,
        } in findings
        {
            let mut dissent = Dissent {
                peers: *peers,
                is_alone: like.is_empty(),
                ..Dissent::grounded(model, Some(*part), finding)
            };
            dissent.share_fate_with(like);
            self.dissents.push(dissent);
        }
        self.dissents.extend(
            struck
                .iter()
                .map(|finding| Dissent::struck(model, Some(*part), finding)),
        );
        self.add_ballot(*part, ballot);
        for dissent in &mut self.dissents[first..] {
            dissent.take_over_from(&earlier);
        }
        self.weigh();
    }
}
