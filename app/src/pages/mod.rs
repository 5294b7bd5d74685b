//! One module for each page, with the handlers of its forms.

pub mod account;
pub mod audit;
pub mod backtests;
pub mod export;
pub mod forge_sign_in;
pub mod history;
pub mod inbox;
pub mod models;
pub mod oidc_sign_in;
pub mod overview;
pub mod problems;
pub mod query;
pub mod run;
pub mod settings;
pub mod sign_in;
pub mod submit;
pub mod unsent;
pub mod what_now;
