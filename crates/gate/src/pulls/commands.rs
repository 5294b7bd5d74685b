//! Reads the commands on a pull request, has each obeyed once, and replies.
//!
//! Invariant: a command's effect and its new state are written in one transaction.

use std::collections::HashMap;

use forge::{
    Review, User,
    command::{Command, Written},
    publish::{Publisher, escape},
};
use ledger::{CommandState, PullQuestion, RunRow};
use rules::{
    RunId,
    people::{Decision, Identity},
    settings::Mode,
    verdict::HoldCause,
};

use super::{
    PullSync, Pulls,
    obey::{Commander, WRITTEN_TOO_EARLY, not_done},
};
use crate::{
    Actor, DecisionRequest, Error, Result, access, decisions::record_decision, queue::tasks, stored,
};

/// More wait for the next sync, so that a flood of them delays no verdict.
const MOST_PER_SYNC: usize = 20;
/// How many earlier runs are searched for another diff of the same head.
const RUNS_SEARCHED: u32 = 200;

impl PullSync<'_> {
    /// `run` is the one of the pull request's present head.
    pub(super) async fn hear_commands(&self, run: RunId, publisher: &Publisher<'_>) -> Result<()> {
        let ledger = &self.pulls.ledger;
        let run = stored::run(&mut *ledger.read().await?, run).await?;
        let already_read = run.pull.as_ref().map_or(0, |pull| pull.last_comment);
        let mut commands = publisher.commands().await?;
        commands.retain(|written| written.conversation_id.is_none_or(|id| id > already_read));
        let states = ledger.read().await?.commands(self.key).await?;
        let is_due = |written: &&Written| match states.get(&written.key) {
            None => true,
            Some(CommandState::AwaitsVerdict(content)) => {
                run.is_finished() || *content != run.subject.content
            }
            Some(_) => false,
        };
        let mut due = commands.iter().filter(is_due);
        let mut writers = HashMap::new();
        for written in due.by_ref().take(MOST_PER_SYNC) {
            let commander = self.commander(&written.author, &run, &mut writers).await?;
            self.obey(written, &commander, &run, states.get(&written.key))
                .await?;
        }
        if due.next().is_some() {
            let mut tx = ledger.write().await?;
            tasks::sync(&mut tx, &self.key.repo, self.key.number).await?;
            self.pulls.queue.commit(tx).await?;
        }
        self.hear_approvals(&run, publisher).await?;
        self.send_replies(&commands, publisher).await
    }

    /// Refuses each decision that is still unread, since it was written under an earlier verdict.
    pub(super) async fn void_unread_decisions(&self) -> Result<()> {
        let publisher = Publisher::new(&*self.watched.forge, self.pull).await?;
        let commands = publisher.commands().await?;
        let mut tx = self.pulls.ledger.write().await?;
        let states = tx.commands(self.key).await?;
        let is_unread = |written: &&Written| {
            matches!(written.command, Command::Decide(..)) && !states.contains_key(&written.key)
        };
        for written in commands.iter().filter(is_unread) {
            let refusal = not_done(WRITTEN_TOO_EARLY);
            tx.set_command(self.key, &written.key, &refusal).await?;
            tasks::sync(&mut tx, &self.key.repo, self.key.number).await?;
        }
        self.pulls.queue.commit(tx).await
    }

    /// `writers` remembers who can write, since the forge is asked that.
    async fn commander(
        &self,
        user: &User,
        run: &RunRow,
        writers: &mut HashMap<u64, bool>,
    ) -> Result<Commander> {
        let can_write = match writers.get(&user.id) {
            Some(known) => *known,
            None => self.can_write(user).await?,
        };
        writers.insert(user.id, can_write);
        let identity = Identity::forge(self.watched.host.host(), user.id);
        let settings = &self.watched.stored.settings;
        let mut view = self.pulls.ledger.read().await?;
        let account = view.holder_of(&identity).await?;
        Ok(Commander {
            name: format!("{} on {}", user.login, self.watched.host.name),
            can_write,
            is_contributor: access::is_contributor(&mut view, &identity, run).await?,
            account: account.filter(|account| {
                !account.disabled && access::account_reads(settings, account, &self.key.repo)
            }),
        })
    }

    /// Takes an eligible operator's approving review of the head as the approval of a hold. That is
    /// only for a review that is complete: an approval must not stand in for seats that were down.
    async fn hear_approvals(&self, run: &RunRow, publisher: &Publisher<'_>) -> Result<()> {
        if !self.watched.host.decide_on_forge || self.watched.repo.mode == Mode::Observe {
            return Ok(());
        }
        let report = stored::report_of(&self.pulls.ledger, run.id).await?;
        let has_open_finding = report
            .findings
            .iter()
            .any(|finding| finding.status.is_open());
        if report.hold_cause != Some(HoldCause::Review)
            || has_open_finding
            || report.decision.is_some()
        {
            return Ok(());
        }
        // A review names only its commit, which a retarget gives another diff.
        let earlier = self
            .pulls
            .ledger
            .read()
            .await?
            .revisions(run, RUNS_SEARCHED)
            .await?;
        let is_another_diff = |other: &RunRow| {
            let then = other
                .pull
                .as_ref()
                .filter(|then| then.head == self.pull.head);
            then.is_some_and(|then| {
                then.target != self.pull.target || other.subject.content != run.subject.content
            })
        };
        if earlier.iter().any(is_another_diff) {
            return Ok(());
        }
        let request = DecisionRequest {
            decision: Decision::Approve,
            reason: format!(
                "An approving review of {} on {}",
                self.pull.head, self.watched.host.name
            ),
            findings: Vec::new(),
        };
        for review in Review::standing(publisher.reviews().await?)
            .filter(|review| review.approves(&self.pull.head))
        {
            let mut tx = self.pulls.ledger.write().await?;
            let identity = Identity::forge(self.watched.host.host(), review.author.id);
            let Some(account) = tx.holder_of(&identity).await? else {
                continue;
            };
            let run = stored::run(&mut tx, run.id).await?;
            match record_decision(&mut tx, &Actor::Person(account), &run, &request).await {
                Ok(()) => return self.pulls.queue.commit(tx).await,
                Err(Error::Forbidden(_) | Error::Conflict(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn send_replies(&self, commands: &[Written], publisher: &Publisher<'_>) -> Result<()> {
        let states = self.pulls.ledger.read().await?.commands(self.key).await?;
        for written in commands {
            let Some(CommandState::AwaitsReply(reply)) = states.get(&written.key) else {
                continue;
            };
            if self.watched.repo.mode != Mode::Observe {
                match publisher.reply(written, reply).await {
                    // As in a locked conversation. It must not keep the status from being set.
                    Err(refusal) if refusal.is_refusal() => {
                        tracing::warn!(%refusal, "a command could not be answered")
                    }
                    sent => sent?,
                }
            }
            let mut tx = self.pulls.ledger.write().await?;
            tx.set_command(self.key, &written.key, &CommandState::Done)
                .await?;
            tx.commit().await?;
        }
        Ok(())
    }
}

impl Pulls {
    /// Has a voter answer a [`Command::Ask`], and leaves the answer for a sync to post.
    pub(crate) async fn answer(&self, question: &PullQuestion) -> Result<()> {
        let PullQuestion { pull, command, .. } = question;
        let states = self.ledger.read().await?.commands(pull).await?;
        if states.get(command) != Some(&CommandState::AwaitsAnswer) {
            return Ok(());
        }
        let reply = match self.reviews.answer(question).await? {
            Some((model, words)) => format!(
                "The model {} answers, and this changes no verdict: {}",
                escape::code(&model),
                escape::text(words.as_str())
            ),
            None => {
                "No model could answer. A seat may be down, or a budget spent. Ask again later."
                    .to_owned()
            }
        };
        let mut tx = self.ledger.write().await?;
        tx.set_command(pull, command, &CommandState::AwaitsReply(reply))
            .await?;
        tasks::sync(&mut tx, &pull.repo, pull.number).await?;
        self.queue.commit(tx).await
    }
}
