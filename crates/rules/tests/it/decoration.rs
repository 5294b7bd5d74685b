//! Decorated citations: what is tolerated, and where that stops.

use empanel_rules::reading::{
    Citation, ExcerptRole,
    Strike::{self, FileNotInChange, QuoteNotFound},
};

use crate::scripted::{Panel, new_file};

const CODE: &[&str] = &[
    "// Calls `close(file)` at the end.",
    "function save(user, file) {",
    "  write(file, \"<b>\" + user.name + \"</b>&nbsp;\");",
    "  show('&lt;script&gt;');",
    "  log(...arguments, 'it’s saved');",
    "  close(file);",
    "}",
    "retry(save);",
    "retry(save);",
];
const FAR_HUNKS: &str =
    "--- a/far.py\n+++ b/far.py\n@@ -1 +1 @@\n-one()\n+first()\n@@ -90 +90 @@\n-two()\n+second()\n";

fn locate(path: &str, quote: &str, line: u32) -> Result<u32, Strike> {
    let lines = [CODE, &["pause();"; 25], &["finish();"]].concat();
    let diff = [
        &new_file("src/save.js", &lines),
        &new_file("notes:12", &["noted()"]),
        FAR_HUNKS,
    ]
    .concat();
    let shown = Panel::on(&diff, "pass, pass", "").shown;
    shown
        .locate(&Citation { path, quote, line }, ExcerptRole::Read)
        .map(|place| place.line())
}

#[test]
fn decoration_is_not_invention() {
    for (quote, line) in [
        (
            "```diff\n+function save(user, file) {\n+  write(file,\n```",
            2,
        ),
        ("`function save(user, file) {`\n`write(file,`", 2),
        ("<code>user.name</code>", 3),
        (
            "write(file, &quot;&lt;b&gt;&quot; + user.name + &quot;&lt;/b&gt;&nbsp;&quot;)",
            3,
        ),
        ("write(file, &amp;quot;&amp;lt;b&amp;gt;", 3),
        ("write(file, “<b>”", 3),
        ("show(&#39;&amp;lt;script&amp;gt;&#x27;)", 4),
        ("log(…arguments, 'it's saved')", 5),
        ("function save(...) { ... }", 2),
        (
            "function save(user, file) {\n  // ...\n  close(file);\n}",
            2,
        ),
        ("2 +function save(user, file) {\n...\n6 +  close(file);", 2),
        ("`function save` … `close(file)`", 2),
        ("log(...arguments, ...)", 5),
        ("write(file, \"<b>\" + user.na…", 3),
    ] {
        assert_eq!(locate("save.js", quote, 0), Ok(line), "{quote}");
    }
}

#[test]
fn invention_is_not_decoration() {
    for quote in [
        "`eval(user)`",
        "```js\nclose(file);\neval(user);\n```",
        "`close(file)` and never flushes",
        "```eval(user)\nclose(file);\n```",
        "show('<script>');",
        "write(file, '<b>'",
        "write(file, ... user.password",
        "close(file); ... write(file,",
        "function save ... finish();",
        "s ... u ... d ... o",
        "close(...) ... 999",
        "user.name(...)",
        "( ... )",
        "...",
        "```js\n```",
        "&quot;",
    ] {
        assert_eq!(locate("save.js", quote, 3), Err(QuoteNotFound), "{quote}");
    }
    assert_eq!(
        locate("far.py", "first() ... second()", 1),
        Err(QuoteNotFound)
    );
}

#[test]
fn code_that_looks_like_decoration_is_taken_as_written_unless_the_line_says_otherwise() {
    assert_eq!(locate("save.js", "`close(file)`", 5), Ok(1));
    assert_eq!(locate("save.js", "`close(file)`", 6), Ok(6));
    assert_eq!(locate("notes:12", "noted()", 1), Ok(1));
}

#[test]
fn a_line_after_the_path_is_the_line_unless_another_is_given() {
    for suffix in [
        ":9",
        ":9:1",
        ":9-12",
        ": 9",
        ":L9",
        "#L9",
        "#L9-L12",
        "(9,1)",
        " (line 9)",
        ", lines 9–12",
        ":9:",
    ] {
        let path = format!("src/save.js{suffix}");
        assert_eq!(
            [0, 8].map(|line| locate(&path, "retry(save)", line)),
            [Ok(9), Ok(8)],
            "{path}"
        );
    }
    assert_eq!(locate(r"src\save.js:99999999999", "retry(save)", 0), Ok(8));
    for path in [
        "src/load.js:9",
        ":9",
        "`src`",
        "save.js9",
        "save.js or load.js",
    ] {
        assert_eq!(
            locate(path, "retry(save)", 9),
            Err(FileNotInChange),
            "{path}"
        );
    }
}

#[test]
fn punctuation_must_be_the_whole_of_the_line_that_it_names() {
    assert_eq!(
        [locate("save.js", "}", 7), locate("save.js:7", "`}`", 0)],
        [Ok(7); 2]
    );
    assert_eq!(
        [locate("save.js", "}", 6), locate("save.js", ");", 6)],
        [Err(QuoteNotFound); 2]
    );
}
