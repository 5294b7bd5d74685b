//! A CI job's review, which starts from the notebook in its own earlier comment and leaves one
//! there.

use std::{collections::BTreeSet, time::Duration};

use forge::publish::{Appealing, Footer};
use ledger::{Texts, event::RunKind};
use rules::{
    RunId, VerdictKind,
    pull::{Memory, Remembered},
    report::Report,
    settings::Settings,
};
use tokio::sync::watch;

use super::{
    PullJob,
    job::with_retries,
    job_comment::{Addition, JobComment, StoredNotebook},
    witness,
};
use crate::{
    Error, Progress, Pulls, Result, Submission,
    review::{Obstacle, Watcher},
    stored,
};

const IGNORED: &str = "The notebook in the earlier comment was edited, removed or sealed with another key. It was ignored, and this review started afresh.";
const AFRESH: &str = "The notebook of an earlier block or hold was lost. This review started afresh, as `--afresh` asked.";

/// A review is counted again when another job has added findings to the notebook meanwhile.
const MOST_ROUNDS: usize = 4;
/// A forge cannot refuse a write that is based on an older comment, so a job looks again after this.
const OVERWRITE_WINDOW: Duration = Duration::from_secs(1);

/// One job's review of its pull request.
struct JobReview<'a> {
    pulls: &'a Pulls,
    job: &'a PullJob,
    comment: JobComment<'a>,
    submission: Submission,
    settings: Option<Settings>,
    footer: Footer<'a>,
    watch: Watcher<'a>,
}

impl Pulls {
    /// Reviews the job's pull request, and publishes the verdict. If its statuses show a block or a
    /// hold that no notebook knows of, it holds instead, unless it is to start `afresh`.
    pub async fn review_and_publish(
        &self,
        job: &PullJob,
        submission: Submission,
        settings: Option<Settings>,
        afresh: bool,
        watch: Watcher<'_>,
    ) -> Result<Report> {
        let comment = JobComment::of(job).await?;
        let mut found = comment.read().await?;
        let mut history = job.status_history(found.notebook()).await?;
        if history.is_notebook_lost {
            // Another job may have written its comment and its status between those two reads.
            found = comment.read().await?;
            history = job.status_history(found.notebook()).await?;
        }

        let warning = match found {
            _ if history.is_notebook_lost => afresh.then_some(AFRESH),
            StoredNotebook::Unreadable => Some(IGNORED),
            StoredNotebook::NoComment | StoredNotebook::Notebook(_) => None,
        };
        if let Some(warning) = warning {
            watch(Progress::Warning(warning));
        }
        let footer = Footer {
            appealing: Appealing::Nowhere,
            head: Some(&job.pull.head),
            warning,
            ..Footer::default()
        };
        let review = JobReview {
            pulls: self,
            job,
            comment,
            submission,
            settings,
            footer,
            watch,
        };
        if history.is_notebook_lost && !afresh {
            return review.hold_for_lost_notebook().await;
        }

        let mut marks = BTreeSet::from([job.mark.clone()]);
        if afresh {
            marks.extend(history.marks);
        }
        marks.extend(
            found
                .notebook()
                .into_iter()
                .flat_map(|notebook| notebook.marks.clone()),
        );
        let memory = found.notebook().map(|notebook| notebook.memory.clone());
        review
            .until_settled(memory.unwrap_or_default(), &marks)
            .await
    }
}

