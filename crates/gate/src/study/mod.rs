//! Learning about the models: trial seats, drills, the scoreboard and replay.
//!
//! Invariant: all of this happens after a verdict, and none of it can change one.

mod backtest;
mod cases;
mod drill;
mod estimate;
mod labelled;
mod past_backtests;
mod preview;
mod recount;
mod replay;
mod scoreboard;
mod trial;

use std::sync::Arc;

pub use backtest::PastCommit;
pub use cases::{CASES_REPO, NamedCase};
pub use drill::RequestedDrill;
pub use estimate::Estimate;
pub use labelled::LabelledErrors;
use ledger::{Ledger, Texts};
pub use past_backtests::TestedCommit;
pub use preview::{Flip, Preview};
pub use replay::{LabelledChange, Replay, Replayed};
use rules::{Digest, RunId, settings::Settings};
pub use scoreboard::{Behind, Scoreboard};

use crate::{
    Access, Decisions, Result, Reviews,
    calls::Calls,
    queue::{Queue, tasks::drawn_drill},
    sources::Sources,
    stored,
};

pub struct Study {
    pub(crate) ledger: Ledger,
    pub(crate) access: Arc<Access>,
    pub(crate) queue: Arc<Queue>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) sources: Arc<Sources>,
    pub(crate) reviews: Arc<Reviews>,
    pub(crate) decisions: Arc<Decisions>,
}

impl Study {
    /// Has the trial seats review the run, and then, if `may_drill`, drills it at the rule's rate.
    /// Repeating it asks nothing twice.
    pub async fn after_verdict(&self, run: RunId, may_drill: bool) -> Result<()> {
        let mut view = self.ledger.read().await?;
        let row = stored::run(&mut view, run).await?;
        let Some(verdict) = view.concluded(run, Texts::Omit).await? else {
            return Ok(());
        };
        let (policy, is_drilled) = (
            view.policy(row.policy).await?,
            !view.drills(run).await?.is_empty(),
        );
        drop(view);
        self.try_out(row.clone(), policy.clone(), &verdict.body.outcome)
            .await?;
        if let Some(is_reverse) =
            drawn_drill(&verdict, &policy).filter(|_| may_drill && !is_drilled)
        {
            self.drill_run(
                row,
                policy,
                is_reverse,
                Digest::of(format!("seed {}", verdict.hash)),
            )
            .await?;
        }
        Ok(())
    }
}

/// Settings from a file must not show a repository to a model that the stored ones keep from it.
fn require_allowed_seats(stored: &Settings, tried: &Settings, repo: &str) -> Result<()> {
    match tried
        .seats_for(Some(repo))
        .into_iter()
        .find(|seat| !stored.may_show(repo, seat))
    {
        Some(seat) => Err(crate::Error::invalid(
            "seats",
            format!("the stored settings do not let {} see {repo}", seat.model),
        )),
        None => Ok(()),
    }
}
