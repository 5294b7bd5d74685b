//! Who is asking.

use rules::people::{Account, Role};

use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Actor {
    /// Whoever can open the ledger's file: the command line. It may do anything but decide.
    Local,
    /// A token submits, reads and appeals, whatever its account's role.
    Token(Account),
    Person(Account),
}

impl Actor {
    pub fn account(&self) -> Option<&Account> {
        match self {
            Self::Local => None,
            Self::Token(account) | Self::Person(account) => Some(account),
        }
    }

    pub fn name(&self) -> Option<&str> {
        self.account().map(|account| account.name.as_str())
    }

    pub fn is_admin(&self) -> bool {
        self.require(Role::Admin).is_ok()
    }

    pub fn require(&self, role: Role) -> Result<()> {
        let refusal = match self {
            Self::Token(_) if role > Role::Service => {
                "Only a signed-in person may do this, never a token.".to_owned()
            }
            Self::Person(own) if own.role < role => {
                format!("This needs the {role} role, and yours is {}.", own.role)
            }
            _ => return Ok(()),
        };
        Err(Error::Forbidden(refusal))
    }

    /// People manage their own tokens, and admins everyone's.
    pub(crate) fn require_manager_of(&self, account: &str) -> Result<()> {
        self.require(if self.name() == Some(account) {
            Role::Member
        } else {
            Role::Admin
        })
    }
}
