//! What drafted settings would have done to past runs, through the same count that gave their
//! verdicts.

use ledger::{Reader, RunFilter, RunRow};
use rules::{VerdictKind, people::Role, settings::Settings};

use super::recount;
use crate::{Actor, Result, Study};

/// The preview follows a slider, so it looks at recent runs only.
const RUNS: u32 = 300;

#[derive(Debug, Default)]
pub struct Preview {
    /// Present if the runs are those of a backtest.
    pub backtest: Option<i64>,
    pub recounted: usize,
    pub flips: Vec<Flip>,
    /// Runs whose new verdict depends on calls that were never made. It is not guessed.
    pub undecided: Vec<RunRow>,
}

#[derive(Debug)]
pub struct Flip {
    pub run: RunRow,
    pub from: VerdictKind,
    pub to: rules::verdict::Verdict,
}

impl Study {
    /// Recounts the runs of one `backtest`, or else the latest live runs. With no live run, it takes the latest backtest.
    ///
    /// Each run keeps the seats that it had, and takes the drafted rule.
    pub async fn preview(
        &self,
        actor: &Actor,
        draft: &Settings,
        repo: Option<&str>,
        backtest: Option<i64>,
    ) -> Result<Preview> {
        let mut view = self.access.read(actor, Role::Admin).await?;
        draft.validate_draft()?;
        let (backtest, runs) = runs_to_recount(&mut view, repo, backtest).await?;
        let runs = recount::distinct(runs);
        let verdicts = recount::verdicts(&mut view, &runs, [draft]).await?;
        let mut preview = Preview {
            backtest,
            recounted: runs.len(),
            ..Preview::default()
        };
        for (run, [drafted]) in runs.into_iter().zip(verdicts) {
            match (run.verdict, drafted) {
                (Some(from), Some(to)) if to.kind() == from => {}
                (Some(from), Some(to)) => preview.flips.push(Flip { run, from, to }),
                _ => preview.undecided.push(run),
            }
        }
        Ok(preview)
    }
}

/// The runs, with the backtest that they are from, if they are. Two backtests may have other panels, and are never mixed.
async fn runs_to_recount(
    view: &mut Reader,
    repo: Option<&str>,
    wanted: Option<i64>,
) -> Result<(Option<i64>, Vec<RunRow>)> {
    if let Some(repo) = repo {
        view.confine_to_covered(repo).await?;
    }
    if wanted.is_none() {
        let live = view
            .runs(
                &RunFilter {
                    is_live: true,
                    ..RunFilter::default()
                },
                RUNS,
            )
            .await?;
        if !live.is_empty() {
            return Ok((None, live));
        }
    }
    let latest = view.backtests(wanted, 1).await?.pop();
    let Some((id, entry)) = latest.filter(|(id, _)| wanted.is_none_or(|wanted| wanted == *id))
    else {
        return Ok((None, Vec::new()));
    };
    Ok((Some(id), view.runs_of(&entry.body).await?))
}
