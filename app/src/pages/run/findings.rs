//! Each finding with its code and both sides' arguments, and those that were set aside.

use gate::RunDetail;
use itertools::Itertools;
use leptos::prelude::*;
use rules::{
    Judgement, Position, Ruling, Status, Voice,
    report::{Explain, FindingReport},
    visible,
};

use super::diff;
use crate::ui::{self, Section, each, marks};

/// A seat can return thousands.
const MOST_SET_ASIDE: usize = 100;

/// The report lists the rulings first, in their order.
pub(super) fn ruled(run: &RunDetail) -> impl Iterator<Item = (&Ruling, &FindingReport)> {
    run.outcome.iter().flat_map(|outcome| &outcome.rulings).zip(&run.report.findings)
}

pub(super) fn section(run: &RunDetail) -> Option<AnyView> {
    let statuses: Vec<_> =
        ruled(run).map(|(ruling, _)| ruling.status).filter(|status| status.is_published()).dedup().collect();
    let lists = each(&statuses, |status| {
        view! { <h3>{status.heading()}<small>{status.explain()}</small></h3>{cards(run, |other| other == *status)} }
    });
    (!statuses.is_empty()).then(|| view! { <Section id="findings" title="Findings">{lists}</Section> }.into_any())
}

/// Those that stand in the way.
pub fn open(run: &RunDetail) -> AnyView {
    cards(run, Status::is_open)
}

/// The files that a hold names, or else the start of the change: whoever decides has to see some code.
pub fn held_files(run: &RunDetail) -> AnyView {
    let holds = run.report.holds.iter().filter(|hold| hold.reason != rules::HoldReason::Unresolved);
    let (count, paths) =
        holds.fold((0, Vec::new()), |(count, paths), hold| (count + 1, [paths, hold.paths.clone()].concat()));
    if count == 0 {
        ().into_any()
    } else {
        diff::files(run, 600, |_, file| {
            paths.is_empty() || paths.iter().any(|p| *p == file.path || Some(p.as_str()) == file.old_path())
        })
    }
}

fn cards(run: &RunDetail, wanted: impl Fn(Status) -> bool) -> AnyView {
    let chosen: Vec<_> = ruled(run).filter(|(ruling, _)| wanted(ruling.status)).collect();
    each(chosen.iter().unique_by(|(ruling, _)| ruling.group), |(first, report)| {
        let members = chosen.iter().filter(|(ruling, _)| ruling.group == first.group);
        view! {
            <div class=marks::Tone::of_status(first.status).class("card finding")>
                <header>
                    {marks::status(first.status)}{marks::tag(report.severity)}
                    <a class="mono" href=format!("/runs/{}#at-{}", run.row.id, report.id)>{visible(&report.location())}</a>
                </header>
                {diff::snippet(run, &first.finding)}
                {each(members, |(ruling, report)| claim(ruling, report))}
            </div>
        }
    })
}

fn claim(ruling: &Ruling, report: &FindingReport) -> AnyView {
    let raiser = report.model.as_ref().map(|model| format!("Raised by {model}; ")).unwrap_or_default();
    let is_disputed = ruling.status.is_open() || ruling.judgement.is_some();
    view! {
        <div class="claim" id=report.id.clone()>
            <p class="prose"><span class="id">{report.id.clone()}</span>{marks::prose(&report.claim)}</p>
            {(!report.fix.trim().is_empty()).then(|| view! { <p class="prose fix"><strong>"Suggested fix: "</strong>{marks::prose(&report.fix)}</p> })}
            <small>{format!("{raiser}{}. ", report.support())}{report.decision.map(|decision| marks::tag(format!("{} by a person", decision.past_tense())))}</small>
            {(!ruling.rounds.is_empty()).then(|| view! { <details open=is_disputed><summary>"The debate"</summary>{debate(ruling)}</details> })}
        </div>
    }
    .into_any()
}

