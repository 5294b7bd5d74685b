//! The comment on a pull request, and the threads of its findings.

use forge::{
    PullState,
    publish::{Appealing, Footer, Publisher},
};
use ledger::Texts;
use rules::{RunId, settings::Mode};

use super::PullSync;
use crate::{Error, Result, stored, system::blocking};

impl PullSync<'_> {
    pub(super) async fn comment(
        &self,
        run: RunId,
        publisher: &Publisher<'_>,
        is_gated: bool,
    ) -> Result<()> {
        let ledger = &self.pulls.ledger;
        let report = stored::report_of(ledger, run).await?;
        let link = self.watched.stored.settings.server.link_to(run);
        let is_open = self.pull.state == PullState::Open;
        let footer = Footer {
            link: link.as_deref(),
            head: report.pull.as_ref().map(|pull| pull.head.as_str()),
            appealing: Appealing::ByComment,
            warning: (!is_gated).then_some(Footer::UNGATED),
            offers_to_merge: is_open && self.watched.repo.mode == Mode::Gate,
        };
        publisher.comment(&report, &footer, None).await?;
        let shown = ledger.read().await?.shown_run(self.key).await?;
        if shown != Some(run) {
            if shown.is_some() && self.watched.host.decide_on_forge {
                self.void_unread_decisions().await?;
            }
            let mut tx = ledger.write().await?;
            tx.note_shown_run(self.key, run).await?;
            tx.commit().await?;
        }
        let diff = ledger.read().await?.opened(run, Texts::Load).await?.diff;
        let diff = blocking(move || diff.parse().ok()).await?;
        Ok(publisher
            .threads(&report, diff.as_ref().filter(|_| is_open))
            .await?)
    }

    /// Says on a pull request that is over how it ended, if Empanel had commented there.
    pub(super) async fn last_comment(&self, run: RunId, publisher: &Publisher<'_>) -> Result<()> {
        if !publisher.has_commented() {
            return Ok(());
        }
        match self.comment(run, publisher, true).await {
            // Its conversation may be locked.
            Err(Error::Forge(error)) if error.is_refusal() => Ok(()),
            other => other,
        }
    }
}
