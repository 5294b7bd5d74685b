//! Replay: recorded runs again, free under other rule values, or live under other seats or prompts.

use std::collections::HashMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use ledger::{RunFilter, Texts};
use panel::Prompts;
use rules::{RunId, Settings, VerdictKind, diff::Diff, people::Role, replay::Errors, scoreboard::Truth};
use serde::Serialize;

use super::CASES_REPO;
use crate::{Actor, Error, Gate, Result, Submission, recount};

const LIVE_AT_ONCE: usize = 4;

#[derive(Debug, Clone, Serialize)]
pub struct Replayed {
    /// Absent for an imported case that has never been reviewed.
    pub run: Option<RunId>,
    pub title: String,
    pub truth: Option<Truth>,
    pub before: Option<VerdictKind>,
    /// Absent if it would need more calls.
    pub after: Option<VerdictKind>,
}

#[derive(Debug, Serialize)]
pub struct Replay {
    /// Both are of the labelled runs that have a verdict both before and after.
    pub before: Errors,
    pub after: Errors,
    /// Of the cases that have no verdict from before.
    pub new_cases: Errors,
    pub is_regression: bool,
    pub runs: Vec<Replayed>,
}

/// Something with a known answer, ready to be reviewed again.
pub struct Specimen {
    known: Replayed,
    submission: Submission,
}

impl Replay {
    fn of(runs: Vec<Replayed>) -> Self {
        let labelled = || runs.iter().filter_map(|run| Some((run.truth?, run.before, run.after)));
        let before = Errors::of(
            labelled()
                .filter(|(_, before, after)| before.and(*after).is_some())
                .map(|(truth, before, _)| (truth, before)),
        );
        let after =
            Errors::of(labelled().filter(|(_, before, _)| before.is_some()).map(|(truth, _, after)| (truth, after)));
        let new_cases =
            Errors::of(labelled().filter(|(_, before, _)| before.is_none()).map(|(truth, _, after)| (truth, after)));
        Self { is_regression: after.is_worse_than(&before), before, after, new_cases, runs }
    }
}

impl Gate {
    /// Recounts the latest `limit` runs, and every labelled one, under the rule of `settings`. No model is called.
    pub async fn replay(&self, actor: &Actor, settings: &Settings, repo: Option<&str>, limit: u32) -> Result<Replay> {
        actor.require(Role::Admin)?;
        let mut view = self.ledger.read().await?;
        let labelled = view.truths(repo, u32::MAX).await?;
        let truths: HashMap<_, _> = labelled.iter().map(|(run, truth)| (run.id, *truth)).collect();
        let latest = view.runs(&RunFilter { repo: repo.map(str::to_owned), ..RunFilter::default() }, limit).await?;
        let runs = recount::distinct(labelled.into_iter().map(|(run, _)| run).chain(latest));
        let verdicts = recount::verdicts(&mut view, &runs, [settings]).await?;
        let replayed = runs.into_iter().zip(verdicts).map(|(run, [after])| Replayed {
            run: Some(run.id),
            title: run.title.to_string(),
            truth: truths.get(&run.id).copied(),
            before: run.verdict,
            after: after.map(|verdict| verdict.kind()),
        });
        Ok(Replay::of(replayed.collect()))
    }

    /// The labelled runs whose diffs are kept, and the imported cases that are not among them.
    pub async fn specimens(&self, actor: &Actor, repo: Option<&str>, limit: u32) -> Result<Vec<Specimen>> {
        let mut cases = Vec::new();
        for case in self.cases(actor).await?.into_iter().filter(|_| repo.is_none_or(|repo| repo == CASES_REPO)) {
            cases.push((Diff::parse(case.case.diff.as_bytes())?.content, case));
        }
        let mut view = self.ledger.read().await?;
        let mut specimens = Vec::new();
        let labelled: Vec<_> = view
            .truths(repo, u32::MAX)
            .await?
            .into_iter()
            .unique_by(|(run, _)| (run.subject.repo.clone(), run.subject.content))
            .collect();
        for (run, truth) in labelled.into_iter().take(limit as usize) {
            let opened = view.opened(run.id, Texts::Load).await?;
            let Some(diff) = opened.diff.text.get() else { continue };
            cases.retain(|(content, _)| *content != run.subject.content);
            let known = Replayed {
                run: Some(run.id),
                title: run.title.to_string(),
                truth: Some(truth),
                before: run.verdict,
                after: None,
            };
            let submission = Submission {
                repo: run.subject.repo,
                diff: diff.into(),
                background: opened.background,
                ..Submission::default()
            };
            specimens.push(Specimen { known, submission });
        }
        specimens.extend(cases.iter().map(|(_, case)| Specimen {
            known: Replayed {
                run: None,
                title: case.name.clone(),
                truth: Some(case.case.truth()),
                before: None,
                after: None,
            },
            submission: case.submission(),
        }));
        specimens.truncate(limit as usize);
        Ok(specimens)
    }

    /// Reviews each afresh in a ledger that is thrown away, so that nothing is reused and nothing is recorded here.
    pub async fn replay_live(
        &self,
        specimens: Vec<Specimen>,
        settings: &Settings,
        prompts: Prompts,
        done: &(dyn Fn(&Replayed) + Sync),
    ) -> Result<Replay> {
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let scratch = &Self { prompts: prompts.into(), ..Self::open(folder.path(), self.secrets.clone()).await? };
        let reviews = specimens.into_iter().enumerate().map(|(index, Specimen { known, submission })| async move {
            // Each has a repository of its own, or one's blocking finding would follow its line into another.
            let alone = Settings { rule: Default::default(), repos: Vec::new(), ..settings.clone() }
                .with_rule(None, &settings.rule_for(Some(&submission.repo)));
            let report =
                scratch.review(Submission { repo: index.to_string(), ..submission }, Some(alone), &|_| {}).await?;
            let replayed = Replayed { after: report.verdict, ..known };
            done(&replayed);
            Ok::<_, Error>(replayed)
        });
        let runs = stream::iter(reviews).buffered(LIVE_AT_ONCE).try_collect().await;
        scratch.close().await;
        Ok(Replay::of(runs?))
    }
}

impl Specimen {
    pub fn submission(&self) -> &Submission {
        &self.submission
    }
}
