//! A run that is still going: what each seat has answered so far.

use axum::{extract::Path, http::StatusCode, response::IntoResponse};
use gate::{Activity, RunDetail};
use islands::Live;
use rules::reading::Reply;

use crate::{
    ui::{
        self, each, layout,
        marks::{self, Tone},
        prelude::*,
    },
    visit::{PageResult, Visit},
};

const TARGET: &str = "live";

pub(super) fn panel(run: &RunDetail) -> Option<AnyView> {
    let activity = run.activity.as_ref()?;
    let view = view! {
        <div id=TARGET>{progress(activity)}</div>
        <p>{ui::button(format!("/runs/{}", run.row.id), "Refresh")}</p>
        <Live url=format!("/runs/{}/live", run.row.id) target=TARGET.to_owned() />
        {layout::islands_script()}
    };
    Some(view.rendered())
}

/// No content means that the run is over.
pub async fn fragment(visit: Visit, Path(id): Path<String>) -> PageResult {
    let activity = visit
        .gate
        .runs
        .activity(&visit.actor, super::run_id(&id)?)
        .await?;
    Ok(
        activity.map_or(StatusCode::NO_CONTENT.into_response(), |activity| {
            layout::fragment(progress(&activity))
        }),
    )
}

fn progress(activity: &Activity) -> AnyView {
    let rows = each(&activity.seats, |model| {
        let answers: Vec<_> = activity
            .answered
            .iter()
            .filter(|answer| answer.call.model == *model)
            .collect();
        let recent = each(
            answers.iter().skip(answers.len().saturating_sub(6)),
            |answer| match &answer.reply {
                Reply::Failed(failure) => marks::badge(
                    Tone::Wary,
                    format!("{}: {}", answer.call.asked.kind(), failure.cause),
                ),
                _ => marks::badge(Tone::Good, answer.call.asked.kind()),
            },
        );
        let awaited: Vec<_> = activity
            .awaited
            .iter()
            .filter(|call| call.model == *model)
            .collect();
        let now =
            match awaited.as_slice() {
                [] => view! { <span class="muted">"idle"</span> }.rendered(),
                [call] => view! { <span class="working">{call.asked.kind().to_string()}</span> }
                    .rendered(),
                calls => view! { <span class="working">{format!("{} calls", calls.len())}</span> }
                    .rendered(),
            };
        view! {
            <tr>
                <th scope="row">{model.to_string()}</th>
                <td>{now}</td>
                <td class="wide"><span class="marks">{recent}</span></td>
            </tr>
        }
    });
    view! {
        <div class=Tone::Info.class("banner")>
            <span class="sign" aria-hidden="true">{Tone::Info.sign()}</span>
            <p class="headline">{activity.state.headline()}</p>
        </div>
        {ui::stacking_table("Progress", &["Seat", "Now", "Answered"], rows)}
    }
    .rendered()
}
