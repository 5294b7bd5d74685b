//! Outside text stays inert in Markdown.
#![no_main]

use forge::publish::escape;

#[path = "../../crates/forge/tests/it/publishing/inert.rs"]
mod inert;

libfuzzer_sys::fuzz_target!(|text: &str| inert::check(text));
