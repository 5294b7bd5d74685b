//! Teams, the lists that name them, and whom an OpenID Connect provider may let in.

use serde::{Deserialize, Serialize};

use super::{EnvName, Settings};
use crate::people::Role;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Team {
    pub name: String,
    /// Accounts' names.
    #[serde(default)]
    pub members: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Oidc {
    /// Exactly as the provider spells it.
    pub issuer: String,
    pub client_id: String,
    pub client_secret_env: EnvName,
    /// Who gets an account in each role. An item is a verified address, `*@` and a domain, or
    /// `group:` and a group.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operators: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub admins: Vec<String>,
}

impl Oidc {
    pub const GROUP: &str = "group:";

    /// From the highest role, each with its key.
    pub(super) fn lists(&self) -> [(Role, &'static str, &[String]); 3] {
        [
            (Role::Admin, "admins", &self.admins),
            (Role::Operator, "operators", &self.operators),
            (Role::Member, "members", &self.members),
        ]
    }

    pub fn asks_for_groups(&self) -> bool {
        self.lists()
            .iter()
            .flat_map(|(.., items)| *items)
            .any(|item| item.starts_with(Self::GROUP))
    }

    /// The highest that any list gives.
    pub fn role_for(&self, verified_email: Option<&str>, groups: &[String]) -> Option<Role> {
        let domain = verified_email.and_then(|email| Some(email.rsplit_once('@')?.1));
        let is = |own: Option<&str>, wanted: &str| {
            own.is_some_and(|own| own.eq_ignore_ascii_case(wanted))
        };
        let admits = |item: &String| match (item.strip_prefix(Self::GROUP), item.strip_prefix("*@"))
        {
            (Some(group), _) => groups.iter().any(|own| own == group),
            (_, Some(wanted)) => is(domain, wanted),
            _ => is(verified_email, item),
        };
        let (role, ..) = self
            .lists()
            .into_iter()
            .find(|(.., items)| items.iter().any(admits))?;
        Some(role)
    }
}

impl Settings {
    pub fn team(&self, name: &str) -> Option<&Team> {
        self.teams
            .iter()
            .find(|team| team.name.eq_ignore_ascii_case(name))
    }

    /// Whether a list of accounts and `@teams` takes in this account.
    pub fn lists(&self, list: &[String], account: &str) -> bool {
        let is_it = |name: &String| name.eq_ignore_ascii_case(account);
        list.iter().any(|item| match item.strip_prefix('@') {
            Some(team) => self
                .team(team)
                .is_some_and(|team| team.members.iter().any(is_it)),
            None => is_it(item),
        })
    }

    /// Every account and `@team` that is named, with the key that names it.
    pub fn people_named(&self) -> impl Iterator<Item = (String, &String)> {
        let members = self
            .teams
            .iter()
            .map(|team| (format!("team {}: members", team.name), Some(&team.members)));
        let audiences = self.repos.iter().flat_map(|repo| {
            [("readers", &repo.readers), ("approvers", &repo.approvers)]
                .map(|(key, list)| (format!("repo {}: {key}", repo.name), list.as_ref()))
        });
        members.chain(audiences).flat_map(|(key, list)| {
            list.into_iter()
                .flatten()
                .map(move |name| (key.clone(), name))
        })
    }
}
