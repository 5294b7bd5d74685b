//! Past runs under other rule values. Each keeps the seats that it had, and goes through the count
//! that gave its verdict.

use std::collections::{HashMap, hash_map::Entry};

use itertools::Itertools;
use ledger::{Reader, RunFilter, RunRow};
use rules::{
    Digest,
    scoreboard::Truth,
    settings::{Policy, Settings},
    verdict::Verdict,
};

use crate::Result;

const RUNS_PER_READ: usize = 100;

pub(super) async fn latest(
    view: &mut Reader,
    repo: Option<&str>,
    limit: u32,
) -> Result<Vec<RunRow>> {
    let repo = view.narrow_to(repo).await?;
    Ok(view
        .runs(
            &RunFilter {
                repo: repo.map(str::to_owned),
                ..RunFilter::default()
            },
            limit,
        )
        .await?)
}

/// One labelled run for each content, from among the latest `limit`.
pub(super) async fn labelled(
    view: &mut Reader,
    repo: Option<&str>,
    limit: u32,
) -> Result<Vec<(RunRow, Truth)>> {
    let repo = view.narrow_to(repo).await?;
    let labelled = view.truths(repo, limit).await?;
    Ok(labelled
        .into_iter()
        .unique_by(|(run, _)| (run.subject.repo.clone(), run.subject.content))
        .collect())
}

/// The first of `runs` that has a verdict, for each content of each change.
pub(super) fn distinct(runs: impl IntoIterator<Item = RunRow>) -> Vec<RunRow> {
    let finished = runs.into_iter().filter(|run| run.verdict.is_some());
    finished
        .unique_by(|run| {
            (
                run.subject.repo.clone(),
                run.subject.change.clone(),
                run.subject.content,
            )
        })
        .collect()
}

/// The verdict of each run under each of `settings`. It is absent where it would need calls that
/// were never made.
pub(super) async fn verdicts<const N: usize>(
    view: &mut Reader,
    runs: &[RunRow],
    settings: [&Settings; N],
) -> Result<Vec<[Option<Verdict>; N]>> {
    let (mut policies, mut verdicts) = (settings.map(RecountPolicies::new), Vec::new());
    for runs in runs.chunks(RUNS_PER_READ) {
        let transcripts = view
            .transcripts(&runs.iter().map(|run| run.id).collect_vec())
            .await?;
        for run in runs {
            let mut recounted = [const { None }; N];
            if let Some((case, transcript)) = transcripts.get(&run.id) {
                for (verdict, policies) in recounted.iter_mut().zip(&mut policies) {
                    *verdict =
                        rules::count::recount(case, policies.of(view, run).await?, transcript);
                }
            }
            verdicts.push(recounted);
        }
    }
    Ok(verdicts)
}

/// The seats that a run had, with the rule that `settings` give its repository.
pub(super) struct RecountPolicies<'a> {
    settings: &'a Settings,
    known: HashMap<(Digest, String), Policy>,
}

impl<'a> RecountPolicies<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            known: HashMap::new(),
        }
    }

    pub async fn of(&mut self, view: &mut Reader, run: &RunRow) -> Result<&Policy> {
        Ok(
            match self.known.entry((run.policy, run.subject.repo.to_string())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => {
                    let then = view.policy(run.policy).await?;
                    let seated = Settings {
                        seats: then.seats.clone(),
                        ..self.settings.clone()
                    };
                    unknown.insert(Policy {
                        rule: seated.rule_for(Some(&run.subject.repo)),
                        ..then
                    })
                }
            },
        )
    }
}
