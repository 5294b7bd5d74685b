//! Scripted seats behind an OpenAI-style endpoint on loopback, for tests, benchmarks and the demo.
//!
//! A seat with no script passes whatever it is shown, citing a real line of it.
//!
//! ```no_run
//! use empanel_scripted::{Reply, Seats, sample, script};
//!
//! # async fn story() {
//! let seats = Seats::start().await;
//! seats.script_all(script::objects_to(sample::injection()));
//! seats.script("c", |_| Reply::down());
//! let settings = seats.settings(&["a", "b", "c"]);
//! // Review `sample::diff()` under those settings, then read `seats.calls()`.
//! # }
//! ```

mod call;
pub mod character;
mod reply;
pub mod sample;
pub mod script;
mod seats;
pub mod shop;

pub use call::{Call, Exhibit};
pub use reply::{Finding, Latch, Reply};
pub use seats::Seats;
