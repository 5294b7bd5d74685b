//! The settings file, and the policy that it gives each repository.

mod edits;
mod forge;
mod headers;
mod names;
mod paths;
mod presets;
mod rule;
mod seat;
mod validate;

pub use edits::{Clash, Difference};
pub use forge::{ForgeKind, ForgeSettings, MergeMethod, Mode, Repo};
pub use headers::HeadersEnv;
pub use names::{EnvName, Model, WebUrl};
pub use paths::PathSet;
pub use presets::{PRESETS, Preset};
pub use rule::{Reach, Rule, RuleValues, SkippedOnly};
pub use seat::{Dialect, Price, Provider, ReplyFormat, Seat, SeatRole};
use serde::{Deserialize, Serialize};
pub use validate::SettingsError;

/// Settings as they were written. They may still be a draft with too few seats; a [`Policy`] never
/// is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    #[serde(skip_serializing_if = "is_default")]
    pub rule: RuleValues,
    #[serde(skip_serializing_if = "is_default")]
    pub budget: Budget,
    #[serde(skip_serializing_if = "is_default")]
    pub server: Server,
    #[serde(rename = "seat", skip_serializing_if = "Vec::is_empty")]
    pub seats: Vec<Seat>,
    #[serde(rename = "forge", skip_serializing_if = "Vec::is_empty")]
    pub forges: Vec<ForgeSettings>,
    #[serde(rename = "repo", skip_serializing_if = "Vec::is_empty")]
    pub repos: Vec<Repo>,
}

/// The most that may be spent in one UTC day.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub daily_usd: Option<f64>,
    pub daily_usd_per_author: Option<f64>,
    pub daily_tokens: Option<u64>,
    pub daily_tokens_per_author: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    /// Where people reach the dashboard.
    pub public_url: Option<WebUrl>,
    /// Holds the outgoing webhook's URL, which is itself a secret.
    pub notify_url_env: Option<EnvName>,
    /// The age at which a run's texts expire.
    pub keep_texts_days: Option<std::num::NonZeroU16>,
    /// The most that one repository's mirror may take on disk.
    pub mirror_limit_mib: Option<std::num::NonZeroU32>,
    /// The most that all mirrors may take.
    pub mirror_quota_mib: Option<std::num::NonZeroU32>,
}

/// The disk space that mirrors may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct MirrorRoom {
    pub each_mib: u32,
    pub all_mib: u32,
}

impl Default for MirrorRoom {
    fn default() -> Self {
        Self {
            each_mib: 2_048,
            all_mib: 10_240,
        }
    }
}

impl Server {
    pub fn mirror_room(&self) -> MirrorRoom {
        let usual = MirrorRoom::default();
        MirrorRoom {
            each_mib: self.mirror_limit_mib.map_or(usual.each_mib, Into::into),
            all_mib: self.mirror_quota_mib.map_or(usual.all_mib, Into::into),
        }
    }

    pub fn link_to(&self, run: crate::RunId) -> Option<String> {
        self.public_url
            .as_ref()
            .map(|url| url.at(&format!("runs/{run}")).into())
    }
}

/// Who sits and how they are counted, for one repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub rule: Rule,
    /// The first voter writes the summary, and audits if nobody else does.
    pub seats: Vec<Seat>,
    pub budget: Budget,
}

impl Settings {
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("every settings value has a TOML form")
    }

    /// The rule's values in `repo`, or everywhere else.
    pub fn rule_for(&self, repo: Option<&str>) -> Rule {
        let overrides = self
            .repos
            .iter()
            .filter(|entry| repo.is_some_and(|name| entry.name.eq_ignore_ascii_case(name)));
        overrides.fold(self.default_rule().with(&self.rule), |rule, entry| {
            rule.with(&entry.rule)
        })
    }

    pub fn forge(&self, name: &str) -> Option<&ForgeSettings> {
        self.forges.iter().find(|forge| forge.name == name)
    }

    /// The repository's entry and its forge, if it is on one.
    pub fn hosted(&self, repo: &str) -> Option<(&Repo, &ForgeSettings)> {
        let entry = self
            .repos
            .iter()
            .find(|entry| entry.name.eq_ignore_ascii_case(repo))?;
        Some((entry, self.forge(entry.forge.as_ref()?)?))
    }

    fn default_rule(&self) -> Rule {
        Rule::default_for(
            self.seats
                .iter()
                .filter(|seat| seat.role == SeatRole::Voter)
                .count(),
        )
    }

    /// These settings, changed so that `rule` holds in `repo`, or everywhere else.
    pub fn with_rule(mut self, repo: Option<&str>, rule: &Rule) -> Self {
        let Some(name) = repo else {
            self.rule = rule.stated_over(&self.default_rule(), &self.rule);
            return self;
        };
        let values = rule.stated_over(&self.rule_for(None), &self.overrides(name));
        self.with_overrides(name, values)
    }

    /// The values that `repo` states for itself.
    pub fn overrides(&self, repo: &str) -> RuleValues {
        let entry = self
            .repos
            .iter()
            .find(|entry| entry.name.eq_ignore_ascii_case(repo));
        entry.map(|entry| entry.rule.clone()).unwrap_or_default()
    }

    pub fn with_overrides(mut self, repo: &str, rule: RuleValues) -> Self {
        match self
            .repos
            .iter_mut()
            .find(|entry| entry.name.eq_ignore_ascii_case(repo))
        {
            Some(entry) => entry.rule = rule,
            None => self.repos.push(Repo {
                name: repo.to_owned(),
                rule,
                ..Repo::default()
            }),
        }
        self.repos
            .retain(|entry| entry.forge.is_some() || !is_default(&entry.rule));
        self
    }

    /// The repositories that are on a forge.
    pub fn watched(&self) -> impl Iterator<Item = &Repo> {
        self.repos.iter().filter(|repo| repo.forge.is_some())
    }

    pub fn policy_for(&self, repo: &str) -> Result<Policy, SettingsError> {
        self.validate()?;
        Ok(Policy {
            rule: self.rule_for(Some(repo)),
            seats: self.seats.clone(),
            budget: self.budget,
        })
    }
}

impl Policy {
    pub fn seated(&self, role: SeatRole) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(move |seat| seat.role == role)
    }

    pub fn first_voter(&self) -> Option<&Seat> {
        self.seated(SeatRole::Voter).next()
    }

    pub fn judge(&self) -> Option<&Seat> {
        self.seated(SeatRole::Judge).next()
    }

    pub fn auditor(&self) -> Option<&Seat> {
        self.seated(SeatRole::Auditor)
            .next()
            .or_else(|| self.first_voter())
    }

    /// Differs whenever the same content could get other stances, or have them counted otherwise.
    pub fn panel(&self, prompt_version: u32) -> crate::Tag {
        let mut hasher = crate::Hasher::default();
        for voter in itertools::sorted(self.seated(SeatRole::Voter).map(|seat| &seat.model)) {
            hasher.field(&**voter);
        }
        hasher
            .field(format!("{prompt_version} {:?}", self.rule.vote_confidence))
            .finish()
            .tag()
    }

    /// The smallest context among the seats that a verdict may depend on.
    pub fn context_tokens(&self) -> u32 {
        let deciding = self
            .seats
            .iter()
            .filter(|seat| seat.role != SeatRole::Trial);
        deciding
            .map(Seat::context_to_pack_for)
            .min()
            .unwrap_or(crate::limits::MIN_CONTEXT_TOKENS)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
