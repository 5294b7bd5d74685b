//! The charts, as SVG. Each repeats numbers that the page also gives as text.

use rules::scoreboard::{Count, ModelRecord, Rate};

use super::{ScoreQuery, label_name, tone};
use crate::ui::{each, prelude::*};

/// The plotting area of a chart whose axes both run from 0.
#[derive(Clone, Copy)]
struct Plot {
    width: f64,
    height: f64,
    /// The largest value across. Upwards it is always 1.
    most: f64,
}

impl Plot {
    const LEFT: f64 = 44.0;
    const EDGE: f64 = 14.0;
    const BOTTOM: f64 = 40.0;

    fn small(height: f64, most: f64) -> Self {
        Self {
            width: 340.0,
            height,
            most,
        }
    }

    fn x(self, value: f64) -> f64 {
        (Self::LEFT + (value / self.most).min(1.0) * (self.width - Self::LEFT - 2.0 * Self::EDGE))
            .round()
    }

    fn y(self, value: f64) -> f64 {
        (Self::EDGE + (1.0 - value) * (self.height - Self::EDGE - Self::BOTTOM)).round()
    }

    fn draw(
        self,
        title: &'static str,
        across: &'static str,
        ticks: Vec<(f64, String)>,
        marks: AnyView,
    ) -> AnyView {
        let grid = each([0.0, 0.25, 0.5, 0.75, 1.0], |level| {
            let (y, class) = (self.y(level), if level == 0.5 { "half" } else { "grid" });
            view! {
                <line class=class x1=self.x(0.0) x2=self.x(self.most) y1=y y2=y />
                <text class="tick" x=Self::LEFT - 8.0 y=y + 4.0 text-anchor="end">{percent(level)}</text>
            }
        });
        let ticks = each(ticks, |(at, label)| {
            view! { <text class="tick" x=self.x(at) y=self.y(0.0) + 17.0 text-anchor="middle">{label}</text> }
        });
        view! {
            <svg class="chart" viewBox=format!("0 0 {} {}", self.width, self.height) role="img" aria-label=title>
                {grid}{ticks}
                <text class="tick" x=self.x(self.most / 2.0) y=self.height - 4.0 text-anchor="middle">{across}</text>
                {marks}
            </svg>
        }
        .rendered()
    }

    fn whisker(self, at: f64, rate: Rate) -> AnyView {
        view! {
            <line class="whisker" x1=self.x(at) x2=self.x(at) y1=self.y(rate.low) y2=self.y(rate.high) />
            <circle cx=self.x(at) cy=self.y(rate.rate) r="4.5" />
        }
        .rendered()
    }
}

fn percent(value: f64) -> String {
    format!("{:.0}%", value * 100.0)
}

/// A rate and its interval on a track from 0 to 100%, with a notch at a half.
pub(super) fn interval(rate: Rate) -> AnyView {
    let x = |value: f64| (4.0 + value * 112.0).round();
    view! {
        <svg class="interval" viewBox="0 0 120 10" aria-hidden="true">
            <line class="track" x1="4" x2="116" y1="5" y2="5" />
            <line class="range" x1=x(rate.low) x2=x(rate.high) y1="5" y2="5" />
            <line class="notch" x1="60" x2="60" y1="0" y2="10" />
            <circle cx=x(rate.rate) cy="5" r="3.5" />
        </svg>
    }
    .rendered()
}

/// Survival against how often each model dissents. It is drawn at two widths, since scaling would
/// shrink its text.
pub(super) fn survival(records: &[ModelRecord]) -> Option<AnyView> {
    let points: Vec<_> = records
        .iter()
        .filter_map(|record| Some((record, record.dissent_rate()?, record.survival()?)))
        .collect();
    let most = points
        .iter()
        .map(|(_, dissents, _)| (dissents.high * 5.0).ceil() / 5.0)
        .reduce(f64::max)?;
    let roomy = scatter(
        Plot {
            width: 720.0,
            height: 320.0,
            most,
        },
        &points,
    );
    let compact = scatter(Plot::small(280.0, most), &points);
    let legend = each(
        points.iter().zip(1..),
        |((record, ..), number): (_, u32)| {
            view! {
                <li>
                    <span class=tone(record.label()).class("number")>{number}</span>
                    <span>{record.model.to_string()}<small>{label_name(record.label())}</small></span>
                </li>
            }
        },
    );
    let chart = view! { <div class="roomy">{roomy}</div><div class="compact">{compact}</div><ol class="legend">{legend}</ol> };
    Some(chart.rendered())
}

