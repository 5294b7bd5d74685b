//! What people said of a change's earlier revisions, and what of that still stands.

use std::collections::BTreeMap;

use itertools::Itertools;
use ledger::{Entry, RunRow, Texts, View, event::Opened};
use rules::{
    Digest, RunId,
    people::{Decided, LastingApproval},
    verdict::Hold,
};

use crate::{Result, access::approval_lasts, system::blocking};

/// Whether the last decision on the change was a denial. One on this very content speaks for itself.
pub(super) async fn was_denied(view: &mut View, run: &RunRow) -> Result<bool> {
    let decisions = view.decisions(run).await?;
    let is_denial = |entry: &Entry<Decided>| !entry.body.decision.grants();
    Ok(run.decision.is_none() && decisions.first().is_some_and(is_denial))
}

/// The files that a person approved on an earlier push, and that are the same now.
///
/// The latest decision on each file has the last word. A denial with no finding to speak of is of
/// the change itself, and so ends every earlier approval of its files.
pub(super) async fn lasting(view: &mut View, run: &RunRow) -> Result<Option<LastingApproval>> {
    let decisions = view.decisions(run).await?;
    if decisions.is_empty() || run.decision.is_some() {
        return Ok(None);
    }
    let now = view.opened(run.id, Texts::Load).await?;
    let mut approval: Option<LastingApproval> = None;
    let mut decided_paths = Vec::new();
    for Entry {
        run: earlier,
        body: decided,
        ..
    } in decisions
    {
        let Some(earlier) = earlier else { continue };
        let is_refusal = !decided.decision.grants() && decided.findings.is_empty();
        let then = view.opened(earlier, Texts::Load).await?;
        let mut paths = if is_refusal {
            then.files
                .iter()
                .flat_map(|file| file.names())
                .map(str::to_owned)
                .collect()
        } else {
            held_paths(view, earlier).await?
        };
        paths.retain(|path| !decided_paths.contains(path));
        if paths.is_empty() || then.target() != now.target() {
            continue;
        }
        let same = unchanged(paths, then, now.clone()).await?;
        decided_paths.extend(same.iter().cloned());
        if !same.is_empty()
            && decided.decision.grants()
            && approval_lasts(view, &decided.by, run).await?
        {
            let approval = approval.get_or_insert(LastingApproval {
                by: decided.by,
                run: earlier,
                paths: Vec::new(),
            });
            approval.paths.extend(same);
        }
    }
    Ok(approval)
}

/// The files that a person was asked about. Nobody is asked about them on a block.
async fn held_paths(view: &mut View, run: RunId) -> Result<Vec<String>> {
    let Some(concluded) = view.concluded(run, Texts::Omit).await? else {
        return Ok(Vec::new());
    };
    let holds = concluded.body.outcome.verdict.holds().iter();
    let holds = holds.filter(|hold| Hold::needs_only_an_approval(hold));
    Ok(holds.flat_map(|hold| hold.paths.clone()).unique().collect())
}

/// Those of `paths` whose part of the diff is the same in both runs. A diff that has expired has none.
async fn unchanged(mut paths: Vec<String>, then: Opened, now: Opened) -> Result<Vec<String>> {
    blocking(move || {
        let (before, after) = (contents(&then, &paths), contents(&now, &paths));
        paths.retain(|path| before.contains_key(path) && before.get(path) == after.get(path));
        paths
    })
    .await
}

fn contents(opened: &Opened, paths: &[String]) -> BTreeMap<String, Digest> {
    let Ok(diff) = opened.diff.parse() else {
        return BTreeMap::new();
    };
    let content = |path: &String| Some((path.clone(), opened.diff.content_at(&diff, path)?));
    paths.iter().filter_map(content).collect()
}
