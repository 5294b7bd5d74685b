//! Every version of the settings as a diff, with who and why, and the way back.

use gate::{Entry, ledger::event::SettingsSaved};
use rules::change::diff::Diff;

use super::frame;
use crate::{
    form::Form,
    redirect::Redirect,
    ui::{self, Empty, code::Painter, controls, each, marks, prelude::*, when},
    visit::{PageResult, Visit},
};

const PAGE: usize = 20;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, actor) = (&visit.gate.settings, &visit.actor);
    let latest = settings.history(actor, None, 1).await?.pop();
    let from = form.parsed("from").ok();
    let versions = settings.history(actor, from, PAGE as u32 + 1).await?;
    let cards = each(versions.iter().enumerate().take(PAGE), |(index, entry)| {
        version(
            entry,
            versions.get(index + 1),
            &latest.as_ref().unwrap_or(entry).body,
            &form,
        )
    });
    let older = versions
        .get(PAGE)
        .map(|older| format!("/settings/history?from={}", older.body.version));
    let content = view! {
        {cards}
        {when(versions.is_empty() && latest.is_some(), || ui::past_the_end("/settings/history"))}
        {when(latest.is_none(), || view! {
            <Empty title="No settings have been saved">
                <p>"Start by "<a href="/settings/seats">"seating models"</a>"."</p>
            </Empty>
        })}
        <div class="pager">{ui::older(older)}</div>
    };
    frame(&visit, "/settings/history", &form, &[], content)
}

pub async fn revert(visit: Visit, form: Form) -> PageResult {
    let (restored, seen) = (form.parsed("restore")?, form.parsed("version")?);
    let (reason, consent) = (form.get("reason"), super::consent(&form));
    match visit
        .gate
        .settings
        .revert(&visit.actor, restored, reason, Some(seen), consent)
        .await
    {
        Ok(version) => Redirect::to("/settings/history")
            .saying(super::saved(version))
            .go(),
        Err(error) => page(visit, form.refused(error)).await,
    }
}

fn version(
    entry: &Entry<SettingsSaved>,
    before: Option<&Entry<SettingsSaved>>,
    current: &SettingsSaved,
    form: &Form,
) -> AnyView {
    let saved = &entry.body;
    let was_tried = form.parsed("restore").ok() == Some(saved.version);
    let typed = if was_tried { form.get("reason") } else { "" };

    let lead = if saved.toml == current.toml {
        "It is the same as the version in force."
    } else {
        "That changes the version in force like this:"
    };
    let restore = when(saved.version != current.version, || {
        view! {
            <details class="claim" open=was_tried>
                <summary>{format!("Go back to version {}", saved.version)}</summary>
                <p>{lead}</p>
                <div class="code restoring">{changes(&current.toml, &saved.toml, None)}</div>
                <form class="inline" method="post" action="/settings/history">
                    <label class="field">"Reason"<input name="reason" required value=typed /></label>
                    {controls::hidden("version", current.version)}{controls::once()}
                    {super::consent_input(form).filter(|_| was_tried)}
                    <button name="restore" value=saved.version>"Restore it"</button>
                </form>
            </details>
        }
    });
    view! {
        <div class="card finding">
            <header>
                <strong>{format!("Version {}", saved.version)}</strong>
                {when(saved.version == current.version, || marks::badge(marks::Tone::Good, "in force"))}
                <span>{rules::one_line(saved.reason.as_str(), 400)}</span>
                <small>
                    "by "{entry.actor.as_deref().unwrap_or("the command line")}", "
                    {marks::moment(entry.at)}
                </small>
            </header>
            <div class="code">{changes(before.map_or("", |before| &before.body.toml), &saved.toml, Some("empanel.toml"))}</div>
            {restore}
        </div>
    }
    .rendered()
}

fn changes(old: &str, new: &str, coloured_as: Option<&str>) -> AnyView {
    let patch = diffy::DiffOptions::new()
        .set_original_filename("empanel.toml")
        .set_modified_filename("empanel.toml")
        .create_patch(old, new)
        .to_string();
    let diff = Diff::parse(patch.as_bytes()).ok();
    each(
        diff.iter()
            .flat_map(|diff| &diff.files)
            .flat_map(|file| file.hunks()),
        |hunk| {
            let mut painter = Painter::new(coloured_as);
            view! { <div class="hunk">{hunk.header.clone()}</div>{each(&hunk.lines, |line| painter.row(line, false))} }
        },
    )
}
