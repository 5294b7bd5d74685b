//! What differs between two versions of the settings, and how two people's edits of one are joined.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Model, Repo, Settings, SettingsError};

/// The lists of tables, whose entries are told apart by name and not by place.
const TABLES: [&str; 4] = ["seat", "forge", "repo", "team"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    /// Such as `rule.quorum`, or `repo.team/app.mode`.
    pub key: String,
    /// Such as `from 2 to 3`, or `added auth/`.
    pub words: String,
}

/// A value that two people have changed, each to another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clash {
    pub key: String,
    pub theirs: String,
    pub mine: String,
    /// Each value that it is about, by the keys that lead to it.
    places: Vec<Vec<String>>,
}

/// The values over which someone has been shown a clash. What their form then holds for these is their answer, even
/// if it is the value that they started from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Disputed(Vec<Vec<String>>);

/// What someone was warned of. Sending it back agrees to that and to no more, while the same version is in force.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Consent {
    version: i64,
    pub disputed: Disputed,
    pub side_effects: Vec<String>,
}

impl Consent {
    /// What is left of `given` now that `version` is in force.
    pub fn over(version: i64, given: Option<Self>) -> Self {
        let current = given.filter(|consent| consent.version == version);
        current.unwrap_or(Self {
            version,
            ..Self::default()
        })
    }
}

impl Disputed {
    pub fn add(&mut self, clashes: &[Clash]) {
        self.0
            .extend(clashes.iter().flat_map(|clash| clash.places.clone()));
    }

    pub fn includes(&self, clash: &Clash) -> bool {
        clash.places.iter().all(|place| self.0.contains(place))
    }
}

impl Settings {
    pub fn differences_from(&self, before: &Self) -> Vec<Difference> {
        let mut found = Vec::new();
        before.compare(&[], &before.tree(), &self.tree(), &mut found);
        found
    }

    /// Refuses two entries that [`Self::with_edit`] could not tell apart.
    pub fn require_distinct_entries(&self) -> Result<(), SettingsError> {
        let tree = json!(self);
        for table in TABLES {
            let names = tree[table].as_array().into_iter().flatten().map(name_of);
            if let Some(name) = names.duplicates().next() {
                let key = if table == "seat" { "model" } else { "name" };
                return Err(SettingsError {
                    key: format!("{table}.{key}"),
                    problem: format!("{name} is listed twice"),
                });
            }
        }
        Ok(())
    }

    /// These settings with what `mine` changed of `base`, from which they have moved on. Where the
    /// two clash, `mine` is taken.
    pub fn with_edit(
        &self,
        base: &Self,
        mine: &Self,
        disputed: &Disputed,
    ) -> Result<(Self, Vec<Clash>), SettingsError> {
        if self == base {
            return Ok((mine.clone(), Vec::new()));
        }
        let mut clashes = Vec::new();
        let [mut before, mut theirs, edited] = [base, self, mine].map(Self::tree);
        // A new override starts from the value that was inherited, which they may have changed.
        for Repo { name, rule, .. } in mine
            .repos
            .iter()
            .filter(|repo| repo.rule != base.overrides(&repo.name))
        {
            let [then, now] = [base, self].map(|settings| json!(settings.rule_for(Some(name))));
            let stated = json!(rule);
            for key in keys([&stated, &stated])
                .filter(|key| !stated[key].is_null() && !stated[key].is_array())
                .filter(|key| then[key] != now[key])
            {
                if before["repo"][name]["rule"][key].is_null() {
                    before["repo"][name]["rule"][key] = then[key].clone();
                    theirs["repo"][name]["rule"][key] = now[key].clone();
                }
            }
        }
        for place in &disputed.0 {
            copy_value(&theirs, &mut before, place);
        }
        clashes.extend(take_rival_replacement(
            &before["seat"],
            &mut theirs["seat"],
            &edited["seat"],
        ));
        let mut joined = base.join(&[], [&before, &theirs, &edited], &mut clashes);
        for table in TABLES {
            let entries = joined[table].as_object().into_iter().flat_map(Map::values);
            joined[table] = entries.cloned().collect();
        }
        let mut joined: Self = serde_json::from_value(joined).map_err(|error| SettingsError {
            key: "settings".to_owned(),
            problem: crate::plain_complaint(&error.to_string()),
        })?;
        // Their lists may name a model whose seat this edit has given to another.
        if let (Some(old), Some(new)) = (
            self.one_model_not_in(&joined),
            joined.one_model_not_in(self),
        ) {
            joined.relist(&old, &new);
        }
        Ok((joined, clashes))
    }

    fn one_model_not_in(&self, other: &Self) -> Option<Model> {
        let models = self.seats.iter().map(|seat| &seat.model);
        let own = models.filter(|model| other.seats.iter().all(|seat| seat.model != **model));
        own.exactly_one().ok().cloned()
    }

    fn tree(&self) -> Value {
        let mut tree = json!(self);
        for table in TABLES {
            let entries = tree[table].as_array().into_iter().flatten();
            tree[table] = Value::Object(
                entries
                    .map(|entry| (name_of(entry), entry.clone()))
                    .collect(),
            );
        }
        tree
    }

    /// What a value that is stated at `path` takes the place of. A list of paths replaces nothing.
    fn or_inherited(&self, path: &[&str], stated: &Value) -> Value {
        let (repo, key) = match path {
            ["rule", key] if stated.is_null() => (None, key),
            ["repo", name, "rule", key] if stated.is_null() => (Some(*name), key),
            _ => return stated.clone(),
        };
        match json!(self.rule_for(repo))[key].take() {
            Value::Array(_) => json!([]),
            inherited => inherited,
        }
    }

