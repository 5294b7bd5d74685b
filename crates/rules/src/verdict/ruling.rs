//! What became of each finding, and who said what about it.

use serde::{Deserialize, Serialize};

use crate::{
    FindingId, Fraction, Status,
    people::Excuse,
    reading::{Evidence, Finding, Opinion, Patch, Round, Severity, Stance, StruckFinding},
    settings::Model,
};

/// What became of one grounded finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub finding: Finding,
    pub source: Raiser,
    /// Absent for an open finding whose file no seat was shown.
    pub part: Option<usize>,
    /// Equal within a group, and counted from 1.
    pub group: usize,
    pub status: Status,
    /// The rounds held on it. The last one counts.
    pub rounds: Vec<Hearing>,
    pub judgement: Option<Judgement>,
    /// The findings, of this run or an earlier one, that more than half of the voters called the
    /// same defect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub same_as: Vec<FindingId>,
    /// It is an advisory because an earlier revision ruled it a suggestion.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_suggestion: bool,
    /// It is a suggestion only because `block_on` asks for more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_below_block_on: bool,
    /// Present if it is excused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excuse: Option<Excuse>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Raiser {
    Notebook,
    Seat(Model),
    Audit(Model),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hearing {
    pub round: Round,
    /// One for each voter.
    pub voices: Vec<Voice>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Voice {
    pub model: Model,
    pub position: Position,
    pub stance: Option<Stance>,
    /// Why no stance of this seat counted.
    pub discounted: Option<Discount>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    Serious {
        severity: Severity,
        confidence: Fraction,
        fixable_here: bool,
    },
    Minor,
    Against,
    Silent,
}

crate::vocabulary! {
    pub enum Discount {
        NoReply,
        NoStance,
        TwoStances,
        Ungrounded,
        LowConfidence,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub model: Model,
    pub outcome: JudgeOutcome,
    pub opinions: Vec<Opinion>,
}

crate::vocabulary! {
    pub enum JudgeOutcome {
        Upheld,
        Rejected,
        Inconclusive,
        OrderUnstable,
        Unavailable,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Struck {
    pub finding: StruckFinding,
    pub source: Raiser,
    pub part: usize,
}

impl Raiser {
    pub fn model(&self) -> Option<&Model> {
        match self {
            Self::Seat(model) | Self::Audit(model) => Some(model),
            Self::Notebook => None,
        }
    }

    /// Findings from the audit and the notebook have none.
    pub fn raiser(&self) -> Option<&Model> {
        if let Self::Seat(model) = self {
            Some(model)
        } else {
            None
        }
    }
}

impl Ruling {
    pub fn voices(&self) -> &[Voice] {
        self.rounds.last().map_or(&[], |hearing| &hearing.voices)
    }

    /// How many of its [`Self::voices`] take such a position.
    pub(crate) fn count(&self, test: impl Fn(Position) -> bool) -> usize {
        self.voices()
            .iter()
            .filter(|voice| test(voice.position))
            .count()
    }

    /// Whether any voter's call about it, in either round, brought no readable reply.
    pub fn has_failed_call(&self) -> bool {
        self.rounds
            .iter()
            .flat_map(|hearing| &hearing.voices)
            .any(Voice::has_failed)
    }

    /// The severity to publish. Where no voter gave one, it is the raiser's.
    pub fn panel_severity(&self) -> Severity {
        if (self.status == Status::Suggestion && !self.is_below_block_on) || self.was_suggestion {
            return Severity::Minor;
        }
        match self.count(Position::is_serious) {
            0 if !self.status.is_open()
                && self.count(|position| position == Position::Minor) > 0 =>
            {
                Severity::Minor
            }
            0 => self.finding.severity,
            serious if self.count(Position::is_critical) * 2 > serious => Severity::Critical,
            _ => Severity::Major,
        }
    }

    /// Its patch, if more than half of the voters say that it works and there is still something to mend.
    pub fn backed_patch(&self) -> Option<&Patch> {
        let stances = self.voices().iter().filter_map(Voice::counted_stance);
        let backers = stances.filter(|stance| stance.patch_works).count();
        let is_backed = backers * 2 > self.voices().len() && self.status <= Status::Suggestion;
        self.finding.patch.as_ref().filter(|_| is_backed)
    }

    /// Whether this new finding only puts in other words one that an `earlier` push left open: it cites the same
    /// line, or the line that took the place of the earlier one's.
    pub fn rewords(&self, earlier: &Self) -> bool {
        let place = &self.finding.place;
        let other = &earlier.finding.place;
        let is_on_the_same_line = earlier.status != Status::Excused && place.mark == other.mark;
        let took_its_place = earlier.status == Status::Fixed
            && (place.at == other.at || self.finding.resembles(&earlier.finding));
        self.source != Raiser::Notebook
            && earlier.source == Raiser::Notebook
            && place.is_near(other)
            && (is_on_the_same_line || took_its_place)
    }

    /// Whether it is known to be the same defect: by the voters' word, or by being the very same
    /// claim.
    pub fn repeats(&self, other: &Self) -> bool {
        self.same_as.contains(&other.finding.id)
            || (self.group == other.group
                && self.finding.claim.digest() == other.finding.claim.digest())
    }
}

impl Voice {
    /// The evidence behind its position, if a stance counted.
    pub fn argument(&self) -> Option<&Evidence> {
        self.counted_stance().map(|stance| &stance.evidence)
    }

    pub fn counted_stance(&self) -> Option<&Stance> {
        self.stance.as_ref().filter(|_| self.discounted.is_none())
    }

    pub fn has_failed(&self) -> bool {
        self.discounted == Some(Discount::NoReply)
    }
}

impl Position {
    pub fn is_serious(self) -> bool {
        matches!(self, Self::Serious { .. })
    }

    pub fn is_critical(self) -> bool {
        matches!(
            self,
            Self::Serious {
                severity: Severity::Critical,
                ..
            }
        )
    }
}
