//! Reading real git repositories, made for each test.
#![allow(clippy::unwrap_used)]

mod checkout;
mod languages;
mod lookups;
mod mirrors;
mod repo;
mod survey;
