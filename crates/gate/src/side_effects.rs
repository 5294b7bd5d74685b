//! What a change of the settings would do to people and to waiting changes, which its values do not show.

use itertools::Itertools;
use ledger::{InboxFilter, Reader};
use rules::{counted, people::Account, settings::Settings, shortlist};

use crate::{Result, access, stored};

const MOST_NAMED: usize = 10;
/// How many of the changes that have waited the longest are looked at.
const MOST_WAITING: u32 = 1_000;

/// A sentence for each effect of saving `draft` over the settings in force.
pub(crate) async fn of(view: &mut Reader, draft: &Settings) -> Result<Vec<String>> {
    let before = stored::settings_in(view).await?;
    let accounts = view.accounts().await?;
    let mut effects = new_readers(&before, draft, &accounts);
    effects.extend(voided_identities(&before, draft, &accounts));
    effects.extend(stranded_changes(view, &before, draft).await?);
    Ok(effects)
}

fn new_readers(before: &Settings, draft: &Settings, accounts: &[Account]) -> Vec<String> {
    let admitted = access::new_readers(before, draft, accounts).into_iter();
    admitted
        .map(|(repo, names)| {
            format!(
                "This would newly let {} read {repo}.",
                shortlist(names.into_iter(), MOST_NAMED)
            )
        })
        .collect()
}

/// A person is known on a forge by its host and their number there, so neither survives a new address.
fn voided_identities(before: &Settings, draft: &Settings, accounts: &[Account]) -> Vec<String> {
    let has =
        |settings: &Settings, host: &str| settings.forges.iter().any(|forge| forge.host() == host);
    let hosts = before.forges.iter().map(|forge| forge.host()).unique();
    let gone = hosts.filter(|host| !has(draft, host));
    gone.filter_map(|host| {
        let holders = accounts.iter().filter(|account| !account.disabled && account.identity_on(host).is_some());
        let holders = holders.map(|account| account.name.clone()).collect_vec();
        let names = shortlist(holders.into_iter(), MOST_NAMED);
        (!names.is_empty()).then(|| {
            format!(
                "No forge would be at {host} any more. The identities of {names} are on that host, so at another address \
                 they could neither decide nor sign in until each has been added again."
            )
        })
    })
    .collect()
}

async fn stranded_changes(
    view: &mut Reader,
    before: &Settings,
    draft: &Settings,
) -> Result<Vec<String>> {
    let waiting = view.inbox(&InboxFilter::default(), 0, MOST_WAITING).await?;
    let repos = waiting
        .iter()
        .filter(|run| run.pull.is_some())
        .map(|run| run.subject.repo.as_str());
    let stranded =
        repos.filter(|repo| before.hosted(repo).is_some() && draft.hosted(repo).is_none());
    let effects = stranded.counts().into_iter().sorted().map(|(repo, count)| {
        format!(
            "{repo} has {} in the inbox, and would no longer be watched under that name. No decision there would reach the forge, \
             and under a new name each would be reviewed afresh, without its appeal.",
            counted(count, "pull request")
        )
    });
    Ok(effects.collect())
}
