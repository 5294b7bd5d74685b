//! The list of teams, and adding, changing and removing one.

use gate::Error;
use rules::settings::{Settings, Team};

use super::{REASON, frame, save, seen, signature, start};
use crate::{
    form::{Form, Input, Kind},
    ui::{self, controls, prelude::*},
    visit::{PageResult, Visit, url},
};

const NAME: Input = Input::text("name", "Name")
    .required()
    .help("A repository's readers and approvers name it with an @ in front.");
const MEMBERS: Input = Input::new("members", "Members", Kind::Lines).help("Accounts' names.");

pub(super) fn list(teams: &[Team]) -> AnyView {
    let table = ui::table_of("Teams", &["Team", "Members"], teams, |team| {
        view! {
            <tr>
                <th scope="row"><a href=url("/settings/team", &[("team", &team.name)])>{format!("@{}", team.name)}</a></th>
                <td class="wide">{team.members.join(", ")}</td>
            </tr>
        }
    });
    let lead = "Each repository says which teams may read it, and which decide.";
    let body = view! { {table}<a class="button" href="/settings/team">"Add a team"</a> };
    ui::section("teams", "Teams", lead, body)
}

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    let form = match form.given("team").map(|name| settings.team(name)) {
        Some(Some(team)) => form.showing(team, &[NAME, MEMBERS]),
        Some(None) => return Err(Error::NotFound("such team".to_owned()).into()),
        None => form,
    };
    show(&visit, &form).await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    let draft = edited(seen(&visit, &form).await?, &form);
    match save(&visit, &draft, &form, "/settings/people").await {
        Ok(redirect) => redirect.go(),
        Err(error) => show(&visit, &form.refused(error)).await,
    }
}

/// A renamed team keeps its repositories. One that still has some is not removed, since saving
/// refuses that.
fn edited(mut settings: Settings, form: &Form) -> Settings {
    let (old, name) = (
        form.get("team"),
        form.get("name").trim().trim_start_matches('@'),
    );
    settings
        .teams
        .retain(|team| !team.name.eq_ignore_ascii_case(old));
    if form.get("do") == "remove" {
        return settings;
    }
    settings.teams.push(Team {
        name: name.to_owned(),
        members: form.list(MEMBERS.name),
    });
    settings.teams.sort_by(|a, b| a.name.cmp(&b.name));
    let named = settings
        .repos
        .iter_mut()
        .flat_map(|repo| repo.readers.iter_mut().chain(&mut repo.approvers))
        .flatten();
    for item in named.filter(|item| item.eq_ignore_ascii_case(&format!("@{old}"))) {
        *item = format!("@{name}");
    }
    settings
}

async fn show(visit: &Visit, form: &Form) -> PageResult {
    let exists = form.given("team").is_some();
    let content = view! {
        <h2>{if exists { "Change a team" } else { "Add a team" }}</h2>
        <form class="card padded medium" method="post" action="/settings/team">
            {controls::hidden("team", form.get("team"))}
            {controls::fields(form, &[NAME, MEMBERS])}
            {signature(form, &REASON)}
            <div class="actions">
                <button class="primary" name="do" value="save">"Save team"</button>
                {controls::remove_button(exists, "Remove")}
            </div>
        </form>
    };
    frame(visit, "/settings/people", form, &[NAME, MEMBERS], content)
}
