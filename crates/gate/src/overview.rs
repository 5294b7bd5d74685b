//! The overview's figures, the runs behind each, and the alarms that admins are shown.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use ledger::{Period, Reader, RunRow};
use rules::{
    RunId,
    overview::{Figure, Overview, Sums, Tally},
    people::Role,
};

use crate::{Access, Actor, Alarm, BudgetUse, Result, alarms, stored};

/// The plots go back no further.
const PLOTTED: SignedDuration = SignedDuration::from_hours(24 * 181);

pub struct Overviews {
    access: Arc<Access>,
}

pub struct Figures {
    pub overview: Overview,
    /// Each day of the period, by its start, with the figures that are plotted.
    pub days: BTreeMap<Timestamp, Sums>,
    /// Budgets are of all repositories, so only someone who may read them all is told.
    pub budgets: Vec<BudgetUse>,
}

impl Overviews {
    pub(crate) fn new(access: Arc<Access>) -> Self {
        Self { access }
    }

    pub async fn figures(&self, actor: &Actor, period: &Period) -> Result<Figures> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let plotted = [
            Figure::Changes,
            Figure::Caught,
            Figure::FalseBlocks,
            Figure::Held(None),
            Figure::Cost,
        ];
        let last = period.until.unwrap_or(Timestamp::MAX).min(view.now());
        let first_plotted = last.checked_sub(PLOTTED).ok();
        let first = period.since.max(first_plotted).unwrap_or(Timestamp::MIN);
        let period = narrowed(&mut view, period).await?;
        let overview = Overview::from(&view.sums(&period).await?);
        let days = view
            .daily_sums(period.repo.as_deref(), first..=last, &plotted)
            .await?;
        drop(view);
        Ok(Figures {
            overview,
            days,
            budgets: self.budgets(actor).await?,
        })
    }

    async fn budgets(&self, actor: &Actor) -> Result<Vec<BudgetUse>> {
        let Some(mut all) = self.access.read(actor, Role::Service).await?.into_view() else {
            return Ok(Vec::new());
        };
        let budget = stored::settings_in(&mut all).await?.budget;
        alarms::budget_use(&mut all, &budget).await
    }

    /// Newest first. Of a wait, only those of `least_millis` or more.
    pub async fn behind(
        &self,
        actor: &Actor,
        figure: &Figure,
        period: &Period,
        least_millis: u64,
        before: Option<RunId>,
        limit: u32,
    ) -> Result<Vec<(RunRow, Tally)>> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let period = narrowed(&mut view, period).await?;
        Ok(view
            .tallied(figure, &period, least_millis, before, limit)
            .await?)
    }

    pub async fn alarms(&self, actor: &Actor) -> Result<Vec<Alarm>> {
        let mut view = self.access.read_all(actor).await?;
        let settings = stored::settings_in(&mut view).await?;
        alarms::standing(&mut view, &settings).await
    }
}

/// Where the period's repository is a pattern, confines `view` to those that it matches instead.
async fn narrowed(view: &mut Reader, period: &Period) -> Result<Period> {
    let repo = view.narrow_to(period.repo.as_deref()).await?;
    Ok(Period {
        repo: repo.map(str::to_owned),
        ..*period
    })
}
