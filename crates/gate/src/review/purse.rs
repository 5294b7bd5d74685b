//! Daily budgets. A call is made only if its worst case still fits, so a run holds rather than overspends.

use std::sync::Arc;

use ledger::Ledger;
use rules::{Charge, settings::Budget};
use tokio::sync::{Mutex, watch};

use crate::Result;

/// The worst case of each call that is in flight, by author.
type Reserved = Vec<Arc<(String, Charge)>>;

#[derive(Default)]
pub(crate) struct Purse {
    reserved: watch::Sender<Reserved>,
    /// One call at a time compares the totals and adds to them.
    turn: Mutex<()>,
}

pub(crate) struct Reservation<'a>(Option<(&'a Purse, Arc<(String, Charge)>)>);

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
        let mut settlements = self.reserved.subscribe();
        loop {
            let turn = self.turn.lock().await;
            // Read before the ledger is: a call that settles in between then counts twice, and never not at all.
            let reserved = settlements.borrow_and_update().clone();
            let (spent, spent_by_author) = ledger.read().await?.spent_today(author).await?;
            if let Some(key) = broken_limit(budget, spent + ceiling, spent_by_author + ceiling) {
                return Ok(Err(Exhausted(key)));
            }
            let total = |from: Charge, only_author: bool| {
                let counted = reserved.iter().filter(|call| !only_author || call.0.eq_ignore_ascii_case(author));
                counted.fold(from + ceiling, |sum, call| sum + call.1)
            };
            if broken_limit(budget, total(spent, false), total(spent_by_author, true)).is_none() {
                let call = Arc::new((author.to_owned(), ceiling));
                self.reserved.send_if_modified(|reserved| {
                    reserved.push(call.clone());
                    false
                });
                return Ok(Ok(Reservation(Some((self, call)))));
            }
            // Calls in flight usually cost far less than their worst case, so this one may fit once they settle.
            drop(turn);
            let _ = settlements.changed().await;
        }
    }
}

fn broken_limit(budget: &Budget, all: Charge, author: Charge) -> Option<&'static str> {
    let limits = [
        ("daily_usd", budget.daily_usd.is_some_and(|limit| all.usd > limit)),
        ("daily_tokens", budget.daily_tokens.is_some_and(|limit| all.tokens > limit)),
        ("daily_usd_per_author", budget.daily_usd_per_author.is_some_and(|limit| author.usd > limit)),
        ("daily_tokens_per_author", budget.daily_tokens_per_author.is_some_and(|limit| author.tokens > limit)),
    ];
    limits.into_iter().find(|(_, is_broken)| *is_broken).map(|(key, _)| key)
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if let Some((purse, call)) = &self.0 {
            purse.reserved.send_modify(|reserved| reserved.retain(|other| !Arc::ptr_eq(other, call)));
        }
    }
}
