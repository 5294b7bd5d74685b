//! The comment on a pull request.

use forge::publish::{Appealing, Footer, Publisher};
use ledger::Texts;
use rules::RunId;

use super::PullSync;
use crate::{Result, stored, system::blocking};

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
        let footer = Footer {
            link: link.as_deref(),
            head: Some(&self.pull.head),
            appealing: Appealing::ByComment,
            warning: (!is_gated).then_some(Footer::UNGATED),
        };
        publisher.comment(&report, &footer, None).await?;
        let diff = ledger.read().await?.opened(run, Texts::Load).await?.diff;
        if report.decision.is_none()
            && let Ok(diff) = blocking(move || diff.parse()).await?
        {
            publisher.inline(&report, &diff).await?;
        }
        Ok(())
    }
}
