//! What is counted. A measure's key is stored and appears in URLs, so keys are only ever added.

use crate::{
    reading::{Answer, Asked, Receipt},
    report::Explain,
    settings::Model,
    verdict::NonVote,
};

/// The upper ends of the bands of stated confidence, in percent.
pub const BANDS: [u8; 5] = [60, 70, 80, 90, 100];

crate::vocabulary! {
    pub enum Count {
        Asked,
        Ballots,
        Dissenting,
        Raised,
        Survived,
        Fell,
        Open,
        Grounded,
        Ungrounded,
        Carried,
        Cleared,
        Upheld,
        Overturned,
        FoundAlone,
        DefectsFailed,
        DefectsPassed,
        HoldsCaused,
        CanariesKilled,
        CanariesNodded,
        PlantsConfirmed,
        PlantsDenied,
        /// Its amount is milliseconds.
        Calls,
        /// Its amount is millionths of a dollar.
        PricedCalls,
        Lookups,
        EvidenceFound,
        EvidenceInvented,
        Counted,
        NonVotes,
        CleanPassed,
        CleanFailed,
        PatchesBacked,
        PatchesRejected,
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Count(Count),
    NonVote(NonVote),
    /// Votes cast with a confidence in the band that ends at `band`. The amount is that confidence,
    /// in millionths.
    Calibration {
        band: u8,
        was_right: bool,
    },
    /// First ballots on a part that `other` voted on too.
    Pair {
        other: Model,
        failed: bool,
        other_failed: bool,
    },
}

/// So many of one measure for one model, in one run.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Fact {
    pub model: Model,
    pub measure: String,
    pub count: i64,
    pub amount: i64,
}

impl From<Count> for Measure {
    fn from(count: Count) -> Self {
        Self::Count(count)
    }
}

impl Measure {
    pub fn key(&self) -> String {
        let vote = |failed: &bool| if *failed { "fail" } else { "pass" };
        match self {
            Self::Count(count) => count.to_string(),
            Self::NonVote(cause) => format!("non_vote:{cause}"),
            Self::Calibration { band, was_right } => {
                format!("{}:{band}", if *was_right { "right" } else { "wrong" })
            }
            Self::Pair {
                other,
                failed,
                other_failed,
            } => format!("{}_{}:{other}", vote(failed), vote(other_failed)),
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Some(match key.split_once(':') {
            None => Self::Count(key.parse().ok()?),
            Some(("non_vote", cause)) => Self::NonVote(cause.parse().ok()?),
            Some((word @ ("right" | "wrong"), band)) => Self::Calibration {
                band: band.parse().ok()?,
                was_right: word == "right",
            },
            Some((votes @ ("pass_pass" | "pass_fail" | "fail_pass" | "fail_fail"), other)) => {
                Self::Pair {
                    other: other.into(),
                    failed: votes.starts_with("fail"),
                    other_failed: votes.ends_with("fail"),
                }
            }
            Some(_) => return None,
        })
    }

    pub fn once(self, model: &Model) -> Fact {
        Fact {
            model: model.clone(),
            measure: self.key(),
            count: 1,
            amount: 0,
        }
    }

    pub fn title(&self) -> String {
        let voted = |failed: &bool| if *failed { "failed" } else { "passed" };
        match self {
            Self::Count(count) => count.title().to_owned(),
            Self::NonVote(cause) => format!("Non-votes: it {}", cause.explain()),
            Self::Calibration { band, was_right } => {
                format!(
                    "Votes that were {}, in the confidence band up to {band}%",
                    if *was_right {
                        "borne out"
                    } else {
                        "not borne out"
                    }
                )
            }
            Self::Pair {
                other,
                failed,
                other_failed,
            } => {
                format!(
                    "Ballots where it {} and {other} {}",
                    voted(failed),
                    voted(other_failed)
                )
            }
        }
    }
}

impl Count {
    pub fn once(self, model: &Model) -> Fact {
        Measure::from(self).once(model)
    }

