//! Who may read one repository or pattern, who decides there, and which seats see its code.

use gate::Error;
use rules::settings::{Repo, Settings};

use super::{REASON, frame, repos, save, seen, signature, start};
use crate::{
    form::{Form, Input, Kind},
    ui::{controls, each, prelude::*},
    visit::{PageResult, Visit, url},
};

const READERS: Input = Input::new("readers", "Readers", Kind::Lines)
    .help("Accounts and @teams. To anyone else it does not exist. Approvers and admins read too.");
const APPROVERS: Input = Input::new("approvers", "Approvers", Kind::Lines)
    .help("Accounts and @teams. Those of them who are operators decide, as do admins.");
const SEATS: Input = Input::new("seats", "Seats", Kind::Lines)
    .help("The only models that see its code, one to a line.");

/// A blank list inherits, so an empty one needs a word. No account has this name.
const NOBODY: &str = "(admins)";

fn repo(form: &Form) -> Result<&str, Error> {
    form.given("repo")
        .ok_or_else(|| Error::NotFound("such repository".to_owned()))
}

/// Readers, approvers and seats, as their inputs hold them.
pub(super) fn lists(entry: &Repo) -> [Option<Vec<String>>; 3] {
    let people = |list: &Option<Vec<String>>| {
        list.clone().map(|list| {
            if list.is_empty() {
                vec![NOBODY.to_owned()]
            } else {
                list
            }
        })
    };
    let seats = entry
        .seats
        .as_ref()
        .map(|models| models.iter().map(ToString::to_string).collect());
    [people(&entry.readers), people(&entry.approvers), seats]
}

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    let own = settings.entry(repo(&form)?).map(lists).unwrap_or_default();
    let form = [READERS, APPROVERS, SEATS]
        .iter()
        .zip(own)
        .fold(form, |form, (input, list)| {
            form.with(input.name, list.unwrap_or_default().join("\n"))
        });
    show(&visit, &form).await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    let name = repo(&form)?;
    let people = |input: Input| {
        form.given(input.name).map(|_| {
            form.list(input.name)
                .into_iter()
                .filter(|name| name != NOBODY)
                .collect()
        })
    };
    let seats = form.given(SEATS.name).map(|typed| {
        typed
            .split([',', '\n'])
            .map(str::trim)
            .filter(|model| !model.is_empty())
            .map(Into::into)
            .collect()
    });
    let draft = seen(&visit, &form).await?.with_entry(name, |entry| {
        (entry.readers, entry.approvers, entry.seats) = (people(READERS), people(APPROVERS), seats);
    });
    match save(
        &visit,
        &draft,
        &form,
        &url("/settings/access", &[("repo", name)]),
    )
    .await
    {
        Ok(onward) => onward.go(),
        Err(error) => show(&visit, &form.clone().refused(error)).await,
    }
}

async fn show(visit: &Visit, form: &Form) -> PageResult {
    let (stored, name) = (visit.settings().await?, repo(form)?);
    let usual = ["every account", "every operator who may read", "every seat"];
    let fields = [READERS, APPROVERS, SEATS]
        .into_iter()
        .zip(inherited(&stored.settings, name))
        .zip(usual);
    let fields = each(fields, |((input, inherited), usual)| {
        let inherited = inherited.map_or(usual.to_owned(), |list| {
            rules::one_line(&list.join(", "), 200)
        });
        view! { <div class="override">{controls::field(form, &input, &[])}<small>{format!("Left blank: {inherited}.")}</small></div> }
    });
    let teams = stored
        .settings
        .teams
        .iter()
        .map(|team| format!("@{}", team.name));
    let teams = Some(rules::shortlist(teams, 20)).filter(|teams| !teams.is_empty());
    let content = view! {
        {repos::heading(name, "/settings/access")}
        <form class="card padded medium" method="post" action="/settings/access">
            {controls::hidden("repo", name)}
            <p class="muted">
                <a href="/settings/people#teams">"Teams"</a>{format!(": {}. ", teams.as_deref().unwrap_or("none yet"))}
                "For nobody but the admins, write "<code>{NOBODY}</code>"."
            </p>
            {fields}
            {signature(form, &stored, &REASON)}
            <button class="primary">"Save"</button>
        </form>
    };
    frame(visit, "/settings/repos", form, content.rendered())
}

fn inherited(settings: &Settings, name: &str) -> [Option<Vec<String>>; 3] {
    let is_wider = |entry: &Repo| !entry.name.eq_ignore_ascii_case(name);
    [0, 1, 2].map(|index| {
        settings.stated_for(name, |entry| {
            lists(entry)[index].take().filter(|_| is_wider(entry))
        })
    })
}
