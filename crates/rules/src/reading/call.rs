//! What the count asks of a seat.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Finding;
use crate::{
    FindingId, Hasher, PartId, Status, Tag, Text, VerdictKind,
    settings::{Model, Policy, Reach, Rule, Seat, SeatRole},
};

/// One question to one model about one part.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub model: Model,
    pub part: PartId,
    pub question: Question,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Question {
    Review,
    Stances {
        round: Round,
        exhibits: Vec<Exhibit>,
    },
    Judge {
        order: Order,
        exhibit: Box<Exhibit>,
    },
    Audit,
    Summary {
        verdict: VerdictKind,
        findings: Vec<(Status, Finding)>,
    },
    /// A person's question about the change, or about one of its findings.
    Ask {
        words: Text,
        about: Option<Box<Exhibit>>,
    },
}

/// A finding as it is put to a seat. It cannot say who raised it, or how it was ruled on before.
#[derive(Debug, Clone, PartialEq)]
pub struct Exhibit {
    pub finding: Finding,
    pub is_own: bool,
    pub arguments_for: Vec<Text>,
    pub arguments_against: Vec<Text>,
    /// Findings beside it that this call does not ask about. A stance may name one as the same
    /// defect.
    pub neighbours: Vec<Finding>,
}

crate::vocabulary! {
    pub enum Round {
        Debate,
        Rebuttal,
    }
}

crate::vocabulary! {
    /// Which side the judge hears first.
    pub enum Order {
        ForFirst,
        AgainstFirst,
    }
}

crate::vocabulary! {
    /// Also the name of the reply's schema.
    pub enum CallKind {
        Review,
        Debate,
        Rebuttal,
        Judge,
        Audit,
        Summary,
        Ask,
    }
}

/// A call's identity. No call is made twice under one key, unless it brought no readable reply.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallKey {
    pub model: Model,
    pub part: PartId,
    pub asked: Asked,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asked {
    Review,
    Stances {
        round: Round,
        findings: Vec<FindingId>,
    },
    Judge {
        order: Order,
        finding: FindingId,
    },
    Audit,
    Summary {
        of: Tag,
    },
    Ask {
        of: Tag,
    },
}

impl Call {
    pub fn key(&self) -> CallKey {
        let asked = match &self.question {
            Question::Review => Asked::Review,
            Question::Audit => Asked::Audit,
            Question::Ask { words, about } => {
                let finding = about
                    .as_ref()
                    .map(|exhibit| exhibit.finding.id.0.to_string());
                Asked::Ask {
                    of: Hasher::default()
                        .field(words.digest().0)
                        .field(finding.unwrap_or_default())
                        .finish()
                        .tag(),
                }
            }
            Question::Stances { round, exhibits } => Asked::Stances {
                round: *round,
                findings: exhibits.iter().map(|exhibit| exhibit.finding.id).collect(),
            },
            Question::Judge { order, exhibit } => Asked::Judge {
                order: *order,
                finding: exhibit.finding.id,
            },
            Question::Summary { verdict, findings } => {
                let mut hasher = Hasher::default();
                for (status, finding) in findings {
                    hasher
                        .field(status.to_string())
                        .field(finding.id.0.to_string());
                }
                Asked::Summary {
                    of: hasher.field(verdict.to_string()).finish().tag(),
                }
            }
        };
        CallKey {
            model: self.model.clone(),
            part: self.part,
            asked,
        }
    }
}

impl Exhibit {
    fn findings_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        std::iter::once(&mut self.finding).chain(&mut self.neighbours)
    }
}

impl Question {
    /// Drops the evidence that was found under a wider rule, and may no longer be sent.
    pub fn confine_to(&mut self, rule: &Rule) {
        for Finding {
            evidence, place, ..
        } in self.findings_mut()
        {
            let is_in_reach = |path: &str| rule.read == Reach::Repository || path == place.path;
            evidence
                .retain(|line| is_in_reach(&line.path) && !rule.private_paths.covers(&line.path));
        }
    }

    /// Every finding that it shows.
    pub fn findings_mut(&mut self) -> Vec<&mut Finding> {
        match self {
            Self::Stances { exhibits, .. } => exhibits
                .iter_mut()
                .flat_map(Exhibit::findings_mut)
                .collect(),
            Self::Judge { exhibit, .. }
            | Self::Ask {
                about: Some(exhibit),
                ..
            } => exhibit.findings_mut().collect(),
            Self::Summary { findings, .. } => {
                findings.iter_mut().map(|(_, finding)| finding).collect()
            }
            Self::Review | Self::Audit | Self::Ask { .. } => Vec::new(),
        }
    }

    /// The findings that it puts to the seat.
    pub fn exhibits(&self) -> &[Exhibit] {
        match self {
            Self::Stances { exhibits, .. } => exhibits,
            Self::Judge { exhibit, .. }
            | Self::Ask {
                about: Some(exhibit),
                ..
            } => std::slice::from_ref(exhibit),
            Self::Review | Self::Audit | Self::Summary { .. } | Self::Ask { .. } => &[],
        }
    }

    pub fn kind(&self) -> CallKind {
        match self {
            Self::Review => CallKind::Review,
            Self::Stances { round, .. } => round.kind(),
            Self::Judge { .. } => CallKind::Judge,
            Self::Audit => CallKind::Audit,
            Self::Summary { .. } => CallKind::Summary,
            Self::Ask { .. } => CallKind::Ask,
        }
    }
}

impl CallKind {
    /// Whether a seat may look things up before it answers.
    pub fn has_lookups(self) -> bool {
        !matches!(self, Self::Judge | Self::Summary)
    }
}

impl Round {
    fn kind(self) -> CallKind {
        match self {
            Self::Debate => CallKind::Debate,
            Self::Rebuttal => CallKind::Rebuttal,
        }
    }
}

impl Asked {
    pub fn kind(&self) -> CallKind {
        match self {
            Self::Review => CallKind::Review,
            Self::Stances { round, .. } => round.kind(),
            Self::Judge { .. } => CallKind::Judge,
            Self::Audit => CallKind::Audit,
            Self::Summary { .. } => CallKind::Summary,
            Self::Ask { .. } => CallKind::Ask,
        }
    }
}

impl Exhibit {
    /// As it is put to a seat before anyone has argued.
    pub fn new(finding: Finding, is_own: bool) -> Self {
        Self {
            finding,
            is_own,
            arguments_for: Vec::new(),
            arguments_against: Vec::new(),
            neighbours: Vec::new(),
        }
    }

    /// The neighbours of all the exhibits in one call, with the ids that its prompt gives them.
    pub fn neighbours_of(exhibits: &[Self]) -> impl Iterator<Item = (String, &Finding)> {
        let neighbours = exhibits
            .iter()
            .flat_map(|exhibit| &exhibit.neighbours)
            .unique_by(|finding| finding.id);
        neighbours
            .enumerate()
            .map(|(index, finding)| (format!("N{}", index + 1), finding))
    }

    /// The id that a prompt gives its exhibit at `index`. A finding's real id would show which ones
    /// are old.
    pub fn label(index: usize) -> String {
        format!("F{}", index + 1)
    }
}

impl Policy {
    /// The seat that answers `call`. One model can hold both a voter's seat and the auditor's.
    pub fn seat_for(&self, call: &Call) -> Option<&Seat> {
        if call.question == Question::Audit && self.auditor().is_some() {
            return self.auditor();
        }
        let is_asked = |seat: &&Seat| seat.model == call.model && seat.role != SeatRole::Auditor;
        self.seats.iter().find(is_asked)
    }
}
