//! Every shown line can be cited, and no citation lands outside what was shown.
#![no_main]

use rules::{
    change::diff::{Line, LineKind},
    reading::{Citation, Excerpt, ExcerptRole, Row, Shown},
};

libfuzzer_sys::fuzz_target!(|input: (u32, &str, &str, &str)| {
    let (line, path, quote, code) = input;
    let rows = (1..).zip(code.lines()).map(|(number, text)| Row::Code {
        line: Line {
            kind: LineKind::Added,
            old: 1,
            new: number,
            text: text.to_owned(),
        },
        anchor: None,
    });
    let excerpt = Excerpt::new(
        "src/a.py".into(),
        vec!["src/a.py".into()],
        ExcerptRole::Read,
        rows.collect(),
    );
    let shown = Shown {
        excerpts: vec![excerpt],
        changed_names: Default::default(),
    };
    for path in [path, "a.py"] {
        if let Ok(place) = shown.locate(&Citation { path, quote, line }, ExcerptRole::Read) {
            assert!((1..=code.lines().count()).contains(&(place.at as usize)));
        }
    }
    for quote in code
        .lines()
        .filter(|text| text.contains(char::is_alphanumeric))
    {
        assert!(
            shown
                .locate(
                    &Citation {
                        path: "a.py",
                        quote,
                        line
                    },
                    ExcerptRole::Read
                )
                .is_ok()
        );
    }
});
