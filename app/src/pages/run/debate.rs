//! Both sides' arguments over one finding, and the judge's tie-break.

use itertools::Itertools;
use rules::{
    reading::{Evidence, Finding},
    report::Explain,
    verdict::{Hearing, Judgement, Position, Ruling, Voice},
};

use crate::ui::{each, marks, prelude::*, when};

/// The round that counted comes first, and the one that it replaced is folded away.
pub(super) fn debate(ruling: &Ruling) -> AnyView {
    let finding = &ruling.finding;
    let mut rounds = ruling
        .rounds
        .iter()
        .rev()
        .map(|hearing| sides(hearing, finding));
    let (counted, replaced) = (rounds.next(), rounds.next());
    view! {
        {when(replaced.is_some(), || view! { <p class="round">"Round 3, after each side read the other"</p> })}
        {counted}
        {ruling.judgement.as_ref().map(|judgement| tie_break(judgement, finding))}
        {replaced.map(|sides| view! { <details><summary>"Round 2, which round 3 replaced"</summary>{sides}</details> })}
    }
    .rendered()
}

fn sides(hearing: &Hearing, finding: &Finding) -> AnyView {
    let side = |title: &'static str, holds: fn(Position) -> bool| {
        let voices: Vec<_> = hearing
            .voices
            .iter()
            .filter(|voice| holds(voice.position))
            .collect();
        when(
            !voices.is_empty(),
            || view! { <div><p class="side">{title}</p>{each(voices, |one| voice(one, finding))}</div> },
        )
    };
    view! {
        <div class="sides">
            {side("It is serious", Position::is_serious)}
            {side("It is not", |position| matches!(position, Position::Minor | Position::Against))}
            {side("No stance", |position| position == Position::Silent)}
        </div>
    }
    .rendered()
}

fn voice(voice: &Voice, finding: &Finding) -> AnyView {
    let stance = voice.stance.as_ref();
    let notes = [
        stance.map(|stance| format!("confidence {}", stance.confidence)),
        stance
            .filter(|stance| !stance.fixable_here)
            .map(|_| "not fixable in this branch".to_owned()),
        voice
            .discounted
            .map(|discount| format!("no stance counted: {}", discount.explain())),
    ];
    view! {
        <div class="voice">
            <p>
                <strong>{voice.model.to_string()}</strong>" "{marks::position(voice.position)}" "
                <small>{notes.into_iter().flatten().join(" · ")}</small>
            </p>
            {stance.map(|stance| evidence(&stance.evidence, finding))}
        </div>
    }
    .rendered()
}

/// A quote of the finding's own line is left out, since that line is just above.
fn evidence(
    Evidence {
        path,
        quote,
        reason,
        is_grounded,
    }: &Evidence,
    finding: &Finding,
) -> AnyView {
    let is_same_line = finding.quote.as_str().contains(quote.as_str().trim());
    let is_repeat = *is_grounded && is_same_line && path.as_str() == finding.place.path;
    view! {
        <p class="prose">{marks::prose(reason.as_str())}</p>
        {when(!is_repeat, || view! { <code class="quote">{rules::one_line(&format!("{path}: {quote}"), 300)}</code> })}
    }
    .rendered()
}

fn tie_break(judgement: &Judgement, finding: &Finding) -> AnyView {
    let opinions = each(&judgement.opinions, |opinion| {
        let grounding = if opinion.evidence.is_grounded {
            ""
        } else {
            ", with a quote that is not in the change"
        };
        let ruling = marks::tag(format!("{}{grounding}", opinion.word));
        view! {
            <div class="voice">
                <p><strong>{judgement.model.to_string()}</strong>" "{ruling}</p>
                {evidence(&opinion.evidence, finding)}
            </div>
        }
    });
    view! {
        <p class="round">{format!("Tie-break: {}", judgement.outcome.explain())}</p>
        <div class="sides">{opinions}</div>
    }
    .rendered()
}
