//! Who may read each repository, and who may decide in it.

use itertools::Itertools;
use ledger::Reader;
use rules::{
    people::{Account, Role},
    settings::Settings,
};

use crate::{Actor, Error, Result, stored};

pub(crate) fn account_reads(settings: &Settings, account: &Account, repo: &str) -> bool {
    account.role == Role::Admin || settings.lets_read(repo, &account.name)
}

/// Each entry that more accounts could read `after` than `before`, with those accounts. A change
/// of a team's members is not counted, since whoever makes one means just that.
pub(crate) fn new_readers(
    before: &Settings,
    after: &Settings,
    accounts: &[Account],
) -> Vec<(String, Vec<String>)> {
    let before = &Settings {
        teams: after.teams.clone(),
        ..before.clone()
    };
    let entries = before.repos.iter().chain(&after.repos);
    let admitted = entries.map(|entry| &entry.name).unique().map(|repo| {
        let is_new = |account: &&Account| {
            !account.disabled
                && account_reads(after, account, repo)
                && !account_reads(before, account, repo)
        };
        (
            repo.clone(),
            accounts
                .iter()
                .filter(is_new)
                .map(|account| account.name.clone())
                .collect_vec(),
        )
    });
    admitted.filter(|(_, names)| !names.is_empty()).collect()
}

pub(crate) fn may_read(settings: &Settings, actor: &Actor, repo: &str) -> bool {
    actor
        .account()
        .is_none_or(|account| account_reads(settings, account, repo))
}

/// Whether the account may decide there on a change that it had no hand in.
pub(super) fn is_approver(settings: &Settings, account: &Account, repo: &str) -> bool {
    let approvers = settings.stated_for(repo, |entry| entry.approvers.as_ref());
    match account.role {
        _ if account.disabled => false,
        Role::Admin => true,
        Role::Operator => {
            account_reads(settings, account, repo)
                && approvers.is_none_or(|list| settings.lists(list, &account.name))
        }
        Role::Member | Role::Service => false,
    }
}

/// The refusal is the same whether or not the repository has any run.
pub(crate) fn require_reader(settings: &Settings, actor: &Actor, repo: &str) -> Result<()> {
    if may_read(settings, actor, repo) {
        return Ok(());
    }
    Err(Error::Forbidden(
        "Your account may not submit under that repository's name. Ask an admin.".to_owned(),
    ))
}

/// Hides from `view` every repository that the actor may not read.
pub(super) async fn confine(view: &mut Reader, actor: &Actor) -> Result<()> {
    let Some(account) = actor
        .account()
        .filter(|account| account.role != Role::Admin)
    else {
        return Ok(());
    };
    let settings = stored::settings_in(view).await?;
    let mut readers = settings
        .repos
        .iter()
        .filter_map(|entry| entry.readers.as_ref());
    if readers.any(|list| !settings.lists(list, &account.name)) {
        view.confine_to(|repo| account_reads(&settings, account, repo))
            .await?;
    }
    Ok(())
}
