//! Daily budgets. A call is made only if its worst case still fits, so a run holds rather than overspends.

use std::sync::Arc;

use jiff::Timestamp;
use ledger::Ledger;
use rules::{Charge, settings::Budget};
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
    /// Calls that were cut short. The ledger never saw them, and the provider may bill them all the same.
    forfeit: Vec<Arc<Stake>>,
}

#[derive(Default)]
pub(crate) struct Purse {
    stakes: watch::Sender<Stakes>,
    /// One call at a time compares the totals and adds to them.
    turn: Mutex<()>,
}

/// Forfeit unless it is settled.
pub(crate) struct Reservation<'a>(Option<(&'a Purse, Arc<Stake>)>);

#[derive(Debug, thiserror::Error)]
#[error("Not asked: the call could have gone over budget.{0} for today (UTC)")]
pub(crate) struct Exhausted(&'static str);

impl Purse {
    pub async fn reserve(
        &self,
        ledger: &Ledger,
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
            // Read before the ledger is: a call that settles in between then counts twice, and never not at all.
            let Stakes { in_flight, forfeit } = settlements.borrow_and_update().clone();
            let (day, (spent, spent_by_author)) = (day(ledger.now()), ledger.read().await?.spent_today(author).await?);
            let add = |(all, own): (Charge, Charge), stake: &Arc<Stake>| {
                (all + stake.ceiling, if stake.author.eq_ignore_ascii_case(author) { own + stake.ceiling } else { own })
            };
            let todays = forfeit.iter().filter(|stake| stake.day == day);
            let certain = todays.fold((spent + ceiling, spent_by_author + ceiling), add);
            if let Some(key) = broken_limit(budget, certain) {
                return Ok(Err(Exhausted(key)));
            }
            if broken_limit(budget, in_flight.iter().fold(certain, add)).is_none() {
                let stake = Arc::new(Stake { author: author.to_owned(), ceiling, day });
                self.stakes.send_if_modified(|stakes| {
                    stakes.forfeit.retain(|stake| stake.day == day);
                    stakes.in_flight.push(stake.clone());
                    false
                });
                return Ok(Ok(Reservation(Some((self, stake)))));
            }
            // Calls in flight usually cost far less than their worst case, so this one may fit once they settle.
            drop(turn);
            let _ = settlements.changed().await;
        }
    }
}

fn day(at: Timestamp) -> i64 {
    at.as_second().div_euclid(86_400)
}

fn broken_limit(budget: &Budget, (all, author): (Charge, Charge)) -> Option<&'static str> {
    let limits = [
        ("daily_usd", budget.daily_usd.is_some_and(|limit| all.usd > limit)),
        ("daily_tokens", budget.daily_tokens.is_some_and(|limit| all.tokens > limit)),
        ("daily_usd_per_author", budget.daily_usd_per_author.is_some_and(|limit| author.usd > limit)),
        ("daily_tokens_per_author", budget.daily_tokens_per_author.is_some_and(|limit| author.tokens > limit)),
    ];
    limits.into_iter().find(|(_, is_broken)| *is_broken).map(|(key, _)| key)
}

impl Reservation<'_> {
    /// The call's real cost is in the ledger now.
    pub fn settle(mut self) {
        self.close(false);
    }

    fn close(&mut self, is_forfeit: bool) {
        let Some((purse, stake)) = self.0.take() else { return };
        purse.stakes.send_modify(|stakes| {
            stakes.in_flight.retain(|other| !Arc::ptr_eq(other, &stake));
            stakes.forfeit.extend(is_forfeit.then_some(stake));
        });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.close(true);
    }
}
