//! Whether a run is open to a decision, and who may make it.

use ledger::{Reader, RunRow, Texts};
use rules::{
    FindingId, RunId, Status, VerdictKind,
    people::{Identity, Role},
    pull::{MergeWait, PullKey},
    verdict::{Ruling, Verdict},
};

use super::repos::is_approver;
use crate::{Actor, Error, Result, stored};

/// Whether someone may decide a run now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Eligibility {
    May,
    /// There is something to decide, and it is for these people to.
    MayNot {
        why: String,
        others: Vec<String>,
        /// Operators who lack only an identity on the pull request's forge.
        unlinked: Vec<String>,
    },
    /// There is nothing to decide.
    Closed(String),
}

impl Eligibility {
    pub(crate) async fn of(view: &mut Reader, actor: &Actor, run: &RunRow) -> Result<Self> {
        if let Some(reason) = why_closed(view, run).await? {
            return Ok(Self::Closed(reason));
        }
        let Some(why) = why_not(view, actor, run).await? else {
            return Ok(Self::May);
        };
        let contributors = view.contributors(run).await?;
        let (mut others, mut unlinked) = (Vec::new(), Vec::new());
        let settings = stored::settings_in(view).await?;
        for account in view.accounts().await? {
            if is_approver(&settings, &account, &run.subject.repo)
                && account.among(&contributors).is_none()
            {
                let list = if account.unknown_on(&contributors).is_none() {
                    &mut others
                } else {
                    &mut unlinked
                };
                list.push(account.name);
            }
        }
        Ok(Self::MayNot {
            why,
            others,
            unlinked,
        })
    }
}

pub(crate) async fn require_decider(view: &mut Reader, actor: &Actor, run: &RunRow) -> Result<()> {
    why_not(view, actor, run)
        .await?
        .map_or(Ok(()), |refusal| Err(Error::Forbidden(refusal)))
}

/// An author may admit a defect. Only someone else may say that what stopped their change is false.
pub(crate) async fn require_impartial_labeller(
    view: &mut Reader,
    actor: &Actor,
    run: &RunRow,
    rulings: &[Ruling],
) -> Result<()> {
    let was_stopped = rulings
        .iter()
        .any(|ruling| ruling.status.is_open() || ruling.status == Status::Fixed);
    let contributors = view.contributors_to_content(run, rulings).await?;
    match actor
        .account()
        .and_then(|account| account.among(&contributors))
    {
        Some(own) if was_stopped => Err(Error::Forbidden(format!(
            "You contributed to this change as {}, so only someone else can label it clean or its findings false.",
            own.label()
        ))),
        _ => Ok(()),
    }
}

/// Whether the person with this identity on a forge had a hand in the change, under any name.
pub(crate) async fn is_contributor(
    view: &mut Reader,
    identity: &Identity,
    run: &RunRow,
) -> Result<bool> {
    let contributors = contributors(view, run).await?;
    let account = view.holder_of(identity).await?;
    Ok(contributors.contains(identity)
        || account.is_some_and(|account| account.among(&contributors).is_some()))
}

pub(crate) async fn why_closed(view: &mut Reader, run: &RunRow) -> Result<Option<String>> {
    let latest = stored::run(view, run.latest_run).await?;
    let is_current =
        latest.id == run.id || obstacles(view, latest.id).await? == obstacles(view, run.id).await?;
    let waits_to_be_let_in =
        latest.id == run.id && run.merge_wait.is_some_and(MergeWait::needs_letting_in);
    Ok(Some(match (run.verdict, run.decision) {
        _ if run.is_backtest => {
            "This is a backtest of a past commit, so there is nothing to decide.".to_owned()
        }
        (None, _) => "This run has no verdict.".to_owned(),
        (_, Some(decision)) => format!(
            "This content was already {}, and a decision is final.",
            decision.past_tense()
        ),
        (Some(VerdictKind::Merge), _) if !waits_to_be_let_in => {
            "This run was neither blocked nor held.".to_owned()
        }
        _ if run.has_ended => "Its pull request is no longer open.".to_owned(),
        _ if latest.subject != run.subject || latest.hearing() != run.hearing() => {
            format!("The change has moved on to run {}.", latest.id)
        }
        // The decision would hold for the content, and so for a verdict that nobody has looked at.
        _ if !is_current => format!(
            "This content has been submitted again as run {}.",
            latest.id
        ),
        _ => return Ok(None),
    }))
}

/// The verdict with its reasons, and the findings that stand in the way.
async fn obstacles(view: &mut Reader, run: RunId) -> Result<Option<(Verdict, Vec<FindingId>)>> {
    let concluded = view.concluded(run, Texts::Omit).await?;
    Ok(concluded.map(|entry| {
        let outcome = entry.body.outcome;
        let open = outcome
            .rulings
            .iter()
            .filter(|ruling| ruling.status.is_open());
        (
            outcome.verdict,
            open.map(|ruling| ruling.finding.id).collect(),
        )
    }))
}

/// Someone whom a webhook has named, and no sync has yet weighed, counts until it does.
async fn contributors(view: &mut Reader, run: &RunRow) -> Result<Vec<Identity>> {
    let mut contributors = view.contributors(run).await?;
    if let Some(pull) = &run.pull {
        let key = PullKey::new(&run.subject.repo, pull.number);
        contributors.extend(
            view.pushers(&key)
                .await?
                .into_iter()
                .map(|(_, pusher)| pusher),
        );
    }
    Ok(contributors)
}

pub(crate) async fn may_decide(view: &mut Reader, actor: &Actor, run: &RunRow) -> Result<bool> {
    Ok(why_not(view, actor, run).await?.is_none())
}

/// An approval outlasts a push only if whoever gave it could give it again.
pub(crate) async fn approval_lasts(view: &mut Reader, by: &str, run: &RunRow) -> Result<bool> {
    match view.account(by).await? {
        Some(account) => may_decide(view, &Actor::Person(account), run).await,
        None => Ok(false),
    }
}

async fn why_not(view: &mut Reader, actor: &Actor, run: &RunRow) -> Result<Option<String>> {
    // The account is read again, since its role or emails may have changed since the request was
    // let in.
    let account = match actor {
        Actor::Person(account) => view
            .account(&account.name)
            .await?
            .filter(|account| !account.disabled),
        Actor::Token(_) | Actor::Local => None,
    };
    let Some(account) = account else {
        return Ok(Some(
            "Only a signed-in person decides, never a token.".to_owned(),
        ));
    };
    let contributors = contributors(view, run).await?;
    if let Some(own) = account.among(&contributors) {
        return Ok(Some(format!(
            "You contributed to this change as {}, so someone else must decide.",
            own.label()
        )));
    }
    if account.role < Role::Operator {
        return Ok(Some("Only an operator or an admin decides.".to_owned()));
    }
    if !is_approver(
        &stored::settings_in(view).await?,
        &account,
        &run.subject.repo,
    ) {
        return Ok(Some("Only this repository's approvers decide.".to_owned()));
    }
    Ok(account.unknown_on(&contributors).map(|host| {
        format!(
            "Your account has no identity on {host}, so nothing shows that you are not an author. \
             An admin can add one, and so can you if your account page offers it."
        )
    }))
}
