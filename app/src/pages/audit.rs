//! The audit log: what people did, from the record itself.

use axum::http::StatusCode;
use gate::{Entry, Event};
use rules::{Text, counted};

use crate::{
    form::Form,
    ui::{self, each, marks, prelude::*},
    visit::{PageResult, Visit},
};

const PAGE: u32 = 100;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let entries = visit
        .gate
        .upkeep
        .audit_log(&visit.actor, form.parsed("before").ok(), PAGE)
        .await?;
    let older = entries
        .last()
        .filter(|_| entries.len() == PAGE as usize)
        .map(|entry| format!("/audit?before={}", entry.seq));
    let content = view! {
        <h1>"Audit log"</h1>
        <p class="lead">
            "Appeals, decisions and changes to settings and accounts. "
            <code>"empanel verify"</code>" checks that none was altered."
        </p>
        {ui::stacking_table("Audit log", &["When", "Who", "What", "Entry"], each(&entries, row))}
        <nav class="pager" aria-label="Pages">
            {ui::older(older)}
        </nav>
    };
    visit.page(StatusCode::OK, "Audit log", content.rendered())
}

fn row(entry: &Entry<Event>) -> AnyView {
    let (what, reason) = describe(&entry.body);
    let actor = match &entry.body {
        Event::Ended(_) => "Empanel",
        Event::Appealed(appeal) => &appeal.by,
        _ => "the command line",
    };
    view! {
        <tr>
            <td class="muted">{marks::moment(entry.at)}</td>
            <td>{entry.actor.clone().unwrap_or_else(|| actor.to_owned())}</td>
            <td class="wide">
                {what}
                {entry.run.map(|run| view! { " "<a href=format!("/runs/{run}")>{format!("run {run}")}</a> })}
                {reason.map(|reason| view! { <small class="prose">{marks::prose(reason.as_str())}</small> })}
            </td>
            <td class="muted"><code title=entry.hash.clone()>{format!("#{} · {:.8}", entry.seq, entry.hash)}</code></td>
        </tr>
    }
    .rendered()
}

fn describe(event: &Event) -> (String, Option<&Text>) {
    match event {
        Event::Appealed(appeal) => ("appealed".to_owned(), Some(&appeal.reason)),
        Event::Decided(decided) => (
            decided.decision.past_tense().to_owned(),
            Some(&decided.reason),
        ),
        Event::SettingsSaved(saved) => (
            format!("saved settings version {}", saved.version),
            Some(&saved.reason),
        ),
        Event::AccountSaved(account) => {
            let facts = [account.role.to_string()]
                .into_iter()
                .chain(account.disabled.then(|| "disabled".to_owned()));
            (
                format!(
                    "set the account {} to: {}",
                    account.name,
                    itertools::join(
                        facts.chain(
                            account
                                .identities()
                                .skip(1)
                                .map(|identity| identity.label().to_owned())
                        ),
                        ", "
                    )
                ),
                None,
            )
        }
        Event::PasswordSet { account } => (format!("set the password of {account}"), None),
        Event::TokenCreated { account, token } => {
            (format!("created token {token} for {account}"), None)
        }
        Event::TokenRevoked { account, token } => {
            (format!("revoked token {token} of {account}"), None)
        }
        Event::Purged { reason, texts } => (
            format!("purged {}", counted(texts.len(), "text")),
            Some(reason),
        ),
        Event::Ended(rules::pull::Ending::Bypassed { by }) => {
            let who = rules::visible(by.as_deref().unwrap_or("someone"));
            (
                format!("saw that {who} bypassed the gate, merging on the forge against"),
                None,
            )
        }
        Event::Labelled(label) => (
            label
                .truth
                .map_or("labelled findings of".to_owned(), |truth| {
                    format!("labelled as {truth}")
                }),
            Some(&label.note),
        ),
        Event::CaseAdded(case) => (format!("imported the case {}", case.name), None),
        _ => (String::new(), None),
    }
}
