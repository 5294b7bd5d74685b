//! Who may read one repository or pattern, who decides there, and which seats see its code.

use gate::Error;
use rules::settings::Repo;

use super::{REASON, frame, repos, save, seen, signature, start};
use crate::{
    form::{Form, Input, Kind},
    ui::{controls, each, prelude::*},
    visit::{PageResult, Visit, url},
};

const READERS: Input = Input::new("readers", "Readers", Kind::Lines)
    .help("Accounts and @teams. To anyone else it does not exist. Admins, and the approvers below, read too.");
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

/// One of an entry's lists, as its input holds it.
type List = fn(&Repo) -> Option<Vec<String>>;

/// Each with what holds where no entry states it.
const LISTS: [(Input, List, &str); 3] = [
    (READERS, readers, "every account"),
    (APPROVERS, approvers, "every operator who may read"),
    (SEATS, seats, "every seat that is not reserved"),
];

pub(super) fn readers(entry: &Repo) -> Option<Vec<String>> {
    entry.readers.clone().map(or_nobody)
}

fn approvers(entry: &Repo) -> Option<Vec<String>> {
    entry.approvers.clone().map(or_nobody)
}

fn seats(entry: &Repo) -> Option<Vec<String>> {
    Some(
        entry
            .seats
            .as_ref()?
            .iter()
            .map(ToString::to_string)
            .collect(),
    )
}

fn or_nobody(people: Vec<String>) -> Vec<String> {
    if people.is_empty() {
        vec![NOBODY.to_owned()]
    } else {
        people
    }
}

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    let own = settings.entry(repo(&form)?);
    let form = LISTS.iter().fold(form, |form, (input, list, _)| {
        form.with(
            input.name,
            own.and_then(list).unwrap_or_default().join("\n"),
        )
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
    let back = url("/settings/access", &[("repo", name)]);
    match save(&visit, &draft, &form, &back).await {
        Ok(redirect) => redirect.go(),
        Err(error) => show(&visit, &form.refused(error)).await,
    }
}

async fn show(visit: &Visit, form: &Form) -> PageResult {
    let (stored, name) = (visit.settings().await?, repo(form)?);
    let is_wider = |entry: &Repo| !entry.name.eq_ignore_ascii_case(name);
    let fields = each(LISTS, |(input, list, usual)| {
        let inherited = stored
            .settings
            .stated_for(name, |entry| list(entry).filter(|_| is_wider(entry)));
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
    let readers = visit.gate.settings.readers_of(&visit.actor, name).await?;
    let readers = format!(
        "Who can read it now: {}.",
        rules::shortlist(readers.into_iter(), 50)
    );
    let content = view! {
        {repos::heading(name, "/settings/access")}
        <form class="card padded medium" method="post" action="/settings/access">
            {controls::hidden("repo", name)}
            <p class="muted">
                <a href="/settings/people#teams">"Teams"</a>{format!(": {}. ", teams.as_deref().unwrap_or("none yet"))}
                "For nobody but the admins, write "<code>{NOBODY}</code>"."
            </p>
            {fields}
            <p class="muted">{readers}</p>
            {signature(form, &REASON)}
            <button class="primary">"Save"</button>
        </form>
    };
    frame(
        visit,
        "/settings/repos",
        form,
        &[READERS, APPROVERS, SEATS],
        content,
    )
}
