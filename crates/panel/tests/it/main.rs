//! What is sent to a model and what is made of its response. Every provider here is a mock on
//! loopback.
#![allow(clippy::unwrap_used)]

mod changes;
mod context;
mod drills;
mod images;
mod mock;
mod parts;
mod prompts;
mod providers;
mod real_replies;
mod retries;
mod scrubber;
mod seats;
mod wrapped;
