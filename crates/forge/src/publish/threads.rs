//! One thread on its line for each blocking defect. Its first comment always says how the defect
//! stands.

use itertools::Itertools;
use rules::{
    Status,
    change::diff::{Diff, FileDiff, Line, LineKind},
    reading::{PlacedPatch, Side},
    report::{FindingReport, PullEnding, Report, evidence_of},
};

use super::{Publisher, escape};
use crate::{
    ForgeError, Inline, Result,
    markers::{finding_marker, markers_in},
};

const BLOCKING: &str = "Blocking";
const NO_LONGER: &str = "No longer blocking";

/// How a defect stands, as its thread says it.
struct Heading {
    /// A comment is rewritten only when this changes.
    word: &'static str,
    detail: String,
    /// It still stands in the way.
    is_open: bool,
}

/// The published wordings of one defect, with the most pressing first.
type Wordings<'a> = [&'a FindingReport];

impl Publisher<'_> {
    /// Brings our threads up to date. With a `diff`, it also starts one for each new blocking defect.
    pub async fn threads(&self, report: &Report, diff: Option<&Diff>) -> Result<()> {
        if report.verdict.is_none() {
            return Ok(());
        }
        let published = report
            .findings
            .iter()
            .filter(|finding| finding.status.is_published());
        let mut unthreaded = published
            .into_group_map_by(|finding| &finding.group)
            .into_values()
            .collect_vec();
        unthreaded.sort_by_key(|wordings| (&wordings[0].path, wordings[0].line));
        let defects = unthreaded.clone();
        for thread in self.read_threads().await? {
            for comment in thread
                .comments
                .iter()
                .filter(|comment| comment.author.id == self.me.id)
            {
                let markers = markers_in(&comment.body);
                let is_its = |wordings: &Vec<&FindingReport>| {
                    wordings
                        .iter()
                        .any(|one| markers.contains(&finding_marker(one)))
                };
                unthreaded.retain(|wordings| !is_its(wordings));
                let defect = defects
                    .iter()
                    .filter(|wordings| is_its(wordings))
                    .min_by_key(|wordings| wordings[0].status);
                let Some((body, is_open)) =
                    self.rewritten(&comment.body, defect.map(Vec::as_slice), report)
                else {
                    continue;
                };
                // First, so that a crash between the two leaves the comment to be rewritten again.
                allowing_refusal(self.forge.resolve(self.pull, thread, !is_open).await)?;
                allowing_refusal(self.forge.edit_inline(self.pull, comment.id, &body).await)?;
            }
        }
        for wordings in unthreaded {
            let heading = self.heading(wordings[0], report);
            if let Some(inline) = diff
                .filter(|_| heading.word == BLOCKING)
                .and_then(|diff| self.place(&heading, &wordings, diff))
            {
                // The forge may not take that line. The finding is in the comment all the same.
                allowing_refusal(self.forge.write_inline(self.pull, &inline).await)?;
            }
        }
        Ok(())
    }

    /// What one of our comments should say instead of `body`, and whether its thread is to be open.
    /// Returns None if it is right as it is.
    fn rewritten(
        &self,
        body: &str,
        defect: Option<&Wordings>,
        report: &Report,
    ) -> Option<(String, bool)> {
        let says = |word: &str| {
            body.strip_prefix("**")
                .is_some_and(|rest| rest.starts_with(word))
        };
        let markers = markers_in(body);
        let Some(wordings) = defect else {
            // The report no longer lists it, so only its own comment still has its words.
            let (_, rest) = body.split_once(":** ").filter(|_| {
                !markers.is_empty() && [BLOCKING, "Unresolved", "Upheld"].into_iter().any(says)
            })?;
            let claim = rest.lines().next()?;
            let heading = format!("**{NO_LONGER}, as of `{:.8}`:**", self.pull.head);
            return Some((
                format!("{heading} {claim}\n\n{}", markers.join("\n")),
                false,
            ));
        };
        let heading = self.heading(wordings[0], report);
        let patch = wordings[0].patch.as_ref().and_then(as_diff);
        (!says(heading.word)).then(|| {
            (
                first_comment(&heading, wordings, patch, markers),
                heading.is_open,
            )
        })
    }

    fn heading(&self, finding: &FindingReport, report: &Report) -> Heading {
        let by_push = format!(" by `{:.8}`", self.pull.head);
        let is_bypassed = report
            .pull
            .as_ref()
            .is_some_and(|pull| pull.ending == Some(PullEnding::Bypassed));
        let severity = format!(", {}", finding.published_severity());
        let (word, detail, is_open) = match (finding.status, &finding.ruled) {
            (_, Some(ruled)) => (
                ruled.verb(),
                format!(" by {}", escape::code(&ruled.by)),
                !ruled.decision.grants(),
            ),
            (Status::Blocking | Status::Unresolved, _) if is_bypassed => {
                ("Merged with this open", severity, true)
            }
            (Status::Blocking, _) => (BLOCKING, severity, true),
            (Status::Unresolved, _) => ("Unresolved", severity, true),
            (Status::Fixed, _) if finding.is_removed => {
                ("Removed", by_push + ", with its file", false)
            }
            (Status::Fixed, _) => ("Fixed", by_push, false),
            _ => (NO_LONGER, format!(", as of `{:.8}`", self.pull.head), false),
        };
        Heading {
            word,
            detail,
            is_open,
        }
    }

    /// The new thread of a defect. Returns None if the diff shows none of its lines.
    fn place(&self, heading: &Heading, wordings: &Wordings, diff: &Diff) -> Option<Inline> {
        let file_at = |path: &str| diff.files.iter().find(|file| file.path == path);
        let patch = wordings[0].patch.as_ref();
        let inline = |file: &FileDiff, line: &Line, lines_above, patch| Inline {
            path: file.path.clone(),
            old_path: file.old_path().unwrap_or(&file.path).to_owned(),
            side: if line.kind == LineKind::Removed {
                Side::Old
            } else {
                Side::New
            },
            line: line.number(),
            lines_above,
            unchanged_from: (line.kind == LineKind::Context).then_some(line.old),
            body: first_comment(heading, wordings, patch, Vec::new()),
        };
        let as_suggestion = patch.and_then(|patch| {
            let file = file_at(&patch.path)?;
            let lines_above = patch.end_line - patch.start_line;
            let tag = self.forge.suggestion_tag(lines_above, &patch.replacement)?;
            let block = escape::block(&tag, patch.replacement.lines().map(str::to_owned), "")?;
            Some(inline(
                file,
                last_line_of(patch, file)?,
                lines_above,
                Some(block),
            ))
        });
        let mut blocking = wordings
            .iter()
            .filter(|finding| finding.status == Status::Blocking);
        as_suggestion.or_else(|| {
            blocking.find_map(|finding| {
                let file = file_at(&finding.path)?;
                let is_cited = |line: &&Line| {
                    line.number() == finding.line
                        && (line.kind == LineKind::Removed) == (finding.side == Side::Old)
                };
                Some(inline(
                    file,
                    file.lines().find(is_cited)?,
                    0,
                    patch.and_then(as_diff),
                ))
            })
        })
    }
}