fn debate(ruling: &Ruling) -> AnyView {
    let rounds = each(ruling.rounds.iter().enumerate(), |(index, hearing)| {
        let side = |title: &'static str, holds: fn(Position) -> bool| {
            let voices: Vec<_> = hearing.voices.iter().filter(|voice| holds(voice.position)).collect();
            let nobody = voices.is_empty().then(|| view! { <p class="muted">"Nobody."</p> });
            view! { <div><p class="side">{title}</p>{nobody}{each(voices, voice)}</div> }
        };
        let replaced = if index + 1 < ruling.rounds.len() { ", replaced by round 3" } else { "" };
        view! {
            {(ruling.rounds.len() > 1).then(|| view! { <p class="round">{format!("Round {}{replaced}", index + 2)}</p> })}
            <div class="sides">{side("It is serious", Position::is_serious)}{side("It is not, or no stance", |position| !position.is_serious())}</div>
        }
    });
    (rounds, ruling.judgement.as_ref().map(judgement)).into_any()
}

fn voice(voice: &Voice) -> AnyView {
    let stance = voice.stance.as_ref();
    let notes = [
        stance.map(|stance| format!("confidence {}", stance.confidence)),
        stance.filter(|stance| !stance.fixable_here).map(|_| "not fixable in this branch".to_owned()),
        voice.discounted.map(|discount| format!("no stance counted: {}", discount.explain())),
    ];
    view! {
        <div class="voice">
            <p><strong>{voice.model.to_string()}</strong>" "{marks::position(voice.position)}" "<small>{notes.into_iter().flatten().join(" · ")}</small></p>
            {stance.map(|stance| evidence(&stance.evidence))}
        </div>
    }
    .into_any()
}

fn evidence(evidence: &rules::Evidence) -> AnyView {
    view! {
        <p class="prose">{marks::prose(evidence.reason.as_str())}</p>
        <code class="quote" title=visible(evidence.path.as_str())>{rules::one_line(evidence.quote.as_str(), 300)}</code>
    }
    .into_any()
}

fn judgement(judgement: &Judgement) -> AnyView {
    let opinions = each(&judgement.opinions, |opinion| {
        let grounding = if opinion.evidence.is_grounded { "" } else { ", with a quote that is not in the change" };
        view! { <div class="voice"><p>{marks::tag(format!("{}{grounding}", opinion.word))}</p>{evidence(&opinion.evidence)}</div> }
    });
    view! {
        <p class="round">{format!("Tie-break by {}, asked in both orders: {}", judgement.model, judgement.outcome.explain())}</p>
        <div class="sides">{opinions}</div>
    }
    .into_any()
}

pub(super) fn set_aside(run: &RunDetail) -> Option<AnyView> {
    let debated = ruled(run).filter(|(ruling, _)| ruling.status == Status::Dismissed && !ruling.rounds.is_empty());
    let debated: Vec<_> = debated.map(|(ruling, report)| view! { <div class="card finding quiet"><header>{marks::status(ruling.status)}<span class="mono">{visible(&report.location())}</span></header>{claim(ruling, report)}</div> }.into_any()).collect();
    let unheard: Vec<_> =
        run.report.findings.iter().filter(|f| !f.status.is_published() && f.positions == Default::default()).collect();
    let rows = each(unheard.iter().take(MOST_SET_ASIDE), |finding| {
        view! {
            <tr>
                <td>{marks::status(finding.status)}</td>
                <td>{finding.model.clone()}</td>
                <td class="wide">{rules::one_line(&finding.claim, 500)}<small class="mono">{rules::one_line(&format!("{}: {}", finding.location(), finding.quote), 300)}</small></td>
                <td class="wrap">{finding.struck.map_or("not debated", |strike| strike.explain())}</td>
            </tr>
        }
    });
    let table = (!unheard.is_empty())
        .then(|| ui::table("Findings that were not debated", &["Status", "Model", "Claim", "Why"], rows));
    let more = (unheard.len() > MOST_SET_ASIDE)
        .then(|| view! { <p class="muted">{format!("The report lists {} more.", unheard.len() - MOST_SET_ASIDE)}</p> });
    let lead = "These do not count and are never published. They stay on record against the model that raised them.";
    (!debated.is_empty() || table.is_some())
        .then(|| view! { <Section id="struck" title="Set aside" lead=lead>{debated}{table}{more}</Section> }.into_any())
}
