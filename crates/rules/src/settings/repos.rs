//! Which `[[repo]]` entries govern a repository.
//!
//! Invariant: each key comes from the most exact entry that states it. So an entry that only tunes
//! a floor never lifts the limits that a wider one puts on who may read.

use itertools::Itertools;

use super::{
    ForgeSettings, Model, Repo, Rule, RuleValues, Seat, SeatRole, Settings, SettingsError,
    is_default,
};

impl Repo {
    /// An entry that states nothing yet.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    pub fn is_pattern(&self) -> bool {
        self.name.contains('*')
    }

    /// `*` stands for any characters, `/` among them. Case is ignored.
    pub fn covers(&self, repo: &str) -> bool {
        matches_wildcard(&self.name.to_ascii_lowercase(), &repo.to_ascii_lowercase())
    }

    /// Whether some name matches both patterns, and neither is the longer.
    pub(super) fn ties_with(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|entry| entry.name.to_ascii_lowercase());
        let ((a_first, a_last), (b_first, b_last)) = (ends(&a), ends(&b));
        self.is_pattern()
            && other.is_pattern()
            && a.len() == b.len()
            && (a_first.starts_with(b_first) || b_first.starts_with(a_first))
            && (a_last.ends_with(b_last) || b_last.ends_with(a_last))
    }

    fn states_nothing(&self) -> bool {
        is_default(&Self {
            name: String::new(),
            ..self.clone()
        })
    }
}

/// Whether `name` matches `pattern`, in which `*` stands for any characters.
pub(super) fn matches_wildcard(pattern: &str, name: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == name;
    }
    let (first, last) = ends(pattern);
    let between = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    let mut pieces = pattern[first.len()..pattern.len() - last.len()].split('*');
    between
        .and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

/// What comes before the first `*`, and after the last.
fn ends(pattern: &str) -> (&str, &str) {
    let mut pieces = pattern.split('*');
    (
        pieces.next().unwrap_or_default(),
        pieces.next_back().unwrap_or_default(),
    )
}

pub(super) fn is_slug(name: &str) -> bool {
    !name.is_empty() && crate::is_plain(name, "._-")
}

/// Whether it can be a repository's path on a forge.
pub(super) fn is_path(name: &str) -> bool {
    name.contains('/') && name.split('/').all(is_slug) && !name.contains("..")
}

impl Settings {
    /// The exact one first, and then the patterns from the longest.
    pub(super) fn entries_for(&self, repo: &str) -> impl DoubleEndedIterator<Item = &Repo> {
        let covering = self.repos.iter().filter(|entry| entry.covers(repo));
        covering.sorted_by_key(|entry| {
            (
                !entry.name.eq_ignore_ascii_case(repo),
                usize::MAX - entry.name.len(),
            )
        })
    }

    /// What holds in `repo` for one key, if any entry states it.
    pub fn stated_for<'a, T>(
        &'a self,
        repo: &str,
        key: impl Fn(&'a Repo) -> Option<T>,
    ) -> Option<T> {
        self.entries_for(repo).find_map(key)
    }

    /// The entry with this very name.
    pub fn entry(&self, name: &str) -> Option<&Repo> {
        self.repos
            .iter()
            .find(|entry| entry.name.eq_ignore_ascii_case(name))
    }

    /// Changes the entry with this very name. There is one for as long as it states anything.
    pub fn with_entry(mut self, name: &str, change: impl FnOnce(&mut Repo)) -> Self {
        let index = self
            .repos
            .iter()
            .position(|entry| entry.name.eq_ignore_ascii_case(name));
        let index = index.unwrap_or_else(|| {
            self.repos.push(Repo::named(name));
            self.repos.len() - 1
        });
        change(&mut self.repos[index]);
        self.repos.retain(|entry| !entry.states_nothing());
        self
    }

    /// The rule's values in `repo`, or everywhere else.
    pub fn rule_for(&self, repo: Option<&str>) -> Rule {
        let general = Rule::default_for(self.count_seats(SeatRole::Voter, repo)).with(&self.rule);
        let entries = repo
            .into_iter()
            .flat_map(|repo| self.entries_for(repo).rev());
        entries.fold(general, |rule, entry| rule.with(&entry.rule))
    }

