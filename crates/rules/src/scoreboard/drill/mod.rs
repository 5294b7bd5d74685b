//! Findings whose truth is known, for measuring the seats that judge them.
//!
//! A [`canary`] is false, and catches a seat that confirms everything. A defect added by [`plant`]
//! is real, and catches one that refutes everything. Both depend on the change and the seed alone.

mod canary;
mod copy;
mod defects;

mod falsehoods;
mod gaps;
mod plant;
mod shown_file;
mod wording;

pub use canary::{Canary, CanaryKind, canary};
pub use defects::DefectKind;
pub use plant::{Planted, plant};

use crate::{
    FindingId, Hasher,
    reading::{Citation, ClaimWords, Excerpt, ExcerptRole, Finding, Severity, Shown},
};

/// Grounds a synthetic finding the way that a seat's own is grounded.
fn raise(shown: &Shown, excerpt: &Excerpt, line: u32, quote: &str, claim: &str) -> Option<Finding> {
    let place = shown
        .locate(
            &Citation {
                path: excerpt.names.first()?,
                quote,
                line,
            },
            ExcerptRole::Read,
        )
        .ok()?;
    let id = FindingId(
        Hasher::default()
            .field("drill")
            .field(&place.path)
            .field(quote)
            .field(claim)
            .finish()
            .tag(),
    );
    let gist = ClaimWords::of(claim);
    Some(Finding {
        patch: None,
        id,
        place,
        severity: Severity::Major,
        quote: quote.into(),
        claim: claim.into(),
        fix: "".into(),
        gist,
        evidence: Vec::new(),
    })
}

/// In lower case, and empty if there is none.
fn extension(path: &str) -> String {
    std::path::Path::new(path)
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

fn is_prose(path: &str) -> bool {
    ["md", "markdown", "mdx", "rst", "adoc", "txt"].contains(&extension(path).as_str())
}
