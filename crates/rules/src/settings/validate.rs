//! Refuses settings that would weaken the gate, and names the key at fault.

use itertools::Itertools;

use super::{
    ForgeKind, ForgeSettings, Mode, Oidc, Repo, Seat, SeatRole, Settings, WebUrl,
    repos::{is_path, is_slug},
};
use crate::limits::{GUIDANCE_CHARS, LOOKUP_ROUNDS, MIN_CONTEXT_TOKENS, NAME_CHARS};

/// No ballot fits in less, and no response of more would be read.
const REPLY_TOKENS: std::ops::RangeInclusive<u32> = 100..=1_000_000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {problem}")]
pub struct SettingsError {
    pub key: String,
    pub problem: String,
}

fn require(
    holds: bool,
    key: impl Into<String>,
    problem: impl Into<String>,
) -> Result<(), SettingsError> {
    if holds {
        Ok(())
    } else {
        Err(SettingsError {
            key: key.into(),
            problem: problem.into(),
        })
    }
}

fn require_slug(name: &str, key: &str) -> Result<(), SettingsError> {
    require(
        is_slug(name),
        key,
        "expected letters, digits, dots, dashes or underscores",
    )
}

fn is_amount(amount: f64) -> bool {
    amount.is_finite() && amount >= 0.0
}

impl Settings {
    /// Settings that are ready to review with.
    pub fn parse(text: &str) -> Result<Self, SettingsError> {
        let settings = Self::parse_draft(text)?;
        settings.validate()?;
        Ok(settings)
    }

    /// Checks each value's form and no more.
    pub fn parse_draft(text: &str) -> Result<Self, SettingsError> {
        let settings: Self = crate::basics::toml_file::parse(text)
            .map_err(|(key, problem)| SettingsError { key, problem })?;
        settings.refuse_unwatched_modes(text)?;
        Ok(settings)
    }

    pub fn validate(&self) -> Result<(), SettingsError> {
        let voters = self.count_seats(SeatRole::Voter, None);
        require(
            voters >= 2,
            "seat",
            format!("a panel needs at least two voters, and there are {voters}"),
        )?;
        self.validate_draft()
    }

    /// Everything but the number of voters, so that seats can be added one at a time.
    pub fn validate_draft(&self) -> Result<(), SettingsError> {
        for seat in &self.seats {
            self.validate_seat(seat)?;
        }
        for role in [SeatRole::Judge, SeatRole::Auditor] {
            require(
                self.count_seats(role, None) <= 1,
                "seat.role",
                format!("only one seat may be the {role}"),
            )?;
        }
        self.validate_rule("rule", None)?;
        for forge in &self.forges {
            self.validate_forge(forge)?;
        }
        for repo in &self.repos {
            self.validate_repo(repo)?;
        }
        self.validate_people()?;
        for (key, limit) in [
            ("daily_usd", self.budget.daily_usd),
            ("daily_usd_per_author", self.budget.daily_usd_per_author),
            ("monthly_usd", self.budget.monthly_usd),
        ] {
            let (key, Some(limit)) = (format!("budget.{key}"), limit) else {
                continue;
            };
            require(is_amount(limit), &key, "must be zero or more")?;
            let unpriced = self
                .seats
                .iter()
                .filter(|seat| seat.price.is_none())
                .map(|seat| &seat.model)
                .join(", ");
            require(
                unpriced.is_empty(),
                key,
                format!("needs a price on every seat, and these have none: {unpriced}"),
            )?;
        }
        Ok(())
    }