impl JobReview<'_> {
    async fn hold_for_lost_notebook(&self) -> Result<Report> {
        let reviews = &self.pulls.reviews;
        let draft = reviews.draft_here(self.submission.clone(), self.settings.clone());
        let (run, lease) = reviews.open_here(draft.await?).await?;
        reviews
            .hold_unasked(run, lease, Obstacle::NotebookLost)
            .await?;
        let report = stored::report_of(&self.pulls.ledger, run).await?;
        with_retries(async || self.comment.write_report(&report, &self.footer).await).await?;
        let link = witness::unmarked_link(&self.job.pull);
        self.job
            .send_status(&report, &self.submission.diff, self.footer, Some(&link))
            .await?;
        Ok(report)
    }

    /// Reviews until the notebook has all of this job's open findings, and none that it has not
    /// heard. The status comes only then: a green one must never stand without its memory.
    async fn until_settled(&self, mut start: Memory, marks: &BTreeSet<String>) -> Result<Report> {
        for _ in 0..MOST_ROUNDS {
            let report = self.review(&start, marks).await?;
            let addition = Addition {
                start: &start,
                marks,
                revision: self.remembered(report.id).await?,
            };
            let write = async || self.comment.write(&report, &self.footer, &addition).await;
            let written = with_retries(write).await?;
            let mut unsettled = self.unsettled(&addition, &written).await?;
            if unsettled.is_none() {
                let link = self.job.marked_link();
                self.job
                    .send_status(&report, &self.submission.diff, self.footer, Some(&link))
                    .await?;
                // An older job withdraws only a pass that it can see, so one that came late looks again.
                if report.may_merge() {
                    unsettled = self.unsettled(&addition, &written).await?;
                }
            }
            let Some(joined) = unsettled else {
                return Ok(report);
            };
            (self.watch)(Progress::Warning(
                "Another job wrote to the comment meanwhile. Counting again with its findings.",
            ));
            self.job.withdraw_status().await?;
            start = joined;
        }
        Err(Error::conflict(
            "other jobs keep writing to this pull request's comment; run the job again",
        ))
    }

    /// The memory to count again from, if another job has added an open finding to the comment or
    /// overwritten one of ours.
    async fn unsettled(&self, addition: &Addition<'_>, written: &Memory) -> Result<Option<Memory>> {
        let Some(own) = &addition.revision else {
            return Ok(None);
        };
        if own.verdict != VerdictKind::Merge {
            tokio::time::sleep(OVERWRITE_WINDOW).await;
        }
        let StoredNotebook::Notebook(latest) = self.comment.read().await? else {
            return Ok(Some(written.clone()));
        };
        let has_ours = latest.marks.contains(&self.job.mark) && latest.memory.has_findings_of(own);
        if has_ours && !latest.memory.has_news_for(own, addition.start) {
            return Ok(None);
        }
        let mut joined = written.clone();
        joined.join(&latest.memory);
        Ok(Some(joined))
    }

    async fn review(&self, memory: &Memory, marks: &BTreeSet<String>) -> Result<Report> {
        let reviews = &self.pulls.reviews;
        let target = &self.job.pull.target;
        let submission = Submission {
            kind: RunKind::Job {
                target: Some(target.clone()),
                memory: memory.clone(),
            },
            ..self.submission.clone()
        };
        let draft = reviews
            .draft_here(submission, self.settings.clone())
            .await?;
        let opened = &draft.opened;
        let earlier = memory.trusted(
            opened.subject.content,
            opened.prompt_version,
            &opened.circumstances(),
        );
        if let Some(Remembered {
            verdict,
            answers: None,
            ..
        }) = earlier
        {
            return Err(Error::Conflict(format!(
                "this content already has the verdict {verdict}, and its answers were too many for the comment to keep"
            )));
        }

        let (run, lease) = reviews.open_here(draft).await?;

        // A push can cancel this job at any moment, so each serious finding goes into the comment
        // as it is raised.
        let (raised, mut news) = watch::channel(());
        let review = async move {
            let watch = |progress: Progress| {
                if let Progress::Answered { answer, .. } = progress
                    && answer.reply.raises_a_serious_finding()
                {
                    raised.send_replace(());
                }
                (self.watch)(progress);
            };
            reviews.attend(run, lease, &watch).await
        };
        let keep_up = async {
            while news.changed().await.is_ok() {
                if let Err(error) = self.save_progress(run, memory, marks).await {
                    tracing::warn!(%error, "the findings so far could not be written to the comment");
                }
            }
        };
        tokio::join!(review, keep_up).0
    }

    async fn save_progress(
        &self,
        run: RunId,
        start: &Memory,
        marks: &BTreeSet<String>,
    ) -> Result<()> {
        let report = stored::report_of(&self.pulls.ledger, run).await?;
        if report.verdict.is_some() {
            return Ok(());
        }
        let revision = self.remembered(run).await?;
        self.comment
            .write(
                &report,
                &self.footer,
                &Addition {
                    start,
                    marks,
                    revision,
                },
            )
            .await?;
        self.job.hold_while_reviewing().await
    }

    /// What the next job must know of this run. Returns None if it never started.
    async fn remembered(&self, run: RunId) -> Result<Option<Remembered>> {
        let mut view = self.pulls.ledger.read().await?;
        let row = stored::run(&mut view, run).await?;
        let Some(started) = view.started(run, Texts::Load).await? else {
            return Ok(None);
        };
        let answers = view.transcript(run, &started, Texts::Load).await?;
        let page = view.notebook_page(run).await?;
        let had_source = view.opened(run, Texts::Omit).await?.source.is_some();
        drop(view);
        Ok(Some(Remembered {
            content: row.subject.content,
            prompt_version: row.prompt_version,
            verdict: row.verdict.unwrap_or(VerdictKind::Hold),
            answers: Some(answers),
            page: None,
            had_source,
            notebook: match page {
                Some(page) => Some(page),
                None => self.pulls.reviews.page_so_far(run).await?,
            },
        }))
    }
}
