//! The built binary, used as people and scripts use it.
#![allow(clippy::unwrap_used)]

mod api;
mod authors;
mod backtest;
mod bad_input;
mod checkout;
mod claude_code;
mod commands;
mod comments;
mod crowds;
mod defaults;
mod demo;
mod guards;
mod hooks;
mod init;
mod limits;
mod machine;
mod mcp;
mod models;
mod pages;
mod replay;
mod repository;
mod review;
mod seats;
mod serve;
mod structure;
