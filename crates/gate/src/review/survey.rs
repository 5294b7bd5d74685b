//! What a run takes from its source before the first call.

use std::sync::Arc;

use ledger::event::Opened;
use rules::{change::Related, notebook::Notebook};
use source::Tree;

use crate::{Result, sources::Source, system::blocking};

/// The code for the pack. A source that fails on the way becomes unavailable.
pub(super) async fn related_code(
    source: &mut Source,
    opened: &Arc<Opened>,
) -> Result<Vec<Related>> {
    let has_nothing_to_read =
        !matches!(source, Source::Open(_)) && opened.background.files.is_empty();
    if has_nothing_to_read {
        return Ok(Vec::new());
    }
    let opened = opened.clone();
    let survey = move |tree: Option<&Tree>| {
        let diff = opened.diff.parse()?;
        Result::Ok(source::survey(
            &diff,
            &opened.files,
            &opened.background.files,
            tree,
        ))
    };
    let found = match &*source {
        Source::Open(open) => open.read(move |tree| survey(Some(tree))).await??,
        _ => blocking(move || survey(None)).await??,
    };
    Ok(found.unwrap_or_else(|problem| {
        *source = Source::unavailable(problem);
        Vec::new()
    }))
}

/// Brings the evidence of findings from earlier revisions up to date.
pub(super) async fn refresh_evidence(source: &mut Source, notebook: &mut Notebook) -> Result<()> {
    for open in notebook
        .open
        .iter_mut()
        .filter(|open| !open.finding.evidence.is_empty())
    {
        let Source::Open(readable) = &*source else {
            break;
        };
        let mut evidence = open.finding.evidence.clone();
        match readable
            .read(move |tree| tree.refresh(&mut evidence).map(|()| evidence))
            .await?
        {
            Ok(evidence) => open.finding.evidence = evidence,
            Err(problem) => *source = Source::unavailable(problem),
        }
    }
    Ok(())
}
