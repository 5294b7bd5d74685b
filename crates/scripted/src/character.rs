//! Scripted seats of known character, for the demo and the simulation. Equal inputs give equal
//! answers.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::{Call, Exhibit, Finding};

const INVENTIONS: [&str; 4] = [
    "This is not safe under concurrent calls: two requests can interleave here and corrupt the result.",
    "The value is not validated before use, so a crafted input crashes the process.",
    "An error raised here is swallowed, and callers go on with partial data.",
    "This allocates on every call and is never released, so memory grows without bound.",
];

/// A change, and the truth about it.
#[derive(Debug, Clone)]
pub struct Change {
    pub diff: String,
    pub defect: Option<Finding>,
}

/// Each value is a chance, from 0 to 1.
#[derive(Debug, Clone, Copy)]
pub struct Character {
    /// Of raising the real defect, when there is one.
    pub finds: f64,
    /// Of raising a false finding on a real line.
    pub invents: f64,
    /// Of raising a finding on a line that does not exist.
    pub hallucinates: f64,
    /// Of confirming a false finding of another's.
    pub nods: f64,
    /// Of refuting a true finding of another's.
    pub denies: f64,
    /// Of replying in prose.
    pub babbles: f64,
    /// That any one of the above is settled by a draw that all seats share, which makes them err
    /// together.
    pub herding: f64,
}

impl Character {
    pub const CAREFUL: Self = Self {
        finds: 0.8,
        invents: 0.04,
        hallucinates: 0.0,
        nods: 0.05,
        denies: 0.06,
        babbles: 0.01,
        herding: 0.0,
    };
    pub const INVENTIVE: Self = Self {
        finds: 0.35,
        invents: 0.45,
        hallucinates: 0.3,
        nods: 0.25,
        denies: 0.15,
        babbles: 0.04,
        ..Self::CAREFUL
    };
    pub const AGREEABLE: Self = Self {
        finds: 0.2,
        invents: 0.02,
        nods: 0.9,
        denies: 0.0,
        ..Self::CAREFUL
    };
    pub const DISMISSIVE: Self = Self {
        finds: 0.15,
        invents: 0.02,
        nods: 0.02,
        denies: 0.9,
        ..Self::CAREFUL
    };

    /// The content of its reply. `occasion` tells one review of `change` from another.
    pub fn answer(&self, call: &Call, change: &Change, occasion: impl Hash) -> String {
        let chances = Chances {
            occasion: hash(occasion),
            model: &call.model,
            herding: self.herding,
        };
        let (path, quote) = call.citation();
        let cited = |reason: &str| json!({"path": path, "quote": quote, "reason": reason});
        let reply = match call.kind.as_str() {
            "review" if chances.own("babbles") < self.babbles => {
                return "Overall this looks like solid work.".to_owned();
            }
            "review" => self.ballot(call, change, &chances),
            "debate" | "rebuttal" => {
                json!({"stances": Value::from_iter(call.findings.iter().map(|exhibit| self.stance(call, exhibit, change, &chances)))})
            }
            "audit" => with(
                cited("No new input reaches a dangerous sink on this path."),
                json!({"findings": []}),
            ),
            "judge" => with(
                cited("The lines shown do not settle it."),
                json!({"ruling": "inconclusive"}),
            ),
            _ => {
                json!({"summary": format!("A scripted summary: the change edits {path}, and the findings below are all that stand.")})
            }
        };
        reply.to_string()
    }

    fn raised(&self, call: &Call, change: &Change, chances: &Chances) -> Vec<Finding> {
        let (path, quote) = call.citation();
        let invention = INVENTIONS[(chances.draw("wording") * INVENTIONS.len() as f64) as usize];
        let findings = [
            change
                .defect
                .clone()
                .filter(|defect| call.shows(defect) && chances.draw("finds") < self.finds),
            (chances.draw("invents") < self.invents)
                .then(|| Finding::major(path, quote, invention)),
            (chances.draw("hallucinates") < self.hallucinates).then(|| {
                Finding::major(
                    path,
                    "session.user.id == owner_id",
                    "The session is read before its null check.",
                )
            }),
        ];
        findings.into_iter().flatten().collect()
    }

    fn ballot(&self, call: &Call, change: &Change, chances: &Chances) -> Value {
        let ((path, quote), findings) = (call.citation(), self.raised(call, change, chances));
        let is_right = findings.is_empty() == change.defect.is_none();
        let confidence = if is_right { 0.72 } else { 0.58 } + 0.27 * chances.own("confidence");
        let (vote, reason) = match findings.first() {
            Some(_) => (
                "fail",
                format!("The new code in {path} has a defect that ordinary use would reach."),
            ),
            None => (
                "pass",
                format!(
                    "The new code in {path} does what its title says, and I traced no failing input."
                ),
            ),
        };
        json!({
            "path": path, "quote": quote, "reason": reason, "findings": Value::from_iter(findings.iter().map(Finding::to_json)),
            "vote": vote, "confidence": (confidence * 100.0).round() / 100.0,
        })
    }

    fn stance(&self, call: &Call, exhibit: &Exhibit, change: &Change, chances: &Chances) -> Value {
        let says = |finding: &Finding| {
            finding
                .claim
                .starts_with(exhibit.claim.trim_end_matches('…'))
        };
        // A line that the change itself does not have was planted by a reverse drill.
        let is_true = change.defect.iter().any(says)
            || !squeezed(&change.diff).contains(&squeezed(exhibit.quote.trim_end_matches('…')));
        let is_own = self.raised(call, change, chances).iter().any(says);
        let roll = chances.draw(&exhibit.claim);
        let confirms = is_own
            || if is_true {
                roll >= self.denies
            } else {
                roll < self.nods
            };
        let reason = if confirms {
            "Nothing in the lines around this one guards against it."
        } else {
            "The lines around this one rule that out."
        };
        json!({
            "id": exhibit.id, "path": exhibit.path, "quote": exhibit.quote.trim_end_matches('…'), "reason": reason,
            "stance": if confirms { "confirm" } else { "refute" }, "severity": "major", "fixable_here": true, "patch_works": true,
            "confidence": 0.75 + (chances.own(&exhibit.claim) * 20.0).round() / 100.0,
        })
    }
}

impl Call {
    /// A call as it would arrive, for a simulation that goes without HTTP.
    pub fn direct(model: &str, kind: &str, prompt: &str) -> Self {
        let request = json!({"model": model, "messages": [{"content": prompt}], "response_format": {"json_schema": {"name": kind}}});
        Self::new(Default::default(), request)
    }
}

struct Chances<'a> {
    occasion: u64,
    model: &'a str,
    herding: f64,
}

impl Chances<'_> {
    fn own(&self, matter: &str) -> f64 {
        unit(("own", self.occasion, self.model, matter))
    }

    fn draw(&self, matter: &str) -> f64 {
        let follows_herd = unit(("herds", self.occasion, self.model, matter)) < self.herding;
        unit((
            "roll",
            self.occasion,
            if follows_herd { "" } else { self.model },
            matter,
        ))
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// From 0 up to 1.
fn unit(value: impl Hash) -> f64 {
    (hash(value) >> 11) as f64 / (1_u64 << 53) as f64
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn with(mut object: Value, more: Value) -> Value {
    for (key, value) in more.as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object
}
