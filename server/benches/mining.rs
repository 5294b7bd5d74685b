//! How long it takes to find the regressions in a long history. With git repositories as arguments,
//! it lists what it finds in them instead.
#![allow(clippy::unwrap_used)]

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use itertools::Itertools;
use source::checkout::Checkout;

const COMMITS: usize = 50_000;
const FILES: usize = 500;
/// One commit in this many names an earlier one as defective.
const FIXES_EVERY: usize = 25;

fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).args(arguments);
    git
}

fn write_history(folder: &Path) {
    let made = git(folder, &["init", "--quiet", "--initial-branch=main"]).status();
    assert!(made.unwrap().success());
    let mut import = git(folder, &["fast-import", "--quiet"]);
    let mut import = import
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stream = import.stdin.take().unwrap();
    let mut ids = BufReader::new(import.stdout.take().unwrap()).lines();
    let body = "A paragraph of the usual length, which says why the change was made.\n".repeat(6);
    for number in 1..=COMMITS {
        let mut message = format!("Change number {number}\n\n{body}");
        if number % FIXES_EVERY == 0 {
            writeln!(stream, "get-mark :{}", number - 10).unwrap();
            message += &format!("\nFixes: {:.12}\n", ids.next().unwrap().unwrap());
        }
        let (file, code) = (number % FILES, format!("VALUE = {number}\n"));
        write!(
            stream,
            "commit refs/heads/main\nmark :{number}\ncommitter Ada <ada@example.com> {number} +0000\n\
             data {}\n{message}\nM 100644 inline src/{}/{file}.py\ndata {}\n{code}\n",
            message.len(),
            file % 20,
            code.len(),
        )
        .unwrap();
    }
    drop(stream);
    assert!(import.wait().unwrap().success());
}

fn main() {
    let repos = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect_vec();
    for repo in &repos {
        for found in Checkout::containing(Path::new(repo))
            .regressions("HEAD")
            .unwrap()
        {
            println!("{repo} {} {}", found.commit, found.fixed_by);
        }
    }
    if !repos.is_empty() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    write_history(folder.path());
    let start = Instant::now();
    let found = Checkout::containing(folder.path())
        .regressions("main")
        .unwrap();
    assert_eq!(found.len(), COMMITS / FIXES_EVERY);
    println!(
        "{} regressions in {COMMITS} commits: {:.2?}",
        found.len(),
        start.elapsed()
    );
}
