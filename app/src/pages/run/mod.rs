//! The Run page: why this verdict? The answer comes first, and then everything behind it.

mod ballots;
pub mod calls;
mod citation;
mod debate;
pub(super) mod decision;
mod diff;
mod file;
pub(super) mod findings;
mod guidance;
pub(super) mod labels;
pub mod live;
mod lookups;
mod matrix;
mod timeline;
pub(super) mod unanswered;
pub(super) mod verdict;

use axum::extract::Path;
use gate::{Error, RunDetail};
use rules::RunId;

use crate::{
    form::Form,
    redirect::{Note, Redirect},
    ui::{controls, layout, marks, prelude::*, when},
    visit::{PageResult, Visit},
};

fn run_id(id: &str) -> Result<RunId, Error> {
    id.parse()
        .map(RunId)
        .map_err(|_| Error::NotFound("such run".to_owned()))
}

pub async fn page(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let run = visit.gate.runs.detail(&visit.actor, run_id(&id)?).await?;
    // Colouring a large diff takes long enough to hold up other requests.
    let render = move || {
        visit.page(
            form.status(),
            &marks::title(&run.row),
            content(&run, &visit, &form),
        )
    };
    tokio::task::spawn_blocking(render)
        .await
        .map_err(Error::internal)?
}

pub async fn appeal(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let run = run_id(&id)?;
    match visit
        .gate
        .decisions
        .appeal(&visit.actor, run, form.get("appeal_reason"))
        .await
    {
        Ok(_) => Redirect::to(format!("/runs/{run}")).go(),
        Err(error) => page(visit, Path(id), form.refused(error)).await,
    }
}

pub async fn decide(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let run = run_id(&id)?;
    match decision::submit(&visit, run, &form).await {
        Ok(()) => Redirect::to(format!("/runs/{run}")).go(),
        Err(error) => page(visit, Path(id), form.refused(error)).await,
    }
}

pub async fn retry(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let (Visit { gate, actor, .. }, run) = (&visit, run_id(&id)?);
    let error = match gate.decisions.retry_hold(actor, run).await {
        Ok(again) => return Redirect::to(format!("/runs/{again}")).go(),
        Err(error) => error,
    };
    let latest = gate.runs.detail(actor, run).await?.row.latest_run;
    if matches!(error, Error::Conflict(_)) && latest != run {
        let words =
            format!("Run {run} was not tried again, since this newer run of the change exists.");
        return Redirect::to(format!("/runs/{latest}"))
            .with(Note::Needless(words))
            .go();
    }
    page(visit, Path(id), form.refused(error)).await
}

pub async fn guide(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let run = run_id(&id)?;
    match guidance::save(&visit, run, &form).await {
        Ok(words) => Redirect::to(format!("/runs/{run}")).saying(words).go(),
        Err(error) => page(visit, Path(id), form.refused(error)).await,
    }
}

pub async fn label(visit: Visit, Path(id): Path<String>, form: Form) -> PageResult {
    let run = run_id(&id)?;
    match labels::submit(&visit, run, &form).await {
        Ok(()) => Redirect::to(format!("/runs/{run}#label")).go(),
        Err(error) => page(visit, Path(id), form.refused(error)).await,
    }
}

fn content(run: &RunDetail, visit: &Visit, form: &Form) -> AnyView {
    let sections = [
        ("#findings", "Findings", findings::section(run)),
        (
            "#decide",
            "Decision",
            decision::section(run, &visit.actor, form),
        ),
        ("#diff", "Diff", Some(diff::section(run, form))),
        ("#stances", "Stances", matrix::section(run)),
        ("#ballots", "Ballots", ballots::section(run)),
        ("#lookups", "Lookups", lookups::section(run)),
        ("#struck", "Set aside", findings::set_aside(run)),
        ("#pushes", "Pushes", timeline::section(run)),
        ("#label", "Label", labels::section(run, visit, form)),
        ("#drills", "Drills", labels::drills(run)),
        ("#calls", "Calls and cost", calls::section(run)),
    ];
    let links: Vec<_> = sections
        .iter()
        .filter(|(.., view)| view.is_some())
        .map(|(href, label, _)| (*href, *label))
        .collect();
    view! {
        <h1>{marks::title(&run.row)}</h1>
        {verdict::facts(run)}
        {when(form.given("label").is_none(), || controls::alert(form, &[decision::REASON, guidance::LINE]))}
        {live::panel(run).unwrap_or_else(|| verdict::banner(run))}
        {labels::spot_check(run, &visit.actor)}
        {super::problems::of_run(run, visit)}
        {unanswered::card(run, &visit.actor)}
        {decision::history(run)}
        {guidance::offer(run, &visit.actor, form)}
        {verdict::words(run)}
        {when(links.len() > 1, || layout::tabs("Sections", "", &links))}
        {sections.into_iter().filter_map(|(.., view)| view).collect::<Vec<_>>()}
    }
    .rendered()
}
