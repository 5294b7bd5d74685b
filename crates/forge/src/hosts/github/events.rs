//! GitHub's webhook events, which Gitea's are modelled on.

use crate::{
    STATUS_NAME,
    hosts::{
        webhook::{Delivery, Payload, Rejected},
        wire::queued_number,
    },
};

pub fn delivery(event: &str, payload: &Payload) -> Result<Delivery, Rejected> {
    let repo = || payload.get("/repository/full_name");
    let action = payload.text("/action");
    Ok(match event {
        "issue_comment" if payload.has("/issue/pull_request") => Delivery::Pull {
            repo: repo()?,
            number: payload.get("/issue/number")?,
            pusher: None,
        },
        _ if event.starts_with("pull_request") => Delivery::Pull {
            repo: repo()?,
            number: payload.get("/pull_request/number")?,
            pusher: payload.user_if(matches!(action, "synchronize" | "synchronized"), "/sender")?,
        },
        "status" if payload.text("/context") == STATUS_NAME => Delivery::OwnStatus {
            repo: repo()?,
            commit: payload.get("/sha")?,
            state: crate::CheckState::from_word(payload.text("/state")),
        },
        "status" if payload.text("/state") != "pending" => Delivery::Checks { repo: repo()? },
        "check_run" if action == "completed" && payload.text("/check_run/name") != STATUS_NAME => {
            Delivery::Checks { repo: repo()? }
        }
        "merge_group" if action == "checks_requested" => {
            let number = queued_number(payload.text("/merge_group/head_ref")).ok_or_else(|| {
                Rejected::Malformed("its merge group names no pull request".into())
            })?;
            Delivery::MergeGroup {
                repo: repo()?,
                number,
                commit: payload.get("/merge_group/head_sha")?,
            }
        }
        _ => Delivery::Ignored,
    })
}
