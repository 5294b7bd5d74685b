//! What the fakes ask of git.

use itertools::Itertools;
use rules::reading::Side;

use crate::git::{Repo, text};

pub struct File {
    /// Git's letter, such as `A` or `R`.
    pub status: char,
    pub old_path: String,
    pub new_path: String,
    pub old_mode: String,
    pub new_mode: String,
    /// All that follows the headers: hunks, the notice for a binary file, or nothing.
    pub patch: String,
}

pub struct Logged {
    pub id: String,
    pub name: String,
    pub email: String,
    pub message: String,
}

impl Repo {
    pub fn merge_base(&self, base: &str, head: &str) -> String {
        self.run(&["merge-base", base, head])
    }

    pub fn diff(&self, base: &str, head: &str) -> Vec<u8> {
        self.attempt(&["diff", &format!("{base}...{head}")])
            .unwrap()
    }

    pub fn files(&self, base: &str, head: &str) -> Vec<File> {
        let (raw, diff) = (
            self.run(&["diff", "--raw", "-z", &format!("{base}...{head}")]),
            self.diff(base, head),
        );
        let diff = format!("\n{}", text(diff));
        let mut sections = diff.split("\ndiff --git ").skip(1);
        let mut fields = raw.split_terminator('\0');
        let mut files = Vec::new();
        while let Some(summary) = fields.next() {
            let (old_mode, new_mode, _, _, status) = summary[1..]
                .split(' ')
                .map(str::to_owned)
                .collect_tuple()
                .unwrap();
            assert_ne!(
                status, "T",
                "the fakes cannot show a file that changes its type"
            );
            let old_path = fields.next().unwrap().to_owned();
            let new_path = if status.starts_with('R') {
                fields.next().unwrap().to_owned()
            } else {
                old_path.clone()
            };
            let lines = sections.next().unwrap().split('\n');
            let patch = lines
                .skip_while(|line| !line.starts_with("@@ ") && !line.starts_with("Binary files "));
            let patch = patch.map(|line| format!("{line}\n")).collect();
            files.push(File {
                status: status.chars().next().unwrap(),
                old_path,
                new_path,
                old_mode,
                new_mode,
                patch,
            });
        }
        files
    }

    /// Oldest first.
    pub fn log(&self, base: &str, head: &str) -> Vec<Logged> {
        let log = self.run(&[
            "log",
            "--reverse",
            "-z",
            "--format=%H%x00%an%x00%ae%x00%B",
            &format!("{base}..{head}"),
        ]);
        let fields = log.split('\0').map(str::to_owned).tuples();
        fields
            .map(|(id, name, email, message)| Logged {
                id,
                name,
                email,
                message,
            })
            .collect()
    }

    pub fn has_commit(&self, commit: &str) -> bool {
        self.resolve(&format!("{commit}^{{commit}}")).is_some()
    }

    pub fn blob(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.attempt(&["cat-file", "blob", &format!("{commit}:{path}")])
    }

    /// The new commit, unless there is a conflict. No branch moves.
    pub fn merge(&self, target: &str, head: &str, squash: bool) -> Option<String> {
        let tree = text(self.attempt(&["merge-tree", "--write-tree", target, head])?);
        let mut arguments = vec!["commit-tree", &tree, "-m", "Merge", "-p", target];
        if !squash {
            arguments.extend(["-p", head]);
        }
        Some(self.run(&arguments))
    }
}

impl File {
    /// The old and the new number of the line that is `line` on `side`, if the diff shows it.
    pub fn locate(&self, side: Side, line: u64) -> Option<(Option<u64>, Option<u64>)> {
        let (mut old, mut new) = (0, 0);
        for text in self.patch.lines() {
            if text.starts_with("@@ ") {
                let start = |range: &str| {
                    range[1..]
                        .split(',')
                        .next()
                        .unwrap()
                        .parse::<u64>()
                        .unwrap()
                };
                (old, new) = text
                    .split(' ')
                    .skip(1)
                    .take(2)
                    .map(start)
                    .collect_tuple()
                    .unwrap();
                continue;
            }
            let numbers = (
                text.starts_with([' ', '-']).then_some(old),
                text.starts_with([' ', '+']).then_some(new),
            );
            if Some(line)
                == if side == Side::Old {
                    numbers.0
                } else {
                    numbers.1
                }
            {
                return Some(numbers);
            }
            old += u64::from(numbers.0.is_some());
            new += u64::from(numbers.1.is_some());
        }
        None
    }
}
