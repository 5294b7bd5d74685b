//! What keeps Empanel from its work on a forge, for the dashboard to show until it is mended.

use forge::ForgeError;
use itertools::Itertools;
use jiff::Timestamp;
use rules::{
    people::Role,
    pull::{Problem, Trouble},
};

use super::{Done, Pulls};
use crate::{
    Actor, Error, Result,
    queue::{Again, tasks},
    stored,
};

/// A forge that fails less often in a row than this has only stumbled.
const OUTAGE_TIMES: u32 = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForgeProblem {
    pub repo: String,
    /// The pull request, unless it is the whole repository's.
    pub number: Option<u64>,
    pub trouble: Trouble,
    pub detail: String,
    pub remedy: String,
    pub since: Timestamp,
}

impl Pulls {
    /// The most pressing first.
    pub async fn problems(&self, actor: &Actor) -> Result<Vec<ForgeProblem>> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let mut standing = view.problems().await?;
        standing.retain(|one| one.problem.trouble != Trouble::Down || one.times >= OUTAGE_TIMES);
        if standing.is_empty() {
            return Ok(Vec::new());
        }
        let settings = stored::latest_settings(&mut view).await?.settings;
        let problems = standing.into_iter().filter_map(|one| {
            let Problem { trouble, detail } = one.problem;
            Some(ForgeProblem {
                remedy: trouble.remedy(settings.hosted(&one.repo)?.1),
                repo: one.repo,
                number: one.number,
                trouble,
                detail,
                since: one.since,
            })
        });
        Ok(problems
            .sorted_by_key(|one| (one.trouble, one.number.is_some(), one.since))
            .collect())
    }

    /// Ends every wait for a forge, for someone who has just mended something.
    pub async fn try_again(&self, actor: &Actor) -> Result<()> {
        let mut tx = self.access.write(actor, Role::Operator).await?;
        for repo in stored::latest_settings(&mut tx).await?.settings.watched() {
            tasks::look_afresh(&mut tx, &repo.name).await?;
        }
        self.queue.commit(tx).await
    }

    /// Keeps what went wrong with a repository's poll or a pull request's sync, or forgets it.
    pub(super) async fn keeping_track(
        &self,
        repo: &str,
        number: Option<u64>,
        result: Result<Done>,
    ) -> Result<Again> {
        let problem = match &result {
            Ok(done) => done.problem.clone(),
            Err(Error::Ledger(_)) => return result.map(|done| done.again),
            Err(error) => problem_in(error),
        };
        if let Some(problem) = &problem {
            self.note_problem(repo, number, problem).await?;
        } else if self.ledger.read().await?.has_problem(repo, number).await? {
            let mut tx = self.ledger.write().await?;
            tx.forget_problem(repo, number).await?;
            if number.is_none() {
                tasks::look_afresh(&mut tx, repo).await?;
            }
            self.queue.commit(tx).await?;
        }
        result.map(|done| done.again)
    }

    pub(crate) async fn note_problem(
        &self,
        repo: &str,
        number: Option<u64>,
        problem: &Problem,
    ) -> Result<()> {
        let mut tx = self.ledger.write().await?;
        tx.note_problem(repo, number, problem).await?;
        Ok(tx.commit().await?)
    }
}

fn problem_in(error: &Error) -> Option<Problem> {
    Some(match error {
        Error::Forge(error) if *error == ForgeError::no_files() => return None,
        Error::Forge(error @ ForgeError::Refused(_)) => Trouble::Refused.with(error),
        Error::Forge(error @ ForgeError::NotFound(_)) => Trouble::NotFound.with(error),
        Error::Forge(error @ ForgeError::Unavailable { .. }) => Trouble::Down.with(error),
        Error::MissingKey(_) => Trouble::NoCredential.with(error),
        _ => Trouble::Fault.with(error),
    })
}
