//! Daily budgets. A call is made only if its worst case still fits, so a run holds rather than
//! overspends.

use std::sync::Arc;

use ledger::Ledger;
use rules::{reading::Charge, settings::Budget};
use tokio::sync::{Mutex, watch};

use crate::Result;

/// The worst case of one call.
struct Stake {
    author: String,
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

    /// Whether `more` would fit on top of what has been spent. Nothing is reserved.
    pub async fn has_room(&self, budget: &Budget, author: &str, more: Charge) -> Result<bool> {
        if *budget == Budget::default() {
            return Ok(true);
        }
        let (all, own) = self.ledger.read().await?.spent_today(author).await?;
        let budget = &left_for_today(&self.ledger, *budget).await?;
        Ok(broken_limit(budget, (all + more, own + more)).is_none())
    }

    pub async fn reserve(
        &self,
        budget: &Budget,
        author: &str,
        ceiling: Charge,
    ) -> Result<std::result::Result<Reservation<'_>, Exhausted>> {
        if *budget == Budget::default() {
            return Ok(Ok(Reservation(None)));
        }
        let mut settlements = self.stakes.subscribe();
        loop {
            let turn = self.turn.lock().await;
            // Read before the ledger is: a call that settles in between then counts twice, and
            // never not at all.
            let Stakes { in_flight, forfeit } = settlements.borrow_and_update().clone();
            let day = self.ledger.now().as_second().div_euclid(86_400);
            let (spent, spent_by_author) = self.ledger.read().await?.spent_today(author).await?;
            let budget = &left_for_today(&self.ledger, *budget).await?;
            let add = |(all, own): (Charge, Charge), stake: &Arc<Stake>| {
                (
                    all + stake.ceiling,
                    if stake.author.eq_ignore_ascii_case(author) {
                        own + stake.ceiling
                    } else {
                        own
                    },
                )
            };
            let todays = forfeit.iter().filter(|stake| stake.day == day);
            let certain = todays.fold((spent + ceiling, spent_by_author + ceiling), add);
            if let Some(key) = broken_limit(budget, certain) {
                return Ok(Err(Exhausted(key)));
            }
            if broken_limit(budget, in_flight.iter().fold(certain, add)).is_none() {
                let stake = Arc::new(Stake {
                    author: author.to_owned(),
                    ceiling,
                    day,
                });
                self.stakes.send_if_modified(|stakes| {
                    stakes.forfeit.retain(|stake| stake.day == day);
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
}

/// With the month's earlier days taken from its limit.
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

/// For calls that no verdict waits for. The other half is kept for reviews, which hold when it runs
/// out.
pub(super) fn half_of(budget: Budget) -> Budget {
    Budget {
        daily_usd: budget.daily_usd.map(|usd| usd / 2.0),
        monthly_usd: budget.monthly_usd.map(|usd| usd / 2.0),
        daily_usd_per_author: budget.daily_usd_per_author.map(|usd| usd / 2.0),
        daily_tokens: budget.daily_tokens.map(|tokens| tokens / 2),
        daily_tokens_per_author: budget.daily_tokens_per_author.map(|tokens| tokens / 2),
    }
}

fn broken_limit(budget: &Budget, (all, author): (Charge, Charge)) -> Option<&'static str> {
    let limits = [
        (
            "monthly_usd for this month",
            budget.monthly_usd.is_some_and(|limit| all.usd > limit),
        ),
        (
            "daily_usd for today",
            budget.daily_usd.is_some_and(|limit| all.usd > limit),
        ),
        (
            "daily_tokens for today",
            budget.daily_tokens.is_some_and(|limit| all.tokens > limit),
        ),
        (
            "daily_usd_per_author for today",
            budget
                .daily_usd_per_author
                .is_some_and(|limit| author.usd > limit),
        ),
        (
            "daily_tokens_per_author for today",
            budget
                .daily_tokens_per_author
                .is_some_and(|limit| author.tokens > limit),
        ),
    ];
    limits
        .into_iter()
        .find(|(_, is_broken)| *is_broken)
        .map(|(key, _)| key)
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
