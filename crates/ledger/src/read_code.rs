//! What a run read of its repository.

use rules::RunId;

use crate::{
    Entry, Reader, Result, Texts,
    columns::json,
    entry::select_entries,
    event::{Kind, LookupTurn, Opened},
};

impl Reader {
    /// What the run was opened with, and the related code that it then found: all that its pack is
    /// made from.
    pub async fn surveyed(&mut self, run: RunId) -> Result<Opened> {
        let mut opened = self.opened(run, Texts::Load).await?;
        if let Some(found) = self.entry_of(run, Kind::Surveyed, Texts::Load).await? {
            opened.background.related = found.body;
        }
        Ok(opened)
    }

    /// Those of the run and of its siblings, whose calls it inherits or goes on with. Oldest first.
    pub async fn lookup_turns(&mut self, run: RunId) -> Result<Vec<Entry<LookupTurn>>> {
        let siblings = self.siblings(run).await?.into_iter().map(|(id, _)| id);
        let runs = Vec::from_iter(siblings.chain([run]));
        let turns = select_entries!(
            body = "body -> '$.turn'",
            "entry WHERE run IN (SELECT value FROM json_each(?)) AND kind = 'looked_up' ORDER BY seq",
            json(runs)
        );
        self.entries(turns, Texts::Load).await
    }
}
