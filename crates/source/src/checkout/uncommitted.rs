//! The work tree as a commit.
//!
//! Invariant: nothing is written to the checkout. The index and the objects that this takes are in
//! a temporary repository, which borrows the checkout's objects.

use std::{fs, io, path::Path};

use rules::{decode, settings::PathSet};
use tempfile::TempDir;

use super::{Branch, Checkout, GitError, branch_in};

const TITLE: &str = "Uncommitted work";

pub struct Snapshot {
    pub branch: Branch,
    /// Changed files that were left out, since they are private.
    pub left_out: Vec<String>,
    /// The branch's source can be read for as long as this is kept.
    pub store: TempDir,
}

impl Checkout {
    /// New files are in it, and ignored or `private` ones are not.
    pub fn uncommitted(&self, base: Option<&str>, private: &PathSet) -> Result<Snapshot, GitError> {
        let status = self.status()?;
        let mut objects = self.objects()?;
        let head = objects.commit("HEAD")?.ok_or(GitError::NoCommits)?;
        if objects.commit("MERGE_HEAD")?.is_some() {
            return Err(GitError::Merging);
        }
        let base = self.base(&mut objects, base, &head, branch_in(&status))?;
        let fork = self
            .text(&["merge-base", &base.commit, &head])
            .map_err(|_| GitError::Unrelated(base.name.clone()))?;

        let store = tempfile::tempdir()?;
        let scratch = self.borrowed_by(store.path())?;
        let (commit, left_out) = scratch.commit_work_tree(&head, &fork, private)?;
        let mut branch = match scratch.between(
            &mut scratch.objects()?,
            &base,
            [&commit, &head],
            branch_in(&status),
        ) {
            Err(GitError::Unchanged(_)) if !left_out.is_empty() => {
                return Err(GitError::OnlyPrivate(rules::shortlist(
                    left_out.iter().map(|path| rules::visible(path)),
                    10,
                )));
            }
            Err(GitError::Unchanged(base)) => return Err(GitError::NothingUncommitted(base)),
            other => other?,
        };
        if branch.background.title.as_str().is_empty() {
            branch.background.title = TITLE.into();
        }
        branch.author_emails.extend(
            self.text(&["config", "user.email"])
                .ok()
                .filter(|email| email.contains('@')),
        );
        Ok(Snapshot {
            branch,
            left_out,
            store,
        })
    }

    fn borrowed_by(&self, store: &Path) -> Result<Self, GitError> {
        let ask =
            |what: &[&str]| self.text(&[&["rev-parse", "--path-format=absolute"], what].concat());
        let format = format!("--object-format={}", ask(&["--show-object-format"])?);
        let mut init = self.command(&["init", "--quiet", "--bare", "--template=", &format]);
        // In a hook, these name the checkout's own repository.
        init.arg(store)
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .output()?;
        fs::write(
            store.join("objects/info/alternates"),
            ask(&["--git-path", "objects"])?,
        )?;
        // With its time, by which git knows whether to trust what it says of each file.
        let index = ask(&["--git-path", "index"])?;
        match fs::copy(&index, store.join("index")) {
            Ok(_) => fs::File::options()
                .write(true)
                .open(store.join("index"))?
                .set_modified(fs::metadata(&index)?.modified()?)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error.into()),
        }
        Ok(Self {
            folder: ask(&["--show-toplevel"])?.into(),
            scratch: Some(store.to_owned()),
        })
    }

    fn commit_work_tree(
        &self,
        head: &str,
        fork: &str,
        private: &PathSet,
    ) -> Result<(String, Vec<String>), GitError> {
        let git = |arguments: &[&str]| {
            let pinned = [
                "-c",
                "core.splitIndex=false",
                "-c",
                "core.hooksPath=/dev/null",
                "-c",
                "user.name=Empanel",
                "-c",
                "user.email=empanel@invalid",
            ];
            self.output(&[&pinned, arguments].concat())
                .map(|output| decode(&output).into_owned())
        };
        // Git lists a repository inside this one, which is no part of the change, as a folder.
        let untracked = git(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let nested = untracked.split('\0').filter(|path| path.ends_with('/'));
        let nested = Vec::from_iter(nested.map(|path| format!(":(exclude,literal){path}")));
        let mut add = vec!["add", "--all", "--sparse", "--", "."];
        add.extend(nested.iter().map(String::as_str));
        git(&add)?;
        let changed = git(&[
            "diff-index",
            "--cached",
            "--name-status",
            "--find-renames",
            "-z",
            fork,
        ])?;
        let (mut fields, mut left_out) = (changed.split_terminator('\0'), Vec::new());
        while let Some(status) = fields.next() {
            // A private file that is moved is still private.
            let names =
                Vec::from_iter(
                    fields
                        .by_ref()
                        .take(if status.starts_with('R') { 2 } else { 1 }),
                );
            if names.iter().any(|name| private.covers(name)) {
                left_out.extend(names);
            }
        }
        for some in left_out.chunks(100) {
            git(&[
                &["--literal-pathspecs", "reset", "--quiet", fork, "--"],
                some,
            ]
            .concat())?;
        }
        let tree = git(&["write-tree"])?;
        let commit = git(&[
            "commit-tree",
            "--no-gpg-sign",
            "-p",
            head,
            "-m",
            TITLE,
            tree.trim(),
        ])?;
        Ok((
            commit.trim().to_owned(),
            left_out.into_iter().map(str::to_owned).collect(),
        ))
    }
}
