//! Who may give each command, what it does, and what Empanel says to it.

use forge::{
    Edits,
    command::{Command, Written},
    publish::escape,
};
use itertools::Itertools;
use ledger::{CommandState, Event, NewJob, PullQuestion, RunRow, Task, Tx};
use rules::{
    counted,
    limits::REASON_CHARS,
    people::{Account, Appeal, Decision},
    pull::MergeWait,
    report::Report,
    settings::Mode,
};

use super::{PullSync, plan::is_of};
use crate::{
    Actor, DecisionRequest, Error, FindingRuling, Result,
    access::{may_decide, require_decider, why_closed},
    decisions::{record_appeal, record_decision, record_ruling, request_retry},
    queue::tasks,
    stored,
};

const MOST_QUESTIONS: i64 = 10;
pub(super) const WRITTEN_TOO_EARLY: &str = "That was written before the verdict on the latest push was shown. Read that verdict, and write it again.";

/// Whoever wrote a command.
pub(super) struct Commander {
    /// As the ledger records someone who may have no account.
    pub name: String,
    pub can_write: bool,
    pub is_contributor: bool,
    pub account: Option<Account>,
}

impl Commander {
    fn is_a_stranger(&self) -> bool {
        !self.may_appeal() && !self.may_ask()
    }

    /// There is one appeal for each content, so a passer-by may not use it up.
    fn may_appeal(&self) -> bool {
        self.is_contributor || self.account.is_some()
    }

    fn may_ask(&self) -> bool {
        self.is_contributor || self.can_write
    }

    fn may_merge(&self, mode: Mode) -> bool {
        self.can_write && (mode == Mode::Gate || !self.is_contributor)
    }
}

/// One command, on its way through one transaction.
struct HeardCommand<'a> {
    sync: &'a PullSync<'a>,
    tx: Tx,
    written: &'a Written,
    by: &'a Commander,
    /// The run of the pull request's present head.
    run: RunRow,
}

impl PullSync<'_> {
    /// Carries out `written` or refuses it, and records what is to be replied. `before` is its state
    /// if it has been waiting.
    pub(super) async fn obey(
        &self,
        written: &Written,
        by: &Commander,
        run: &RunRow,
        before: Option<&CommandState>,
    ) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
        let run = stored::run(&mut tx, run.id).await?;
        let mut order = HeardCommand {
            sync: self,
            tx,
            written,
            by,
            run,
        };
        let state = match order.carry_out(before).await {
            Ok(state) => state,
            Err(refusal @ (Error::Conflict(_) | Error::Forbidden(_) | Error::Invalid { .. })) => {
                not_done(&escape::text(&refusal.to_string()))
            }
            Err(error) => return Err(error),
        };
        order.tx.set_command(self.key, &written.key, &state).await?;
        self.pulls.queue.commit(order.tx).await
    }
}

pub(super) fn not_done(why: &str) -> CommandState {
    CommandState::AwaitsReply(format!("Not done. {why}"))
}

fn refuse(why: &str) -> Result<CommandState> {
    Ok(not_done(why))
}

fn reply(words: impl Into<String>) -> Result<CommandState> {
    Ok(CommandState::AwaitsReply(words.into()))
}

