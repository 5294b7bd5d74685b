//! What labelled runs say about rule values, for the settings page.

use itertools::Itertools;
use rules::{
    people::Role,
    scoreboard::replay::{Errors, LabelledRun, Suggestion, suggest},
    settings::Settings,
    verdict::Verdict,
};

use super::recount;
use crate::{Actor, Result, Study, stored, system::blocking};

/// The settings page weighs this many of the latest labelled runs.
const WEIGHED: u32 = 300;

/// What labelled runs say about the current and the drafted values.
pub struct LabelledErrors {
    pub current: Errors,
    pub drafted: Errors,
}

impl Study {
    pub async fn errors(
        &self,
        actor: &Actor,
        draft: &Settings,
        repo: Option<&str>,
    ) -> Result<LabelledErrors> {
        let mut view = self.access.read(actor, Role::Admin).await?;
        let current = stored::settings_in(&mut view).await?;
        let (runs, truths): (Vec<_>, Vec<_>) = recount::labelled(&mut view, repo, WEIGHED)
            .await?
            .into_iter()
            .unzip();
        let verdicts = recount::verdicts(&mut view, &runs, [&current, draft]).await?;
        let [current, drafted] = std::array::from_fn(|under| {
            let kinds = verdicts
                .iter()
                .map(|verdicts| verdicts[under].as_ref().map(Verdict::kind));
            Errors::of(truths.iter().copied().zip(kinds))
        });
        Ok(LabelledErrors { current, drafted })
    }

    pub async fn suggestion(&self, actor: &Actor, repo: Option<&str>) -> Result<Suggestion> {
        let mut view = self.access.read(actor, Role::Admin).await?;
        let settings = stored::settings_in(&mut view).await?;
        let rows = recount::labelled(&mut view, repo, WEIGHED).await?;
        let mut transcripts = view
            .transcripts(&rows.iter().map(|(row, _)| row.id).collect_vec())
            .await?;
        let (mut policies, mut runs) = (recount::RecountPolicies::new(&settings), Vec::new());
        for (row, truth) in rows {
            if let Some((case, transcript)) = transcripts.remove(&row.id) {
                let policy = policies.of(&mut view, &row).await?.clone();
                runs.push(LabelledRun {
                    content: row.subject.content,
                    truth,
                    case,
                    policy,
                    transcript,
                });
            }
        }
        drop(view);
        let seated = rules::settings::Policy {
            rule: settings.rule_for(repo),
            seats: settings.seats,
            budget: settings.budget,
        };
        blocking(move || suggest(&runs, &seated)).await
    }
}
