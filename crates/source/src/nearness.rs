//! What paths alone say about how much one file has to do with another.

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

/// The word by which other files import this one.
pub(crate) fn module(path: &str) -> &str {
    match stem(path) {
        "mod" | "index" | "__init__" => name(folder(path)),
        _ if path.ends_with(".go") => name(folder(path)),
        stem => stem,
    }
}

pub(crate) fn is_test(path: &str) -> bool {
    const FOLDERS: [&str; 8] = [
        "test",
        "tests",
        "spec",
        "__tests__",
        "testdata",
        "benches",
        "examples",
        "fixtures",
    ];
    const ENDINGS: [&str; 5] = ["_test", "_tests", "_spec", "Test", "Tests"];
    let (name, stem) = (name(path), stem(path));
    folder(path)
        .split('/')
        .chain([stem])
        .any(|part| FOLDERS.contains(&part))
        || stem.starts_with("test_")
        || ENDINGS.iter().any(|ending| stem.ends_with(ending))
        || name.contains(".test.")
        || name.contains(".spec.")
}

/// Sorts code before tests, and near `home` before far from it.
pub(crate) fn rank(path: &str, home: &str) -> (bool, usize) {
    let shared = path
        .split('/')
        .zip(home.split('/'))
        .take_while(|(a, b)| a == b)
        .count();
    let steps = path.split('/').count() + home.split('/').count() - 2 * shared;
    (is_test(path), steps)
}
