//! Ready-made scripts. A test's own script usually handles one kind of call and leaves the rest to
//! one of these.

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

/// Like [`passes`], but cites only the first finding's own line, so that no other line can count as
/// its fix.
pub fn denies(call: &Call) -> Reply {
    match call.findings.first() {
        Some(first) if call.kind == "debate" => passes(call)
            .with_in_each("stances", "path", &*first.path)
            .with_in_each("stances", "quote", &*first.quote),
        _ => passes(call),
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

/// Raises `finding` and confirms every finding while the quoted line is there, and passes once it
/// has gone.
pub fn objects_to(finding: Finding) -> impl Fn(&Call) -> Reply + Clone + Send + Sync + 'static {
    move |call| match (call.shows(&finding), call.kind.as_str()) {
        (true, "review") => call.ballot(std::slice::from_ref(&finding)),
        (true, _) => nods(call),
        (false, _) => passes(call),
    }
}

/// Like [`objects_to`], and says that every finding put to it is the same defect as the first.
pub fn links(finding: Finding) -> impl Fn(&Call) -> Reply + Clone + Send + Sync + 'static {
    let objects = objects_to(finding);
    move |call| match call.findings.first() {
        Some(first) if ["debate", "rebuttal"].contains(&call.kind.as_str()) => {
            objects(call).with_in_each("stances", "same_as", &*first.id)
        }
        _ => objects(call),
    }
}
