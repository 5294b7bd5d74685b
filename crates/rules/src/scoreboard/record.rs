//! One model's totals, the label that they earn, and the same in a sentence.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::{BANDS, Count, Fact, Measure, Rate};
use crate::{settings::Model, verdict::NonVote};

crate::vocabulary! {
    /// The first that applies wins.
    pub enum Label {
        Confabulator,
        RubberStamp,
        Contrarian,
        Skeptic,
        Unproven,
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ModelRecord {
    pub model: Model,
    /// The count and the amount, by measure.
    totals: BTreeMap<String, (i64, i64)>,
}

impl ModelRecord {
    pub fn new(model: Model) -> Self {
        Self {
            model,
            totals: BTreeMap::new(),
        }
    }

    /// A record for each of `seated` and for each model that has a fact, by name.
    pub fn of(
        seated: impl IntoIterator<Item = Model>,
        facts: impl IntoIterator<Item = Fact>,
    ) -> Vec<Self> {
        let mut records: BTreeMap<_, _> = seated
            .into_iter()
            .map(|model| (model.clone(), Self::new(model)))
            .collect();
        for fact in facts {
            records
                .entry(fact.model.clone())
                .or_insert_with(|| Self::new(fact.model.clone()))
                .add(fact);
        }
        records.into_values().collect()
    }

    pub fn add(&mut self, fact: Fact) {
        let (count, amount) = self.totals.entry(fact.measure).or_default();
        *count += fact.count;
        *amount += fact.amount;
    }

    pub fn count(&self, measure: impl Into<Measure>) -> u64 {
        self.totals
            .get(&measure.into().key())
            .map_or(0, |(count, _)| (*count).max(0) as u64)
    }

    fn amount(&self, measure: impl Into<Measure>) -> f64 {
        self.totals
            .get(&measure.into().key())
            .map_or(0.0, |(_, amount)| *amount as f64)
    }

    pub fn rate(&self, hits: Count, misses: Count) -> Option<Rate> {
        Rate::between(self.count(hits), self.count(misses))
    }

    /// Open dissents are left out: they have neither survived nor fallen.
    pub fn survival(&self) -> Option<Rate> {
        self.rate(Count::Survived, Count::Fell)
    }

    pub fn kills(&self) -> Option<Rate> {
        self.rate(Count::CanariesKilled, Count::CanariesNodded)
    }

    pub fn plants(&self) -> Option<Rate> {
        self.rate(Count::PlantsConfirmed, Count::PlantsDenied)
    }

    pub fn dissent_rate(&self) -> Option<Rate> {
        Rate::new(self.count(Count::Dissenting), self.count(Count::Ballots))
    }

    pub fn non_votes(&self) -> Vec<(NonVote, u64)> {
        NonVote::VARIANTS
            .iter()
            .map(|cause| (*cause, self.count(Measure::NonVote(*cause))))
            .filter(|(_, count)| *count > 0)
            .collect()
    }

    pub fn non_vote_rate(&self) -> Option<Rate> {
        Rate::new(
            self.non_votes().iter().map(|(_, count)| count).sum(),
            self.count(Count::Asked).max(self.count(Count::Ballots)),
        )
    }

    /// For each band with a vote in it: the band, the mean stated confidence, and how often the
    /// vote was borne out.
    pub fn calibration(&self) -> Vec<(u8, f64, Rate)> {
        let bands = BANDS.into_iter().filter_map(|band| {
            let [right, wrong] =
                [true, false].map(|was_right| Measure::Calibration { band, was_right });
            let rate = Rate::between(self.count(right.clone()), self.count(wrong.clone()))?;
            Some((
                band,
                (self.amount(right) + self.amount(wrong)) / 1e6 / rate.of as f64,
                rate,
            ))
        });
        bands.collect()
    }

    /// In every round, for each ballot that it was asked for.
    pub fn lookups_per_review(&self) -> Option<f64> {
        let asked = self.count(Count::Asked);
        (asked > 0).then(|| self.count(Count::Lookups) as f64 / asked as f64)
    }

    pub fn mean_seconds(&self) -> Option<f64> {
        let calls = self.count(Count::Calls);
        if calls == 0 {
            return None;
        }
        Some(self.amount(Count::Calls) / 1e3 / calls as f64)
    }

    /// Unknown if any call's price is.
    pub fn usd(&self) -> Option<f64> {
        let calls = self.count(Count::Calls);
        if calls == 0 || self.count(Count::PricedCalls) != calls {
            return None;
        }
        Some(self.amount(Count::PricedCalls) / 1e6)
    }

    pub fn usd_per_survivor(&self) -> Option<f64> {
        self.usd()
            .filter(|_| self.count(Count::Survived) > 0)
            .map(|usd| usd / self.count(Count::Survived) as f64)
    }

    pub fn label(&self) -> Label {
        let is_low = |rate: Option<Rate>| rate.is_some_and(|rate| rate.is_surely_under_half());
        match self.survival() {
            survival if is_low(survival) => Label::Confabulator,
            _ if is_low(self.kills()) => Label::RubberStamp,
            _ if is_low(self.plants()) => Label::Contrarian,
            Some(survival) if survival.is_surely_over_half() => Label::Skeptic,
            _ => Label::Unproven,
        }
    }

    /// What the evidence shows, or how much more is needed.
    pub fn sentence(&self) -> String {
        let silence = self.non_vote_rate().filter(Rate::is_surely_over_half);
        let silence = silence
            .map(|rate| format!(" Most of its ballots do not count: {rate}."))
            .unwrap_or_default();
        let finding = match (self.label(), self.survival(), self.kills(), self.plants()) {
            (Label::Confabulator, Some(rate), ..) => format!("Most of its objections do not hold up: {rate} survived."),
            (Label::RubberStamp, _, Some(rate), _) => {
                format!("It agrees with findings that are provably false: it refuted {rate}.")
            }
            (Label::Contrarian, .., Some(rate)) => {
                format!("It refutes planted defects, which are really there: it confirmed {rate}.")
            }
            (Label::Skeptic, Some(rate), ..) => format!("Its objections are worth hearing: {rate} survived."),
            (_, Some(rate), ..) => match rate.trials_to_settle() {
                Some(more) => format!(
                    "Too early to say: {rate} of its objections survived. At that rate, about {more} more would tell."
                ),
                None if rate.high - rate.low > 0.3 => format!("Too early to say: {rate} of its objections survived."),
                None => format!(
                    "Its objections hold up about half the time: {rate}. More runs are unlikely to make it a skeptic."
                ),
            },
            _ if self.count(Count::Asked) + self.count(Count::Ballots) == 0 => {
                "It has not reviewed anything yet. A label needs at least 4 settled objections or drills.".to_owned()
            }
            _ => {
                "None of its objections has been settled yet. A label needs at least 4, or 4 drills that it gets wrong."
                    .to_owned()
            }
        };
        finding + &silence
    }
}
