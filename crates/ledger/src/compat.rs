//! Names that earlier releases made public. Nothing in this workspace uses them.

#![allow(deprecated)]

use rules::{
    RunId,
    notebook::{History, Page, Sketch},
};

use crate::{Event, Prepared, Result, RunRow, Tx, View, event::Opened};

impl View {
    #[deprecated = "use `View::past`"]
    pub async fn history(&mut self, run: &RunRow, sketch: &Sketch) -> Result<History> {
        let mut past = self.past(run, sketch).await?;
        (past.pages, past.elsewhere) = self.with_texts((past.pages, past.elsewhere)).await?;
        Ok(History::of(&past, run.subject.content))
    }

    #[deprecated = "use `View::notebook_page`"]
    pub async fn page_of(&mut self, run: RunId) -> Result<Option<Page>> {
        Ok(self
            .notebook_page(run)
            .await?
            .filter(|page| !page.read.is_empty())
            .as_ref()
            .map(Page::from))
    }
}

impl Tx {
    #[deprecated = "use `Tx::open_prepared_run`"]
    pub async fn open_run(&mut self, actor: Option<&str>, opened: Opened) -> Result<RunId> {
        self.open_prepared_run(actor, Prepared::new(Event::Opened(Box::new(opened)))?)
            .await
    }
}
