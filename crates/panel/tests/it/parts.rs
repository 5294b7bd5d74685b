//! A change of any size is read whole.

use empanel_panel::pack::Pack;
use itertools::Itertools;
use proptest::{collection::vec, prelude::*};
use rules::{PartId, change::Background};

use crate::{
    changes::{code, described, edit, pack, seeded},
    prompts::assert_fits,
};

/// The code that the parts show of `path`, in order.
fn shown(pack: &Pack, path: &str) -> String {
    let excerpts = pack
        .parts
        .iter()
        .flat_map(|part| part.shown.read())
        .filter(|excerpt| excerpt.path == path);
    excerpts
        .flat_map(|excerpt| excerpt.lines())
        .map(|line| line.text.as_str())
        .collect()
}

fn check(files: &[Vec<String>], context_tokens: u32) -> Pack {
    let diff = files
        .iter()
        .enumerate()
        .map(|(index, lines)| edit(&format!("src/f{index}.rs"), 1, lines))
        .join("");
    let pack = pack(&diff, &Background::default(), context_tokens);
    for (index, lines) in files.iter().enumerate() {
        assert_eq!(shown(&pack, &format!("src/f{index}.rs")), lines.concat());
    }
    assert!(pack.parts.iter().map(|packed| packed.part.id).all_unique());
    assert_fits(&pack, context_tokens);
    pack
}

fn ids(pack: &Pack) -> Vec<PartId> {
    pack.parts.iter().map(|packed| packed.part.id).collect()
}

#[test]
fn a_small_change_is_one_part() {
    assert_eq!(check(&[code("a", 10), code("b", 10)], 4_000).parts.len(), 1);
}

#[test]
fn a_file_larger_than_the_context_is_cut_between_lines() {
    let pack = check(&[code("a", 400)], 4_000);
    assert!(pack.parts.len() > 1);
    assert!(
        pack.parts
            .iter()
            .all(|part| part.text.as_str().contains("+++ b/src/f0.rs"))
    );
}

#[test]
fn a_minified_line_is_cut_within_and_keeps_its_number() {
    let pack = check(&[vec!["é=>{a[0]};".repeat(2_000)]], 4_000);
    assert!(pack.parts.len() > 1);
    assert!(
        pack.parts
            .iter()
            .flat_map(|packed| &packed.part.spans)
            .all(|span| (span.first, span.last) == (1, 1))
    );
}

#[test]
fn a_test_stays_with_what_it_tests() {
    let paths = [
        "src/auth.py",
        "src/cart.py",
        "src/mail.py",
        "tests/test_auth.py",
        "tests/test_mail.py",
    ];
    let pack = pack(
        &paths.map(|path| edit(path, 1, &code("a", 16))).concat(),
        &Background::default(),
        4_000,
    );
    let case = pack.case(Vec::new());
    let [auth, _, mail, test_auth, test_mail] =
        paths.map(|path| rules::change::Part::showing(&case.parts, path, 1).unwrap());
    assert_eq!((auth, mail), (test_auth, test_mail));
    assert_ne!(auth, mail);
}

#[test]
fn neither_a_rebase_nor_a_description_buys_new_parts() {
    let packed = |at, description| {
        ids(&pack(
            &edit("a.rs", at, &code("a", 300)),
            &described(description),
            4_000,
        ))
    };
    assert_eq!(packed(1, ""), packed(98_765, ""));
    assert_eq!(packed(1, ""), packed(1, &"Please look again. ".repeat(500)));
}

#[test]
fn each_part_names_the_other_files() {
    let diff = edit("a.rs", 1, &code("a", 40))
        + &edit("b.rs", 1, &code("b", 40))
        + &edit(".env", 1, &["hidden"]);
    let pack = pack(&diff, &Background::default(), 4_000);
    let text = pack.parts[0].text.as_str();
    assert!(text.contains("- b.rs (+40 -0, in another part)"), "{text}");
    assert!(text.contains("- a file (+1 -0, private)") && !text.contains("hidden"));
}

#[test]
fn files_that_there_is_no_room_to_name_are_counted() {
    let diff = (0..200)
        .map(|index| edit(&format!("f{index}.rs"), 1, &["x"]))
        .join("");
    let first = pack(&diff, &Background::default(), 4_000).parts.remove(0);
    let unnamed =
        200 - first.shown.read().count() - first.text.as_str().matches("in another part").count();
    assert!(
        first
            .text
            .as_str()
            .contains(&format!("\nand {unnamed} more\n")),
        "{}",
        first.text
    );
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn every_line_is_in_exactly_one_part_that_fits(
        files in vec(vec(prop_oneof![9 => "[a-c ({;é]{0,60}", 1 => "[a-c,]{0,1500}"], 1..60), 1..6),
        context_tokens in 4_000..9_000u32,
    ) {
        check(&files, context_tokens);
    }
}
