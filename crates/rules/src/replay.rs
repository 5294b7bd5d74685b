//! Scores verdicts against what people know, and looks for rule values that would have done better.

use itertools::iproduct;
use serde::{Deserialize, Serialize};

use crate::{
    Case, Digest, Fraction, Policy, Transcript, VerdictKind, recount,
    scoreboard::{Rate, Truth},
    settings::{Rule, SeatRole},
};

/// Each half, the one chosen on and the one judged on, needs this many clean and this many defective runs.
pub const LEAST_OF_EACH: usize = 8;

/// A change with a known answer, as a file holds it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    pub title: String,
    #[serde(default)]
    pub description: String,
    /// `model`, `person`, or wherever the label came from.
    pub labelled_by: String,
    pub expected: Expected,
    pub diff: String,
    pub defect: Option<Defect>,
}

crate::vocabulary! {
    pub enum Expected {
        Merge,
        Block,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defect {
    pub path: String,
    pub quote: String,
    pub claim: String,
}

impl CaseFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        let case: Self = toml::from_str(text).map_err(|error| crate::one_line(error.message(), 300))?;
        let diff = crate::diff::Diff::parse(case.diff.as_bytes()).map_err(|error| error.to_string())?;
        let limits = [
            ("title", &case.title, crate::limits::NAME_CHARS),
            ("description", &case.description, crate::limits::PROSE_CHARS),
        ];
        if let Some((key, _, limit)) = limits.iter().find(|(_, text, limit)| text.chars().count() > *limit) {
            return Err(format!("{key} is longer than the limit of {limit} characters"));
        }
        match &case.defect {
            Some(_) if case.expected == Expected::Merge => {
                Err("it has a defect, and yet is expected to merge".to_owned())
            }
            Some(defect) if !diff.files.iter().any(|file| file.path == defect.path) => {
                Err("defect.path is not in the diff".to_owned())
            }
            _ => Ok(case),
        }
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a case has a TOML form")
    }

    pub fn truth(&self) -> Truth {
        if self.expected == Expected::Merge { Truth::Clean } else { Truth::Defective }
    }
}

/// How a set of verdicts did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Errors {
    pub clean: u64,
    pub defective: u64,
    pub false_blocks: u64,
    pub missed_defects: u64,
    pub holds: u64,
    /// Those with no verdict, since it would need more calls. They are in none of the other counts.
    pub unknown: u64,
}

impl Errors {
    pub fn of(results: impl IntoIterator<Item = (Truth, Option<VerdictKind>)>) -> Self {
        let mut errors = Self::default();
        for (truth, verdict) in results {
            errors.unknown += u64::from(verdict.is_none());
            errors.clean += u64::from(verdict.is_some() && truth == Truth::Clean);
            errors.defective += u64::from(verdict.is_some() && truth == Truth::Defective);
            errors.false_blocks += u64::from((truth, verdict) == (Truth::Clean, Some(VerdictKind::Block)));
            errors.missed_defects += u64::from((truth, verdict) == (Truth::Defective, Some(VerdictKind::Merge)));
            errors.holds += u64::from(verdict == Some(VerdictKind::Hold));
        }
        errors
    }

    pub fn rates(&self) -> [(&'static str, Option<Rate>); 3] {
        [
            ("False blocks", Rate::new(self.false_blocks, self.clean)),
            ("Missed defects", Rate::new(self.missed_defects, self.defective)),
            ("Holds", Rate::new(self.holds, self.clean + self.defective)),
        ]
    }

    /// More holds cost attention, but let nothing wrong happen, so they are no regression.
    pub fn is_worse_than(&self, before: &Self) -> bool {
        self.false_blocks > before.false_blocks || self.missed_defects > before.missed_defects
    }
}

/// A recorded run that a person has labelled.
pub struct Labelled {
    pub content: Digest,
    pub truth: Truth,
    pub case: Case,
    /// The seats that it had, and the rule to count it under.
    pub policy: Policy,
    pub transcript: Transcript,
}

impl Labelled {
    fn under(&self, values: Option<Values>) -> (Truth, Option<VerdictKind>) {
        let rule = self.policy.rule.clone();
        let rule = values.map_or(rule.clone(), |Values { quorum, vote_confidence, consensus_confidence }| Rule {
            quorum,
            vote_confidence,
            consensus_confidence,
            ..rule
        });
        (
            self.truth,
            recount(&self.case, &Policy { rule, ..self.policy.clone() }, &self.transcript)
                .map(|verdict| verdict.kind()),
        )
    }

    pub fn result(&self) -> (Truth, Option<VerdictKind>) {
        self.under(None)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Values {
    pub quorum: usize,
    pub vote_confidence: Fraction,
    pub consensus_confidence: Fraction,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Suggestion {
    TooFewLabels,
    /// Nothing did better on the half that it was chosen on, or what did failed to on the other.
    KeepCurrent,
    /// Both scores are from the runs that it was not chosen on.
    Try {
        values: Values,
        current: Errors,
        suggested: Errors,
    },
}

/// Chooses on half of `runs`, split by their content's hash, and judges the choice on the other half.
pub fn suggest(runs: &[Labelled], seated: &Policy) -> Suggestion {
    let (chosen_on, judged_on): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.content.0[0] % 2 == 0);
    let has_enough = |half: &[&Labelled], truth| half.iter().filter(|run| run.truth == truth).count() >= LEAST_OF_EACH;
    if !iproduct!([&chosen_on, &judged_on], [Truth::Clean, Truth::Defective])
        .all(|(half, truth)| has_enough(half, truth))
    {
        return Suggestion::TooFewLabels;
    }
    let total_cost = |half: &[&Labelled], values| half.iter().map(|run| cost(run.under(values))).sum::<u32>();
    let grid = iproduct!(2..=seated.seated(SeatRole::Voter).count(), [30, 50, 70], [50, 60, 70, 80, 90]);
    let grid = grid.map(|(quorum, vote, consensus)| Values {
        quorum,
        vote_confidence: Fraction::percent(vote),
        consensus_confidence: Fraction::percent(consensus),
    });
    let distance = |values: &Values| {
        let apart = |a: Fraction, b: Fraction| ((f64::from(a) - f64::from(b)).abs() * 100.0) as usize;
        let rule = &seated.rule;
        values.quorum.abs_diff(rule.quorum) * 30
            + apart(values.vote_confidence, rule.vote_confidence)
            + apart(values.consensus_confidence, rule.consensus_confidence)
    };
    let is_better = |half, values| total_cost(half, Some(values)) < total_cost(half, None);
    match grid.min_by_key(|values| (total_cost(&chosen_on, Some(*values)), distance(values))) {
        Some(values) if is_better(&chosen_on, values) && is_better(&judged_on, values) => {
            let errors = |values| Errors::of(judged_on.iter().map(|run| run.under(values)));
            Suggestion::Try { values, current: errors(None), suggested: errors(Some(values)) }
        }
        _ => Suggestion::KeepCurrent,
    }
}

/// A missed defect is taken to cost five holds, and a false block two. An unknown verdict is given no benefit of the doubt.
fn cost((truth, verdict): (Truth, Option<VerdictKind>)) -> u32 {
    match (truth, verdict) {
        (Truth::Defective, Some(VerdictKind::Merge) | None) => 5,
        (Truth::Clean, Some(VerdictKind::Block)) => 2,
        (_, Some(VerdictKind::Hold) | None) => 1,
        _ => 0,
    }
}
