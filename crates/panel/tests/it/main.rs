//! What is sent to a model and what is made of its response. Every provider here is a mock on
//! loopback.
#![allow(clippy::unwrap_used)]

mod changes;
mod context;
mod drills;
mod images;
mod lookups;
mod mismatches;
mod mock;
mod parts;
mod prompts;
mod providers;
mod real_replies;
mod related;
mod retries;
mod scrubber;
mod seats;
mod wrapped;
