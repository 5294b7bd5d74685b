//! What waits for a person.

use ledger::{InboxFilter, RunRow};
use rules::people::Role;

use crate::{Actor, Decisions, Eligibility, Result, access::may_decide};

/// How many are looked at for one page of those that someone can decide.
const MOST_SIFTED: u32 = 200;

pub struct Inbox {
    /// Of all that wait, whatever the filter.
    pub total: i64,
    pub waiting: Vec<InboxRow>,
    /// The offset of the page after this one.
    pub next: Option<u32>,
}

pub struct InboxRow {
    pub row: RunRow,
    pub eligibility: Eligibility,
}

impl Decisions {
    /// `can_decide` keeps only those that the actor can, or cannot, decide.
    pub async fn inbox(
        &self,
        actor: &Actor,
        filter: &InboxFilter,
        can_decide: Option<bool>,
        offset: u32,
        limit: u32,
    ) -> Result<Inbox> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let most = if can_decide.is_some() {
            MOST_SIFTED.max(limit)
        } else {
            limit
        };
        let rows = view.inbox(filter, offset, most.saturating_add(1)).await?;
        let (mut waiting, mut next) = (Vec::new(), None);
        for (row, index) in rows.into_iter().zip(0..) {
            if index == most || waiting.len() == limit as usize {
                next = Some(offset.saturating_add(index));
                break;
            }
            if can_decide.is_none() || can_decide == Some(may_decide(&mut view, actor, &row).await?)
            {
                let eligibility = Eligibility::of(&mut view, actor, &row).await?;
                waiting.push(InboxRow { row, eligibility });
            }
        }
        Ok(Inbox {
            total: view.inbox_size().await?,
            waiting,
            next,
        })
    }

    pub async fn inbox_size(&self, actor: &Actor) -> Result<i64> {
        Ok(self
            .access
            .read(actor, Role::Service)
            .await?
            .inbox_size()
            .await?)
    }
}
