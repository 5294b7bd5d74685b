//! The scoreboard, and the evidence behind each of its numbers.

use futures_util::future::try_join;
use ledger::{Reader, RunRow, ScoreFilter, event::Drilled};
use rules::{
    RunId, Text,
    people::Role,
    scoreboard::{Comparison, Dissent, Measure, ModelRecord, Rate, compare, has_kill_rate_fallen},
    settings::{Model, SeatRole},
};

use crate::{Actor, Result, Study, stored};

const COMPARED_RUNS: u32 = 2_000;
/// The weeks whose kill rate is held against that of the weeks before.
const RECENT_WEEKS: usize = 2;

pub struct Scoreboard {
    /// By name, with every seated model even if it has no data.
    pub records: Vec<ModelRecord>,
    pub seats: Vec<(Model, SeatRole)>,
    /// Each model's canaries in each of the last [`Self::WEEKS`], oldest first.
    pub weeks: Vec<Vec<ModelRecord>>,
    pub prompt_versions: Vec<u32>,
}

/// One run behind a number, with its dissents or drills if the number is of those.
pub struct Behind {
    pub run: RunRow,
    /// How much of the number is this run's.
    pub count: u64,
    pub dissents: Vec<(Dissent, Text)>,
    pub drills: Vec<Drilled>,
}

impl Scoreboard {
    pub const WEEKS: u32 = 12;

    pub fn role_of(&self, model: &Model) -> Option<SeatRole> {
        self.seats
            .iter()
            .find(|(seated, _)| seated == model)
            .map(|(_, role)| *role)
    }

    pub fn weekly_kills(&self, model: &Model) -> Vec<Option<Rate>> {
        weekly_kills(&self.weeks, model)
    }
}

fn weekly_kills(weeks: &[Vec<ModelRecord>], model: &Model) -> Vec<Option<Rate>> {
    weeks
        .iter()
        .map(|week| {
            week.iter()
                .find(|record| record.model == *model)
                .and_then(ModelRecord::kills)
        })
        .collect()
}

async fn weeks(view: &mut Reader, filter: &ScoreFilter) -> Result<Vec<Vec<ModelRecord>>> {
    let facts = view.canaries_by_week(filter, Scoreboard::WEEKS).await?;
    let week = |ago| {
        ModelRecord::of(
            [],
            facts
                .iter()
                .filter(|(when, _)| *when == ago)
                .map(|(_, fact)| fact.clone()),
        )
    };
    Ok((0..Scoreboard::WEEKS).rev().map(week).collect())
}

impl Study {
    pub async fn scoreboard(&self, actor: &Actor, filter: &ScoreFilter) -> Result<Scoreboard> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let settings = stored::settings_in(&mut view).await?;
        let seats = settings.seats_known_to(|repo| crate::access::may_read(&settings, actor, repo));
        let seats: Vec<_> = seats.map(|seat| (seat.model.clone(), seat.role)).collect();
        let records = ModelRecord::of(
            seats.iter().map(|(model, _)| model.clone()),
            view.totals(filter).await?,
        );
        let weeks = weeks(&mut view, filter).await?;
        Ok(Scoreboard {
            records,
            seats,
            weeks,
            prompt_versions: view.prompt_versions().await?,
        })
    }

    /// The models whose canary kills have fallen, each with its earlier and its recent rate.
    pub async fn falling_kills(&self, actor: &Actor) -> Result<Vec<(Model, Rate, Rate)>> {
        let weeks = weeks(
            &mut self.access.read(actor, Role::Service).await?,
            &ScoreFilter::default(),
        )
        .await?;
        let models: std::collections::BTreeSet<_> =
            weeks.iter().flatten().map(|record| &record.model).collect();
        let pooled = |rates: &[Option<Rate>]| {
            Rate::new(
                rates.iter().flatten().map(|r| r.hits).sum(),
                rates.iter().flatten().map(|r| r.of).sum(),
            )
        };
        let fallen = models.into_iter().filter_map(|model| {
            let kills = weekly_kills(&weeks, model);
            let (earlier, recent) = kills.split_at(kills.len() - RECENT_WEEKS);
            Some((model.clone(), pooled(earlier)?, pooled(recent)?))
                .filter(|(_, earlier, recent)| has_kill_rate_fallen(*earlier, *recent))
        });
        Ok(fallen.collect())
    }

    /// Both records are of the runs that both models sat on.
    pub async fn compare(
        &self,
        actor: &Actor,
        challenger: &Model,
        incumbent: &Model,
    ) -> Result<([ModelRecord; 2], Comparison)> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let shared = &view
            .shared_runs([challenger, incumbent], COMPARED_RUNS)
            .await?;
        drop(view);
        // Adding up is most of the work, so each model has a reader of its own.
        let record_of = async |model: &Model| {
            let mut record = ModelRecord::new(model.clone());
            for fact in self.ledger.read().await?.totals_in(shared, model).await? {
                record.add(fact);
            }
            Result::Ok(record)
        };
        let records: [ModelRecord; 2] = try_join(record_of(challenger), record_of(incumbent))
            .await?
            .into();
        let comparison = compare(&records[0], &records[1]);
        Ok((records, comparison))
    }

    pub async fn behind(
        &self,
        actor: &Actor,
        model: &Model,
        measure: &Measure,
        filter: &ScoreFilter,
        before: Option<RunId>,
        limit: u32,
    ) -> Result<Vec<Behind>> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let runs = view
            .runs_behind(model, &measure.key(), filter, before, limit)
            .await?;
        let runs: Vec<_> = runs.iter().map(|run| run.id).collect();
        evidence(&mut view, &runs, model, measure, limit).await
    }

    /// The same for a number of [`Self::compare`], which is of the runs that `model` shared with `other`.
    pub async fn behind_comparison(
        &self,
        actor: &Actor,
        [model, other]: [&Model; 2],
        measure: &Measure,
        before: Option<RunId>,
        limit: u32,
    ) -> Result<Vec<Behind>> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let mut runs = view.shared_runs([model, other], COMPARED_RUNS).await?;
        runs.retain(|run| before.is_none_or(|before| *run < before));
        evidence(&mut view, &runs, model, measure, limit).await
    }
}

/// For the first of `runs` that have any of the measure.
async fn evidence(
    view: &mut Reader,
    runs: &[RunId],
    model: &Model,
    measure: &Measure,
    limit: u32,
) -> Result<Vec<Behind>> {
    let is_measured = |count| Measure::Count(count) == *measure;
    let mut counts = view.counts_in(runs, model, &measure.key()).await?;
    counts.truncate(limit as usize);
    let mut found = Vec::new();
    for (run, count) in counts {
        let mut dissents = Vec::new();
        for dissent in view.card(run).await?.dissents {
            if dissent.model == *model && dissent.counts().into_iter().any(is_measured) {
                let words = view.text(dissent.words).await?;
                dissents.push((dissent, words));
            }
        }
        let mut drills: Vec<_> = view
            .drills(run)
            .await?
            .into_iter()
            .map(|entry| entry.body)
            .collect();
        drills.retain_mut(|drill| {
            drill.results.retain(|result| {
                result.model == *model && drill.kind.count(result.reaction).is_some_and(is_measured)
            });
            !drill.results.is_empty()
        });
        found.push(Behind {
            run: stored::run(view, run).await?,
            count,
            dissents,
            drills,
        });
    }
    Ok(found)
}
