//! An approval of protected files, which lasts through later pushes while they stay the same.

use ledger::{RunRow, Texts, View};
use rules::{people::LastingApproval, verdict::HoldReason};

use crate::{Result, access::approval_lasts};

/// The latest decision on these very files has the last word, and only where they were a cause of
/// the hold: nobody is asked about them on a block. A denial with no finding to speak of is of the
/// change itself, and so ends any approval.
pub(super) async fn lasting(view: &mut View, run: &RunRow) -> Result<Option<LastingApproval>> {
    let decisions = view.decisions(run).await?;
    if decisions.is_empty() || run.decision.is_some() {
        return Ok(None);
    }
    let now = view.opened(run.id, Texts::Omit).await?;
    if now.protected.is_none() {
        return Ok(None);
    }
    for entry in decisions {
        let Some(earlier) = entry.run else { continue };
        let then = view.opened(earlier, Texts::Omit).await?;
        if (then.protected, then.target()) != (now.protected, now.target()) {
            continue;
        }
        if !entry.body.decision.grants() && entry.body.findings.is_empty() {
            return Ok(None);
        }
        let Some(concluded) = view.concluded(earlier, Texts::Omit).await? else {
            continue;
        };
        let holds = concluded.body.outcome.verdict.holds();
        let Some(hold) = holds
            .iter()
            .find(|hold| hold.reason == HoldReason::HumanPath)
        else {
            continue;
        };
        let stands =
            entry.body.decision.grants() && approval_lasts(view, &entry.body.by, run).await?;
        return Ok(stands.then(|| LastingApproval {
            by: entry.body.by,
            run: earlier,
            paths: hold.paths.clone(),
        }));
    }
    Ok(None)
}