    fn compare(&self, path: &[&str], old: &Value, new: &Value, found: &mut Vec<Difference>) {
        let is_entry = matches!(path, ["seat" | "forge" | "team", _]);
        let words = match (&self.or_inherited(path, old), new) {
            _ if old == new => return,
            (Value::Null, _) if is_entry => "added".to_owned(),
            (_, Value::Null) if is_entry => "removed".to_owned(),
            _ if old.is_object() || new.is_object() => {
                for key in keys([old, new]).filter(|key| *key != "name") {
                    self.compare(&[path, &[key]].concat(), &old[key], &new[key], found);
                }
                return;
            }
            (Value::Array(old), Value::Array(new)) if old != new => {
                let only_in = |these: &[Value], those: &[Value]| {
                    these
                        .iter()
                        .filter(|item| !those.contains(item))
                        .map(shown)
                        .join(", ")
                };
                match (only_in(new, old).as_str(), only_in(old, new).as_str()) {
                    ("", "") => "reordered".to_owned(),
                    (added, "") => format!("added {added}"),
                    ("", removed) => format!("removed {removed}"),
                    (added, removed) => format!("added {added}; removed {removed}"),
                }
            }
            (Value::Null, _) => format!("set to {}", shown(new)),
            (old, Value::Null) => format!("cleared, and was {}", shown(old)),
            (old, _) => format!("from {} to {}", shown(old), shown(new)),
        };
        found.push(Difference {
            key: path.join("."),
            words,
        });
    }

    fn join(
        &self,
        path: &[&str],
        [base, theirs, mine]: [&Value; 3],
        clashes: &mut Vec<Clash>,
    ) -> Value {
        // An entry that one has removed and the other has changed is a clash. A table that is merely
        // empty is none.
        let is_table = |value: &Value| {
            value.is_object() || (value.is_null() && matches!(path, [_] | [.., "rule"]))
        };
        match (theirs, mine) {
            _ if mine == base || mine == theirs => theirs.clone(),
            _ if theirs == base => mine.clone(),
            _ if is_table(theirs) && is_table(mine) => {
                let mut joined = Map::new();
                for key in keys([theirs, mine]) {
                    let value = self.join(
                        &[path, &[key]].concat(),
                        [&base[key], &theirs[key], &mine[key]],
                        clashes,
                    );
                    joined.extend((!value.is_null()).then(|| (key.to_owned(), value)));
                }
                Value::Object(joined)
            }
            (Value::Array(theirs), Value::Array(mine)) => {
                let base = self.or_inherited(path, base);
                let was_there = |item| base.as_array().is_some_and(|base| base.contains(item));
                let is_in_both = |item| theirs.contains(item) && mine.contains(item);
                let kept = theirs
                    .iter()
                    .chain(mine)
                    .filter(|item| !was_there(item) || is_in_both(item));
                kept.unique().cloned().collect()
            }
            _ => {
                clashes.push(Clash {
                    key: path.join("."),
                    theirs: shown(theirs),
                    mine: shown(mine),
                    places: vec![path.iter().map(ToString::to_string).collect()],
                });
                mine.clone()
            }
        }
    }
}

/// Gives `to` the value that `from` has at `place`.
fn copy_value(from: &Value, to: &mut Value, place: &[String]) {
    match place.split_first() {
        None => *to = from.clone(),
        Some((key, rest)) if from.is_object() && (to.is_object() || to.is_null()) => {
            copy_value(&from[key], &mut to[key], rest)
        }
        Some(_) => {}
    }
}

/// Where they have put another model in a seat that I have changed too, undoes that, so that the seat is not doubled.
fn take_rival_replacement(base: &Value, theirs: &mut Value, mine: &Value) -> Option<Clash> {
    let only_in = |these: &Value, those: &Value| {
        keys([these, these])
            .filter(|name| those[name].is_null())
            .map(str::to_owned)
            .collect_vec()
    };
    let replaced = only_in(base, theirs)
        .into_iter()
        .find(|name| mine[name] != base[name])?;
    let their_model = only_in(theirs, base).into_iter().next()?;
    let my_model = if mine[&replaced].is_null() {
        only_in(mine, base)
            .pop()
            .filter(|name| theirs[name].is_null())?
    } else {
        theirs[&replaced] = base[&replaced].clone();
        replaced.clone()
    };
    theirs.as_object_mut()?.shift_remove(&their_model);
    Some(Clash {
        key: format!("seat.{replaced}.model"),
        places: [&replaced, &their_model]
            .map(|name| vec!["seat".to_owned(), name.clone()])
            .into(),
        theirs: their_model,
        mine: my_model,
    })
}

fn keys(tables: [&Value; 2]) -> impl Iterator<Item = &str> {
    let tables = tables.into_iter().filter_map(Value::as_object);
    tables.flat_map(Map::keys).map(String::as_str).unique()
}

/// An auditor may share a voter's model.
fn name_of(entry: &Value) -> String {
    let name = entry["name"]
        .as_str()
        .or(entry["model"].as_str())
        .unwrap_or_default();
    let role = if entry["role"] == "auditor" {
        " (auditor)"
    } else {
        ""
    };
    format!("{name}{role}")
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => "nothing".to_owned(),
        Value::String(text) if text.is_empty() => "nothing".to_owned(),
        Value::String(text) => crate::one_line(text, 200),
        Value::Array(items) => items.iter().map(shown).join(", "),
        Value::Object(_) => "other values".to_owned(),
        other => other.to_string(),
    }
}
