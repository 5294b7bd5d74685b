//! What it means for escaped text to be inert. The fuzzer checks the same.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::escape;

pub fn check(outside: &str) {
    for escaped in [escape::text(outside), escape::code(outside)] {
        // One line, which the template never starts with it, so it cannot be a quick action.
        assert!(
            !escaped.contains(['\n', '\r']),
            "{escaped:?} breaks the line"
        );
        let markdown = format!("Before: {escaped} ({escaped}) **ours**");
        let (mut prose, mut bold) = (String::new(), Vec::new());
        let on_no_forge = Options::ENABLE_SMART_PUNCTUATION | Options::ENABLE_SUPERSCRIPT;
        for event in Parser::new_ext(&markdown, Options::all() - on_no_forge) {
            match event {
                Event::Text(text) => prose.push_str(&text),
                Event::Code(_) => prose.push(' '),
                Event::Start(Tag::Strong) => bold.push(prose.len()),
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph | TagEnd::Strong) => {}
                markup => panic!("{markdown:?} holds {markup:?}"),
            }
        }
        assert_eq!(
            bold.iter()
                .map(|start| &prose[*start..])
                .collect::<Vec<_>>(),
            ["ours"],
            "{markdown:?}"
        );
        // Forges look for these in the rendered text.
        let prose = prose.to_ascii_lowercase();
        for (sign, follows) in [
            ("@", "a0_"),
            ("#", "0123456789"),
            ("!", "0123456789"),
            (":/", "/"),
            ("www.", "ae"),
        ] {
            let is_live = |next| prose.contains(&format!("{sign}{next}"));
            assert!(
                !follows.chars().any(is_live),
                "{markdown:?} holds a live {sign}"
            );
        }
    }
}
