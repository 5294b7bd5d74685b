//! Publishes a report on its pull request, as one status and one comment, and hears what people say
//! to it.
//!
//! Each step first looks at what is there, so repeating it after a crash posts nothing twice.

use rules::{VerdictKind, report::Report, verdict::HoldCause};
use tokio::sync::OnceCell;

use super::{Footer, markdown::render};
use crate::{
    CheckState, Comment, CommitStatus, Forge, Pull, Result, Review, Thread, User,
    command::{self, Written},
    markers::markers_in,
};

const MARKER: &str = "<!-- empanel:verdict -->";
const NOTEBOOK: (&str, &str) = ("<!-- empanel:notebook ", " -->");
/// Ends the line that says that the verdict below it is outdated.
const OUTDATED: &str = " <!-- empanel:outdated -->\n\n";
const MOVED: &str = "Two jobs commented at once. Empanel's verdict is in its first comment.";
const CUT: &str = "\n**The rest does not fit in a comment.** The run's report has all of it.\n";

pub struct Publisher<'a> {
    pub(super) forge: &'a dyn Forge,
    pub(super) pull: &'a Pull,
    pub(super) me: User,
    /// The conversation as it was when this was made.
    comments: Vec<Comment>,
    threads: OnceCell<Vec<Thread>>,
    reviews: OnceCell<Vec<Review>>,
}

/// Why the verdict in the comment is not that of the pull request as it stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outdated {
    Reviewing,
    Draft,
}

/// Success only for a merge verdict or a granted appeal.
pub fn status(report: &Report, link: Option<&str>) -> CommitStatus {
    let state = match report.verdict {
        _ if report.may_merge() => CheckState::Success,
        Some(VerdictKind::Block) => CheckState::Failure,
        _ if report.decision.is_some() => CheckState::Failure,
        _ => CheckState::Pending,
    };
    let next_step = match (state, report.hold_cause) {
        (CheckState::Failure, _) if report.decision.is_some() => ". Its author pushes a fix",
        (CheckState::Failure, _) if report.appealed => ". An operator decides the appeal",
        (CheckState::Failure, _) => ". Its author pushes a fix, or appeals",
        (CheckState::Pending, Some(HoldCause::Review)) => ". A person who is not an author decides",
        (CheckState::Pending, Some(cause)) if cause.is_worth_retrying() => ". It needs another try",
        _ => "",
    };
    CommitStatus {
        state,
        description: report.headline() + next_step,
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
            threads: OnceCell::new(),
            reviews: OnceCell::new(),
        })
    }

    /// Found by our own id as well as the marker, which anyone can type. There are several only if
    /// two jobs each wrote the first at once.
    fn own_comments(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(|comment| {
            comment.author.id == self.me.id && comment.body.trim_start().starts_with(MARKER)
        })
    }

    pub fn has_commented(&self) -> bool {
        self.own_comments().next().is_some()
    }

    pub(super) async fn read_threads(&self) -> Result<&[Thread]> {
        Ok(self
            .threads
            .get_or_try_init(|| self.forge.threads(self.pull))
            .await?)
    }

    pub async fn reviews(&self) -> Result<&[Review]> {
        Ok(self
            .reviews
            .get_or_try_init(|| self.forge.reviews(self.pull))
            .await?)
    }

    /// Every command that others have written: in the conversation, in reviews, and in threads.
    pub async fn commands(&self) -> Result<Vec<Written>> {
        let mut commands = Vec::new();
        let mut read = |kind: &str, comment: &Comment, markers: &[String]| {
            if comment.author.id == self.me.id {
                return;
            }
            for (index, command) in command::parse(&comment.body).into_iter().enumerate() {
                commands.push(Written {
                    key: format!("{kind}-{}-{index}", comment.id),
                    command,
                    author: comment.author.clone(),
                    edits: comment.edits,
                    conversation_id: (kind == "comment").then_some(comment.id),
                    is_in_a_thread: kind == "inline",
                    markers: markers.to_vec(),
                });
            }
        };
        for comment in &self.comments {
            read("comment", comment, &[]);
        }
        for comment in self
            .reviews()
            .await?
            .iter()
            .filter_map(|review| review.comment.as_ref())
        {
            read("review", comment, &[]);
        }
        for thread in self.read_threads().await? {
            let mut markers = Vec::new();
            for comment in &thread.comments {
                if comment.author.id == self.me.id {
                    markers = markers_in(&comment.body);
                }
                read("inline", comment, &markers);
            }
        }
        Ok(commands)
    }

    /// Replies to a command in the conversation, unless that has been done. `words` must be inert.
    pub async fn reply(&self, to: &Written, words: &str) -> Result<()> {
        let marker = format!("<!-- empanel:reply {} -->", to.key);
        let is_the_reply = |comment: &Comment| {
            comment.author.id == self.me.id && comment.body.trim_end().ends_with(&marker)
        };
        if self.comments.iter().any(is_the_reply) {
            return Ok(());
        }
        let login = to
            .author
            .login
            .replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "");
        self.forge
            .write_comment(self.pull, None, &format!("@{login} {words}\n\n{marker}"))
            .await
    }

    /// Says in the first line of our comment, if there is one, that its verdict is outdated.
    pub async fn mark_outdated(&self, why: Outdated) -> Result<()> {
        let Some(comment) = self.own_comments().next() else {
            return Ok(());
        };
        let rest = comment
            .body
            .trim_start()
            .trim_start_matches(MARKER)
            .trim_start();
        let verdict = rest
            .split_once(OUTDATED)
            .map_or(rest, |(_, verdict)| verdict);
        let notice = match why {
        Outdated::Reviewing => format!("**The panel is reviewing `{:.8}`.** What follows is from an earlier run.", self.pull.head),
        Outdated::Draft => "**This is a draft, so Empanel waits until it is marked ready.** What follows is from an earlier run.".to_owned(),
    };
        let body = format!("{MARKER}\n{notice}{OUTDATED}{verdict}");
        if body.trim() == comment.body.trim() {
            return Ok(());
        }
        self.forge
            .write_comment(self.pull, Some(comment.id), &body)
            .await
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
        const NOTICE_BYTES: usize = 200;
        let room = self
            .forge
            .comment_limit()
            .saturating_sub(MARKER.len() + NOTICE_BYTES + notebook.len());
        let mut markdown = render(report, footer, true);
        // A cut must not fall inside the block of a patch.
        if markdown.len() > room {
            markdown = fit(render(report, footer, false), room);
        }
        let body = format!("{MARKER}\n{markdown}{notebook}");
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
