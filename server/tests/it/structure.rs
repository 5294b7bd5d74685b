//! Imports point one way. Each crate's modules are listed from the bottom up, and may use only
//! those before them.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

const LAYERS: [(&str, &str); 8] = [
    (
        "crates/rules",
        "limits tokens basics people settings change reading verdict notebook count pull report scoreboard overview backtest",
    ),
    (
        "crates/panel",
        "fence scrub tokens usage secrets http retries endpoint request pack prompt conversation overrides providers transport client catalogue",
    ),
    (
        "crates/source",
        "git checkout file language nearness words outline sieve partial tree before patches evidence search lookups survey mirrors",
    ),
    (
        "crates/forge",
        "markers conversation interface hosts command publish",
    ),
    (
        "crates/ledger",
        "error columns task view visible_repos event open texts entry search derive record runs phase accounts alarms answers backtests commands history inbox turns jobs \
         labels spending notebook policies polls problems pulls read_code retention scores sessions settings tallies verify upgrade",
    ),
    (
        "crates/gate",
        "error system stored access queue sources calls announce alarms people runs overview side_effects settings upkeep review decisions pulls study \
         doctor executor",
    ),
    ("app", "refusal form session redirect ui visit pages"),
    ("server", "wire api web cli"),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The text of `path`, whether it is `NAME.rs` or a folder of such files.
fn source(path: &Path) -> String {
    if path.is_dir() {
        return children(path).iter().map(|child| source(child)).collect();
    }
    fs::read_to_string(path.with_extension("rs")).unwrap()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|child| child.unwrap().path())
        .collect()
}

/// The first name of each path that begins with `start::`.
fn names_from(start: &str, code: &str) -> BTreeSet<String> {
    let tokens = Regex::new(r"\w+|[{},]").unwrap();
    let mut names = BTreeSet::new();
    for path in Regex::new(&format!(r"\b{start}::"))
        .unwrap()
        .find_iter(code)
    {
        let (mut depth, mut is_first) = (0, true);
        for token in tokens
            .find_iter(&code[path.end()..])
            .map(|token| token.as_str())
        {
            match token {
                "{" => depth += 1,
                "}" => depth -= 1,
                "," => is_first = depth == 1,
                name if is_first => {
                    names.insert(name.to_owned());
                    is_first = false;
                }
                _ => {}
            }
            if depth == 0 {
                break;
            }
        }
    }
    names
}

/// The module that `name` is, or that the crate's root takes it from.
fn home<'a>(name: &str, modules: &[&'a str], src: &Path, crate_root: &str) -> Option<&'a str> {
    let declares = Regex::new(&format!(
        r"pub(\(crate\))? (struct|enum|trait|type|fn|const) {name}\b|macro_rules! {name}\b|(?m:^    {name}\n\}})"
    ))
    .unwrap();
    let exports = |module: &str| {
        let exports_all = crate_root.contains(&format!("use {module}::*"));
        names_from(&format!("use {module}"), crate_root).contains(name)
            || (exports_all && declares.is_match(&source(&src.join(module))))
    };
    modules
        .iter()
        .find(|module| **module == name)
        .or_else(|| modules.iter().find(|module| exports(module)))
        .copied()
}

#[test]
fn no_module_uses_one_above_it() {
    let unit_tests = Regex::new(r"(?s)#\[cfg\(test\)\]\nmod tests \{.*?\n\}\n").unwrap();
    let mut wrong = Vec::new();
    for (folder, modules) in LAYERS {
        let (src, modules) = (
            root().join(folder).join("src"),
            Vec::from_iter(modules.split(' ')),
        );
        let crate_root = source(&src.join(if folder == "server" { "main" } else { "lib" }));
        for child in children(&src) {
            let module = child.file_stem().unwrap().to_str().unwrap();
            if ["lib", "main"].contains(&module) {
                continue;
            }
            let level = modules.iter().position(|listed| *listed == module);
            let level = level
                .unwrap_or_else(|| panic!("give {folder}'s module `{module}` its place in LAYERS"));
            for name in names_from("crate", &unit_tests.replace_all(&source(&child), "")) {
                let is_below = |home| modules[..=level].contains(&home);
                if !home(&name, &modules, &src, &crate_root).is_some_and(is_below) {
                    wrong.push(format!("{folder}: {module} uses {name}"));
                }
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn only_calls_can_make_a_client_for_a_model() {
    for module in children(&root().join("crates/gate/src")) {
        assert_eq!(
            names_from("panel", &source(&module)).contains("Client"),
            module.ends_with("calls"),
            "{module:?}"
        );
    }
}
