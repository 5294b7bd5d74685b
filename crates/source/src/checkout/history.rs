//! Past commits, each as the change that it once was.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::{self, BufRead, BufReader},
    process::Stdio,
};

use itertools::Itertools;
use rules::{
    backtest::{blamed_in, is_revert, reverted_subject},
    decode,
};

use super::{Base, Branch, Checkout, GitError};

/// A commit that a later one calls defective.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Regression {
    pub commit: String,
    pub fixed_by: String,
}

impl Checkout {
    fn tip(&self, branch: &str) -> Result<String, GitError> {
        self.status()?;
        match self.objects()?.commit(branch)? {
            Some(tip) => Ok(tip),
            None if branch == "HEAD" => Err(GitError::NoCommits),
            None => Err(GitError::UnknownCommit(branch.to_owned())),
        }
    }

    pub fn is_shallow(&self) -> bool {
        self.text(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|answer| answer == "true")
    }

    /// Newest first, by first parents.
    pub fn latest_commits(&self, branch: &str, count: u32) -> Result<Vec<String>, GitError> {
        let list = self.text(&[
            "rev-list",
            "--first-parent",
            &format!("--max-count={count}"),
            &self.tip(branch)?,
            "--",
        ])?;
        Ok(list.lines().map(str::to_owned).collect())
    }

    /// Against its first parent. Nothing in it comes from a later commit.
    pub fn commit(&self, commit: &str) -> Result<Branch, GitError> {
        let mut objects = self.objects()?;
        let parent = objects
            .commit(&format!("{commit}~1"))?
            .ok_or(GitError::NoParent)?;
        let base = Base {
            name: "its parent".to_owned(),
            commit: parent,
        };
        self.between(&mut objects, &base, [commit, commit], None)
    }

    /// The latest defective commit first, each with the first commit that fixed it.
    pub fn regressions(&self, branch: &str) -> Result<Vec<Regression>, GitError> {
        let mut log = self.command(&[
            "log",
            "--no-show-signature",
            "--topo-order",
            "-z",
            "--format=%H %B",
            &self.tip(branch)?,
            "--",
        ]);
        let mut log = log.stderr(Stdio::null()).spawn()?;
        let output = BufReader::new(
            log.stdout
                .take()
                .ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?,
        );
        // Each commit has its age: how many come before it in the log.
        let (mut ages, mut blames, mut reverts) = (BTreeMap::new(), Vec::new(), HashSet::new());
        let mut undone = HashMap::new();
        for (age, record) in output.split(0).enumerate() {
            let record = record?;
            let record = decode(&record);
            let (commit, message) = record.split_once(' ').unwrap_or((&record, ""));
            let ids = blamed_in(message);
            if let Some((fixed_by, fixed_at)) = message
                .lines()
                .next()
                .and_then(|subject| undone.remove(subject))
            {
                blames.push((commit.to_owned(), fixed_by, fixed_at));
            }
            if let Some(subject) = reverted_subject(message).filter(|_| ids.is_empty()) {
                undone.insert(subject.to_owned(), (commit.to_owned(), age));
            }
            blames.extend(ids.into_iter().map(|id| (id, commit.to_owned(), age)));
            reverts.extend(is_revert(message).then_some(age));
            ages.insert(commit.to_owned(), age);
        }
        if !log.wait()?.success() {
            return Err(GitError::Failed("the history could not be read".to_owned()));
        }

        blames.sort_by_key(|(.., fixed_at)| std::cmp::Reverse(*fixed_at));
        let mut found = BTreeMap::new();
        for (id, fixed_by, fixed_at) in blames {
            let named = ages
                .range(id.clone()..)
                .take_while(|(commit, _)| commit.starts_with(&id));
            if let Ok((commit, age)) = named.exactly_one()
                && *age > fixed_at
                && !reverts.contains(age)
            {
                found.entry(age).or_insert(Regression {
                    commit: commit.clone(),
                    fixed_by,
                });
            }
        }
        Ok(found.into_values().collect())
    }
}
