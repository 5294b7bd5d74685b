//! The forges, and the repositories that are watched on them.

use rules::settings::{ForgeSettings, Mode, Repo, Server};

use super::{forge::KINDS, frame};
use crate::{
    form::Form,
    ui::{self, each, marks, prelude::*, when},
    visit::{PageResult, Visit, url},
};

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let settings = visit.settings().await?.settings;
    let headings = ["Forge", "Kind", "Address", "Learns of changes by"];
    let forges = ui::table_of("Forges", &headings, &settings.forges, |forge| {
        forge_row(forge, &settings.server)
    });
    let repos = settings.repos.iter().filter(|repo| repo.forge.is_some());
    let headings = ["Repository", "Forge", "Mode", "What Empanel does"];
    let watched = ui::table_of("Repositories", &headings, repos, repo_row);
    let kinds = each(KINDS, |&(kind, title)| {
        ui::button(
            url("/settings/forges/edit", &[("kind", kind)]),
            &format!("Add {title}"),
        )
    });
    let lead = "Start in observe mode, and gate once you trust the verdicts.";
    let repositories = when(!settings.forges.is_empty(), || {
        let body = view! { {watched}<a class="button" href="/settings/forges/repo">"Add a repository"</a> };
        ui::section("repositories", "Repositories", lead, body)
    });
    let content = view! {
        <p class="lead">
            "Empanel reviews the pull requests of each repository that you add, and can gate and merge them. "
            "Whatever keeps it from that is listed under "<a href="/problems">"Problems"</a>"."
        </p>
        {forges}
        <div class="actions">{kinds}</div>
        {repositories}
    };
    frame(&visit, "/settings/forges", &form, &[], content)
}

fn forge_row(forge: &ForgeSettings, server: &Server) -> AnyView {
    let path = format!("webhooks/{}", forge.name);
    let hook = server
        .public_url
        .as_ref()
        .map_or(format!("/{path}"), |url| url.at(&path).into());
    view! {
        <tr>
            <th scope="row">
                <a class="title" href=url("/settings/forges/edit", &[("forge", &forge.name)])>{forge.name.clone()}</a>
            </th>
            <td>{marks::tag(forge.kind)}</td>
            <td>{forge.url.to_string()}</td>
            <td class="wide">
                {when(forge.webhook_secret_env.is_some(), || view! { "webhook at "<code>{hook}</code>", and " })}
                {format!("a poll every {} s", forge.poll_secs())}
            </td>
        </tr>
    }
    .rendered()
}

fn repo_row(repo: &Repo) -> AnyView {
    let does = match repo.mode {
        Mode::Observe => "Reviews, and publishes nothing.".to_owned(),
        Mode::Gate => "Publishes the comment and the status.".to_owned(),
        Mode::Merge => format!(
            "Publishes, and merges once the other checks pass ({}).",
            repo.merge_method
        ),
    };
    view! {
        <tr>
            <th scope="row">
                <a class="title" href=url("/settings/forges/repo", &[("repo", &repo.name)])>{repo.name.clone()}</a>
            </th>
            <td>{repo.forge.clone()}</td>
            <td>{marks::tag(repo.mode)}</td>
            <td class="wide">{does}</td>
        </tr>
    }
    .rendered()
}
