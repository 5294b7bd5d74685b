//! Which branches a push sends, however the hook was called.

use std::{
    env,
    io::{self, BufRead, IsTerminal},
};

use itertools::Itertools;

pub struct Pushed {
    /// Its name on the remote. Without one, it is the branch that is checked out.
    pub name: Option<String>,
    pub tip: String,
    /// The commit that the remote has under that name.
    pub replaces: Option<String>,
}

/// Tags and deletions are left out. Given no refs, as by a hook manager, it is the current branch.
pub fn branches() -> io::Result<Vec<Pushed>> {
    let mut lines = Vec::new();
    if !io::stdin().is_terminal() {
        lines = io::stdin().lock().lines().try_collect()?;
    }
    let refs = lines
        .iter()
        .filter_map(|line: &String| line.split_whitespace().collect_tuple())
        .collect_vec();
    if !refs.is_empty() {
        let pushed = refs.into_iter().filter_map(|(_, tip, remote, before)| {
            Some(Pushed {
                name: Some(branch_name(remote)?),
                tip: commit(tip)?,
                replaces: commit(before),
            })
        });
        return Ok(pushed.collect());
    }
    // The pre-commit framework has read git's lines itself, and tells of the first.
    let remote = env::var("PRE_COMMIT_REMOTE_BRANCH").ok();
    let name = remote.as_deref().and_then(branch_name);
    if remote.is_some() && name.is_none() {
        return Ok(Vec::new());
    }
    let tip = env::var("PRE_COMMIT_TO_REF").or(env::var("PRE_COMMIT_LOCAL_BRANCH"));
    Ok(vec![Pushed {
        name,
        tip: tip.unwrap_or("HEAD".to_owned()),
        replaces: env::var("PRE_COMMIT_FROM_REF").ok(),
    }])
}

fn branch_name(reference: &str) -> Option<String> {
    reference.strip_prefix("refs/heads/").map(str::to_owned)
}

/// Git writes zeros where there is none.
fn commit(id: &str) -> Option<String> {
    id.contains(|digit| digit != '0').then(|| id.to_owned())
}
