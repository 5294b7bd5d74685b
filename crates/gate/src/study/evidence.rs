//! What labelled runs say about rule values, for the settings page.

use itertools::Itertools;
use rules::{
    Settings,
    replay::{Errors, Labelled, Suggestion, suggest},
};

use crate::{Actor, Error, Gate, Result, recount::Recounter};

/// The settings page weighs this many of the latest labelled runs.
const LABELS_WEIGHED: u32 = 300;

/// What labelled runs say about the current and the drafted values.
pub struct Evidence {
    pub current: Errors,
    pub drafted: Errors,
}

impl Gate {
    async fn labelled(&self, settings: &Settings, repo: Option<&str>) -> Result<Vec<Labelled>> {
        let mut view = self.ledger.read().await?;
        let (mut recounter, mut labelled) = (Recounter::new(settings), Vec::new());
        let runs: Vec<_> = view
            .truths(repo, LABELS_WEIGHED)
            .await?
            .into_iter()
            .unique_by(|(run, _)| (run.subject.repo.clone(), run.subject.content))
            .collect();
        for (run, truth) in runs {
            if let Some((case, policy, transcript)) = recounter.load(&mut view, &run).await? {
                labelled.push(Labelled {
                    content: run.subject.content,
                    truth,
                    case,
                    policy: policy.clone(),
                    transcript,
                });
            }
        }
        Ok(labelled)
    }

    pub async fn evidence(&self, actor: &Actor, draft: &Settings, repo: Option<&str>) -> Result<Evidence> {
        let errors = async |settings: &Settings| {
            Ok::<_, Error>(Errors::of(self.labelled(settings, repo).await?.iter().map(Labelled::result)))
        };
        Ok(Evidence { current: errors(&self.settings(actor).await?.settings).await?, drafted: errors(draft).await? })
    }

    pub async fn suggestion(&self, actor: &Actor, repo: Option<&str>) -> Result<Suggestion> {
        let settings = self.settings(actor).await?.settings;
        let runs = self.labelled(&settings, repo).await?;
        let seated = rules::Policy { rule: settings.rule_for(repo), seats: settings.seats, budget: settings.budget };
        tokio::task::spawn_blocking(move || suggest(&runs, &seated)).await.map_err(Error::internal)
    }
}
