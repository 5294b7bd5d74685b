//! Daily budgets. A call is made only if its worst case still fits, so a run holds rather than
//! overspends.

use std::sync::Arc;

use ledger::{Ledger, RunRow, SpentToday};
use rules::{reading::Charge, settings::Budget};
use tokio::sync::{Mutex, watch};

use crate::Result;

const SECONDS_PER_DAY: i64 = 86_400;

/// The worst case of one call.
struct Stake {
    author: String,
    is_outsider: bool,
    ceiling: Charge,
    day: i64,
}

#[derive(Default, Clone)]
struct Stakes {
    in_flight: Vec<Arc<Stake>>,
    /// Calls that were cut short. The ledger never saw them, and the provider may bill them all the
    /// same.
    forfeit: Vec<Arc<Stake>>,
}

pub(crate) struct Spending {
    ledger: Ledger,
    stakes: watch::Sender<Stakes>,
    /// One call at a time compares the totals and adds to them.
    turn: Mutex<()>,
}

/// Forfeit unless it is settled.
pub(crate) struct Reservation<'a>(Option<(&'a Spending, Arc<Stake>)>);

#[derive(Debug, thiserror::Error)]
#[error("Not asked: the call could have gone over budget.{0} (UTC)")]
pub(crate) struct Exhausted(&'static str);

impl Spending {
    pub fn new(ledger: Ledger) -> Self {
        Self {
            ledger,
            stakes: Default::default(),
            turn: Mutex::new(()),
        }
    }

    /// Whether `more` for this run would fit on top of what has been spent. Nothing is reserved.
    pub async fn has_room(&self, budget: &Budget, run: &RunRow, more: Charge) -> Result<bool> {
        if is_unlimited(budget, run) {
            return Ok(true);
        }
        let mut account = self.account(budget, run).await?;
        account.add(&self.stake(run, more));
        Ok(account.broken_limit().is_none())
    }

    pub async fn reserve(
        &self,
        budget: &Budget,
        run: &RunRow,
        ceiling: Charge,
    ) -> Result<std::result::Result<Reservation<'_>, Exhausted>> {
        if is_unlimited(budget, run) {
            return Ok(Ok(Reservation(None)));
        }
        let mut settlements = self.stakes.subscribe();
        loop {
            let turn = self.turn.lock().await;
            // Read before the ledger is: a call that settles in between then counts twice, and
            // never not at all.
            let Stakes { in_flight, forfeit } = settlements.borrow_and_update().clone();
            let stake = Arc::new(self.stake(run, ceiling));
            let mut account = self.account(budget, run).await?;

            account.add(&stake);
            for lost in forfeit.iter().filter(|lost| lost.day == stake.day) {
                account.add(lost);
            }
            if let Some(key) = account.broken_limit() {
                return Ok(Err(Exhausted(key)));
            }

            for other in &in_flight {
                account.add(other);
            }
            if account.broken_limit().is_none() {
                self.stakes.send_if_modified(|stakes| {
                    stakes.forfeit.retain(|lost| lost.day == stake.day);
                    stakes.in_flight.push(stake.clone());
                    false
                });
                return Ok(Ok(Reservation(Some((self, stake)))));
            }
            // Calls in flight usually cost far less than their worst case, so this one may fit once
            // they settle.
            drop(turn);
            let _ = settlements.changed().await;
        }
    }

    fn stake(&self, run: &RunRow, ceiling: Charge) -> Stake {
        Stake {
            author: run.author.clone(),
            is_outsider: run.is_outsider,
            ceiling,
            day: self.ledger.now().as_second().div_euclid(SECONDS_PER_DAY),
        }
    }

    async fn account<'a>(&self, budget: &Budget, run: &'a RunRow) -> Result<SpendingTally<'a>> {
        let spent = self.ledger.read().await?.spent_today(&run.author).await?;
        let limits = left_for_today(&self.ledger, *budget).await?;
        Ok(SpendingTally { run, limits, spent })
    }
}

fn is_unlimited(budget: &Budget, run: &RunRow) -> bool {
    *budget == Budget::default() && !run.is_outsider
}

/// Today's limits and totals, as they bear on one run.
struct SpendingTally<'a> {
    run: &'a RunRow,
    limits: Budget,
    spent: SpentToday,
}

impl SpendingTally<'_> {
    fn add(&mut self, stake: &Stake) {
        let spent = &mut self.spent;
        spent.all = spent.all + stake.ceiling;
        if stake.author.eq_ignore_ascii_case(&self.run.author) {
            spent.by_author = spent.by_author + stake.ceiling;
        }
        if stake.is_outsider {
            spent.outsider_tokens += stake.ceiling.tokens;
        }
    }

    fn broken_limit(&self) -> Option<&'static str> {
        let Self { run, limits, spent } = self;
        let is_over_usd =
            |limit: Option<f64>, spent: Charge| limit.is_some_and(|limit| spent.usd > limit);
        let is_over_tokens =
            |limit: Option<u64>, spent: Charge| limit.is_some_and(|limit| spent.tokens > limit);

        if is_over_usd(limits.monthly_usd, spent.all) {
            Some("monthly_usd for this month")
        } else if is_over_usd(limits.daily_usd, spent.all) {
            Some("daily_usd for today")
        } else if is_over_tokens(limits.daily_tokens, spent.all) {
            Some("daily_tokens for today")
        } else if is_over_usd(limits.daily_usd_per_author, spent.by_author) {
            Some("daily_usd_per_author for today")
        } else if is_over_tokens(limits.daily_tokens_per_author, spent.by_author) {
            Some("daily_tokens_per_author for today")
        } else if run.is_outsider && spent.outsider_tokens > limits.tokens_for_outsiders() {
            Some("daily_tokens_for_outsiders for today")
        } else {
            None
        }
    }
}

/// The budget, with the month's earlier days taken from its limit.
pub(crate) async fn left_for_today(ledger: &Ledger, budget: Budget) -> Result<Budget> {
    let Some(monthly) = budget.monthly_usd else {
        return Ok(budget);
    };
    let earlier = ledger.read().await?.spent_earlier_this_month().await?;
    Ok(Budget {
        monthly_usd: Some((monthly - earlier).max(0.0)),
        ..budget
    })
}

/// How long it is from `now` until the daily budgets begin again.
pub(crate) fn until_tomorrow(now: jiff::Timestamp) -> std::time::Duration {
    let left = SECONDS_PER_DAY - now.as_second().rem_euclid(SECONDS_PER_DAY);
    std::time::Duration::from_secs(left.unsigned_abs())
}

impl Reservation<'_> {
    /// The call's real cost is in the ledger now.
    pub fn settle(mut self) {
        self.close(false);
    }

    fn close(&mut self, is_forfeit: bool) {
        let Some((spending, stake)) = self.0.take() else {
            return;
        };
        spending.stakes.send_modify(|stakes| {
            stakes.in_flight.retain(|other| !Arc::ptr_eq(other, &stake));
            if is_forfeit {
                stakes.forfeit.push(stake);
            }
        });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.close(true);
    }
}
