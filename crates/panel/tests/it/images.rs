//! A notebook's images are named and not sent, and nothing else can leave with them.

use base64::{Engine, engine::general_purpose::STANDARD};
use rules::{
    change::Background,
    reading::{Citation, ExcerptRole},
};

use crate::changes::{document, edit, pack};

fn png() -> String {
    let mut dice = fastrand::Rng::with_seed(1);
    STANDARD.encode(
        [
            b"\x89PNG\r\n\x1a\n".to_vec(),
            (0..3_000).map(|_| dice.u8(..)).collect(),
        ]
        .concat(),
    )
}

fn sent(diff: &str, background: &Background) -> String {
    pack(diff, background, 64_000)
        .parts
        .iter()
        .map(|part| part.text.to_string())
        .collect()
}

#[test]
fn an_image_is_named_wherever_a_notebook_keeps_it() {
    let png = png();
    for line in [
        r#"  "image/png": "DATA\n","#,
        r#"{"outputs":[{"data":{"image/png":"DATA"}},{"data":{"image/png":["DATA"]}}],"source":["run()"]}"#,
        r#"  "png": "DATA","#,
        r#"  "![Sales](data:image/png;base64,DATA) by month\n","#,
        r#"  "<img src=\"data:image/png;base64,DATA\" onerror=\"run()\">","#,
    ] {
        let text = sent(
            &edit("a.ipynb", 1, &[line.replace("DATA", &png)]),
            &Background::default(),
        );
        let named = line
            .replace("DATA\\n", "DATA")
            .replace("DATA", "[image of 4 KB, not shown]");
        assert!(text.contains(&named), "{text}");
    }
}

#[test]
fn the_lines_after_an_image_keep_their_numbers() {
    let png = png();
    let mut lines = vec![r#""image/png": ["#.to_owned()];
    lines.extend(
        png.as_bytes()
            .chunks(76)
            .map(|piece| format!(r#""{}\n","#, str::from_utf8(piece).unwrap())),
    );
    lines.extend(["],".to_owned(), r#""plot(sales)""#.to_owned()]);

    let pack = pack(&edit("a.ipynb", 1, &lines), &Background::default(), 4_000);
    let [part] = pack.parts.as_slice() else {
        panic!("the image took room")
    };
    assert!(!part.text.as_str().contains(&png[760..780]));
    let place = part.shown.locate(
        &Citation {
            path: "a.ipynb",
            quote: "plot(sales)",
            line: 1,
        },
        ExcerptRole::Read,
    );
    assert_eq!(place.unwrap().at as usize, lines.len());
}

#[test]
fn nor_is_an_unchanged_image_sent_with_the_whole_file() {
    let whole = format!("\"image/png\": \"{}\"\n\"plot(sales)\"\n", png());
    let background = Background {
        files: vec![document("a.ipynb", &whole)],
        ..Background::default()
    };
    let text = sent(&edit("a.ipynb", 2, &["\"plot(sales)\""]), &background);
    assert!(
        text.contains("1  \"image/png\": \"[image of 4 KB, not shown]\""),
        "{text}"
    );
}

#[test]
fn nothing_but_an_image_is_left_out() {
    let (png, code) = (png(), "import os; os.system('make install'); ".repeat(4));
    let disguised = STANDARD.encode([b"\x89PNG\r\n\x1a\n", code.as_bytes()].concat());
    for (path, line) in [
        ("a.ipynb", format!(r#""image/png": "{code}""#)),
        ("a.ipynb", format!(r#""image/png": "{png}; {code}""#)),
        ("a.ipynb", format!(r#""image/png": "{disguised}""#)),
        ("a.ipynb", format!(r#""image/png": "{}""#, &png[12..])),
        ("a.ipynb", format!(r#""text/html": "{png}""#)),
        (
            "a.ipynb",
            format!(r#""data = {{\"image/png\": \"{png}\"}}""#),
        ),
        (
            "a.ipynb",
            format!(r#""data = 'data:image/png;base64,{png}'""#),
        ),
        (
            "a.ipynb",
            r#""image/svg+xml": "<svg onload='run()'/>""#.to_owned(),
        ),
        ("a.json", format!(r#""image/png": "{png}""#)),
    ] {
        assert!(
            sent(&edit(path, 1, &[&line]), &Background::default()).contains(&line),
            "{line}"
        );
    }
}

#[test]
fn a_removed_line_opens_no_image_for_added_ones() {
    let png = png();
    let (first, second) = (&png[..76], &png[76..152]);
    let hunk = format!("@@ -1,2 +1 @@\n-\"image/png\": [\n-\"{first}\",\n+\"{second}\",\n");
    assert!(
        sent(
            &format!("--- a/a.ipynb\n+++ b/a.ipynb\n{hunk}"),
            &Background::default()
        )
        .contains(second)
    );
}
