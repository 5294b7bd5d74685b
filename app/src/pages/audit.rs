//! The audit log: what people did, from the record itself.

use axum::http::StatusCode;
use gate::{Entry, Event};
use rules::{Text, counted};

use crate::{
    form::Form,
    ui::{self, each, marks, prelude::*, when},
    visit::{PageResult, Visit},
};

const PAGE: u32 = 100;
const MOST_CHANGES: usize = 12;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (upkeep, before) = (&visit.gate.upkeep, form.parsed("before").ok());
    let mut entries = upkeep.audit_log(&visit.actor, before, PAGE + 1).await?;
    let older = ui::last_before_more(&mut entries, PAGE)
        .map(|entry| format!("/audit?before={}", entry.seq));
    let changes = upkeep.changes_in(&visit.actor, &entries).await?;
    let rows = each(entries.iter().zip(&changes), |(entry, changes)| {
        row(entry, changes)
    });
    let list = if entries.is_empty() && before.is_some() {
        ui::past_the_end("/audit")
    } else {
        ui::stacking_table("Audit log", &["When", "Who", "What", "Entry"], rows)
    };
    let content = view! {
        <h1>"Audit log"</h1>
        <p class="lead">
            "Appeals, decisions and changes to settings and accounts. "
            <code>"empanel verify"</code>" checks that none was altered."
        </p>
        {list}
        <nav class="pager" aria-label="Pages">
            {ui::older(older)}
        </nav>
    };
    visit.page(StatusCode::OK, "Audit log", content)
}

fn row(entry: &Entry<Event>, changes: &[String]) -> AnyView {
    let (what, reason) = describe(&entry.body);
    let actor = match &entry.body {
        Event::Ended(_) | Event::StatusForged {} => "Empanel",
        Event::LetIn { by, .. } => by,
        Event::Appealed(appeal) => &appeal.by,
        _ => "the command line",
    };
    let left_out = Some(changes.len().saturating_sub(MOST_CHANGES)).filter(|more| *more > 0);
    let shown = changes
        .iter()
        .take(MOST_CHANGES)
        .map(|change| rules::one_line(change, 2_000));
    let changed = each(
        shown.chain(left_out.map(|more| format!("and {more} more"))),
        |change| view! { <li>{change}</li> },
    );
    view! {
        <tr>
            <td class="muted">{marks::moment(entry.at)}</td>
            <td>{entry.actor.as_deref().unwrap_or(actor)}</td>
            <td class="wide">
                {what}
                {entry.run.map(|run| view! { " "{marks::run_number(run)} })}
                {when(!changes.is_empty(), || view! { <ul class="changes">{changed}</ul> })}
                {reason.map(|reason| view! { <small class="prose">{marks::prose(reason.as_str())}</small> })}
            </td>
            <td class="muted"><code title=&entry.hash>{format!("#{} · {:.8}", entry.seq, entry.hash)}</code></td>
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
        Event::Ruled(ruled) => (
            format!("{} one finding of", ruled.decision.past_tense()),
            Some(&ruled.reason),
        ),
        Event::LetIn { reason, .. } => ("asked for the merge of".to_owned(), Some(reason)),
        Event::StatusForged {} => (
            "put back the status that someone else had set on".to_owned(),
            None,
        ),
        Event::SettingsSaved(saved) => (
            format!("saved settings version {}", saved.version),
            Some(&saved.reason),
        ),
        Event::AccountSaved(account) => (format!("saved the account {}", account.name), None),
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
            format!("{} in", super::run::labels::what_it_did(label)),
            Some(&label.note),
        ),
        Event::CaseAdded(case) => (format!("imported the case {}", case.name), None),
        _ => (String::new(), None),
    }
}
