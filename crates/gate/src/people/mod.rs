//! Accounts, with their passwords, tokens and forge identities.

mod accounts;
mod forges;
#[cfg(feature = "oidc")]
mod newcomers;
#[cfg(feature = "oidc")]
mod oidc;
mod tokens;

use std::sync::Arc;

pub use accounts::NewAccount;
pub use forges::Departure;
use ledger::Ledger;
#[cfg(feature = "oidc")]
pub use oidc::OidcTrip;
pub use tokens::TokenLife;

use crate::{Access, system::Outbound};

pub struct People {
    ledger: Ledger,
    access: Arc<Access>,
    outbound: Outbound,
}

impl People {
    pub(crate) fn new(ledger: Ledger, access: Arc<Access>, outbound: Outbound) -> Self {
        Self {
            ledger,
            access,
            outbound,
        }
    }
}
