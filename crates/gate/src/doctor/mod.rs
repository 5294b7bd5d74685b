//! Checks a seat the way a review would use it: reachable, schema enforced, and context as
//! configured.

mod forges;
mod machine;

use std::sync::Arc;

use Health::{Broken, Doubtful, Good};
use itertools::Itertools;
use panel::{Offered, Prompts, pack::Pack};
use rules::{
    change::{Background, ChangedFile, diff::Diff},
    people::Role,
    reading::{Call, FailureCause, Question, Reply},
    report::Explain,
    settings::{KeyRoute, Rule, Seat},
    verdict::NonVote,
};

use crate::{
    Access, Actor, Error, Result,
    calls::{self, Calls},
    pulls::Signatures,
    stored,
    system::Outbound,
};

const PROBE: &str = "--- a/total.py\n+++ b/total.py\n@@ -1,2 +1,2 @@\n def total(prices):\n-    return sum(prices)\n+    return round(sum(prices), 2)\n";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    pub subject: &'static str,
    pub health: Health,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Good,
    Doubtful,
    Broken,
}

fn check(subject: &'static str, health: Health, detail: impl ToString) -> Check {
    Check {
        subject,
        health,
        detail: detail.to_string(),
    }
}

pub struct Doctor {
    access: Arc<Access>,
    calls: Arc<Calls>,
    outbound: Outbound,
    signatures: Arc<Signatures>,
}

impl Doctor {
    pub(crate) fn new(
        access: Arc<Access>,
        calls: Arc<Calls>,
        outbound: Outbound,
        signatures: Arc<Signatures>,
    ) -> Self {
        Self {
            access,
            calls,
            outbound,
            signatures,
        }
    }

    async fn require_known_routes(&self, actor: &Actor, routes: Vec<KeyRoute>) -> Result<()> {
        let mut view = self.access.read(actor, Role::Admin).await?;
        crate::access::require_known_routes(&mut view, actor, routes).await
    }

    /// Makes one small call, which is not recorded. If a stored seat passes, the alarm for its earlier failures ends.
    pub async fn examine(&self, actor: &Actor, seat: &Seat) -> Result<Vec<Check>> {
        self.require_known_routes(actor, seat.key_routes()).await?;
        let checks = self.check_seat(seat).await?;
        if checks.iter().all(|check| check.health != Broken) {
            let mut tx = self.access.write(actor, Role::Admin).await?;
            if stored::settings_in(&mut tx).await?.seats.contains(seat) {
                tx.note_passed_test(&seat.model).await?;
            }
            tx.commit().await?;
        }
        Ok(checks)
    }

    async fn check_seat(&self, seat: &Seat) -> Result<Vec<Check>> {
        let endpoint = match self.calls.endpoint(seat) {
            Ok(endpoint) => endpoint,
            Err(missing) => return Ok(vec![check("key", Broken, missing)]),
        };
        let diff = Diff::parse(PROBE.as_bytes())?;
        let background = Background {
            title: "Round totals to cents".into(),
            ..Background::default()
        };
        let files = ChangedFile::measure(&diff, &background.base, &Rule::default_for(2));
        let pack = Pack::build(&diff, &files, &background, seat.context_tokens);
        let part = pack
            .parts
            .first()
            .ok_or_else(|| Error::internal("the probe has no part"))?;
        let call = Call {
            model: seat.model.clone(),
            part: part.part.id,
            question: Question::Review,
        };
        let request = calls::request(&Prompts::default(), &call.question, &pack, part);
        let answered = self.calls.try_seat(&endpoint, &call, part, request).await;

        let seconds = answered.receipt.millis as f64 / 1e3;
        let mut checks = vec![check(
            "reachable",
            Good,
            format!("answered in {seconds:.1} s"),
        )];
        match answered.answer.reply {
            Reply::Failed(failure) if failure.cause.is_outage() => {
                return Ok(vec![check("reachable", Broken, failure.detail)]);
            }
            Reply::Failed(failure) => {
                let subject = if failure.cause == FailureCause::Unreadable {
                    "schema"
                } else {
                    "reply"
                };
                checks.push(check(subject, Broken, failure.detail));
            }
            reply => {
                checks.push(check("schema", Good, "the reply has the required form"));
                let flaw = if let Reply::Ballot(ballot) = reply {
                    ballot.inspection.flaw
                } else {
                    None
                };
                checks.push(match flaw.map(NonVote::from) {
                    Some(flaw) => check(
                        "ballot",
                        Doubtful,
                        format!("would not count: it {}", flaw.explain()),
                    ),
                    None => check("ballot", Good, "quoted the test change"),
                });
            }
        }
        let (client, set) = (self.calls.client(), u64::from(seat.context_tokens));
        if let Some(version) = client.program_version(&endpoint).await {
            // The call would have failed otherwise.
            checks.push(check(
                "program",
                Good,
                format!("{version} is signed in, and started with no tools"),
            ));
            return Ok(checks);
        }
        let (health, detail) = match client.context_tokens(&endpoint).await {
            Some(real) if real < set => (
                Broken,
                format!("the server gives {real} tokens, and context_tokens is {set}"),
            ),
            Some(real) => (Good, format!("{set} of {real} tokens")),
            None => (
                Doubtful,
                format!("the server does not say; {set} tokens are assumed"),
            ),
        };
        checks.push(check("context", health, detail));
        if let Some(old) = client.truncating_version(&endpoint).await {
            checks.push(check(
                "version",
                Broken,
                format!("Ollama {old} cuts prompts silently; use 0.12.6 or later"),
            ));
        }
        Ok(checks)
    }

    /// The variables that the stored seats name, and that are not set.
    pub async fn unset_keys(&self, actor: &Actor) -> Result<Vec<String>> {
        let settings =
            stored::settings_in(&mut self.access.read(actor, Role::Service).await?).await?;
        let missing = settings
            .seats_known_to(|repo| crate::access::may_read(&settings, actor, repo))
            .filter_map(|seat| match self.calls.endpoint(seat) {
                Err(Error::MissingKey(missing)) => Some(missing.variable.to_string()),
                _ => None,
            });
        Ok(missing.unique().collect())
    }

    /// The models that a seat's endpoint offers. The seat's own model is not looked at.
    pub async fn offered_models(&self, actor: &Actor, seat: &Seat) -> Result<Vec<Offered>> {
        self.require_known_routes(actor, seat.key_routes()).await?;
        let models = self
            .calls
            .client()
            .models(&self.calls.endpoint(seat)?)
            .await;
        models.map_err(|problem| Error::invalid("base_url", problem))
    }
}
