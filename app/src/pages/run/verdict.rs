//! The top of a run: what it is, and the answer.

use gate::RunDetail;
use rules::{
    Status, VerdictKind, counted,
    report::{AuditState, Explain, HoldReport, PullEnding, PullReport, Report, RunState},
    verdict::HoldReason,
    visible,
};

use crate::{
    ui::{
        each,
        marks::{self, Tone},
        prelude::*,
        when,
    },
    visit::url,
};

pub fn facts(run: &RunDetail) -> AnyView {
    let row = &run.row;
    view! {
        <ul class="facts">
            <li><a href=url("/", &[("repo", &row.subject.repo)])>{visible(&row.subject.repo)}</a></li>
            <li><code>{visible(&row.subject.change)}</code></li>
            {run.report.pull.as_ref().map(pull)}
            <li>{format!("by {}", visible(&row.author))}</li>
            <li>{format!("{} ", counted(row.files, "file"))}{marks::size(row.added, row.removed)}</li>
            {row.backtest.map(|id| view! { <li><a href=format!("/backtests/{id}")>{format!("backtest {id}")}</a></li> })}
            <li>{when(row.is_backtest && row.backtest.is_none(), || "backtest ")}{format!("run {}, ", row.id)}{marks::moment(row.opened_at)}</li>
        </ul>
    }
    .rendered()
}

fn pull(pull: &PullReport) -> AnyView {
    let label = format!("{:.8} into {}", pull.head, visible(&pull.target));
    // The address is the forge's word, and could be a script's.
    let href = Some(pull.url.clone())
        .filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    let by = pull
        .merged_by
        .as_ref()
        .map(|login| format!(" by {}", visible(login)))
        .unwrap_or_default();
    let ending = pull.ending.map(|ending| match ending {
        PullEnding::Closed => marks::tag("closed"),
        PullEnding::Merged => marks::badge(Tone::Good, format!("merged{by}")),
        PullEnding::Bypassed => marks::badge(Tone::Bad, format!("bypassed: merged{by}")),
    });
    view! { <li><a href=href rel="noreferrer">{label}</a>" "{ending}</li> }.rendered()
}

pub fn banner(run: &RunDetail) -> AnyView {
    let report = &run.report;
    let tone = match (report.verdict, report.state) {
        _ if report.merge_wait().is_some() => Tone::Wary,
        _ if report.may_merge() => Tone::Good,
        _ if report.decision.is_some() => Tone::Bad,
        (Some(verdict), _) => Tone::of_verdict(verdict),
        (None, RunState::Failed) => Tone::Quiet,
        (None, _) => Tone::Info,
    };
    let for_a_person = report.count(Status::Coordination) + report.count(Status::Advisory);
    let remarks = [
        report.failure.clone(),
        (report.stuck && report.decision.is_none()).then(|| Report::STUCK.to_owned()),
        report.absent_files(),
        report.pull.as_ref().and_then(|pull| {
            Some(format!(
                "{} asked for it to be merged.",
                visible(pull.let_in_by.as_ref()?)
            ))
        }),
        (for_a_person > 0 && report.may_merge()).then(|| {
            format!(
                "Read {} below first, and leave the merge to a person.",
                counted(for_a_person, "note")
            )
        }),
        // Only a merge needs the audit, so its absence is news only there.
        report
            .verdict
            .filter(|verdict| *verdict == VerdictKind::Merge || report.audit != AuditState::NotRun)
            .map(|_| report.audit.explain().to_owned()),
        report.reused.then(|| {
            "This content was reviewed before, so the same answers were counted.".to_owned()
        }),
    ];
    let latest = run.row.latest_run;
    view! {
        <div class=tone.class("banner") role="status">
            <span class="sign" aria-hidden="true">{tone.sign()}</span>
            <div>
                <p class="headline">{report.headline()}</p>
                {when(!report.holds.is_empty(), || view! {
                    <ul>{each(&report.holds, hold)}</ul>
                })}
                <p>
                    {itertools::join(remarks.into_iter().flatten(), " ")}
                    {report.lasting_approval.as_ref().map(|approval| view! {
                        {format!(" {} approved {} in ", approval.by, rules::shortlist(approval.paths.iter().map(|path| visible(path)), 5))}
                        {marks::run_number(approval.run)}"."
                    })}
                    {when(latest != run.row.id, || view! {
                        " "<a href=format!("/runs/{latest}")>"A newer run of this change exists."</a>
                    })}
                </p>
            </div>
        </div>
    }
    .rendered()
}

/// The seats and files behind a cause that the headline has given.
fn hold(hold: &HoldReport) -> AnyView {
    if let Some(problem) = &hold.source_problem {
        return view! { <li>{rules::one_line(problem, 600)}</li> }.rendered();
    }
    if hold.crashed {
        let words = "It may be too large for the server's memory. The log from before each restart has the cause.";
        return view! { <li>{words}</li> }.rendered();
    }
    let (seats, paths) = match hold.reason {
        HoldReason::NoQuorum | HoldReason::NoConsensus => ("No vote that stands", "Files"),
        HoldReason::LowConfidence => ("Unsure", "Files"),
        HoldReason::AuditUnavailable => ("No audit", "Files"),
        HoldReason::Unresolved => ("Held serious by", "Disputed"),
        HoldReason::Incomplete => ("Left unasked", "Not read"),
        HoldReason::HumanPath
        | HoldReason::NewSource
        | HoldReason::NotebookLost
        | HoldReason::Denied => ("Seats", "For a person to read"),
    };
    let behind = [
        (paths, &hold.paths),
        ("New hosts", &hold.hosts),
        (seats, &hold.seats),
    ]
    .into_iter()
    .filter(|(_, names)| !names.is_empty());
    each(behind, |(label, names)| {
        let names = rules::shortlist(names.iter().map(|name| visible(name)), 10);
        view! { <li>{format!("{label}: {names}")}</li> }
    })
}

/// The model's summary and the author's description, each labelled as whose it is.
pub fn words(run: &RunDetail) -> AnyView {
    let description = run.description.get().filter(|text| !text.trim().is_empty());
    view! {
        {run.report.summary.as_ref().map(|summary| view! {
            <blockquote class="summary">
                <p class="prose">{marks::prose(&summary.text)}</p>
                <small>{format!("Written by the model {}. It is no part of the verdict.", summary.model)}</small>
            </blockquote>
        })}
        {description.map(|text| view! {
            <details class="aside">
                <summary>"The author's description"</summary>
                <p class="prose">{marks::prose(text)}</p>
            </details>
        })}
    }
    .rendered()
}
