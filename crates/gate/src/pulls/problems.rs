//! What keeps Empanel from its work on a forge, for the dashboard to show until it is mended.

use forge::ForgeError;
use itertools::Itertools;
use rules::{
    people::Role,
    pull::{Problem, Trouble},
};

use super::{Done, Pulls};
use crate::{
    Actor, Error, ForgeProblem, Result, access, alarms,
    queue::{Again, tasks},
    stored,
};

impl Pulls {
    /// The most pressing first.
    pub async fn problems(&self, actor: &Actor) -> Result<Vec<ForgeProblem>> {
        actor.require(Role::Service)?;
        // A confined reading would hide each pattern, and each repository that has had no run.
        let mut view = self.ledger.read().await?;
        let settings = stored::settings_in(&mut view).await?;
        let mut problems = alarms::forge_problems(&mut view, &settings).await?;
        problems.retain(|problem| access::may_read(&settings, actor, &problem.repo));
        Ok(problems)
    }

    /// Ends every wait for a forge, for someone who has just mended something.
    pub async fn try_again(&self, actor: &Actor) -> Result<()> {
        let mut tx = self.access.write(actor, Role::Operator).await?;
        let settings = stored::settings_in(&mut tx).await?;
        let troubled = tx
            .problems()
            .await?
            .into_iter()
            .map(|standing| standing.repo)
            .collect_vec();
        let troubled = troubled.iter().filter_map(|repo| settings.watched_as(repo));
        let named = settings.watched().map(|entry| entry.name.as_str());
        let repos = named.chain(troubled).unique().collect_vec();
        for repo in repos {
            tasks::look_afresh(&mut tx, repo).await?;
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
        alarms::announce(&mut tx).await?;
        self.queue.commit(tx).await
    }
}

fn problem_in(error: &Error) -> Option<Problem> {
    Some(match error {
        Error::Forge(ForgeError::NoFiles) => return None,
        Error::Forge(error @ ForgeError::Refused(_)) => Trouble::Refused.with(error),
        Error::Forge(error @ ForgeError::NotFound(_)) => Trouble::NotFound.with(error),
        Error::Forge(error @ ForgeError::Unavailable { .. }) => Trouble::Down.with(error),
        Error::MissingKey(_) => Trouble::NoCredential.with(error),
        _ => Trouble::Fault.with(error),
    })
}
