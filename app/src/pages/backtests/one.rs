//! One backtest.

use axum::extract::Path;
use gate::{Entry, Error};
use itertools::Itertools;
use rules::{
    VerdictKind,
    backtest::{Backtest, BacktestSummary, Tested},
    counted,
    report::Explain,
};

use super::{Commits, compare, panel, plots, rate, share, subject};
use crate::{
    form::Form,
    ui::{
        self, each,
        marks::{self, Tone},
        notice,
        prelude::*,
        when,
    },
    visit::{PageResult, Visit, url},
};

const PATHS_NAMED: usize = 3;

async fn find(visit: &Visit, id: &str) -> Result<(i64, Entry<Backtest>), Error> {
    let missing = || Error::NotFound("such backtest".to_owned());
    let id = id.parse().map_err(|_| missing())?;
    let found = visit
        .gate
        .study
        .backtests(&visit.actor, Some(id), 1)
        .await?
        .pop();
    found.filter(|(found, _)| *found == id).ok_or_else(missing)
}

pub async fn page(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let (id, entry) = find(&visit, &id).await?;
    let backtest = entry.body;
    let Visit { gate, actor, .. } = &visit;
    let mut commits = gate.study.tested_commits(actor, &backtest).await?;
    let mut comparison = None;
    if let Some(other) = form.given("against") {
        let other = find(&visit, other).await?.1.body;
        for (run, commit) in gate.study.tested_commits(actor, &other).await? {
            commits.entry(run).or_insert(commit);
        }
        comparison = Some(compare::view(&backtest, &other, &commits));
    }
    let preview = url(
        "/settings",
        &[("repo", &backtest.repo), ("backtest", &id.to_string())],
    );
    let mut others = gate.study.backtests_of(actor, None).await?;
    let shares_a_commit = |other: &Backtest| {
        other
            .runs
            .iter()
            .any(|run| backtest.runs.iter().any(|own| own.commit == run.commit))
    };
    others.retain(|(other, entry)| *other != id && shares_a_commit(&entry.body));
    let offers = each(&others, |(other, entry)| {
        let label = format!("{other}: {}", rules::one_line(&panel(&entry.body), 36));
        ui::button(format!("/backtests/{id}?against={other}"), &label)
    });

    let summary = backtest.summary();
    let title = format!("Backtest {id} of {}", rules::visible(&backtest.repo));
    let unfinished = format!(
        "It stopped {} short. Run it again to go on; what is done is free.",
        counted(backtest.unfinished, "commit")
    );
    let content = view! {
        <h1>{title.clone()}</h1>
        <ul class="facts">
            <li><a href="/backtests">"All backtests"</a></li><li>{panel(&backtest)}</li>
            <li>{format!("{} for each change", summary.cost())}</li><li>{marks::moment(entry.at)}</li>
            {when(actor.is_admin(), || view! { <li><a href=preview>"Preview other values on these runs"</a></li> })}
        </ul>
        {when(backtest.unfinished > 0, || view! { <p class="notice wary">{unfinished}</p> })}
        {when(!others.is_empty(), || view! { <p class="actions"><span>"Compare with"</span>{offers}</p> })}
        {comparison}
        {regressions(&backtest, &summary, &commits)}
        {merged(&backtest, &summary, &commits)}
        {seats(&summary)}
    };
    visit.page(form.status(), &title, content)
}