    fn validate_repo(&self, repo: &Repo) -> Result<(), SettingsError> {
        let key = |name| format!("repo {}: {name}", repo.name);
        if let Some(forge) = &repo.forge {
            require(
                self.forge(forge).is_some(),
                key("forge"),
                format!("no forge is named {forge}"),
            )?;
            require(
                is_path(&repo.name.replace('*', "x")),
                key("name"),
                "expected its path on the forge, such as team/app, or a pattern such as team/*",
            )?;
        }
        require(
            repo.forge.is_some() || repo.mode == Mode::Observe,
            key("forge"),
            format!("{} mode needs one", repo.mode),
        )?;
        require(
            !repo.name.trim().is_empty(),
            "repo.name",
            "a repository needs a name",
        )?;
        for other in self
            .repos
            .iter()
            .filter(|other| !std::ptr::eq(*other, repo))
        {
            require(
                !other.name.eq_ignore_ascii_case(&repo.name),
                "repo.name",
                format!("{} is listed twice", repo.name),
            )?;
            if repo.ties_with(other) {
                let problem = format!(
                    "it ties with {}: a name can match both, and neither is longer",
                    other.name
                );
                return require(false, key("name"), problem);
            }
        }
        for model in repo.seats.iter().flatten() {
            require(
                self.seats
                    .iter()
                    .any(|seat| seat.model.eq_ignore_ascii_case(model)),
                key("seats"),
                format!("no seat has the model {model}"),
            )?;
        }
        if self
            .stated_for(&repo.name, |entry| entry.seats.as_ref())
            .is_some()
        {
            self.validate_panel_of(&repo.name)?;
        }
        self.validate_rule(&format!("repo {}: rule", repo.name), Some(&repo.name))
    }

    pub(super) fn validate_panel_of(&self, repo: &str) -> Result<(), SettingsError> {
        let lists_seats = self
            .stated_for(repo, |entry| entry.seats.as_ref())
            .is_some();
        if !lists_seats && !self.seats.iter().any(|seat| seat.reserved) {
            return Ok(());
        }
        let voters = self.count_seats(SeatRole::Voter, Some(repo));
        let quorum = self.rule_for(Some(repo)).quorum;
        require(
            voters >= quorum,
            format!("repo {repo}: seats"),
            format!(
                "has {}, which is below its quorum of {quorum}",
                crate::counted(voters, "voter")
            ),
        )
    }

    /// Whether each account exists is for whoever stores the settings to check.
    fn validate_people(&self) -> Result<(), SettingsError> {
        for team in &self.teams {
            require_slug(&team.name, "team.name")?;
            require(
                self.team(&team.name)
                    .is_some_and(|first| std::ptr::eq(first, team)),
                "team.name",
                format!("{} is listed twice", team.name),
            )?;
            require(
                !team.members.iter().any(|member| member.starts_with('@')),
                format!("team {}: members", team.name),
                "a team holds accounts, and no other team",
            )?;
        }
        for (key, name) in self.people_named() {
            let is_known = name
                .strip_prefix('@')
                .is_none_or(|team| self.team(team).is_some());
            require(is_known, key, format!("no team is named {name}"))?;
        }
        self.oidc
            .iter()
            .try_for_each(|oidc| self.validate_oidc(oidc))
    }

    fn validate_oidc(&self, oidc: &Oidc) -> Result<(), SettingsError> {
        require(
            WebUrl::try_from(oidc.issuer.clone()).is_ok(),
            "oidc.issuer",
            "expected an http or https address",
        )?;
        require(
            self.server.public_url.is_some(),
            "oidc.issuer",
            "needs server.public_url to return to",
        )?;
        for (_, key, items) in oidc.lists() {
            for item in items {
                let is_address =
                    item.trim_start_matches('*')
                        .split_once('@')
                        .is_some_and(|(user, domain)| {
                            !domain.is_empty()
                                && !domain.contains('*')
                                && !user.contains('*')
                                && user.is_empty() == item.starts_with("*")
                        });
                require(
                    is_address || item.starts_with(Oidc::GROUP),
                    format!("oidc.{key}"),
                    format!(
                        "{item} is not an address, a domain such as *@example.com, or a group such as group:staff"
                    ),
                )?;
            }
        }
        Ok(())
    }