/// The last line that `patch` replaces, if one hunk shows them all.
fn last_line_of<'a>(patch: &PlacedPatch, file: &'a FileDiff) -> Option<&'a Line> {
    file.hunks().iter().find_map(|hunk| {
        let at = |number| {
            hunk.lines
                .iter()
                .find(|line| line.kind != LineKind::Removed && line.new == number)
        };
        at(patch.start_line).and(at(patch.end_line))
    })
}

fn as_diff(patch: &PlacedPatch) -> Option<String> {
    escape::block("diff", patch.diff_lines(), "")
}

/// `markers` are those that the thread has had so far.
fn first_comment(
    heading: &Heading,
    wordings: &Wordings,
    patch: Option<String>,
    markers: Vec<String>,
) -> String {
    let finding = wordings[0];
    let Heading {
        word,
        detail,
        is_open,
    } = heading;
    let mut paragraphs = vec![format!(
        "**{word}{detail}:** {}",
        escape::text(&finding.claim)
    )];
    paragraphs.extend(
        finding
            .ruled
            .iter()
            .map(|ruled| format!("Their reason: {}", escape::text(&ruled.reason))),
    );
    if *is_open {
        let evidence = evidence_of(wordings).into_iter();
        paragraphs.extend(evidence.map(|line| {
            format!(
                "Evidence in {}: {}",
                escape::code(&line.location()),
                escape::code(&line.quote)
            )
        }));
        paragraphs.extend(
            finding
                .suggested_fix()
                .map(|fix| format!("Suggested fix: {}", escape::text(fix))),
        );
        paragraphs.extend(patch);
        let reasons = finding.reasons.iter().map(|said| {
            let side = if said.is_for { "For" } else { "Against" };
            format!(
                "- {side}, {}: {}\n",
                escape::code(&said.model),
                escape::text(&said.reason)
            )
        });
        paragraphs.push(format!(
            "<details><summary>The panel: {}</summary>\n\n{}\n</details>",
            finding.support(),
            reasons.format("")
        ));
    }
    let own = wordings.iter().map(|finding| finding_marker(finding));
    paragraphs.push(markers.into_iter().chain(own).unique().join("\n"));
    paragraphs.join("\n\n")
}

fn allowing_refusal(result: Result<()>) -> Result<()> {
    result.or_else(|error: ForgeError| {
        if error.is_refusal() {
            Ok(())
        } else {
            Err(error)
        }
    })
}
