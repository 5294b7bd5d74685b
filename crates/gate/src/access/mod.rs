//! Who is acting, and what they may do to which run.
//!
//! Invariant: no other module refuses anyone for who they are. A use case reaches the ledger for an
//! actor through here, and then sees only the repositories that the actor may read.

mod actor;
mod eligibility;
mod forges;
mod keys;
mod passwords;
mod repos;
mod sign_in;
mod throttle;

pub use actor::Actor;
pub use eligibility::Eligibility;
pub(crate) use eligibility::{
    approval_lasts, is_contributor, may_decide, require_decider, require_impartial_labeller,
    why_closed,
};
pub(crate) use forges::{claimed_signature, require_only_identity, session_for};
pub(crate) use keys::require_known_routes;
use ledger::{Ledger, Reader, RunRow, Tx, View};
pub(crate) use repos::{account_reads, may_read, new_readers, require_reader};
use rules::{RunId, people::Role};
pub(crate) use sign_in::has_admin;
#[cfg(feature = "oidc")]
pub(crate) use sign_in::role_granted;
pub use sign_in::{Bearer, SignedIn};

use crate::{Result, stored, system::random_hex};

pub struct Access {
    ledger: Ledger,
    /// Opens the first-run page, for as long as there is no admin.
    setup_code: String,
    pub(crate) passwords: passwords::Passwords,
    pub(crate) throttle: throttle::SignInThrottle,
}

impl Access {
    pub(crate) fn new(ledger: Ledger) -> Result<Self> {
        Ok(Self {
            ledger,
            setup_code: random_hex()?,
            passwords: Default::default(),
            throttle: Default::default(),
        })
    }

    /// A reading of what the actor may see.
    pub(crate) async fn read(&self, actor: &Actor, role: Role) -> Result<Reader> {
        actor.require(role)?;
        let mut view = self.ledger.read().await?;
        repos::confine(&mut view, actor).await?;
        Ok(view.into_reader())
    }

    /// A reading of everything, for an admin.
    pub(crate) async fn read_all(&self, actor: &Actor) -> Result<View> {
        actor.require(Role::Admin)?;
        Ok(self.ledger.read().await?)
    }

    pub(crate) async fn write(&self, actor: &Actor, role: Role) -> Result<Tx> {
        actor.require(role)?;
        let mut tx = self.ledger.write().await?;
        repos::confine(&mut tx, actor).await?;
        Ok(tx)
    }

    pub(crate) async fn read_run(&self, actor: &Actor, run: RunId) -> Result<(Reader, RunRow)> {
        let mut view = self.read(actor, Role::Service).await?;
        let row = stored::run(&mut view, run).await?;
        Ok((view, row))
    }

    pub(crate) async fn write_run(
        &self,
        actor: &Actor,
        role: Role,
        run: RunId,
    ) -> Result<(Tx, RunRow)> {
        let mut tx = self.write(actor, role).await?;
        let row = stored::run(&mut tx, run).await?;
        Ok((tx, row))
    }
}
