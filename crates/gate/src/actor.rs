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
        let refuse = |reason: String| Err(Error::Forbidden(reason));
        match self {
            Self::Token(_) if role > Role::Service => {
                refuse("Only a signed-in person may do this, never a token.".to_owned())
            }
            Self::Person(account) if account.role < role => {
                refuse(format!("This needs the {role} role, and yours is {}.", account.role))
            }
            _ => Ok(()),
        }
    }
}
