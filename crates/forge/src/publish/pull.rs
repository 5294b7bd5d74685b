//! Publishes a report on its pull request: one status, one comment, and each blocking finding
//! inline once.
//!
//! Each step first looks at what is there, so repeating it after a crash posts nothing twice.

use rules::{
    Hasher, Status, VerdictKind,
    change::diff::{Diff, LineKind},
    reading::Side,
    report::{FindingReport, Report},
};

use super::{Footer, escape, markdown::render};
use crate::{CheckState, Comment, CommitStatus, Forge, ForgeError, Inline, Pull, Result, User};

const MARKER: &str = "<!-- empanel:verdict -->";
const NOTEBOOK: (&str, &str) = ("<!-- empanel:notebook ", " -->");
const MOVED: &str = "Two jobs commented at once. Empanel's verdict is in its first comment.";
const CUT: &str = "\n**The rest does not fit in a comment.** The run's report has all of it.\n";

pub struct Publisher<'a> {
    forge: &'a dyn Forge,
    pull: &'a Pull,
    me: User,
    /// The conversation as it was when this was made.
    pub comments: Vec<Comment>,
}

/// Success only for a merge verdict or a granted appeal.
pub fn status(report: &Report, link: Option<&str>) -> CommitStatus {
    let state = match report.verdict {
        _ if report.may_merge() => CheckState::Success,
        Some(VerdictKind::Block) => CheckState::Failure,
        _ if report.decision.is_some() => CheckState::Failure,
        _ => CheckState::Pending,
    };
    CommitStatus {
        state,
        description: report.headline(),
        link: link.map(str::to_owned),
    }
}

impl<'a> Publisher<'a> {
    pub async fn new(forge: &'a dyn Forge, pull: &'a Pull) -> Result<Self> {
        Ok(Self {
            forge,
            pull,
            me: forge.me(&pull.repo).await?,
            comments: forge.comments(pull).await?,
        })
    }

    /// Found by our own id as well as the marker, which anyone can type. There are several only if
    /// two jobs each wrote the first at once.
    fn own_comments(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(|comment| {
            comment.author.id == self.me.id && comment.body.trim_start().starts_with(MARKER)
        })
    }

    /// What others wrote. Nothing of ours, and no copy of it, goes back to the seats.
    pub fn discussion(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(|comment| {
            comment.author.id != self.me.id && !comment.body.contains("<!-- empanel:")
        })
    }

    /// The sealed notebook of each of our comments, oldest first. It is empty where it was cut out.
    pub fn notebooks(&self) -> impl Iterator<Item = &str> {
        self.own_comments().map(|comment| {
            comment
                .body
                .rsplit_once(NOTEBOOK.0)
                .and_then(|(_, rest)| rest.split_once(NOTEBOOK.1))
                .map_or("", |(sealed, _)| sealed)
        })
    }

    /// Three quarters of a comment, so that there is always room for the verdict.
    pub fn room_for_notebook(&self) -> usize {
        self.forge.comment_limit().min(200_000) * 3 / 4
    }

    pub async fn comment(
        &self,
        report: &Report,
        footer: &Footer<'_>,
        notebook: Option<&str>,
    ) -> Result<()> {
        let notebook = notebook
            .map(|sealed| format!("\n{}{sealed}{}", NOTEBOOK.0, NOTEBOOK.1))
            .unwrap_or_default();
        let room = self
            .forge
            .comment_limit()
            .saturating_sub(MARKER.len() + 1 + notebook.len());
        let body = format!("{MARKER}\n{}{notebook}", fit(render(report, footer), room));
        let mut own = self.own_comments();
        let first = own.next();
        if first.is_none_or(|first| first.body.trim() != body.trim()) {
            let id = first.map(|first| first.id);
            self.forge.write_comment(self.pull, id, &body).await?;
        }
        for duplicate in own {
            self.forge
                .write_comment(self.pull, Some(duplicate.id), MOVED)
                .await?;
        }
        Ok(())
    }

    pub async fn inline(&self, report: &Report, diff: &Diff) -> Result<()> {
        let groups = report.groups(Status::Blocking);
        if groups.is_empty() {
            return Ok(());
        }
        let posted = self.forge.inline_comments(self.pull).await?;
        let is_posted = |finding: &FindingReport| {
            posted.iter().any(|comment| {
                comment.author.id == self.me.id && comment.body.contains(&marker(finding))
            })
        };
        for group in groups {
            let is_new = !report
                .findings
                .iter()
                .filter(|finding| finding.group == group[0].group)
                .any(is_posted);
            let mut blocking = group
                .iter()
                .filter(|finding| finding.status == Status::Blocking);
            let Some(inline) = blocking
                .find_map(|finding| place(finding, &group, diff))
                .filter(|_| is_new)
            else {
                continue;
            };
            match self.forge.write_inline(self.pull, &inline).await {
                // The forge does not take that line. The finding is in the comment all the same.
                Ok(()) | Err(ForgeError::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Cuts between lines. Every line closes its own markup, except in the closing block, which goes
/// whole.
fn fit(mut markdown: String, room: usize) -> String {
    if markdown.len() > room {
        let end = markdown.floor_char_boundary(room.saturating_sub(CUT.len()));
        let end = markdown
            .find("\n<details>")
            .map_or(end, |details| details.min(end));
        markdown.truncate(markdown[..end].rfind('\n').map_or(0, |line| line + 1));
        markdown.push_str(CUT);
    }
    markdown
}

/// Stays the same when the finding is carried to the next revision.
fn marker(finding: &FindingReport) -> String {
    format!(
        "<!-- empanel:finding {} -->",
        Hasher::default()
            .field(&finding.claim)
            .field(&finding.quote)
            .finish()
            .tag()
    )
}

/// Nothing if the finding's line is not one that the diff shows.
fn place(finding: &FindingReport, group: &[&FindingReport], diff: &Diff) -> Option<Inline> {
    let file = diff.files.iter().find(|file| file.path == finding.path)?;
    let is_cited = |line: &&rules::change::diff::Line| {
        line.number() == finding.line
            && (line.kind == LineKind::Removed) == (finding.side == Side::Old)
    };
    let line = file.lines().find(is_cited)?;
    let mut body = format!(
        "**Blocking, {}:** {} ({})\n",
        finding.published_severity(),
        escape::text(&finding.claim),
        finding.support()
    );
    if let Some(fix) = finding.suggested_fix() {
        body += &format!("\nSuggested fix: {}\n", escape::text(fix));
    }
    body.extend(group.iter().map(|member| format!("\n{}", marker(member))));
    Some(Inline {
        path: file.path.clone(),
        old_path: file.old_path().unwrap_or(&file.path).to_owned(),
        side: finding.side,
        line: finding.line,
        unchanged_from: if line.kind == LineKind::Context {
            Some(line.old)
        } else {
            None
        },
        body,
    })
}
