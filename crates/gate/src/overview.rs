//! The overview's figures, the runs behind each, and the alarms that admins are shown.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use ledger::{Period, RunRow};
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
        let first = (view.now() - PLOTTED).max(period.since.unwrap_or(Timestamp::MIN));
        let budget = stored::settings_in(&mut view).await?.budget;
        Ok(Figures {
            overview: Overview::from(&view.sums(period).await?),
            days: view
                .daily_sums(period.repo.as_deref(), first, &plotted)
                .await?,
            budgets: match view.into_view() {
                Some(mut all) => alarms::budget_use(&mut all, &budget).await?,
                None => Vec::new(),
            },
        })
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
        Ok(view
            .tallied(figure, period, least_millis, before, limit)
            .await?)
    }

    pub async fn alarms(&self, actor: &Actor) -> Result<Vec<Alarm>> {
        let mut view = self.access.read_all(actor).await?;
        let settings = stored::settings_in(&mut view).await?;
        alarms::standing(&mut view, &settings).await
    }
}
