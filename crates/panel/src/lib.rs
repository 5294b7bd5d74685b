//! One call to one model: the context pack, the prompts and the providers.
//!
//! Invariant: nothing leaves here that has not been through [`scrub`], and no key is ever part of
//! what is returned.

mod catalogue;
mod client;
mod conversation;
mod endpoint;
mod fence;
mod http;
mod overrides;
pub mod pack;
pub mod prompt;
mod providers;
mod request;
mod retries;
pub mod scrub;
mod secrets;
pub mod tokens;
mod transport;
mod usage;

pub use catalogue::Offered;
pub use client::{Client, Exchange, OnRetry};
pub use conversation::Conversation;
pub use endpoint::Endpoint;
pub use http::Http;
pub use overrides::Prompts;
pub use request::Request;
pub use secrets::{MissingKey, Secrets};
