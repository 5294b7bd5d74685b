//! Accounts, and the rule that author and approver are never the same.

use serde::{Deserialize, Serialize};

use crate::{FindingId, RunId, Text};

crate::vocabulary! {
    /// Each role may do all that those before it may.
    pub enum Role {
        /// Submits, reads and appeals, by token.
        Service,
        /// Also signs in.
        Member,
        /// Also decides.
        Operator,
        /// Also changes settings and accounts.
        Admin,
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// Lower case, and never changed or reused.
    pub name: String,
    pub role: Role,
    /// Only ever added to, so that nobody can shed the address that they committed under.
    pub emails: Vec<String>,
    /// Only ever added to, likewise.
    pub forge_identities: Vec<Identity>,
    /// Those of them that an admin typed in, and that sign nobody in until their holder links them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unproved: Vec<Identity>,
    /// Those of them that an admin has said are someone else's. They only keep it from deciding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub retired: Vec<Identity>,
    /// Who it is to OpenID Connect providers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subjects: Vec<Identity>,
    pub disabled: bool,
}

/// A way of knowing that someone had a hand in a change, such as `account:ana` or
/// `email:ana@example.com`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Identity(String);

impl Identity {
    pub fn account(name: &str) -> Self {
        Self(format!("account:{}", name.to_lowercase()))
    }

    /// Takes a bare address, or `Ana <ana@example.com>`.
    pub fn email(address: &str) -> Self {
        let bare = address
            .rsplit('<')
            .next()
            .unwrap_or(address)
            .trim()
            .trim_end_matches('>')
            .trim();
        Self(format!("email:{}", bare.to_lowercase()))
    }

    /// A login can be changed or taken over. The number cannot.
    pub fn forge(host: &str, id: u64) -> Self {
        Self(format!("forge:{}/{id}", host.to_lowercase()))
    }

    pub fn subject(issuer: &str, subject: &str) -> Self {
        Self(format!("oidc:{subject} at {issuer}"))
    }

    pub fn is_subject(&self) -> bool {
        self.0.starts_with("oidc:")
    }

    pub fn is_email(&self) -> bool {
        self.0.starts_with("email:")
    }

    /// The forge's host, if this is an identity on one.
    pub fn host(&self) -> Option<&str> {
        Some(self.0.strip_prefix("forge:")?.rsplit_once('/')?.0)
    }

    pub fn is_on(&self, host: &str) -> bool {
        self.host()
            .is_some_and(|own| own.eq_ignore_ascii_case(host))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name or address alone.
    pub fn label(&self) -> &str {
        self.0.split_once(':').map_or(&self.0, |(_, label)| label)
    }
}

/// The address in a line of a commit or a mailed patch that names one of its authors.
pub fn credited_address(line: &str) -> Option<String> {
    let (header, value) = line.trim().split_once(':')?;
    let credits = ["from", "author", "commit", "co-authored-by"]
        .iter()
        .any(|name| header.eq_ignore_ascii_case(name));
    let address = Identity::email(value).label().to_owned();
    if !credits || !address.contains('@') || address.len() > crate::limits::NAME_CHARS {
        return None;
    }
    Some(address)
}

impl From<String> for Identity {
    fn from(stored: String) -> Self {
        Self(stored)
    }
}

impl Account {
    pub fn identities(&self) -> impl Iterator<Item = Identity> {
        std::iter::once(Identity::account(&self.name))
            .chain(self.emails.iter().map(|email| Identity::email(email)))
            .chain(self.forge_identities.iter().cloned())
            .chain(self.subjects.iter().cloned())
    }

    /// Its identity on a forge, unless that is retired.
    pub fn identity_on(&self, host: &str) -> Option<&Identity> {
        self.forge_identities
            .iter()
            .find(|own| own.is_on(host) && !self.retired.contains(own))
    }

    /// Whether whoever has `identity` is taken for this account.
    pub fn holds(&self, identity: &Identity) -> bool {
        self.identities().any(|own| own == *identity) && !self.retired.contains(identity)
    }

    /// A phrase for each thing that is not as it was `before`.
    pub fn changes_from(&self, before: Option<&Self>) -> Vec<String> {
        let role = match before {
            None => Some(format!("created as {}", self.role)),
            Some(before) => (before.role != self.role)
                .then(|| format!("role from {} to {}", before.role, self.role)),
        };
        let state = (self.disabled != before.is_some_and(|before| before.disabled))
            .then(|| if self.disabled { "disabled" } else { "enabled" }.to_owned());
        let is_new = |identity: &Identity| {
            before.is_none_or(|before| before.identities().all(|old| old != *identity))
        };
        let added = self
            .identities()
            .skip(1)
            .filter(is_new)
            .map(|identity| format!("added {}", identity.label()));
        let (unproved, retired) = before.map_or((&[][..], &[][..]), |before| {
            (&before.unproved[..], &before.retired[..])
        });
        let proved = unproved
            .iter()
            .filter(|identity| !self.unproved.contains(identity));
        let proved = proved.map(|identity| format!("proved {}", identity.label()));
        let retired = self
            .retired
            .iter()
            .filter(|identity| !retired.contains(identity));
        let retired = retired.map(|identity| format!("retired {}", identity.label()));
        role.into_iter()
            .chain(state)
            .chain(added)
            .chain(proved)
            .chain(retired)
            .collect()
    }

    /// A forge that contributors are known by and this account is not, so that it cannot be shown
    /// to be someone else.
    pub fn unknown_on<'a>(&self, contributors: &'a [Identity]) -> Option<&'a str> {
        contributors
            .iter()
            .filter_map(Identity::host)
            .find(|host| self.identity_on(host).is_none())
    }

    /// The identity under which this account contributed, if it did.
    pub fn among(&self, contributors: &[Identity]) -> Option<Identity> {
        self.identities()
            .find(|identity| contributors.contains(identity))
    }
}

crate::vocabulary! {
    pub enum Decision {
        /// The findings are false.
        Overturn,
        /// They are true, and the risk is taken.
        Accept,
        /// They stand.
        Deny,
        /// A hold with no open finding is let through.
        Approve,
    }
}

impl Decision {
    pub fn grants(self) -> bool {
        self != Self::Deny
    }

    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Overturn => "overturned",
            Self::Accept => "accepted",
            Self::Deny => "denied",
            Self::Approve => "approved",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Appeal {
    pub by: String,
    pub reason: Text,
}

/// A person's final word on one content of one change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decided {
    pub by: String,
    pub decision: Decision,
    pub reason: Text,
    /// One for each finding that stood in the way.
    pub findings: Vec<(FindingId, Decision)>,
}

impl Decided {
    pub fn on(&self, finding: FindingId) -> Option<Decision> {
        let (_, decision) = self.findings.iter().find(|(id, _)| *id == finding)?;
        Some(*decision)
    }
}

/// A person's overturn or acceptance of a finding, which stands in later revisions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Excuse {
    pub by: String,
    pub decision: Decision,
    pub reason: Text,
}

/// A person's approval of files that needed one, given on an earlier push that had the same.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct LastingApproval {
    pub by: String,
    pub run: RunId,
    pub paths: Vec<String>,
}
