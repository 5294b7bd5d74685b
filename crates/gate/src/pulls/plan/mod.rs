//! What would bring the ledger and the forge into line with one pull request.
//!
//! Invariant: no I/O. A plan that needs more facts ends by asking for them, and is then made again.

#[cfg(test)]
mod tests;

use forge::{Pull, PullState, publish::Outdated};
use rules::{
    Digest, RunId,
    people::Identity,
    pull::{Ending, PullRevision},
    report::RunState,
    settings::Mode,
};

/// What the forge shows. The diff is read only when a plan asks.
pub(super) struct OnForge<'a> {
    pub pull: &'a Pull,

    pub content: Option<Digest>,
}

/// What the ledger knows.
pub(super) struct InLedger {
    pub mode: Mode,
    pub latest: Option<LatestRun>,
    /// Those whom webhooks have named, and who are not yet in the record, each with the number of
    /// its naming.
    pub pushers: Vec<(i64, Identity)>,
    /// It was seen while it was open, or a poll has found it newly merged.
    pub is_watched: bool,
}

pub(super) struct LatestRun {
    pub id: RunId,
    pub revision: PullRevision,
    pub content: Digest,
    pub state: RunState,
    /// The pull request has been closed since, or the change has a newer run.
    pub is_stale: bool,

    pub may_merge: bool,
    pub ending: Option<Ending>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    ReadDiff,
    OpenRun,
    RecordPushers(RunId),
    HearCommands(RunId),
    WeighMerge(RunId),
    SendStatus,
    Comment(RunId),
    /// Says at the top of the comment that its verdict is not the present head's.
    MarkOutdated(Outdated),
    LastComment(RunId),
    /// Done only under a green status, and after the checks in `merge`.
    Merge(RunId),
    /// With the ending, if that is news.
    Unwatch(Option<Ending>),
    RecordUnreviewedMerge(Ending),
    Poll,
}

pub(super) fn plan(shown: &OnForge, known: &InLedger) -> Vec<Action> {
    let (pull, latest) = (shown.pull, known.latest.as_ref());
    if !matches!(pull.state, PullState::Open | PullState::Draft) {
        return wind_up(pull, known);
    }
    let publishes = known.mode != Mode::Observe;
    let current = latest.filter(|run| !run.is_stale && is_of(&run.revision, pull));
    let mut actions = Vec::new();
    // The head may have a status that was earned against another branch, or by another pull
    // request. It is withdrawn first, since reading the diff can fail for a long time.
    let is_retargeted = latest
        .is_some_and(|run| run.revision.head == pull.head && run.revision.target != pull.target);
    let is_unreviewed = current.is_none() && (pull.state == PullState::Open || is_retargeted);
    if publishes && is_unreviewed && shown.content.is_none() {
        actions.push(Action::SendStatus);
    }
    let has_commented = publishes && latest.is_some();
    if pull.state == PullState::Draft {
        actions.extend(has_commented.then_some(Action::MarkOutdated(Outdated::Draft)));
        return actions;
    }
    let run = match (current, shown.content) {
        // A run that broke is not opened again until something changes, or it would break for ever.
        // It shows as pending.
        (Some(run), None) if run.revision.base == pull.base => run,
        // The same head can have another diff once the base has moved.
        (_, None) => {
            actions.push(Action::ReadDiff);
            return actions;
        }
        (Some(run), Some(content)) if run.content == content && run.state != RunState::Failed => {
            run
        }
        _ if has_commented => {
            return vec![
                Action::OpenRun,
                Action::SendStatus,
                Action::MarkOutdated(Outdated::Reviewing),
            ];
        }
        _ if publishes => return vec![Action::OpenRun, Action::SendStatus],
        _ => return vec![Action::OpenRun],
    };

    // A webhook can name a pusher after a poll has already found the push.
    if !known.pushers.is_empty() {
        actions.push(Action::RecordPushers(run.id));
    }
    actions.push(Action::HearCommands(run.id));
    if run.may_merge {
        actions.push(Action::WeighMerge(run.id));
    }
    if !publishes {
        return actions;
    }
    actions.push(Action::SendStatus);
    actions.push(match run.state {
        RunState::Done | RunState::Failed => Action::Comment(run.id),
        RunState::Queued | RunState::Running => Action::MarkOutdated(Outdated::Reviewing),
    });
    if run.may_merge {
        actions.push(Action::Merge(run.id));
    }
    actions
}

fn wind_up(pull: &Pull, known: &InLedger) -> Vec<Action> {
    match (&known.latest, &pull.state) {
        (Some(run), PullState::Merged { .. }) if known.mode != Mode::Observe => {
            vec![
                Action::Unwatch(new_ending(pull, run)),
                Action::LastComment(run.id),
            ]
        }
        (Some(run), _) => vec![Action::Unwatch(new_ending(pull, run))],
        (None, PullState::Merged { by }) if known.is_watched => {
            let by = by.as_ref().map(|user| user.login.clone());
            vec![
                Action::RecordUnreviewedMerge(Ending::Bypassed { by }),
                Action::Unwatch(None),
            ]
        }
        // It may have been merged long before Empanel came, and only a poll can tell.
        (None, PullState::Merged { .. }) => vec![Action::Unwatch(None), Action::Poll],
        (None, _) => vec![Action::Unwatch(None)],
    }
}

fn new_ending(pull: &Pull, run: &LatestRun) -> Option<Ending> {
    let ending = match pull.state.clone() {
        PullState::Merged { by } => {
            let by = by.map(|user| user.login);
            if run.may_merge && is_of(&run.revision, pull) {
                Ending::Merged { by }
            } else {
                Ending::Bypassed { by }
            }
        }
        _ => Ending::Closed,
    };
    // A closed one can be reopened and merged between two syncs.
    Some(ending).filter(|ending| {
        run.ending
            .as_ref()
            .is_none_or(|known| *known == Ending::Closed && known != ending)
    })
}

/// Whether `revision` is of this head, into this target.
pub(super) fn is_of(revision: &PullRevision, pull: &Pull) -> bool {
    revision.head == pull.head && revision.target == pull.target
}
