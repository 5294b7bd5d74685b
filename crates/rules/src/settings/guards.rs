//! Which guards one version of the settings has lost since another.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{PathSet, Repo, Settings};

impl Settings {
    /// Names each guard of `before` that these settings lack: a budget, a limit on who or what sees
    /// a repository, or a protected or private path.
    pub fn guards_removed_from(&self, before: &Self) -> Vec<String> {
        let mut removed = self.budgets_removed_from(before);
        let everywhere = self.paths_removed_from(before, None);
        removed.extend(everywhere.iter().map(|path| format!("rule.{path}")));

        let entries = before.repos.iter().chain(&self.repos);
        for repo in entries.map(|entry| entry.name.as_str()).unique() {
            let mut paths = self.paths_removed_from(before, Some(repo));
            paths.retain(|path| !everywhere.contains(path));
            let limits = self.limits_removed_from(before, repo);
            removed.extend(limits.map(|key| format!("repo.{repo}.{key}")));
            removed.extend(paths.iter().map(|path| format!("repo.{repo}.rule.{path}")));
        }
        removed
    }

    fn budgets_removed_from(&self, before: &Self) -> Vec<String> {
        let now = json!(self.budget);
        let Value::Object(then) = json!(before.budget) else {
            return Vec::new();
        };
        then.iter()
            .filter(|(key, limit)| !limit.is_null() && now[key].is_null())
            .map(|(key, _)| format!("budget.{key}"))
            .collect()
    }

    fn limits_removed_from(&self, before: &Self, repo: &str) -> impl Iterator<Item = &'static str> {
        type IsStated = fn(&Repo) -> bool;
        let limits: [(&str, IsStated); 3] = [
            ("readers", |entry| entry.readers.is_some()),
            ("approvers", |entry| entry.approvers.is_some()),
            ("seats", |entry| entry.seats.is_some()),
        ];
        limits
            .into_iter()
            .filter(move |(_, is_stated)| {
                before.entries_for(repo).any(is_stated) && !self.entries_for(repo).any(is_stated)
            })
            .map(|(key, _)| key)
            .chain(self.shows_to_more_seats(before, repo).then_some("seats"))
            .unique()
    }

    /// Whether a new entry lets a seat see `repo` that a wider entry's list kept from it.
    fn shows_to_more_seats(&self, before: &Self, repo: &str) -> bool {
        let is_new_entry = before
            .repos
            .iter()
            .all(|entry| !entry.name.eq_ignore_ascii_case(repo));
        is_new_entry
            && self
                .seats_for(Some(repo))
                .into_iter()
                .any(|seat| !before.may_show(repo, seat))
    }

    /// Each as its key and its pattern.
    fn paths_removed_from(&self, before: &Self, repo: Option<&str>) -> Vec<String> {
        let then = before.rule_for(repo);
        let now = self.rule_for(repo);
        let human = narrowing_patterns(&then.human_paths, &now.human_paths);
        let private = narrowing_patterns(&then.private_paths, &now.private_paths);
        let human = human.map(|pattern| format!("human_paths: {pattern}"));
        let private = private.map(|pattern| format!("private_paths: {pattern}"));
        human.chain(private).collect()
    }
}

/// The patterns that are gone, and the `!` patterns that are new.
fn narrowing_patterns<'a>(then: &'a PathSet, now: &'a PathSet) -> impl Iterator<Item = &'a str> {
    let gone = then
        .patterns()
        .filter(|pattern| !pattern.starts_with('!') && !now.patterns().contains(pattern));
    let taken_out = now
        .patterns()
        .filter(|pattern| pattern.starts_with('!') && !then.patterns().contains(pattern));
    gone.chain(taken_out)
}