    fn validate_seat(&self, seat: &Seat) -> Result<(), SettingsError> {
        let model = &*seat.model;
        let is_name = (1..=NAME_CHARS).contains(&model.len())
            && model.trim() == model
            && crate::visible(model) == model;
        require(
            is_name,
            "seat.model",
            "a model's name is one line of at most 300 characters, with no space around it",
        )?;
        // An auditor may share a voter's model, since it only raises findings. Anyone else would be
        // heard twice.
        let rivals = self
            .seats
            .iter()
            .filter(|other| (other.role == SeatRole::Auditor) == (seat.role == SeatRole::Auditor));
        let seats = rivals
            .filter(|other| other.model.eq_ignore_ascii_case(model))
            .count();
        require(
            seats == 1,
            "seat.model",
            format!("{model} has two seats; a voter, trial seat or judge needs its own model"),
        )?;

        let key = |name| format!("seat {model}: {name}");
        let has_key = seat.api_key_env.is_some() || seat.api_key_file.is_some();
        if seat.provider.is_program() {
            let is_bare =
                seat.base_url.is_none() && !has_key && seat.headers_env.iter().next().is_none();
            require(
                is_bare,
                key("provider"),
                "a program has its own sign-in, and takes no base_url, key or headers",
            )?;
        } else {
            require(seat.base_url.is_some(), key("base_url"), "is required")?;
        }
        if let Some(file) = &seat.api_key_file {
            require(
                seat.api_key_env.is_none(),
                key("api_key_file"),
                "takes the place of api_key_env, so give only one",
            )?;
            require(file.has_root(), key("api_key_file"), "expected a full path")?;
        }
        require(
            seat.context_tokens >= MIN_CONTEXT_TOKENS,
            key("context_tokens"),
            format!("must be at least {MIN_CONTEXT_TOKENS}"),
        )?;
        require(
            seat.timeout_secs > 0,
            key("timeout_secs"),
            "must be at least 1",
        )?;
        require(
            seat.reply_tokens
                .is_none_or(|tokens| REPLY_TOKENS.contains(&tokens.get())),
            key("reply_tokens"),
            format!(
                "must be from {} to {}",
                REPLY_TOKENS.start(),
                REPLY_TOKENS.end()
            ),
        )?;
        require(
            seat.concurrency() <= 10_000,
            key("concurrency"),
            "must be at most 10000",
        )?;
        let prices = seat
            .price
            .iter()
            .flat_map(|p| [Some(p.input), Some(p.output), p.cached_input, p.cache_write]);
        require(
            prices.flatten().all(is_amount),
            key("price"),
            "must be zero or more",
        )
    }

    fn validate_forge(&self, forge: &ForgeSettings) -> Result<(), SettingsError> {
        let key = |name| format!("forge {}: {name}", forge.name);
        require_slug(&forge.name, "forge.name")?;
        require(
            self.forges
                .iter()
                .filter(|other| other.name == forge.name)
                .count()
                == 1,
            key("name"),
            "is listed twice",
        )?;
        let is_app = forge.app_id.is_some();
        require(
            is_app == forge.app_key_env.is_some(),
            key("app_key_env"),
            "goes together with app_id",
        )?;
        require(
            !is_app || forge.kind == ForgeKind::Github,
            key("app_id"),
            "only GitHub has Apps",
        )?;
        require(
            is_app != forge.token_env.is_some(),
            key("token_env"),
            "exactly one of a token and an App is needed",
        )?;
        let has_oauth = forge.oauth_client_id.is_some();
        require(
            has_oauth == forge.oauth_secret_env.is_some(),
            key("oauth_secret_env"),
            "goes together with oauth_client_id",
        )?;
        require(
            !has_oauth || self.server.public_url.is_some(),
            key("oauth_client_id"),
            "needs server.public_url to return to",
        )
    }

    fn validate_rule(&self, table: &str, repo: Option<&str>) -> Result<(), SettingsError> {
        let (rule, voters) = (self.rule_for(repo), self.count_seats(SeatRole::Voter, None));
        let quorum = format!("{table}.quorum");
        require(
            rule.quorum >= 2,
            &quorum,
            "must be at least 2, so that no single model decides",
        )?;
        require(
            rule.quorum <= voters.max(2),
            quorum,
            format!("{} is more than the {voters} voting seats", rule.quorum),
        )?;
        require(
            rule.lookup_rounds <= LOOKUP_ROUNDS,
            format!("{table}.lookup_rounds"),
            format!("must be at most {LOOKUP_ROUNDS}"),
        )?;
        require(
            rule.guidance.chars().count() <= GUIDANCE_CHARS,
            format!("{table}.guidance"),
            format!("is longer than the limit of {GUIDANCE_CHARS} characters"),
        )?;
        require(
            rule.max_change_tokens > 0,
            format!("{table}.max_change_tokens"),
            "must be at least 1",
        )?;
        require(
            rule.stuck_after > 0,
            format!("{table}.stuck_after"),
            "must be at least 1",
        )
    }
}
