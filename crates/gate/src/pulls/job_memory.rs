//! A CI job's review, which starts from the notebook in its own earlier comment and leaves one
//! there.

use std::sync::Arc;

use forge::publish::{Appealing, Footer, Publisher};
use ledger::Texts;
use rules::{
    RunId, VerdictKind,
    pull::{Memory, Remembered},
    report::Report,
    settings::Settings,
};
use tokio::sync::watch;

use super::{PullJob, job::with_retries, seal::Seal};
use crate::{
    Error, Progress, Pulls, Result, Submission, review::Watcher, stored, system::blocking,
};

const FORGED: &str = "The notebook in the earlier comment was edited, removed or sealed with another key. It was ignored, and this review started afresh.";

/// The notebook in a job's comment.
struct Sealed<'a> {
    job: &'a PullJob,
    seal: Arc<Seal>,
}

enum Found {
    Nothing,
    Forged,
    Memory(Memory),
}

impl Sealed<'_> {
    async fn publisher(&self) -> Result<Publisher<'_>> {
        with_retries(async || Ok(Publisher::new(&*self.job.forge, &self.job.pull).await?)).await
    }

    async fn read(&self, publisher: &Publisher<'_>) -> Result<Found> {
        let Some(sealed) = publisher.notebook().map(str::to_owned) else {
            return Ok(Found::Nothing);
        };
        let seal = self.seal.clone();
        blocking(move || seal.open(&sealed).map_or(Found::Forged, Found::Memory)).await
    }

    /// Adds to the comment as it is now, since another job may have written to it after this one
    /// read `memory`.
    async fn with(
        &self,
        publisher: &Publisher<'_>,
        memory: &Memory,
        revision: Option<Remembered>,
    ) -> Result<String> {
        let mut memory = match self.read(publisher).await? {
            Found::Memory(latest) => latest,
            Found::Nothing | Found::Forged => memory.clone(),
        };
        if let Some(revision) = revision {
            memory.remember(revision);
        }
        let (seal, room) = (self.seal.clone(), publisher.room_for_notebook());
        blocking(move || seal.close(memory, room)).await?
    }
}

impl Pulls {
    pub async fn review_and_publish(
        &self,
        job: &PullJob,
        submission: Submission,
        settings: Option<Settings>,
        watch: Watcher<'_>,
    ) -> Result<Report> {
        let sealed = Sealed {
            job,
            seal: Arc::new(job.seal().await?),
        };
        let mut footer = Footer {
            appealing: Appealing::Nowhere,
            head: Some(&job.pull.head),
            ..Footer::default()
        };
        let memory = match sealed.read(&sealed.publisher().await?).await? {
            Found::Memory(memory) => memory,
            Found::Nothing => Memory::default(),
            Found::Forged => {
                footer.warning = Some(FORGED);
                watch(Progress::Warning(FORGED));
                Memory::default()
            }
        };

        let diff = submission.diff.clone();
        let mut draft = self.reviews.draft_here(submission, settings).await?;
        let on_this_target = memory
            .for_target(Some(&job.pull.target))
            .for_source(draft.opened.source.is_some());
        let last =
            on_this_target.last_of(draft.opened.subject.content, draft.opened.prompt_version);
        if let Some(Remembered {
            verdict,
            answers: None,
            ..
        }) = last
        {
            return Err(Error::Conflict(format!(
                "this content already has the verdict {verdict}, and its answers were too many for the comment to keep"
            )));
        }
        draft.opened.memory = memory.clone();
        draft.opened.job_target = Some(job.pull.target.clone());
        let (run, lease) = self.reviews.open_here(draft).await?;

        // A push can cancel this job at any moment, so each serious finding goes into the comment
        // as it is raised.
        let (raised, mut news) = watch::channel(());
        let review = async move {
            let watch = |progress: Progress| {
                if matches!(progress, Progress::Answered { answer, .. } if answer.reply.raises_a_serious_finding())
                {
                    raised.send_replace(());
                }
                watch(progress);
            };
            self.reviews.attend(run, lease, &watch).await
        };
        let keep_up = async {
            while news.changed().await.is_ok() {
                if let Err(error) = self.save_progress(&sealed, &memory, run, &footer).await {
                    tracing::warn!(%error, "the findings so far could not be written to the comment");
                }
            }
        };
        let report = tokio::join!(review, keep_up).0?;

        let notebook = sealed
            .with(
                &sealed.publisher().await?,
                &memory,
                self.remembered(run).await?,
            )
            .await?;
        job.send(&report, &diff, footer, Some(&notebook)).await?;
        Ok(report)
    }

    async fn save_progress(
        &self,
        sealed: &Sealed<'_>,
        memory: &Memory,
        run: RunId,
        footer: &Footer<'_>,
    ) -> Result<()> {
        let report = stored::report_of(&self.ledger, run).await?;
        if report.verdict.is_some() {
            return Ok(());
        }
        let publisher = sealed.publisher().await?;
        let notebook = sealed
            .with(&publisher, memory, self.remembered(run).await?)
            .await?;
        Ok(publisher.comment(&report, footer, Some(&notebook)).await?)
    }

    /// Nothing if the run never started.
    async fn remembered(&self, run: RunId) -> Result<Option<Remembered>> {
        let mut view = self.ledger.read().await?;
        let row = stored::run(&mut view, run).await?;
        let Some(started) = view.started(run, Texts::Load).await? else {
            return Ok(None);
        };
        let (answers, page) = (
            view.transcript(run, &started, Texts::Load).await?,
            view.notebook_page(run).await?,
        );
        let had_source = view.opened(run, Texts::Omit).await?.source.is_some();
        drop(view);
        Ok(Some(Remembered {
            content: row.subject.content,
            prompt_version: panel::prompt::VERSION,
            verdict: row.verdict.unwrap_or(VerdictKind::Hold),
            answers: Some(answers),
            page: None,
            had_source,
            notebook: if page.is_some() {
                page
            } else {
                self.reviews.page_so_far(run).await?
            },
        }))
    }
}
