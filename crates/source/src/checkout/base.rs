//! What a change is measured against: the branch that it will be merged into.

use itertools::Itertools;

use super::{Checkout, GitError, objects::Objects};

const USUAL_NAMES: [&str; 2] = ["main", "master"];

pub(super) struct Base {
    pub name: String,
    pub commit: String,
}

impl Checkout {
    /// The `given` revision, or else the likely base from which `head` has the fewest commits.
    /// `branch` is the name of `head`, if it has one.
    pub(super) fn base(
        &self,
        objects: &mut Objects,
        given: Option<&str>,
        head: &str,
        branch: Option<&str>,
    ) -> Result<Base, GitError> {
        if let Some(name) = given {
            return first_of(objects, [name.to_owned()])?
                .ok_or_else(|| GitError::UnknownBase(name.to_owned()));
        }
        let mut likely = self.default_branches(objects)?;
        if likely.is_empty() {
            likely.extend(first_of(objects, USUAL_NAMES.map(str::to_owned))?);
        }
        if let Some(branch) = branch {
            likely.extend(first_of(objects, self.other_upstream(branch)?)?);
        }
        let mut likely = likely
            .into_iter()
            .unique_by(|base| base.commit.clone())
            .collect_vec();
        if likely.len() > 1 {
            likely.sort_by_cached_key(|base| self.distance(base, head).unwrap_or(u64::MAX));
        }
        likely.into_iter().next().ok_or(GitError::NoDefaultBase)
    }

    /// Whether any remote's default branch is known here. Before a first push, none is.
    pub fn knows_a_default_branch(&self) -> Result<bool, GitError> {
        Ok(!self.default_branches(&mut self.objects()?)?.is_empty())
    }

    /// One for each remote, with that of `origin` first.
    fn default_branches(&self, objects: &mut Objects) -> Result<Vec<Base>, GitError> {
        let remotes = self.text(&["remote"])?;
        let mut found = Vec::new();
        for remote in ["origin"].into_iter().chain(remotes.lines()).unique() {
            let names = ["HEAD"].into_iter().chain(USUAL_NAMES);
            found.extend(first_of(
                objects,
                names.map(|name| format!("refs/remotes/{remote}/{name}")),
            )?);
        }
        Ok(found)
    }

    /// The upstream of `branch`, unless that is its own copy on a remote.
    fn other_upstream(&self, branch: &str) -> Result<Option<String>, GitError> {
        let own = format!("refs/heads/{branch}");
        let listed = self.text(&[
            "for-each-ref",
            "--format=%(refname) %(upstream) %(upstream:remoteref)",
            &own,
        ])?;
        let upstream = listed.lines().find_map(|line| {
            let (name, upstream, name_there) = line.split_whitespace().collect_tuple()?;
            (name == own && name_there != own).then(|| upstream.to_owned())
        });
        Ok(upstream)
    }

    fn distance(&self, base: &Base, head: &str) -> Option<u64> {
        let range = format!("{}..{head}", base.commit);
        self.text(&["rev-list", "--count", &range, "--"])
            .ok()?
            .parse()
            .ok()
    }
}

/// The first of these revisions that is a commit.
fn first_of(
    objects: &mut Objects,
    revisions: impl IntoIterator<Item = String>,
) -> Result<Option<Base>, GitError> {
    for revision in revisions {
        if let Some(commit) = objects.commit(&revision)? {
            let name = revision
                .trim_start_matches("refs/remotes/")
                .trim_start_matches("refs/heads/");
            return Ok(Some(Base {
                name: name.to_owned(),
                commit,
            }));
        }
    }
    Ok(None)
}
