//! The stance matrix: every debated finding against every voter.

use gate::RunDetail;
use itertools::Itertools;
use rules::{report::Explain, settings::Model, verdict::Ruling};

use super::findings::ruled;
use crate::ui::{self, each, marks, prelude::*, when};

pub(super) fn section(run: &RunDetail) -> Option<AnyView> {
    let debated: Vec<_> = ruled(run)
        .filter(|(ruling, _)| !ruling.rounds.is_empty())
        .collect();
    let voters: Vec<_> = debated
        .iter()
        .flat_map(|(ruling, _)| ruling.voices())
        .map(|voice| &voice.model)
        .sorted()
        .dedup()
        .collect();
    let has_judge = debated.iter().any(|(ruling, _)| ruling.judgement.is_some());
    let headings: Vec<_> = ["Finding"]
        .into_iter()
        .chain(voters.iter().map(|model| &***model))
        .chain(has_judge.then_some("Judge"))
        .chain(["Ruling"])
        .collect();
    let rows = each(&debated, |(ruling, report)| {
        view! {
            <tr>
                <th scope="row" class="wide">
                    <a href=format!("#{}", report.id)>{report.id.clone()}</a>" "{rules::one_line(&report.claim, 110)}
                </th>
                {each(&voters, |model| cell(ruling, model))}
                {when(has_judge, || view! { <td>{report.judge.map(marks::tag)}</td> })}
                <td>{marks::status(ruling.status)}</td>
            </tr>
        }
    });
    let table = ui::table("Stance matrix", &headings, rows);
    let lead = "Each voter's position in the round that counted. No single model can block, or clear a serious finding.";
    if debated.is_empty() {
        return None;
    }
    Some(ui::section("stances", "Stances", lead, table))
}

fn cell(ruling: &Ruling, model: &Model) -> AnyView {
    let mut voices = ruling
        .rounds
        .iter()
        .rev()
        .filter_map(|hearing| hearing.voices.iter().find(|voice| voice.model == *model));
    let (last, earlier) = (voices.next(), voices.next());
    let has_moved = last.zip(earlier).is_some_and(|(a, b)| {
        std::mem::discriminant(&a.position) != std::mem::discriminant(&b.position)
    });
    let notes = [
        (ruling.source.raiser() == Some(model)).then_some("raised it"),
        has_moved.then_some("changed in round 3"),
        last.and_then(|voice| Some(voice.discounted?.explain())),
    ];
    let notes = notes.into_iter().flatten().join("; ");
    let notes = when(!notes.is_empty(), || view! { <small>{notes}</small> });
    view! { <td>{last.map(|voice| marks::position(voice.position))}{notes}</td> }.rendered()
}