impl HeardCommand<'_> {
    async fn carry_out(&mut self, before: Option<&CommandState>) -> Result<CommandState> {
        let written = self.written;
        let is_heard =
            self.mode() != Mode::Observe || matches!(written.command, Command::Appeal(_));
        if self.by.is_a_stranger() || !is_heard {
            return Ok(CommandState::Done);
        }
        let lets_something_in = matches!(written.command, Command::Merge | Command::Decide(..));
        match written.edits {
            Edits::Some => {
                return refuse(
                    "That comment has been edited, and anyone who can write may edit one. Write a new comment.",
                );
            }
            Edits::Unknown if lets_something_in => {
                return refuse(
                    "The forge does not show whether that has been edited. Write it in a new comment.",
                );
            }
            Edits::None | Edits::Unknown => {}
        }
        match &written.command {
            Command::Appeal(reason) => self.appeal(reason, before).await,
            Command::Ask(question) => self.ask(question).await,
            Command::Retry => self.retry().await,
            Command::Merge => self.merge().await,
            Command::Decide(decision, reason) => self.decide(*decision, reason).await,
            Command::Help => reply(self.help().await?),
            Command::Unknown => refuse(&format!("That is no command. {}", self.help().await?)),
        }
    }

    fn mode(&self) -> Mode {
        self.sync.watched.repo.mode
    }

    async fn report(&mut self) -> Result<Report> {
        stored::report(&mut self.tx, &self.run).await
    }

    /// The run that the comment showed when the command was written. Returns None if that is not of
    /// the present head.
    async fn shown_run(&mut self) -> Result<Option<RunRow>> {
        let Some(shown) = self.tx.shown_run(self.sync.key).await? else {
            return Ok(None);
        };
        let shown = stored::run(&mut self.tx, shown).await?;
        let is_of_this_head = shown
            .pull
            .as_ref()
            .is_some_and(|then| is_of(then, self.sync.pull));
        Ok((is_of_this_head && shown.subject == self.run.subject).then_some(shown))
    }

    async fn appeal(
        &mut self,
        reason: &str,
        before: Option<&CommandState>,
    ) -> Result<CommandState> {
        let content = self.run.subject.content;
        if !self.by.may_appeal() {
            return refuse("Only a contributor, or someone with an Empanel account, can appeal.");
        }
        if reason.is_empty() {
            return refuse("An appeal needs a reason: `/empanel appeal REASON`.");
        }
        if before.is_some_and(|before| *before != CommandState::AwaitsVerdict(content)) {
            return refuse(
                "A later push made this appeal void. Appeal again if that push is blocked or held.",
            );
        }
        if !self.run.is_finished() {
            return Ok(CommandState::AwaitsVerdict(content));
        }
        let report = self.report().await?;
        let about = self
            .written
            .finding_in(&report)
            .map(|(_, finding)| format!("About {}, in {}: ", finding.id, finding.location()));
        let reason: String = (about.unwrap_or_default() + reason)
            .chars()
            .take(REASON_CHARS)
            .collect();
        let appeal = Appeal {
            by: self.by.name.clone(),
            reason: reason.into(),
        };
        record_appeal(&mut self.tx, None, &self.run, appeal).await?;
        reply("Appealed. It waits in the inbox for an operator who is not one of its authors.")
    }

    async fn ask(&mut self, words: &str) -> Result<CommandState> {
        let pull = self.sync.key;
        if !self.by.may_ask() {
            return refuse(
                "Only a contributor, or someone who can write to the repository, can ask.",
            );
        }
        if words.is_empty() {
            return refuse("Give the question: `/empanel ask QUESTION`.");
        }
        if self.tx.questions_asked(pull).await? >= MOST_QUESTIONS {
            return refuse(&format!(
                "A pull request gets {MOST_QUESTIONS} questions, and this one has had them."
            ));
        }
        if self.run.verdict.is_none() {
            return refuse("This push has no verdict yet. Ask again once it has.");
        }
        let report = self.report().await?;
        let question = PullQuestion {
            pull: pull.clone(),
            command: self.written.key.clone(),
            run: self.run.id,
            words: words.chars().take(REASON_CHARS).collect(),
            finding: self.written.finding_in(&report).map(|(index, _)| index),
        };
        let lane = format!("questions/{}", pull.repo.folded());
        self.tx
            .enqueue(NewJob::now(Task::Answer(question), lane))
            .await?;
        Ok(CommandState::AwaitsAnswer)
    }

    async fn retry(&mut self) -> Result<CommandState> {
        if !self.by.may_ask() {
            return refuse(
                "Only a contributor, or someone who can write to the repository, can have it tried again.",
            );
        }
        if !self.report().await?.is_worth_retrying() {
            return refuse(
                "No failed call holds this push, and trying again buys no new votes. `/empanel help` lists what you can do.",
            );
        }
        request_retry(&mut self.tx, &self.run).await?;
        reply("Trying again, with only the calls that failed.")
    }

    async fn merge(&mut self) -> Result<CommandState> {
        if !self.by.can_write {
            return refuse("The forge does not show that you can write to this repository.");
        }
        if self.shown_run().await?.is_none() || !self.report().await?.may_merge() {
            return refuse(
                "The latest push has not passed. Write `/empanel merge` again once Empanel's comment says that it has.",
            );
        }
        let needs_letting_in = self.run.merge_wait.is_some_and(MergeWait::needs_letting_in);
        if !self.by.may_merge(self.mode()) {
            return match self.run.merge_wait {
                _ if needs_letting_in => {
                    refuse("You had a hand in this change, so someone else must let it in.")
                }
                Some(wait) => refuse(&format!(
                    "It waits because {}. {}",
                    wait.reason(),
                    wait.remedy()
                )),
                None => reply("It has passed, and Empanel merges it by itself."),
            };
        }
        let event = Event::LetIn {
            by: self.by.name.clone(),
            reason: "/empanel merge".into(),
        };
        self.tx.append(Some(self.run.id), None, event).await?;
        tasks::republish(&mut self.tx, &self.run).await?;
        // A merge queue may have dropped it.
        self.sync.pulls.merging.lock().await.remove(&self.run.id);
        reply(format!(
            "Empanel merges `{:.8}` once nothing else holds it. Its comment names anything that does.",
            self.sync.pull.head
        ))
    }

    async fn decide(&mut self, decision: Decision, reason: &str) -> Result<CommandState> {
        let Some(account) = self.by.account.clone() else {
            return refuse(
                "Only an operator decides, and no Empanel account has your identity on this forge.",
            );
        };
        let actor = Actor::Person(account);
        require_decider(&mut self.tx, &actor, &self.run).await?;
        if !self.sync.watched.host.decide_on_forge {
            return refuse(&format!(
                "Deciding on the forge is turned off. Use {}.",
                self.decision_form()
            ));
        }
        let Some(shown) = self.shown_run().await? else {
            return refuse(WRITTEN_TOO_EARLY);
        };
        if reason.is_empty() {
            return refuse(&format!(
                "A decision needs a reason: `/empanel {decision} REASON`."
            ));
        }
        let report = stored::report(&mut self.tx, &shown).await?;
        let done = decision.past_tense();
        // Even in a thread that names no finding, whose mark anyone who can write may have removed.
        if self.written.is_in_a_thread {
            let Some((_, finding)) = self.written.finding_in(&report) else {
                return refuse(
                    "This thread is of no open finding. To decide the whole push, write that in the conversation.",
                );
            };
            let ruling = FindingRuling {
                id: finding.id.clone(),
                decision,
            };
            return match record_ruling(&mut self.tx, &actor, &shown, &ruling, reason).await? {
                0 => reply(format!(
                    "You have {done} that finding, which decides this push."
                )),
                left => reply(format!(
                    "You have {done} that finding. The push is still stopped by {}.",
                    counted(left, "other")
                )),
            };
        }
        let request = DecisionRequest {
            decision,
            reason: reason.to_owned(),
            findings: Vec::new(),
        };
        record_decision(&mut self.tx, &actor, &shown, &request).await?;
        reply(format!("You have {done} this push."))
    }

    fn decision_form(&self) -> String {
        match self
            .sync
            .watched
            .stored
            .settings
            .server
            .link_to(self.run.id)
        {
            Some(link) => format!("[the decision form]({link}#decide)"),
            None => format!("the decision form of run {} in the dashboard", self.run.id),
        }
    }

    /// What this person can do now.
    async fn help(&mut self) -> Result<String> {
        let report = self.report().await?;
        let is_open = why_closed(&mut self.tx, &self.run).await?.is_none();
        let may_decide = match self.by.account.clone() {
            Some(account) => {
                is_open && may_decide(&mut self.tx, &Actor::Person(account), &self.run).await?
            }
            None => false,
        };
        let decides_here = may_decide && self.sync.watched.host.decide_on_forge;
        let has_open_finding = report
            .findings
            .iter()
            .any(|finding| finding.status.is_open());
        let form = format!("Decide it in {}.", self.decision_form());
        let by = self.by;
        let offers = [
            (
                by.may_appeal() && is_open && !report.appealed,
                "`/empanel appeal REASON` asks an operator to decide.",
            ),
            (
                by.may_ask(),
                "`/empanel ask QUESTION` has one of the models answer.",
            ),
            (
                by.may_ask() && report.is_worth_retrying(),
                "`/empanel retry` makes again the calls that failed.",
            ),
            (
                by.may_merge(self.mode()) && report.may_merge(),
                "`/empanel merge` has Empanel merge this push.",
            ),
            (
                decides_here && has_open_finding,
                "`/empanel overturn REASON` says that the findings are false, and `/empanel accept REASON` takes their risk.",
            ),
            (
                decides_here && !has_open_finding,
                "`/empanel approve REASON` lets this push in.",
            ),
            (decides_here, "`/empanel deny REASON` keeps it out."),
            (may_decide && !decides_here, &form),
        ];
        let offers = offers
            .iter()
            .filter(|(is_offered, _)| *is_offered)
            .map(|(_, offer)| format!("\n- {offer}"))
            .join("");
        Ok(if offers.is_empty() {
            "There is nothing for you to do now.".to_owned()
        } else {
            format!("Now you can do this:\n{offers}")
        })
    }
}
