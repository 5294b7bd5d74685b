//! A backtest's commits, drawn.

use rules::backtest::{Catch, Tested};

use super::{Commits, subject};
use crate::ui::{each, marks::Tone, prelude::*};

/// What became of it, and whether that is good news.
pub(super) fn fate(run: &Tested) -> (Tone, String) {
    match run.result {
        Some(Catch::Caught) => (Tone::Good, "caught".to_owned()),
        Some(Catch::Stopped) => (Tone::Wary, "stopped".to_owned()),
        Some(Catch::Missed) => (Tone::Bad, "missed".to_owned()),
        None => (Tone::of_verdict(run.verdict), run.verdict.to_string()),
    }
}

/// One bar, divided among `parts`.
pub(super) fn shares(parts: [(Tone, &str, usize); 3]) -> AnyView {
    let (all, mut start) = (parts.iter().map(|(.., count)| count).sum::<usize>(), 0);
    let pieces = each(parts, |(tone, _, count)| {
        start += count;
        view! { <rect class=tone.class("piece") x=start - count y="0" width=count height="1" /> }
    });
    let key = each(parts, |(tone, word, count)| {
        crate::ui::marks::badge(tone, format!("{count} {word}"))
    });
    view! {
        <svg class="shares" viewBox=format!("0 0 {all} 1") preserveAspectRatio="none" aria-hidden="true">{pieces}</svg>
        <p class="marks">{key}</p>
    }
    .rendered()
}

/// A square for each commit, oldest first, that opens its run.
pub(super) fn strip(runs: &[&Tested], commits: &Commits) -> AnyView {
    let squares = each(runs.iter().rev(), |run| {
        let (tone, word) = fate(run);
        let name = format!("{word}: {}", subject(run, commits));
        view! { <a class=tone.class("square") href=format!("/runs/{}", run.id) title=name.clone() aria-label=name>{tone.sign()}</a> }
    });
    view! { <p class="side">"Each commit, oldest first"</p><div class="strip">{squares}</div> }
        .rendered()
}
