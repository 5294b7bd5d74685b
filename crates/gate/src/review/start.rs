//! Packs a run's change, and fixes what it counts from: its notebook, and the answers that it
//! inherits.

use std::sync::Arc;

use itertools::Itertools;
use ledger::{
    Event, JobId, Texts,
    event::{Concluded, Opened, Retry, Started},
};
use panel::pack::Pack;
use rules::{
    RunId, Tag,
    count::{Case, hold_cause},
    notebook::{Fingerprint, NotebookPage, Revision},
};

use super::{approval, finish::Conclusion, survey};
use crate::{
    Error, Result, Reviews,
    calls::{CallContext, pack_of},
    system::blocking,
};

pub(super) struct ActiveRun {
    pub context: CallContext,
    pub job: JobId,
    pub case: Case,
    pub fingerprint: Fingerprint,
    pub target: Option<String>,
    pub retry: Option<Retry>,
    pub panel: Tag,
}

impl ActiveRun {
    pub fn conclusion(&self, concluded: Concluded) -> Conclusion {
        let revision = Revision {
            content: self.context.run.subject.content,
            target: self.target.as_deref(),
            fingerprint: &self.fingerprint,
            parts: &self.case.parts,
            panel: self.panel,
        };
        Conclusion {
            restarted: None,
            hold_cause: hold_cause(&self.case, &concluded.outcome),
            page: NotebookPage::write(&revision, &self.case.notebook, &concluded.outcome),
            concluded,
            retry: self.retry,
        }
    }
}

impl Reviews {
    /// Starts or resumes a run. Returns None if it is over, or its job is no longer ours.
    pub(super) async fn start(
        &self,
        run: RunId,
        job: JobId,
    ) -> Result<Option<(ActiveRun, Started)>> {
        let mut view = self.ledger.read().await?;
        let Some(row) = view.run(run).await?.filter(|row| !row.is_finished()) else {
            return Ok(None);
        };
        let opened = view.surveyed(run).await?;
        let policy = view.policy(row.policy).await?;
        let mut resumed = view.started(run, Texts::Load).await?;
        drop(view);

        check_resumable(&opened)?;
        let memory = opened.kind.memory();
        let circumstances = opened.circumstances();
        let target = circumstances.target.clone();
        let retry = opened.retry;
        let panel = opened.panel(&policy);
        let context_tokens = policy.context_tokens();
        let mut source = self.sources.open(&opened, &policy.rule).await?;
        let mut opened = Arc::new(opened);
        // A resumed run is surveyed too, since its repository may have been unreadable the first time.
        // No seat was asked then, so it starts afresh with the code that it lacked.
        if opened.background.related.is_empty() {
            let related = survey::related_code(&mut source, &opened).await?;
            if !related.is_empty() {
                let surveyed = Event::Surveyed(related.clone());
                if !self.queue.record(run, Some(job), surveyed).await? {
                    return Ok(None);
                }
                Arc::make_mut(&mut opened).background.related = related;
                resumed = None;
            }
        }
        let (pack, fingerprint, mut case) =
            blocking(move || measure(Arc::unwrap_or_clone(opened), context_tokens)).await??;
        let record = |started: &Started| {
            self.queue
                .record(run, Some(job), Event::Started(started.clone().into()))
        };
        let started = match resumed {
            Some(mut started) if started.case.parts == case.parts => {
                // While this run was away, another on the same content may have asked what it still
                // lacks.
                let known = started.inherited.len();
                let offered = self.ledger.read().await?.inheritance(&row).await?;
                started.inherited = started
                    .inherited
                    .into_iter()
                    .merge(offered)
                    .dedup()
                    .collect();
                let has_grown = started.inherited.len() > known;
                if has_grown && !record(&started).await? {
                    return Ok(None);
                }
                started
            }
            Some(_) => return Err(Error::internal("its texts were purged while it ran")),
            None => {
                let content = row.subject.content;
                let revision = Revision {
                    content,
                    target: target.as_deref(),
                    fingerprint: &fingerprint,
                    parts: &case.parts,
                    panel,
                };
                case.notebook = self.recall(&row, &revision, &memory).await?;
                case.approval = approval::lasting(&mut self.ledger.read().await?, &row).await?;
                case.was_denied =
                    approval::was_denied(&mut self.ledger.read().await?, &row).await?;
                survey::refresh_evidence(&mut source, &mut case.notebook).await?;
                let inherited = self.ledger.read().await?.inheritance(&row).await?;
                let recalled = memory.answers(content, panel::prompt::VERSION, &circumstances);
                let started = Started {
                    case,
                    inherited,
                    recalled,
                };
                if !record(&started).await? {
                    return Ok(None);
                }
                started
            }
        };
        let context = CallContext::new(&self.ledger, row, policy, pack, source).await?;
        Ok(Some((
            ActiveRun {
                context,
                job,
                case: started.case.clone(),
                fingerprint,
                target,
                retry,
                panel,
            },
            started,
        )))
    }
}

fn check_resumable(opened: &Opened) -> Result<()> {
    if opened.prompt_version != panel::prompt::VERSION {
        return Err(Error::internal(
            "Empanel was upgraded to new prompts while it ran",
        ));
    }
    if opened.diff.text.get().is_none() {
        return Err(Error::internal("its diff was purged while it ran"));
    }
    Ok(())
}

fn measure(opened: Opened, context_tokens: u32) -> Result<(Pack, Fingerprint, Case)> {
    let pack = pack_of(&opened, context_tokens)?;
    let fingerprint = pack.fingerprint();
    let case = pack.case(opened.files);
    Ok((pack, fingerprint, case))
}
