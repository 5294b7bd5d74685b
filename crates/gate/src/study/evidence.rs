//! What labelled runs say about rule values, for the settings page.

use itertools::Itertools;
use ledger::{RunRow, View};
use rules::{
    Settings, Verdict,
    replay::{Errors, Labelled, Suggestion, suggest},
    scoreboard::Truth,
};

use crate::{Actor, Error, Gate, Result, recount};

/// The settings page weighs this many of the latest labelled runs.
const LABELS_WEIGHED: u32 = 300;

/// What labelled runs say about the current and the drafted values.
pub struct Evidence {
    pub current: Errors,
    pub drafted: Errors,
}

async fn labelled(view: &mut View, repo: Option<&str>) -> Result<(Vec<RunRow>, Vec<Truth>)> {
    let labelled = view.truths(repo, LABELS_WEIGHED).await?;
    Ok(labelled.into_iter().unique_by(|(run, _)| (run.subject.repo.clone(), run.subject.content)).unzip())
}

impl Gate {
    pub async fn evidence(&self, actor: &Actor, draft: &Settings, repo: Option<&str>) -> Result<Evidence> {
        let current = self.settings(actor).await?.settings;
        let mut view = self.ledger.read().await?;
        let (runs, truths) = labelled(&mut view, repo).await?;
        let verdicts = recount::verdicts(&mut view, &runs, [&current, draft]).await?;
        let [current, drafted] = std::array::from_fn(|under| {
            let kinds = verdicts.iter().map(|verdicts| verdicts[under].as_ref().map(Verdict::kind));
            Errors::of(truths.iter().copied().zip(kinds))
        });
        Ok(Evidence { current, drafted })
    }

    pub async fn suggestion(&self, actor: &Actor, repo: Option<&str>) -> Result<Suggestion> {
        let settings = self.settings(actor).await?.settings;
        let mut view = self.ledger.read().await?;
        let (rows, truths) = labelled(&mut view, repo).await?;
        let mut transcripts = view.transcripts(&rows.iter().map(|row| row.id).collect_vec()).await?;
        let (mut policies, mut runs) = (recount::Policies::new(&settings), Vec::new());
        for (row, truth) in rows.into_iter().zip(truths) {
            if let Some((case, transcript)) = transcripts.remove(&row.id) {
                let policy = policies.of(&mut view, &row).await?.clone();
                runs.push(Labelled { content: row.subject.content, truth, case, policy, transcript });
            }
        }
        drop(view);
        let seated = rules::Policy { rule: settings.rule_for(repo), seats: settings.seats, budget: settings.budget };
        tokio::task::spawn_blocking(move || suggest(&runs, &seated)).await.map_err(Error::internal)
    }
}
