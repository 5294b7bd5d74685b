//! Accounts, sign-in and tokens.

mod accounts;
mod door;
mod sign_in;
mod tokens;

pub use accounts::NewAccount;
pub(crate) use door::Door;
pub use sign_in::SignedIn;
