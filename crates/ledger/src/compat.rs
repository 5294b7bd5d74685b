//! Names that earlier releases made public. Nothing in this workspace uses them.

#![allow(deprecated)]

use itertools::Itertools;
use rules::{
    RunId,
    notebook::{History, Page, Sketch},
    scoreboard::Fact,
    settings::Model,
};

use crate::{Event, Prepared, Result, RunRow, Tx, View, event::Opened};

impl View {
    #[deprecated = "use `View::shared_runs` and `View::totals_in`"]
    pub async fn shared_totals(&mut self, models: [&Model; 2], runs: u32) -> Result<Vec<Fact>> {
        let shared = self.shared_runs(models, runs).await?;
        let mut facts = Vec::new();
        for model in models.into_iter().unique() {
            facts.extend(self.totals_in(&shared, model).await?);
        }
        Ok(facts)
    }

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