    /// Settings that give every repository the seats and the rule that `repo` has under these.
    pub fn only_for(&self, repo: &str) -> Self {
        let entries = self.entries_for(repo).rev();
        Self {
            rule: entries.fold(self.rule.clone(), |rule, entry| {
                rule.followed_by(&entry.rule)
            }),
            seats: self.seats_for(Some(repo)).into_iter().cloned().collect(),
            repos: Vec::new(),
            ..self.clone()
        }
    }

    /// The rule that `repo` would have if it stated no value for itself.
    pub fn inherited_by(&self, repo: &str) -> Rule {
        self.clone()
            .with_overrides(repo, RuleValues::default())
            .rule_for(Some(repo))
    }

    /// The only seats that may see the code of `repo`.
    pub fn seats_for(&self, repo: Option<&str>) -> Vec<&Seat> {
        self.seats
            .iter()
            .filter(|seat| repo.is_none_or(|repo| self.may_show(repo, seat)))
            .collect()
    }

    /// How many of [`Self::seats_for`] have this role.
    pub(super) fn count_seats(&self, role: SeatRole, repo: Option<&str>) -> usize {
        self.seats_for(repo)
            .iter()
            .filter(|seat| seat.role == role)
            .count()
    }

    /// Whether only some people or some models may see its code.
    pub fn is_confined(&self, repo: &str) -> bool {
        self.entries_for(repo)
            .any(|entry| entry.readers.is_some() || entry.seats.is_some())
    }

    pub fn may_show(&self, repo: &str, seat: &Seat) -> bool {
        let allowed = self.stated_for(repo, |entry| entry.seats.as_ref());
        allowed.map_or(!seat.reserved, |models| {
            models
                .iter()
                .any(|model| model.eq_ignore_ascii_case(&seat.model))
        })
    }

    /// Whether the lists of `repo` let `account` read it. Approvers read too, unless a more exact entry
    /// than theirs states the readers.
    pub fn lets_read(&self, repo: &str, account: &str) -> bool {
        let mut approvers = None;
        for entry in self.entries_for(repo) {
            approvers = approvers.or(entry.approvers.as_ref());
            if let Some(readers) = &entry.readers {
                return [readers]
                    .into_iter()
                    .chain(approvers)
                    .any(|list| self.lists(list, account));
            }
        }
        true
    }

