//! The notebook in a CI job's comment, which another job may be writing to at the same time.

use std::{collections::BTreeSet, sync::Arc};

use forge::publish::{Footer, Publisher};
use rules::{
    pull::{Memory, Remembered},
    report::Report,
};

use super::{
    PullJob,
    job::with_retries,
    seal::{JobNotebook, Seal},
};
use crate::{Result, system::blocking};

pub(super) struct JobComment<'a> {
    job: &'a PullJob,
    seal: Arc<Seal>,
}

pub(super) enum StoredNotebook {
    NoComment,
    /// Its notebook was edited, cut out, or sealed with another key.
    Unreadable,
    Notebook(JobNotebook),
}

/// What a job adds to the notebook.
pub(super) struct Addition<'a> {
    /// The memory that its review began from.
    pub start: &'a Memory,
    pub marks: &'a BTreeSet<String>,
    /// Absent if the run never started.
    pub revision: Option<Remembered>,
}

impl StoredNotebook {
    pub fn notebook(&self) -> Option<&JobNotebook> {
        match self {
            Self::Notebook(notebook) => Some(notebook),
            Self::NoComment | Self::Unreadable => None,
        }
    }
}

impl<'a> JobComment<'a> {
    pub async fn of(job: &'a PullJob) -> Result<Self> {
        let seal = Arc::new(job.seal().await?);
        Ok(Self { job, seal })
    }

    pub async fn read(&self) -> Result<StoredNotebook> {
        with_retries(async || self.open(&self.publisher().await?).await).await
    }

    /// Writes `report`, and adds to the notebook as it is now. Returns the notebook's memory.
    pub async fn write(
        &self,
        report: &Report,
        footer: &Footer<'_>,
        addition: &Addition<'_>,
    ) -> Result<Memory> {
        let publisher = self.publisher().await?;
        let mut notebook = match self.open(&publisher).await? {
            StoredNotebook::Notebook(latest) => latest,
            StoredNotebook::NoComment | StoredNotebook::Unreadable => JobNotebook {
                memory: addition.start.clone(),
                marks: BTreeSet::new(),
            },
        };
        notebook.marks.extend(addition.marks.iter().cloned());
        if let Some(revision) = addition.revision.clone() {
            notebook.memory.remember_since(addition.start, revision);
        }
        let memory = notebook.memory.clone();

        let seal = self.seal.clone();
        let room = publisher.room_for_notebook();
        let sealed = blocking(move || seal.close(notebook, room)).await??;
        publisher.comment(report, footer, Some(&sealed)).await?;
        Ok(memory)
    }

    /// Writes `report`, and leaves whatever notebook is there as it is, so that mending the key
    /// brings it back.
    pub async fn write_report(&self, report: &Report, footer: &Footer<'_>) -> Result<()> {
        let publisher = self.publisher().await?;
        let sealed = publisher.notebooks().find(|sealed| !sealed.is_empty());
        Ok(publisher.comment(report, footer, sealed).await?)
    }

    async fn publisher(&self) -> Result<Publisher<'a>> {
        Ok(Publisher::new(&*self.job.forge, &self.job.pull).await?)
    }

    /// Joins the notebooks of all of our comments.
    async fn open(&self, publisher: &Publisher<'_>) -> Result<StoredNotebook> {
        let sealed = Vec::from_iter(publisher.notebooks().map(str::to_owned));
        if sealed.is_empty() {
            return Ok(StoredNotebook::NoComment);
        }
        let seal = self.seal.clone();
        blocking(move || {
            let notebooks = sealed.iter().filter_map(|sealed| seal.open(sealed));
            let joined = notebooks.reduce(|mut first, other| {
                first.memory.join(&other.memory);
                first.marks.extend(other.marks);
                first
            });
            joined.map_or(StoredNotebook::Unreadable, StoredNotebook::Notebook)
        })
        .await
    }
}
