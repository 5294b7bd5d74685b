//! Accounts, sign-in and tokens.

mod accounts;
mod door;
mod forges;
mod sign_in;
mod tokens;

pub use accounts::NewAccount;
pub(crate) use door::Door;
pub use forges::Departure;
pub use sign_in::SignedIn;
