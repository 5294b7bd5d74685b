//! A block that comes with the patch that mends it.

use anyhow::Result;
use gate::{Actor, Gate, Submission};
use scripted::{
    character::{Change, Character},
    sample,
};

use super::REPOS;

pub(super) const TITLE: &str = "Find orders by the customer's name";

/// How every seat treats this change, so that nothing but its defect is raised.
pub(super) const UNERRING: Character = Character {
    finds: 1.0,
    invents: 0.0,
    denies: 0.0,
    babbles: 0.0,
    ..Character::CAREFUL
};

/// As the seats see it.
pub(super) fn change() -> Change {
    Change {
        diff: sample::diff(),
        defect: Some(sample::patched_injection()),
    }
}

pub(super) async fn show(gate: &Gate, author: &Actor) -> Result<()> {
    let mut submission = Submission {
        repo: REPOS[0].to_owned(),
        author: author.name().map(str::to_owned),
        diff: change().diff.into(),
        ..Submission::default()
    };
    submission.background.title = TITLE.into();
    gate.reviews.review(submission, None, &|_| {}).await?;
    Ok(())
}