    /// The seats that someone may learn of, who can read the repositories for which `reads` is true.
    pub fn seats_known_to(&self, reads: impl Fn(&str) -> bool) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(move |seat| {
            !seat.reserved
                || self
                    .repos
                    .iter()
                    .any(|entry| self.may_show(&entry.name, seat) && reads(&entry.name))
        })
    }

    /// These settings, with the limits of `old` stated for `new` wherever it would have others.
    pub fn with_limits_carried(self, before: &Self, old: &str, new: &str) -> Self {
        let limits = |settings: &Self, repo| {
            (
                settings.stated_for(repo, |entry| entry.readers.clone()),
                settings.stated_for(repo, |entry| entry.approvers.clone()),
                settings.stated_for(repo, |entry| entry.seats.clone()),
            )
        };
        let (readers, approvers, seats) = limits(before, old);
        let now = limits(&self, new);
        self.with_entry(new, |entry| {
            entry.readers = readers
                .filter(|then| Some(then) != now.0.as_ref())
                .or(entry.readers.take());
            entry.approvers = approvers
                .filter(|then| Some(then) != now.1.as_ref())
                .or(entry.approvers.take());
            entry.seats = seats
                .filter(|then| Some(then) != now.2.as_ref())
                .or(entry.seats.take());
        })
    }

    /// Puts `seat` in the place of the seat at `index`, also in each repository that lists that one.
    pub fn replace_seat(&mut self, index: usize, seat: Seat) {
        let new = seat.model.clone();
        let old = std::mem::replace(&mut self.seats[index], seat).model;
        self.relist(&old, &new);
    }

    /// Has the repositories that list `old` list `new`, which has taken its seat. A list admits every seat of a
    /// model, so one that another seat has too is neither added nor removed.
    pub(super) fn relist(&mut self, old: &Model, new: &Model) {
        let seats_of = |model: &Model| {
            let seats = self.seats.iter();
            seats
                .filter(|seat| seat.model.eq_ignore_ascii_case(model))
                .count()
        };
        let (is_old_gone, is_new_unshared) = (seats_of(old) == 0, seats_of(new) == 1);
        for listed in self
            .repos
            .iter_mut()
            .filter_map(|entry| entry.seats.as_mut())
        {
            let place_of = |wanted: &Model| {
                listed
                    .iter()
                    .position(|model| model.eq_ignore_ascii_case(wanted))
            };
            let Some(at) = place_of(old) else { continue };
            if is_new_unshared && place_of(new).is_none() {
                listed.insert(at + 1, new.clone());
            }
            if is_old_gone {
                listed.remove(at);
            }
        }
    }

    /// The entry that puts `repo` on a forge, which may be a pattern, and that forge.
    pub fn hosted(&self, repo: &str) -> Option<(&Repo, &ForgeSettings)> {
        let names_it = |entry: &Repo| is_path(repo) || entry.name.eq_ignore_ascii_case(repo);
        let entry = self
            .entries_for(repo)
            .find(|entry| entry.forge.is_some() && names_it(entry))?;
        Some((entry, self.forge(entry.forge.as_ref()?)?))
    }

    /// The spelling under which `repo` is watched, if it is.
    pub fn watched_as<'a>(&'a self, repo: &'a str) -> Option<&'a str> {
        let (entry, _) = self.hosted(repo)?;
        Some(if entry.is_pattern() {
            repo
        } else {
            &entry.name
        })
    }

    /// A key of `text`, which these settings were read from, that would be passed over: how a
    /// repository is watched comes whole from the entry that names its forge.
    pub(super) fn refuse_unwatched_modes(&self, text: &str) -> Result<(), SettingsError> {
        #[derive(serde::Deserialize)]
        struct WrittenRepos {
            #[serde(default)]
            repo: Vec<toml::Table>,
        }
        let written = toml::from_str::<WrittenRepos>(text)
            .map(|written| written.repo)
            .unwrap_or_default();
        for (entry, keys) in self.repos.iter().zip(written) {
            let stated = [
                "mode",
                "merge_method",
                "has_ci",
                "merge_into",
                "hold_labels",
            ]
            .into_iter()
            .find(|key| keys.contains_key(*key));
            let is_watched_by_another =
                entry.forge.is_none() && self.watched().any(|wider| wider.covers(&entry.name));
            if let Some(key) = stated.filter(|_| is_watched_by_another) {
                return Err(SettingsError {
                    key: format!("repo.{}.{key}", entry.name),
                    problem: "a wider entry watches it, so name its forge here too".to_owned(),
                });
            }
        }
        Ok(())
    }

    /// The entries that are on a forge.
    pub fn watched(&self) -> impl Iterator<Item = &Repo> {
        self.repos.iter().filter(|repo| repo.forge.is_some())
    }

    /// These settings, changed so that the values of `rule` hold in `repo`, or everywhere else. The
    /// lists of paths stay as they are.
    pub fn with_rule(mut self, repo: Option<&str>, rule: &Rule) -> Self {
        let Some(name) = repo else {
            let stated = std::mem::take(&mut self.rule);
            self.rule = rule.stated_over(&self.rule_for(None), &stated);
            return self;
        };
        let values = rule.stated_over(&self.inherited_by(name), &self.overrides(name));
        self.with_overrides(name, values)
    }

    /// These settings, with the lists of `values` as those that `repo` adds, or that all do.
    pub fn with_lists(mut self, repo: Option<&str>, values: &RuleValues) -> Self {
        let Some(name) = repo else {
            self.rule = self.rule.with_lists_of(values);
            return self;
        };
        let own = self.overrides(name).with_lists_of(values);
        self.with_overrides(name, own)
    }

    /// The values that `repo` states for itself.
    pub fn overrides(&self, repo: &str) -> RuleValues {
        self.entry(repo)
            .map(|entry| entry.rule.clone())
            .unwrap_or_default()
    }

    pub fn with_overrides(self, repo: &str, rule: RuleValues) -> Self {
        self.with_entry(repo, |entry| entry.rule = rule)
    }
}
