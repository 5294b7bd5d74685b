//! The settings file, and the policy that it gives each repository.

mod budget;
mod default_paths;
mod edits;
mod forge;
mod guards;
mod headers;
mod key_routes;
mod names;
mod paths;
mod presets;
mod repos;
mod rule;
mod seat;
mod teams;
mod validate;

pub use budget::Budget;
pub use edits::{Clash, Consent, Difference, Disputed};
pub use forge::{ForgeKind, ForgeSettings, MergeMethod, Mode, Repo};
pub use headers::HeadersEnv;
pub use key_routes::KeyRoute;
pub use names::{EnvName, Model, WebUrl};
pub use paths::PathSet;
pub use presets::{PRESETS, Preset};
pub use rule::{BlockOn, Reach, Rule, RuleValues, SkippedOnly};
pub use seat::{Dialect, Price, Provider, ReplyFormat, Seat, SeatRole};
use serde::{Deserialize, Serialize};
pub use teams::{Oidc, Team};
pub use validate::SettingsError;

use crate::is_default;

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
    #[serde(rename = "team", skip_serializing_if = "Vec::is_empty")]
    pub teams: Vec<Team>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oidc: Option<Oidc>,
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
    /// In the order of the settings, which is the order in which voters are asked to audit.
    pub seats: Vec<Seat>,
    pub budget: Budget,
}

impl Settings {
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("every settings value has a TOML form")
    }

    pub fn forge(&self, name: &str) -> Option<&ForgeSettings> {
        self.forges.iter().find(|forge| forge.name == name)
    }

    pub fn policy_for(&self, repo: &str) -> Result<Policy, SettingsError> {
        self.validate()?;
        // Its seats and its quorum may come from two patterns, each of which is valid alone.
        self.validate_panel_of(repo)?;
        Ok(Policy {
            rule: self.rule_for(Some(repo)),
            seats: self.seats_for(Some(repo)).into_iter().cloned().collect(),
            budget: self.budget,
        })
    }
}

impl Policy {
    pub fn seated(&self, role: SeatRole) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(move |seat| seat.role == role)
    }

    pub fn judge(&self) -> Option<&Seat> {
        self.seated(SeatRole::Judge).next()
    }

    pub fn auditor(&self) -> Option<&Seat> {
        self.seated(SeatRole::Auditor).next()
    }

    /// Differs whenever the same content could get other stances, or have them counted otherwise.
    pub fn panel(&self, prompt_version: u32) -> crate::Tag {
        let mut hasher = crate::Hasher::default();
        for voter in itertools::sorted(self.seated(SeatRole::Voter).map(|seat| &seat.model)) {
            hasher.field(&**voter);
        }
        // Stored notebooks hold this hash, so its input keeps exactly this form.
        let floor = self.rule.vote_confidence.millionths();
        hasher
            .field(format!("{prompt_version} Fraction({floor})"))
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
