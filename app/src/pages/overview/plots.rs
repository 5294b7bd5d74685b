//! The overview's figures over time, as bars.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use rules::overview::{Cost, Figure, Sums};

use super::dollars;
use crate::ui::{each, prelude::*, when};

const WIDTH: f64 = 340.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 120.0;
const LEFT: f64 = 48.0;
/// A longer period is drawn by the week.
const MOST_DAYS: usize = 45;

type Day<'a> = (&'a Timestamp, &'a Sums);

pub(super) fn view(days: &BTreeMap<Timestamp, Sums>, cost: &Cost) -> AnyView {
    let days = days.iter().collect_vec();
    let (span, unit) = if days.len() > MOST_DAYS {
        (7, "week")
    } else {
        (1, "day")
    };
    let spans = days.rchunks(span).rev().collect_vec();
    let series = |value: &dyn Fn(&Sums) -> f64| {
        let sum = |span: &&[Day]| {
            Some((
                *span.first()?.0,
                span.iter().map(|(_, sums)| value(sums)).sum(),
            ))
        };
        spans.iter().filter_map(sum).collect_vec()
    };
    let counts = [
        ("Changes", Figure::Changes, "info"),
        ("Defects caught", Figure::Caught, "good"),
        ("False blocks", Figure::FalseBlocks, "bad"),
        ("Held", Figure::Held(None), "wary"),
    ];
    let counts = each(counts, |(name, figure, tone)| {
        let values = series(&|sums| sums.get(&figure).count as f64);
        bars(&format!("{name} each {unit}"), tone, &values, |count| {
            format!("{count:.0}")
        })
    });
    let spent = if cost.unpriced_calls < cost.calls {
        bars(
            &format!("Cost each {unit}"),
            "quiet",
            &series(&|sums| sums.get(&Figure::Cost).usd()),
            dollars,
        )
    } else {
        let tokens = series(&|sums| sums.get(&Figure::Cost).amount as f64);
        bars(&format!("Tokens each {unit}"), "quiet", &tokens, |tokens| {
            format!("{:.0}k", tokens / 1e3)
        })
    };
    view! { <div class="multiples">{counts}{spent}</div> }.rendered()
}

fn bars(
    title: &str,
    tone: &'static str,
    values: &[(Timestamp, f64)],
    label: fn(f64) -> String,
) -> AnyView {
    let most = values.iter().map(|(_, value)| *value).fold(0.0, f64::max);
    let step = (WIDTH - LEFT) / values.len().max(1) as f64;
    let date = |at: &Timestamp| at.strftime("%b %-d").to_string();
    let bars = each(
        values
            .iter()
            .enumerate()
            .filter(|(_, (_, value))| *value > 0.0),
        |(index, (at, value))| {
            let height = value / most * (BOTTOM - TOP);
            let [x, y, width, height] = [
                LEFT + step * (index as f64 + 0.12),
                BOTTOM - height,
                step * 0.76,
                height,
            ]
            .map(|n| format!("{n:.1}"));
            let words = leptos::svg::title().child(format!("{}: {}", date(at), label(*value)));
            view! { <rect x=x y=y width=width height=height rx="1">{words}</rect> }
        },
    );
    let levels = [(BOTTOM, 0.0), (TOP, most)]
        .into_iter()
        .take(if most > 0.0 { 2 } else { 1 });
    let grid = each(levels, |(y, value)| {
        view! {
            <line class="grid" x1=LEFT x2=WIDTH y1=y y2=y />
            <text class="tick" x=LEFT - 6.0 y=y + 4.0 text-anchor="end">{label(value)}</text>
        }
    });
    let ends = each(
        values.first().zip(values.last()),
        |((first, _), (last, _))| {
            view! {
                <text class="tick" x=LEFT y=BOTTOM + 16.0>{date(first)}</text>
                <text class="tick" x=WIDTH y=BOTTOM + 16.0 text-anchor="end">{date(last)}</text>
            }
        },
    );
    let none = when(
        most == 0.0,
        || view! { <text class="tick" x=(LEFT + WIDTH) / 2.0 y=BOTTOM / 2.0 text-anchor="middle">"None"</text> },
    );
    view! {
        <figure class="card padded">
            <figcaption class="side">{title}</figcaption>
            <svg class=format!("chart bars {tone}") viewBox="0 0 340 140" role="img" aria-label=format!("{title}: at most {}", label(most))>
                {grid}{bars}{ends}{none}
            </svg>
        </figure>
    }
    .rendered()
}
