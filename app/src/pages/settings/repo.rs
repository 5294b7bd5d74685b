//! Watching one repository, and choosing its mode.

use rules::settings::Repo;

use super::{REASON, frame, save, seen, signature, start};
use crate::{
    form::{Form, Input, Kind},
    ui::{controls, prelude::*},
    visit::{PageResult, Visit},
};

const MODES: &[(&str, &str)] = &[
    ("observe", "Observe: review, and publish nothing"),
    ("gate", "Gate: publish the comment and the status"),
    ("merge", "Merge: also merge what passes"),
];
const INPUTS: [Input; 7] = [
    Input::text("forge", "Forge").required(),
    Input::text("name", "Repository").required().help("Its path on the forge, such as team/app, or a pattern such as team/*."),
    Input::new("mode", "Mode", Kind::Choice(MODES))
        .help("Merge mode waits for a person on a stranger's pull request, and on one that was pushed before it was turned on."),
    Input::new("merge_method", "Merge by", Kind::Choice(&[("squash", "Squashing"), ("merge", "A merge commit")]))
        .help("The panel reads the whole diff, not each commit, so squashing lands only what it read."),
    Input::new("has_ci", "Before merging, wait for CI to report", Kind::Maybe(["If there are signs of CI", "Always", "Never"]))
        .help("Checks that have reported are always waited for."),
    Input::new("merge_into", "Merge into", Kind::Lines).help("One branch or pattern to a line. Blank is the default branch."),
    Input::new("hold_labels", "Labels that hold a merge", Kind::Lines).help("These add to do-not-merge, hold, blocked and wip."),
];

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    let form = match form.given("repo").and_then(|name| settings.entry(name)) {
        Some(repo) => form.showing(repo, &INPUTS),
        None => form.with(
            "forge",
            settings.forges.first().map_or("", |forge| &forge.name),
        ),
    };
    show(&visit, &form).await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    let saved = async {
        let new = match form.get("do") {
            "remove" => Repo::default(),
            _ => form.read(&INPUTS)?,
        };
        // Its own rule values and its access stay, whether or not it is watched.
        let name = form.given("repo").unwrap_or(&new.name);
        let seen = seen(&visit, &form).await?;
        let before = seen.entry(name).cloned().unwrap_or_default();
        if form.given("repo").is_none() && before.forge.is_some() {
            return Err(gate::Error::invalid(
                "name",
                "is watched already; change it from the list of repositories",
            ));
        }
        let mut draft = seen.clone().with_entry(name, |entry| {
            entry.forge = new.forge.clone();
            entry.mode = new.mode;
            entry.merge_method = new.merge_method;
            entry.has_ci = new.has_ci;
            entry.merge_into = new.merge_into.clone();
            entry.hold_labels = new.hold_labels.clone();
            if new.forge.is_some() {
                entry.name = new.name.clone();
            }
        });
        // Its past runs keep the old name, and so must their guards.
        draft = draft.with_entry(name, |entry| {
            (entry.readers, entry.approvers, entry.seats) =
                (before.readers, before.approvers, before.seats);
        });
        if new.forge.is_some() {
            draft = draft.with_limits_carried(&seen, name, &new.name);
        }
        draft.repos.sort_by(|a, b| a.name.cmp(&b.name));
        save(&visit, &draft, &form, "/settings/forges").await
    };
    match saved.await {
        Ok(redirect) => redirect.go(),
        Err(error) => show(&visit, &form.refused(error)).await,
    }
}

async fn show(visit: &Visit, form: &Form) -> PageResult {
    let stored = visit.settings().await?;
    let forges: Vec<_> = stored
        .settings
        .forges
        .iter()
        .map(|forge| forge.name.clone())
        .collect();
    let exists = form.given("repo").is_some();
    let content = view! {
        <h2>{if exists { "Change a repository" } else { "Add a repository" }}</h2>
        <form class="card padded medium" method="post" action="/settings/forges/repo">
            {controls::hidden("repo", form.get("repo"))}
            <div class="columns">
                {controls::field(form, &INPUTS[0], &forges)}
                {controls::fields(form, &INPUTS[1..])}
            </div>
            {signature(form, &REASON)}
            <div class="actions">
                <button class="primary" name="do" value="save">"Save repository"</button>
                {controls::remove_button(exists, "Stop watching")}
            </div>
        </form>
    };
    frame(visit, "/settings/forges", form, &INPUTS, content)
}
