//! Checks a seat the way a review would use it: reachable, schema enforced, and context as configured.

use panel::{Endpoint, Offered, Request, pack::Pack};
use rules::{
    Background, Call, CallKind, ChangedFile, FailureCause, Question, Reply,
    diff::Diff,
    people::Role,
    report::Explain,
    settings::{ForgeSettings, Rule, Seat},
};

use crate::{Actor, Error, Gate, Result};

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

pub(crate) fn check(subject: &'static str, health: Health, detail: impl ToString) -> Check {
    Check { subject, health, detail: detail.to_string() }
}

impl Gate {
    /// Makes one small call, which is not recorded.
    pub async fn examine(&self, actor: &Actor, seat: &Seat) -> Result<Vec<Check>> {
        actor.require(Role::Admin)?;
        let endpoint = match Endpoint::new(seat, &self.secrets) {
            Ok(endpoint) => endpoint,
            Err(missing) => return Ok(vec![check("key", Health::Broken, missing)]),
        };
        let diff = Diff::parse(PROBE.as_bytes())?;
        let background = Background { title: "Round totals to cents".into(), ..Background::default() };
        let pack =
            Pack::build(&diff, &ChangedFile::measure(&diff, &Rule::default_for(2)), &background, seat.context_tokens);
        let part = pack.parts.first().ok_or_else(|| Error::internal("the probe has no part"))?;
        let call = Call { model: seat.model.clone(), part: part.part.id, question: Question::Review };
        let prompt = panel::prompt::write(&call.question, part, pack.room);
        let (content, receipt) =
            self.exchange(seat, &Request { kind: CallKind::Review, prompt, reply_tokens: pack.room.reply }).await;

        let reachable = check("reachable", Health::Good, format!("answered in {:.1} s", receipt.millis as f64 / 1e3));
        let mut checks =
            match content.map_or_else(|failed| failed, |content| rules::reading::read(&call, &part.shown, &content)) {
                Reply::Failed(failure) if failure.cause.is_outage() => {
                    return Ok(vec![check("reachable", Health::Broken, failure.detail)]);
                }
                Reply::Failed(failure) if failure.cause == FailureCause::Unreadable => {
                    vec![reachable, check("schema", Health::Broken, failure.detail)]
                }
                Reply::Failed(failure) => vec![reachable, check("reply", Health::Broken, failure.detail)],
                reply => {
                    let flaw = if let Reply::Ballot(ballot) = reply { ballot.inspection.flaw } else { None };
                    let ballot = flaw.map_or(check("ballot", Health::Good, "quoted the test change"), |flaw| {
                        check(
                            "ballot",
                            Health::Doubtful,
                            format!("would not count: it {}", rules::NonVote::from(flaw).explain()),
                        )
                    });
                    vec![reachable, check("schema", Health::Good, "the reply has the required form"), ballot]
                }
            };
        let configured = u64::from(seat.context_tokens);
        checks.push(match self.client.context_tokens(&endpoint).await {
            Some(real) if real < configured => check(
                "context",
                Health::Broken,
                format!("the server gives {real} tokens, and context_tokens is {configured}"),
            ),
            Some(real) => check("context", Health::Good, format!("{configured} of {real} tokens")),
            None => {
                check("context", Health::Doubtful, format!("the server does not say; {configured} tokens are assumed"))
            }
        });
        let old = self.client.truncating_version(&endpoint).await;
        checks.extend(old.map(|version| {
            check("version", Health::Broken, format!("Ollama {version} cuts prompts silently; use 0.12.6 or later"))
        }));
        Ok(checks)
    }

    /// Whether anyone could decide an appeal or a hold on this forge, which would otherwise show only at the first.
    pub async fn examine_deciders(&self, actor: &Actor, forge: &ForgeSettings) -> Result<Check> {
        let accounts = self.accounts(actor).await?;
        let operators = accounts.iter().filter(|account| account.role >= Role::Operator && !account.disabled);
        let linked = operators.filter(|account| account.forge_identities.iter().any(|own| own.is_on(forge.host())));
        let names: Vec<_> = linked.map(|account| account.name.as_str()).collect();
        Ok(if names.is_empty() {
            let how = format!("under Settings, People, or with `empanel user add-identity NAME {} ID`", forge.name);
            check(
                "appeals",
                Health::Doubtful,
                format!("nobody can decide one until an operator has an identity here; add it {how}"),
            )
        } else {
            check("appeals", Health::Good, format!("decided by {}", names.join(", ")))
        })
    }

    /// The models that a seat's endpoint offers. The seat's own model is not looked at.
    pub async fn offered_models(&self, actor: &Actor, seat: &Seat) -> Result<Vec<Offered>> {
        actor.require(Role::Admin)?;
        let models = self.client.models(&Endpoint::new(seat, &self.secrets)?).await;
        models.map_err(|problem| Error::invalid("base_url", problem))
    }
}
