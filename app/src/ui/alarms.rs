//! The banners on every page, since nothing else shows that changes are going unreviewed.

use gate::{Actor, Alarm, Concern, ForgeProblem};

use super::{each, marks, prelude::*, when};

const MOST_SHOWN: usize = 4;

pub(super) fn banners(alarms: &[Alarm], problems: &[ForgeProblem], actor: &Actor) -> AnyView {
    let more = alarms.len().saturating_sub(MOST_SHOWN);
    let more = when(
        more > 0,
        || view! { <p class="notice bad">{format!("And {more} more like these.")}</p> },
    );
    (
        of_forges(problems, actor),
        each(alarms.iter().take(MOST_SHOWN), banner),
        more,
    )
        .rendered()
}

fn banner(alarm: &Alarm) -> AnyView {
    let (class, href, mend) = match alarm.about {
        Concern::Breach(run) => ("notice bad alarm", format!("/runs/{run}"), "Open the run"),
        Concern::Seat(_) => (
            "notice bad alarm",
            "/settings/seats".to_owned(),
            "Test the seat",
        ),
        Concern::Budget(_) | Concern::BudgetHolds => (
            "notice wary alarm",
            "/settings/server".to_owned(),
            "Change the budget",
        ),
    };
    view! {
        <p class=class>
            <strong>{rules::visible(&alarm.headline)}</strong>", since "{marks::moment(alarm.since)}". "<a href=href>{mend}</a>
            <small>{alarm.detail.clone()}</small>
        </p>
    }
    .rendered()
}

fn of_forges(problems: &[ForgeProblem], actor: &Actor) -> Option<AnyView> {
    let mut urgent = problems.iter().filter(|one| one.trouble.is_urgent());
    let first = urgent.next()?;
    let others = match urgent.count() {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    let place = format!(" ({}{others}), since ", marks::place_of(first));
    let banner = view! {
        <p class="notice bad alarm">
            <strong>{first.trouble.headline()}</strong>{place}{marks::moment(first.since)}". "
            <a href="/problems">"What to mend"</a>
            {when(actor.is_admin(), || view! { <small>{first.detail.clone()}</small> })}
        </p>
    };
    Some(banner.rendered())
}