    /// Nothing for none.
    fn times(self, count: usize, model: &Model) -> Option<Fact> {
        (count > 0).then(|| Fact {
            count: count as i64,
            ..self.once(model)
        })
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Asked => "Ballots asked for",
            Self::Ballots => "Readable ballots",
            Self::Dissenting => "Ballots with a dissent",
            Self::Raised => "Dissents raised",
            Self::Survived => "Dissents that survived",
            Self::Fell => "Dissents that fell",
            Self::Open => "Dissents still open",
            Self::Grounded => "Dissents that passed the fact check",
            Self::Ungrounded => "Dissents that were struck, or had no finding",
            Self::Carried => "Dissents that its peers carried",
            Self::Cleared => "Dissents that its peers cleared",
            Self::Upheld => "Dissents that a person upheld",
            Self::Overturned => "Dissents that a person overturned",
            Self::FoundAlone => "Defects that only it found",
            Self::DefectsFailed => "Defective changes that it failed",
            Self::DefectsPassed => "Defective changes that it passed",
            Self::HoldsCaused => "Holds that it had a part in",
            Self::CanariesKilled => "False findings that it refuted",
            Self::CanariesNodded => "False findings that it confirmed",
            Self::PlantsConfirmed => "Planted defects that it confirmed",
            Self::PlantsDenied => "Planted defects that it refuted",
            Self::Calls => "Calls",
            Self::PricedCalls => "Calls with a known price",
            Self::Lookups => "Lookups",
            Self::EvidenceFound => "Evidence that was found",
            Self::EvidenceInvented => "Evidence that it invented",
            Self::Counted => "Ballots that counted",
            Self::NonVotes => "Ballots that did not count",
            Self::PatchesBacked => "Patches that the panel backed",
            Self::PatchesRejected => "Patches that the panel did not back",
            Self::CleanPassed => "Clean changes that it passed",
            Self::CleanFailed => "Clean changes that it failed",
        }
    }
}

impl Fact {
    /// What one call adds, apart from anything that it said. `has_failed_before` is whether its model
    /// has a non-vote on this content already, since a retry that fails is the same outage.
    pub fn of_call(answer: &Answer, receipt: &Receipt, has_failed_before: bool) -> Vec<Self> {
        let model = &answer.call.model;
        let mut facts = Self::of_cost(model, receipt);
        if answer.call.asked == Asked::Review
            && receipt.usage.calls > 0
            && !answer.reply.was_asked_again()
            && !(has_failed_before && answer.reply.failure().is_some())
        {
            facts.push(Count::Asked.once(model));
            if let Some(failure) = answer.reply.failure() {
                facts.extend(Self::of_non_vote(model, failure.cause.into()));
            }
        }
        if let Some(read) = answer.reply.inspection() {
            let found = read.findings.iter().map(|finding| finding.evidence.len());
            facts.extend(Count::EvidenceFound.times(found.sum(), model));
            facts.extend(Count::EvidenceInvented.times(read.invented_evidence as usize, model));
        }
        facts
    }

    pub(super) fn of_non_vote(model: &Model, cause: NonVote) -> [Self; 2] {
        [
            Measure::NonVote(cause).once(model),
            Count::NonVotes.once(model),
        ]
    }

    /// What a turn that asked for so many `lookups` adds.
    pub fn of_turn(model: &Model, lookups: usize, receipt: &Receipt) -> Vec<Self> {
        let mut facts = Self::of_cost(model, receipt);
        facts.extend(Count::Lookups.times(lookups, model));
        facts
    }

    fn of_cost(model: &Model, Receipt { usage, millis, .. }: &Receipt) -> Vec<Self> {
        let facts = [
            (usage.calls > 0).then(|| Self {
                amount: *millis as i64,
                ..Count::Calls.once(model)
            }),
            (usage.calls > usage.unpriced_calls).then(|| Self {
                amount: (usage.known_usd * 1e6).round() as i64,
                ..Count::PricedCalls.once(model)
            }),
        ];
        facts.into_iter().flatten().collect()
    }
}
