//! The filtered history as CSV, streamed a page at a time.

use axum::{body::Body, http::header, response::IntoResponse};
use futures_util::{StreamExt, stream};
use gate::{Error, RunFilter, RunRow};
use serde::Serialize;

use super::query::HistoryQuery;
use crate::{
    form::Form,
    visit::{PageResult, Visit},
};

/// The byte-order mark makes Excel read UTF-8.
const HEADER: &str = "\u{feff}id,opened_at,repo,change,title,author,state,verdict,decision,reused,files,added,removed,\
    calls,input_tokens,cached_tokens,output_tokens,cost_usd\n";

pub async fn csv(Visit { gate, actor, .. }: Visit, form: Form) -> PageResult {
    let pages = stream::try_unfold(
        Some(HistoryQuery::from_form(&form).filter()?),
        move |filter| {
            let (gate, actor) = (gate.clone(), actor.clone());
            async move {
                let Some(filter) = filter else {
                    return Ok::<_, Error>(None);
                };
                let page = gate.runs.history(&actor, &filter, 1_000).await?;
                let mut writer = csv::Writer::from_writer(Vec::new());
                for run in &page.runs {
                    writer.serialize(record(run)).map_err(Error::internal)?;
                }
                let rest = page.next.map(|next| RunFilter {
                    before: Some(next),
                    ..filter
                });
                Ok(Some((writer.into_inner().map_err(Error::internal)?, rest)))
            }
        },
    );
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (
            header::CONTENT_DISPOSITION,
            "attachment; filename=\"runs.csv\"",
        ),
    ];
    Ok((
        headers,
        Body::from_stream(stream::iter([Ok(HEADER.into())]).chain(pages)),
    )
        .into_response())
}

/// Nested tuples and arrays are written as one flat row.
fn record(run: &RunRow) -> impl Serialize {
    let usage = run.usage;
    let texts = [
        run.subject.repo.as_str(),
        &run.subject.change,
        run.title.as_str(),
        &run.author,
    ]
    .map(inert);
    let words = (run.state, run.verdict, run.decision, run.reused);
    let numbers = [
        run.files,
        run.added,
        run.removed,
        usage.calls,
        usage.input_tokens,
        usage.cached_tokens,
        usage.output_tokens,
    ];
    // An unknown price is an empty cell, not zero.
    let cost = if usage.unpriced_calls == 0 {
        format!("{:.6}", usage.known_usd)
    } else {
        String::new()
    };
    let opened_at = format!("{:.0}", run.opened_at);
    (run.id, opened_at, texts, words, numbers, cost)
}

/// A spreadsheet runs a cell that starts like a formula. In some locales it also starts a new cell
/// at each `;`.
fn inert(text: &str) -> String {
    let cells = rules::one_line(text, usize::MAX);
    let quote = |cell: &str| {
        if cell
            .trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@'])
        {
            format!("'{cell}")
        } else {
            cell.to_owned()
        }
    };
    itertools::join(cells.split(';').map(quote), ";")
}
