//! A patch writes nowhere but in its own lines.

use empanel_rules::reading::PlacedPatch;
use itertools::Itertools;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

fn line() -> impl Strategy<Value = (String, &'static str)> {
    ("[ab \té]{0,3}", select(&["\n", "\r\n"][..]))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_byte_outside_its_lines_changes(
        mark in select(&["", "\u{feff}"][..]),
        lines in vec(line(), 1..12),
        tail in vec(any::<u8>(), 0..8),
        ends in any::<[Index; 2]>(),
        replacement in "(?s).{0,30}",
    ) {
        let mut ends = ends.map(|end| end.index(lines.len()));
        ends.sort_unstable();
        let [first, last] = ends;
        let bytes = |lines: &[(String, &str)]| lines.iter().map(|(code, ending)| format!("{code}{ending}")).join("").into_bytes();
        let before = [mark.as_bytes(), &bytes(&lines[..first])].concat();
        let after = [bytes(&lines[last + 1..]), tail].concat();
        let file = [&before[..], &bytes(&lines[first..=last]), &after].concat();
        let patch = PlacedPatch {
            path: "a.py".into(),
            start_line: first as u32 + 1,
            end_line: last as u32 + 1,
            original: lines[first..=last].iter().map(|(code, _)| format!("{code}\n")).join(""),
            replacement,
        };

        let patched = patch.apply(&file).unwrap();
        let written = patched.strip_prefix(&before[..]).and_then(|rest| rest.strip_suffix(&after[..]));
        let written = std::str::from_utf8(written.unwrap()).unwrap();
        prop_assert_eq!(written.replace('\r', "").lines().count(), patch.replacement.lines().count());

        let stale = PlacedPatch { original: format!("other{}", patch.original), ..patch };
        prop_assert_eq!(stale.apply(&file), None);
    }
}
