//! Stories about the gate, each told with a real ledger and scripted seats.
#![allow(clippy::unwrap_used)]

mod access;
mod accounts;
mod announcements;
mod appeals;
mod approvals;
mod budgets;
mod bypasses;
mod caught;
mod deaths;
mod dissents;
mod drills;
mod edits;
mod executor;
mod getting_in;
mod history;
mod labels;
mod notebook;
mod overview;
mod retention;
mod scores;
mod second_draw;
mod settings;
mod storage;
mod team;
mod timeline;
mod trial_seats;
mod verify;
