//! Who may read each repository, and who may decide in it.

use ledger::Reader;
use rules::{
    people::{Account, Role},
    settings::Settings,
};

use crate::{Actor, Error, Result, stored};

pub(crate) fn account_reads(settings: &Settings, account: &Account, repo: &str) -> bool {
    let is_in = |list: &Vec<String>| settings.lists(list, &account.name);
    account.role == Role::Admin
        || settings
            .stated_for(repo, |entry| entry.readers.as_ref())
            .is_none_or(is_in)
        || settings
            .stated_for(repo, |entry| entry.approvers.as_ref())
            .is_some_and(is_in)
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
