//! Each part's ballots and audit.

use gate::RunDetail;
use rules::{
    change::Part,
    reading::Vote,
    report::Explain,
    verdict::{Audit, CountedBallot, PartOutcome, Standing},
    visible,
};

use crate::ui::{
    self, each,
    marks::{self, Tone},
    prelude::*,
};

pub(super) fn section(run: &RunDetail) -> Option<AnyView> {
    let (case, outcome) = run
        .case
        .as_ref()
        .zip(run.outcome.as_ref())
        .filter(|(case, _)| !case.parts.is_empty())?;
    let rule = &run.policy.rule;
    let source = run
        .settings_version
        .map_or("a settings file".to_owned(), |version| {
            format!("settings version {version}")
        });
    let lead = format!(
        "Each seat voted alone. Counted under {source}: quorum {}, vote floor {}, consensus floor {}.",
        rule.quorum, rule.vote_confidence, rule.consensus_confidence
    );
    let parts = each(
        case.parts.iter().zip(&outcome.parts).enumerate(),
        |(index, (part, counted))| {
            let rows = (
                each(&counted.ballots, ballot),
                counted.audit.as_ref().map(audit),
            )
                .rendered();
            let table = ui::stacking_table(
                &format!("Ballots on part {}", index + 1),
                &["Seat", "Vote", "Reason"],
                rows,
            );
            if case.parts.len() == 1 {
                return (table, view! { <p class="muted">{tally(counted)}</p> }).rendered();
            }
            view! {
                <details class="part" open=!counted.has_quorum && index < 20>
                    <summary>
                        <strong>{format!("Part {} of {}", index + 1, case.parts.len())}</strong>
                        {format!(" · {}", tally(counted))}
                        <small class="mono">{spans(part)}</small>
                    </summary>
                    {table}
                </details>
            }
            .rendered()
        },
    );
    Some(ui::section("ballots", "Ballots", &lead, parts))
}

fn tally(part: &PartOutcome) -> String {
    let voters = part
        .ballots
        .iter()
        .filter(|ballot| ballot.standing.non_vote().is_none())
        .count();
    let consensus = match part.consensus {
        _ if !part.has_quorum => ": no quorum".to_owned(),
        Some(consensus) => format!(", with consensus confidence {:.2}", f64::from(consensus)),
        None => String::new(),
    };
    format!("{voters} of {} counted{consensus}.", part.ballots.len())
}

fn spans(part: &Part) -> String {
    let spans = part
        .spans
        .iter()
        .map(|span| format!("{}:{}–{}", visible(&span.path), span.first, span.last));
    rules::shortlist(spans, 6)
}

fn ballot(ballot: &CountedBallot) -> AnyView {
    let cast = ballot.cast.as_ref();
    let (vote, note) = match (ballot.standing, cast.map(|cast| cast.vote)) {
        (Standing::NonVote(cause), _) => {
            (marks::badge(Tone::Quiet, "no vote"), Some(cause.explain()))
        }
        (standing, vote) => (
            if vote == Some(Vote::Pass) {
                marks::badge(Tone::Good, "pass")
            } else {
                marks::badge(Tone::Bad, "fail")
            },
            (standing == Standing::Overruled).then_some("overruled: its finding was cleared"),
        ),
    };
    let citation = cast.map(|cast| rules::one_line(&format!("{}: {}", cast.path, cast.quote), 300));
    view! {
        <tr>
            <th scope="row">{ballot.model.to_string()}</th>
            <td class="wrap">
                <span class="marks">
                    {vote}{cast.map(|cast| view! { <small>{format!("confidence {}", cast.confidence)}</small> })}
                </span>
                {note.map(|note| view! { <small>{note}</small> })}
            </td>
            <td class="wide">
                {rules::one_line(ballot.reason.as_str(), 1_000)}
                {citation.map(|citation| view! { <small class="mono">{citation}</small> })}
            </td>
        </tr>
    }
    .rendered()
}

fn audit(audit: &Audit) -> AnyView {
    let state = match audit.fault {
        Some(_) => marks::badge(Tone::Wary, "no audit"),
        None => marks::badge(Tone::Good, "audited"),
    };
    view! {
        <tr>
            <th scope="row">{audit.model.to_string()}<small>"security audit"</small></th>
            <td class="wrap">{state}{audit.fault.map(|fault| view! { <small>{fault.explain()}</small> })}</td>
            <td class="wide">{rules::one_line(audit.reason.as_str(), 1_000)}</td>
        </tr>
    }
    .rendered()
}