/// Points carry numbers, since names would cover one another. They are drawn last, so that no
/// interval crosses one.
fn scatter(plot: Plot, points: &[(&ModelRecord, Rate, Rate)]) -> AnyView {
    let intervals = each(points, |&(record, dissents, survival)| {
        let (x, y) = (plot.x(dissents.rate), plot.y(survival.rate));
        view! {
            <g class=tone(record.label()).class("point")>
                <line class="whisker" x1=plot.x(dissents.low) x2=plot.x(dissents.high) y1=y y2=y />
                <line class="whisker" x1=x x2=x y1=plot.y(survival.low) y2=plot.y(survival.high) />
            </g>
        }
    });
    let mut taken: Vec<(f64, f64)> = Vec::new();
    let numbers = each(
        points.iter().zip(1..),
        |(&(record, dissents, survival), number): (_, u32)| {
            let (mut x, y) = (plot.x(dissents.rate), plot.y(survival.rate));
            // Models that agree would hide one another, so a number steps aside, towards the
            // middle.
            let step = if dissents.rate < plot.most / 2.0 {
                2.0
            } else {
                -2.0
            };
            while taken
                .iter()
                .any(|other| (other.0 - x).hypot(other.1 - y) < 16.0)
            {
                x += step;
            }
            taken.push((x, y));
            view! {
                <g class=tone(record.label()).class("point")>
                    <circle cx=x cy=y r="10" /><text x=x y=y + 4.0 text-anchor="middle">{number}</text>
                </g>
            }
        },
    );
    let ticks = (0..=4).map(|step| plot.most * f64::from(step) / 4.0);
    plot.draw(
        "Dissent survival against dissent rate, for each model",
        "Share of ballots that dissent",
        ticks.map(|at| (at, percent(at))).collect(),
        (intervals, numbers).rendered(),
    )
}

/// Canary kills in each week, oldest first.
pub(super) fn kills(weeks: &[Option<Rate>]) -> Option<AnyView> {
    let weeks = &weeks[weeks
        .iter()
        .position(Option::is_some)?
        .min(weeks.len().saturating_sub(4))..];
    let plot = Plot::small(170.0, weeks.len() as f64);
    let points = || {
        weeks
            .iter()
            .enumerate()
            .filter_map(|(index, rate)| Some((index as f64 + 0.5, (*rate)?)))
    };
    let path = itertools::join(
        points().map(|(at, rate)| format!("{},{}", plot.x(at), plot.y(rate.rate))),
        " ",
    );
    let whiskers = each(points(), |(at, rate)| plot.whisker(at, rate));
    let marks = view! { <g class="point info"><polyline points=path />{whiskers}</g> };
    let ticks = (0..weeks.len())
        .map(|index| (index as f64 + 0.5, (weeks.len() - 1 - index).to_string()))
        .collect();
    Some(plot.draw(
        "Share of canaries killed in each week",
        "Weeks ago",
        ticks,
        marks.rendered(),
    ))
}

pub(super) fn calibration(record: &ModelRecord) -> Option<AnyView> {
    let (bands, plot) = (record.calibration(), Plot::small(240.0, 1.0));
    let marks = view! {
        <line class="half" x1=plot.x(0.0) y1=plot.y(0.0) x2=plot.x(1.0) y2=plot.y(1.0) />
        <g class="point info">{each(&bands, |(_, stated, rate)| plot.whisker(*stated, *rate))}</g>
    };
    let ticks = [0.0, 0.25, 0.5, 0.75, 1.0]
        .map(|at| (at, percent(at)))
        .into();
    if bands.is_empty() {
        return None;
    }
    Some(plot.draw(
        "How often its votes were borne out, against its stated confidence",
        "Stated confidence",
        ticks,
        marks.rendered(),
    ))
}

/// From raised to survived.
pub(super) fn funnel(record: &ModelRecord, scope: &ScoreQuery) -> AnyView {
    let raised = record.count(Count::Raised).max(1) as f64;
    let stages = [
        (Count::Raised, "Raised"),
        (Count::Grounded, "Passed the fact check"),
        (Count::Carried, "Carried by its peers"),
        (Count::Survived, "Survived, after people's rulings"),
    ];
    let stages = each(stages, |(count, name)| {
        let share = record.count(count) as f64 / raised * 100.0;
        view! {
            <li>
                <span>{name}</span>
                <svg viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true">
                    <rect width=share height="10" />
                </svg>
                <span>{scope.number(record, count)}</span>
            </li>
        }
    });
    view! { <ol class="funnel">{stages}</ol> }.rendered()
}
