//! A change from the checkout that a command is run in.

use anyhow::Result;
use gate::Submission;
use source::checkout::{Branch, Checkout, Snapshot};

use super::{backend::Backend, terminal};

pub fn checkout() -> Checkout {
    Checkout::containing(".".as_ref())
}

/// Also tells the author which base it is measured against.
pub fn submission(branch: Branch) -> Submission {
    terminal::note(format!(
        "Reviewing against {}",
        rules::visible(&branch.base)
    ));
    Submission {
        repo: branch.repo,
        change: branch.name,
        diff: branch.diff,
        background: branch.background,
        author_emails: branch.author_emails,
        source: Some(branch.origin),
        ..Submission::default()
    }
}

/// The work tree as it is, without its private files.
pub async fn uncommitted(
    backend: &Backend,
    checkout: &Checkout,
    base: Option<&str>,
    repo: Option<&str>,
) -> Result<Snapshot> {
    let repo = repo.map_or_else(|| checkout.repo_name(), |repo| Ok(repo.to_owned()));
    // With no checkout, the next step says so better.
    let private = backend.private_paths(&repo.unwrap_or_default()).await?;
    let snapshot = checkout.uncommitted(base, &private)?;
    if !snapshot.left_out.is_empty() {
        let names = rules::shortlist(
            snapshot.left_out.iter().map(|path| rules::visible(path)),
            10,
        );
        terminal::note(format!(
            "note: left out of this review, since they are in private_paths: {names}"
        ));
    }
    Ok(snapshot)
}
