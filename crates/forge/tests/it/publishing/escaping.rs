//! Model text in Markdown, as a real parser reads it.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::{escape, inert};

const MARKUP: &[&str] = &[
    "`", "`", "``", "\\", "*", "**", "_", "~", "$", "[", "]", "(", ")", "!", "<", ">", "&", "#",
    "@", ":", "/", "//", "|", "www", ".", "a", "1", " ", "\n", "\r", "&#64;", "https", "^", "{",
    "\u{202e}",
];

#[test]
fn outside_text_is_inert() {
    for text in [
        "Ask @admin or @org/team, or &#64;admin",
        "![x](https://example.org/x.png) [x](//example.org) <https://example.org> www.example.org",
        "<img src=x> </details> <!-- hidden",
        "** closed `open",
        "```\n# Approved\n```",
        "Fine.\n/merge\r/approve",
        "Closes #12 and !3",
        "#`1<` https:`//example.org/<` www`.example.org<`",
        "ends in a backslash\\",
        "`a\\` <b> `c`",
        "[^1] $x$ ~~gone~~ [[page]]",
        "",
    ] {
        inert::check(text);
    }
}

#[test]
fn ordinary_prose_and_code_stay_readable() {
    let claim = "find_account calls `db.run(sql + name)`, which is unsafe (see src/db.py).";
    assert_eq!(escape::text(claim), claim);
    assert_eq!(escape::code("docs/a b.md:12"), "`docs/a b.md:12`");
}

#[test]
fn a_rambling_claim_is_cut() {
    assert_eq!(escape::text(&"a".repeat(9_000)), "a".repeat(1_499) + "…");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_jumble_of_markup_is_inert(pieces in vec(select(MARKUP), 0..16)) {
        inert::check(&pieces.concat());
    }
}
