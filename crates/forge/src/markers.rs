//! The hidden lines by which a thread is known to be a finding's.

use rules::{Hasher, report::FindingReport};

const MARKER: &str = "<!-- empanel:finding ";

/// Names a finding in its thread. It stays the same when the finding is carried to the next revision.
pub(crate) fn finding_marker(finding: &FindingReport) -> String {
    let tag = Hasher::default()
        .field(&finding.claim)
        .field(&finding.quote)
        .finish()
        .tag();
    format!("{MARKER}{tag} -->")
}

pub(crate) fn markers_in(body: &str) -> Vec<String> {
    let markers = body
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with(MARKER));
    markers.map(str::to_owned).collect()
}