fn merged(
    backtest: &Backtest,
    BacktestSummary { merged, holds, .. }: &BacktestSummary,
    commits: &Commits,
) -> Option<AnyView> {
    let runs = backtest.merged();
    if runs.is_empty() {
        return None;
    }
    let stopped = runs
        .iter()
        .copied()
        .filter(|run| run.verdict != VerdictKind::Merge)
        .collect_vec();
    let bar = plots::shares([
        (Tone::Good, "merge", merged.merge),
        (Tone::Wary, "hold", merged.hold),
        (Tone::Bad, "block", merged.block),
    ]);
    let rates = each(
        [("Blocked", merged.block), ("Held", merged.hold)],
        |(name, count)| {
            ui::tile(
                name,
                share(rate(count, merged.reviewed), &name.to_lowercase()),
            )
        },
    );
    let reasons = each(
        holds,
        |(reason, count)| view! { <p>{format!("{count} held since {}.", reason.explain())}</p> },
    );
    let body = view! {
        <div class="card padded">{bar}<div class="tiles">{rates}<div>{reasons}</div></div>{plots::strip(&runs, commits)}</div>
        {when(!stopped.is_empty(), || (notice(Backtest::CAUTION), table("Merged commits that were stopped", &stopped, commits)))}
    };
    Some(ui::section("merged", "Merged commits", "", body))
}

fn regressions(
    backtest: &Backtest,
    summary: &BacktestSummary,
    commits: &Commits,
) -> Option<AnyView> {
    let found = &summary.regressions;
    let runs = backtest.regressions();
    if runs.is_empty() {
        return None;
    }
    let bar = plots::shares([
        (Tone::Good, "caught", found.caught),
        (Tone::Wary, "stopped", found.stopped),
        (Tone::Bad, "missed", found.missed),
    ]);
    let body = view! { <div class="card padded">{bar}{share(rate(found.caught, found.reviewed), "caught")}</div>{table("Regressions", &runs, commits)} };
    let lead = "Commits that the history calls defective. One is caught if an open finding lies on or near what its fix touched, \
        and only stopped if it was blocked or held for something else.";
    Some(ui::section("regressions", "Regressions", lead, body))
}

fn table(label: &str, runs: &[&Tested], commits: &Commits) -> AnyView {
    let rows = each(runs, |run| {
        let commit = commits.get(&run.id);
        let paths = commit
            .iter()
            .flat_map(|commit| &commit.paths)
            .map(|path| rules::visible(path));
        let paths = rules::shortlist(paths.collect_vec().into_iter(), PATHS_NAMED);
        let fix = run.fixed_by.iter().map(|fix| format!("fixed by {fix:.10}"));
        let facts = [format!("{:.10}", run.commit), paths]
            .into_iter()
            .chain(fix)
            .join(" · ");
        let truth = commit.and_then(|commit| commit.truth);
        let action = if truth.is_some() {
            "Change it"
        } else {
            "Label it"
        };
        let (tone, word) = plots::fate(run);
        let raisers = if run.caught_by.is_empty() {
            &run.raised_by
        } else {
            &run.caught_by
        };
        let holds = run
            .hold_reasons
            .iter()
            .map(|reason| reason.explain().to_owned());
        let raisers =
            (!raisers.is_empty()).then(|| format!("raised by {}", raisers.iter().join(", ")));
        view! {
            <tr>
                <td>{marks::badge(tone, word)}</td>
                <td class="wide">
                    <a class="title" href=format!("/runs/{}", run.id)>{subject(run, commits)}</a>
                    <small>{facts}</small>
                </td>
                <td class="wrap">{rules::visible(&raisers.into_iter().chain(holds).join("; "))}</td>
                <td>{truth.map(marks::tag)}" "<a href=format!("/runs/{}?label=1#label", run.id)>{action}</a></td>
            </tr>
        }
    });
    ui::stacking_table(label, &["Result", "Commit", "Why", "Label"], rows)
}

fn seats(summary: &BacktestSummary) -> AnyView {
    let rows = each(&summary.seats, |seat| {
        view! { <tr><th scope="row" class="wide">{seat.model.to_string()}</th><td>{seat.caught}</td><td>{seat.caught_alone}</td><td>{seat.stopped}</td><td>{seat.no_vote}</td></tr> }
    });
    let table = ui::table(
        "Each seat's part",
        &[
            "Seat",
            "Regressions caught",
            "Alone",
            "Merged commits it objected to",
            "No vote",
        ],
        rows,
    );
    ui::section("seats", "Each seat's part", "", table)
}
