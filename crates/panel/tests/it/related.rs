//! How much of the code around a change a pack shows.

use empanel_panel::tokens;
use rules::change::{Background, Bearing, Passage, Related};

use crate::{
    changes::{code, document, edit, pack},
    prompts::assert_fits,
};

fn related(bearing: Bearing, path: &str, first: u32, lines: &[String]) -> Related {
    let passage = Passage {
        path: path.into(),
        first,
        text: lines.join("\n").into(),
    };
    Related {
        about: "a.rs".into(),
        bearing,
        core: first..first + 1,
        passage,
    }
}

fn callers(count: usize) -> impl Iterator<Item = Related> {
    let bearing = Bearing::Uses {
        name: "total".into(),
        of: count,
    };
    (0..count).map(move |index| {
        related(
            bearing.clone(),
            &format!("user{index}.rs"),
            9,
            &code(&format!("use{index}"), 7),
        )
    })
}

fn text(background: &Background) -> String {
    pack(
        &edit("a.rs", 3, &["let a_2 = compute(input, 2);"]),
        background,
        1_000_000,
    )
    .parts[0]
        .text
        .to_string()
}

#[test]
fn a_hunk_is_set_in_its_definition() {
    let related = vec![related(Bearing::Encloses, "a.rs", 1, &code("a", 4))];
    let text = text(&Background {
        related,
        ..Background::default()
    });
    assert!(text.contains("2  let a_1 = compute(input, 1);\n@@ -2,0 +3 @@\n3 +let a_2 = compute(input, 2);\n4  let a_3"), "{text}");
}

#[test]
fn a_large_context_is_not_filled_and_what_is_left_out_is_counted() {
    let long = code("a", 3_000);
    let background = Background {
        related: [related(Bearing::Encloses, "a.rs", 1, &long)]
            .into_iter()
            .chain(callers(500))
            .collect(),
        files: vec![document("a.rs", &long.join("\n"))],
        documents: vec![
            document("README.md", &long.join("\n")),
            document("AGENTS.md", &long.join("\n")),
        ],
        ..Background::default()
    };
    let text = text(&background);
    assert!(tokens::at_most(&text) < 9_000, "{text}");
    let left_out = 500 - text.matches("File user").count();
    assert!(
        left_out < 450
            && text.contains(&format!(
                "Uses of total: 500 found in its language, {left_out} left out."
            )),
        "{text}"
    );
    for context in [4_000, 8_000, 16_000] {
        assert_fits(
            &pack(&edit("a.rs", 3, &["x"]), &background, context),
            context,
        );
    }
}

#[test]
fn guidance_is_that_of_the_team_and_of_the_folders_above_the_change() {
    let background = Background {
        guidance: Some("Money is in cents.".into()),
        documents: vec![
            document("shop/REVIEW.md", "Mind the tax."),
            document("docs/REVIEW.md", "Mind the tone."),
        ],
        ..Background::default()
    };
    let text = pack(&edit("shop/cart/a.rs", 1, &["x"]), &background, 8_000).parts[0]
        .text
        .to_string();
    assert_eq!(
        ["in cents", "the tax", "the tone"].map(|words| text.contains(words)),
        [true, true, false]
    );
}
