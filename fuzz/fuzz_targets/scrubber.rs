//! Lines keep their numbers, and a token is removed whatever surrounds it.
#![no_main]

use panel::scrub::scrub;

libfuzzer_sys::fuzz_target!(|input: (&str, &str)| {
    let (before, after) = input;
    let secret = "x7Kq".repeat(9);
    let text = format!("{before} ghp_{secret} {after}");
    let scrubbed = scrub(&text);
    assert_eq!(scrubbed.matches('\n').count(), text.matches('\n').count());
    assert!(scrubbed.matches(&secret).count() < text.matches(&secret).count());
});
