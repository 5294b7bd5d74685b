//! The labels that stand on a content, whichever of its runs they were given on.

use rules::{FindingId, people::Identity, scoreboard::Truth, verdict::Ruling};
use sqlx::{query, query_scalar};

use crate::{
    Entry, Reader, Result, RunRow, Texts,
    columns::json,
    entry::select_entries,
    event::{Concluded, Labelled},
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labels {
    pub truth: Option<Truth>,
    /// True for a finding that is real.
    pub findings: Vec<(FindingId, bool)>,
}

impl Labels {
    /// `entries` are oldest first.
    pub fn after(entries: &[Entry<Labelled>]) -> Self {
        entries
            .iter()
            .fold(Self::default(), |labels, entry| labels.with(&entry.body))
    }

    pub fn with(mut self, label: &Labelled) -> Self {
        self.truth = label
            .truth
            .or(self.truth.filter(|_| !label.withdraws_truth));
        let is_replaced = |id: &FindingId| {
            label.withdrawn.contains(id) || label.findings.iter().any(|(other, _)| other == id)
        };
        self.findings.retain(|(id, _)| !is_replaced(id));
        self.findings.extend(&label.findings);
        self
    }

    pub fn on(&self, finding: FindingId) -> Option<bool> {
        self.findings
            .iter()
            .find(|(id, _)| *id == finding)
            .map(|(_, is_real)| *is_real)
    }
}

impl Reader {
    /// Oldest first.
    pub async fn labels(&mut self, run: &RunRow) -> Result<Vec<Entry<Labelled>>> {
        let rows = select_entries!(
            "entry WHERE kind = 'labelled' AND run IN (
                SELECT id FROM run INDEXED BY run_by_content WHERE content = ? AND repo = ?
             ) ORDER BY seq",
            run.subject.content.to_string(),
            run.subject.repo.as_str()
        );
        self.entries(rows, Texts::Load).await
    }

    /// The rulings of the latest runs of this run's content.
    pub async fn rulings_on_content(&mut self, run: &RunRow) -> Result<Vec<Ruling>> {
        let rows = select_entries!(
            "entry WHERE kind = 'concluded' AND run IN (
                SELECT id FROM run INDEXED BY run_by_content WHERE content = ? AND repo = ? ORDER BY id DESC LIMIT 100
             )",
            run.subject.content.to_string(),
            run.subject.repo.as_str()
        );
        let verdicts: Vec<Entry<Concluded>> = self.entries(rows, Texts::Omit).await?;
        Ok(verdicts
            .into_iter()
            .flat_map(|entry| entry.body.outcome.rulings)
            .collect())
    }

    /// Everyone who had a hand in a change that has had this run's content, or that one of `rulings` has blocked.
    pub async fn contributors_to_content(
        &mut self,
        run: &RunRow,
        rulings: &[Ruling],
    ) -> Result<Vec<Identity>> {
        let findings = json(Vec::from_iter(
            rulings.iter().map(|ruling| ruling.finding.id.0.to_string()),
        ));
        let identities = query_scalar!(
            "SELECT identity FROM contributor WHERE change IN (
                SELECT change FROM run INDEXED BY run_by_content WHERE content = ?1 AND repo = ?2
                UNION SELECT change FROM blocker INDEXED BY blocker_by_finding
                WHERE finding IN (SELECT value FROM json_each(?3)) AND repo = ?2
             )",
            run.subject.content.to_string(),
            run.subject.repo.as_str(),
            findings
        );
        Ok(identities
            .fetch_all(self.db())
            .await?
            .into_iter()
            .map(Identity::from)
            .collect())
    }

    pub async fn is_spot_check(&mut self, run: &RunRow) -> Result<bool> {
        let drawn = query!("SELECT run FROM spot_check WHERE run = ?", run.id.0);
        Ok(drawn.fetch_optional(self.db()).await?.is_some())
    }
}
