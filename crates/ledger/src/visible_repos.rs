//! The repositories that a reading of the ledger takes in.
//!
//! Invariant: once a reader is confined, no run, list, count or sum that it gives has anything of a
//! hidden repository in it.

use rules::{RunId, settings::Repo};
use sqlx::query_scalar;

use crate::{Reader, Result, View, columns::json, view::VisibleRepos};

impl Reader {
    pub async fn confine_to(&mut self, is_shown: impl Fn(&str) -> bool) -> Result<()> {
        let all = self.every_repo().await?;
        let (shown, hidden) = all
            .into_iter()
            .partition(|name| self.visible.shows(name) && is_shown(name));
        self.visible = VisibleRepos::Some { shown, hidden };
        Ok(())
    }

    /// Hides every repository but those that `name`, which may be a pattern, covers.
    pub async fn confine_to_covered(&mut self, name: &str) -> Result<()> {
        let entry = Repo::named(name);
        self.confine_to(|repo| entry.covers(repo)).await
    }

    /// Returns the name to filter by. If `repo` is a pattern, all others are hidden instead.
    pub async fn narrow_to<'a>(&mut self, repo: Option<&'a str>) -> Result<Option<&'a str>> {
        let Some(pattern) = repo.filter(|name| Repo::named(name).is_pattern()) else {
            return Ok(repo);
        };
        self.confine_to_covered(pattern).await?;
        Ok(None)
    }

    /// By name, hidden or not. Most pages ask more than once, and one row comes far sooner than
    /// hundreds.
    pub(crate) async fn every_repo(&mut self) -> Result<Vec<String>> {
        let names = query_scalar!(
            r#"SELECT json_group_array(name) AS "names!: String" FROM (SELECT name FROM repo ORDER BY name)"#
        );
        Ok(serde_json::from_str(&names.fetch_one(self.db()).await?)?)
    }

    /// Those of `runs` that are in hidden repositories.
    pub(crate) async fn hidden_among(&mut self, runs: &[RunId]) -> Result<Vec<RunId>> {
        let Some(shown) = self.visible.repos(None).filter(|_| !runs.is_empty()) else {
            return Ok(Vec::new());
        };
        let hidden = query_scalar!(
            r#"SELECT id AS "id!" FROM run WHERE id IN (SELECT value FROM json_each(?))
               AND +repo COLLATE NOCASE NOT IN (SELECT value FROM json_each(?))"#,
            json(runs),
            shown
        );
        self.run_ids(hidden).await
    }

    /// Those of `runs` that are not hidden, as a JSON array.
    pub(crate) async fn visible_among(&mut self, runs: &[RunId]) -> Result<String> {
        let hidden = self.hidden_among(runs).await?;
        Ok(json(Vec::from_iter(
            runs.iter().filter(|run| !hidden.contains(run)),
        )))
    }

    /// The whole ledger. Returns None if any of it is hidden from this reader.
    pub fn into_view(self) -> Option<View> {
        (!self.is_confined()).then_some(View(self))
    }

    pub(crate) fn is_confined(&self) -> bool {
        matches!(self.visible, VisibleRepos::Some { .. })
    }
}

impl VisibleRepos {
    pub fn shows(&self, repo: &str) -> bool {
        match self {
            Self::All => true,
            Self::Some { shown, .. } => shown.iter().any(|name| name.eq_ignore_ascii_case(repo)),
        }
    }

    /// The repositories to read, as a JSON array: `repo`, or else each that is shown. Nothing for all.
    pub fn repos(&self, repo: Option<&str>) -> Option<String> {
        match (repo, self) {
            (Some(repo), _) => Some(json(Vec::from_iter(self.shows(repo).then_some(repo)))),
            (None, Self::Some { shown, .. }) => Some(json(shown)),
            (None, Self::All) => None,
        }
    }

    /// The same for a table of sums, in which '' stands for all: a JSON object of repositories and
    /// signs. Where few are hidden, it is quicker to take those away from all.
    pub fn terms(&self, repo: Option<&str>) -> String {
        let signed =
            |names: &[String], sign| Vec::from_iter(names.iter().map(|name| (name.clone(), sign)));
        let all = vec![(String::new(), 1)];
        let terms = match (repo, self) {
            (Some(repo), _) => Vec::from_iter(self.shows(repo).then(|| (repo.to_owned(), 1))),
            (None, Self::All) => all,
            (None, Self::Some { shown, hidden }) if shown.len() <= hidden.len() => signed(shown, 1),
            (None, Self::Some { hidden, .. }) => [all, signed(hidden, -1)].concat(),
        };
        json(std::collections::BTreeMap::from_iter(terms))
    }
}
