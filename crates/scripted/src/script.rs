//! Ready-made scripts. A test's own script usually handles one kind of call and leaves the rest to one of these.

use serde_json::json;

use crate::{Call, Finding, Reply};

/// Finds nothing, and refutes whatever others found.
pub fn passes(call: &Call) -> Reply {
    match call.kind.as_str() {
        "review" => call.ballot(&[]),
        "audit" => call.audit(&[]),
        "debate" | "rebuttal" => call.stances(|_| false),
        "judge" => call.ruling("reject"),
        _ => Reply::json(json!({"summary": "A scripted seat wrote this summary."})),
    }
}

/// Finds nothing, and confirms whatever others found.
pub fn nods(call: &Call) -> Reply {
    match call.kind.as_str() {
        "debate" | "rebuttal" => call.stances(|_| true),
        "judge" => call.ruling("uphold"),
        _ => passes(call),
    }
}

/// Raises `finding` and confirms every finding while the quoted line is there, and passes once it has gone.
pub fn objects_to(finding: Finding) -> impl Fn(&Call) -> Reply + Clone + Send + Sync + 'static {
    move |call| match (call.shows(&finding), call.kind.as_str()) {
        (true, "review") => call.ballot(std::slice::from_ref(&finding)),
        (true, _) => nods(call),
        (false, _) => passes(call),
    }
}
