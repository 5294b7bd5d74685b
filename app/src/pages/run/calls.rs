//! Every call of a run with its raw reply and cost, and a page for one call with its prompt.

use axum::{extract::Path, http::StatusCode};
use gate::{Entry, Error, RunDetail, ledger::CallRecord};
use rules::{
    counted,
    reading::{Attempt, Reply, Usage},
};

use crate::{
    ui::{
        self, each,
        marks::{self, Tone},
        prelude::*,
        when,
    },
    visit::{PageResult, Visit},
};

/// The rest are a click away.
const REPLIES_INLINE: usize = 60;
const BYTES_INLINE: usize = 8_000;

fn tokens(usage: &Usage) -> String {
    let cached = match usage.cached_tokens {
        0 => String::new(),
        tokens => format!(" ({tokens} cached)"),
    };
    format!(
        "{} tokens in{cached}, {} out, {}",
        usage.input_tokens,
        usage.output_tokens,
        usage.cost()
    )
}

fn result(reply: &Reply) -> AnyView {
    match reply.failure() {
        Some(failure) => marks::badge(Tone::Wary, failure.cause),
        None => marks::badge(Tone::Good, "answered"),
    }
}

pub(super) fn section(run: &RunDetail) -> Option<AnyView> {
    if run.calls.is_empty() {
        return None;
    }
    let seconds = run
        .row
        .finished_at?
        .duration_since(run.row.opened_at)
        .as_secs_f64();
    let lead = match run.row.usage.calls {
        0 => "This run called no model.".to_owned(),
        calls => format!(
            "This run made {} in {seconds:.1} s: {}.",
            counted(calls, "call"),
            tokens(&run.row.usage)
        ),
    };
    let calls = each(run.calls.iter().enumerate(), |(index, call)| {
        listed(run, call, index < REPLIES_INLINE)
    });
    let head = each(&run.report.chain_head, |head| {
        view! { <p class="muted">"Ledger entry of this verdict: "<code class="secret">{head.clone()}</code></p> }
    });
    let body = view! { <div class="card calls">{calls}</div>{head} };
    Some(ui::section("calls", "Calls and cost", &lead, body))
}

fn listed(run: &RunDetail, call: &Entry<CallRecord>, is_inline: bool) -> AnyView {
    let CallRecord { answer, receipt } = &call.body;
    let owner = call.run.unwrap_or(run.row.id);
    let parts = run.case.iter().flat_map(|case| &case.parts);
    let part = parts
        .clone()
        .position(|part| part.id == answer.call.part)
        .filter(|_| parts.count() > 1);
    let failure = answer
        .reply
        .failure()
        .map(|failure| marks::prose(failure.detail.as_str()));
    view! {
        <details>
            <summary>
                <strong>{answer.call.model.to_string()}</strong>{marks::tag(answer.call.asked.kind())}
                {part.map(|index| marks::tag(format!("part {}", index + 1)))}
                {result(&answer.reply)}
                {when(owner != run.row.id, || marks::tag(format!("from run {owner}")))}
                <small>{format!("{:.1} s · {}", receipt.millis as f64 / 1e3, tokens(&receipt.usage))}</small>
            </summary>
            {failure.map(|failure| view! { <p class="prose">{failure}</p> })}
            {when(is_inline, || attempts(&receipt.attempts, BYTES_INLINE))}
            <p><a href=format!("/runs/{owner}/calls/{}", call.seq)>"The prompt and the whole reply"</a></p>
        </details>
    }
    .rendered()
}

fn attempts(attempts: &[Attempt], most_bytes: usize) -> AnyView {
    each(attempts.iter().enumerate(), |(index, attempt)| {
        let status = attempt
            .status
            .map_or("no response".to_owned(), |status| format!("HTTP {status}"));
        let body = attempt.body.as_str();
        let (kept, lost) = body.split_at(body.floor_char_boundary(most_bytes));
        view! {
            <p class="muted">{format!("Attempt {}: {status}, {} ms", index + 1, attempt.millis)}</p>
            <pre>{marks::prose(kept)}{when(!lost.is_empty(), || " …")}</pre>
        }
    })
}

pub async fn page(visit: Visit, Path((id, seq)): Path<(String, String)>) -> PageResult {
    let run = super::run_id(&id)?;
    let seq = seq
        .parse()
        .map_err(|_| Error::NotFound("such call".to_owned()))?;
    let call = visit.gate.runs.call(&visit.actor, run, seq).await?.body;
    let title = format!(
        "The {} call to {}",
        call.answer.call.asked.kind(),
        call.answer.call.model
    );
    let prompt = [
        ("System", &call.prompt.system),
        ("Pack", &call.prompt.pack),
        ("Question", &call.prompt.question),
    ];
    let turns = call.prompt.turns.iter().flat_map(|turn| {
        [
            ("The seat asked", &turn.reply),
            ("It was answered", &turn.answers),
        ]
    });
    let prompt = each(
        prompt.into_iter().chain(turns),
        |(name, text)| view! { <h3>{name}</h3><pre>{marks::prose(text.as_str())}</pre> },
    );
    let attempts = attempts(&call.receipt.attempts, usize::MAX);
    let content = view! {
        <h1>{title.clone()}</h1>
        <ul class="facts">
            <li><a href=format!("/runs/{run}#calls")>{format!("Run {run}")}</a></li>
            <li>{result(&call.answer.reply)}</li>
            <li>{tokens(&call.receipt.usage)}</li>
        </ul>
        {ui::section("reply", "Raw reply", "", attempts)}
        {ui::section("prompt", "Prompt", "Exactly what left this machine.", prompt)}
    };
    visit.page(StatusCode::OK, &title, content)
}
