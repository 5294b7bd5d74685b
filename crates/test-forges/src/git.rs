//! A bare repository in a temporary folder, and the commits that stories add to it.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use tempfile::TempDir;

use crate::Who;

/// One commit on a branch. With no files, it is an empty commit.
pub struct Push {
    pub(crate) branch: String,
    pub(crate) by: Who,
    start: String,
    is_forced: bool,
    merged: Option<String>,
    message: String,
    trailers: String,
    email: Option<String>,
    /// In the language of `git fast-import`.
    edits: Vec<u8>,
}

impl Push {
    /// A new branch starts from `main`.
    pub fn to(branch: &str) -> Self {
        Self {
            branch: branch.to_owned(),
            by: Who::Author,
            start: "main".to_owned(),
            is_forced: false,
            merged: None,
            message: "Make a change".to_owned(),
            trailers: String::new(),
            email: None,
            edits: Vec::new(),
        }
    }

    /// Where the branch starts, if it is new.
    pub fn starting_at(self, branch: &str) -> Self {
        Self {
            start: branch.to_owned(),
            ..self
        }
    }

    /// Drops the branch's earlier commits.
    pub fn forced(self) -> Self {
        Self {
            is_forced: true,
            ..self
        }
    }

    /// Makes `branch` a second parent, and takes none of its files.
    pub fn merging(self, branch: &str) -> Self {
        Self {
            merged: Some(branch.to_owned()),
            ..self
        }
    }

    pub fn by(self, by: Who) -> Self {
        Self { by, ..self }
    }

    pub fn message(self, message: &str) -> Self {
        Self {
            message: message.to_owned(),
            ..self
        }
    }

    /// The author's address, in place of the pusher's.
    pub fn email(self, email: &str) -> Self {
        Self {
            email: Some(email.to_owned()),
            ..self
        }
    }

    pub fn co_author(mut self, name: &str, email: &str) -> Self {
        self.trailers += &format!("\nCo-authored-by: {name} <{email}>");
        self
    }

    pub fn write(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write_with_mode("100644", path, content)
    }

    pub fn write_with_mode(mut self, mode: &str, path: &str, content: impl AsRef<[u8]>) -> Self {
        let content = content.as_ref();
        writeln!(
            self.edits,
            "M {mode} inline {}\ndata {}",
            quoted(path),
            content.len()
        )
        .unwrap();
        self.edits.extend([content, b"\n"].concat());
        self
    }

    pub fn submodule(mut self, path: &str, commit: &str) -> Self {
        writeln!(self.edits, "M 160000 {commit} {}", quoted(path)).unwrap();
        self
    }

    pub fn remove(mut self, path: &str) -> Self {
        writeln!(self.edits, "D {}", quoted(path)).unwrap();
        self
    }

    pub fn rename(mut self, from: &str, to: &str) -> Self {
        writeln!(self.edits, "R {} {}", quoted(from), quoted(to)).unwrap();
        self
    }
}

fn quoted(path: &str) -> String {
    format!(
        "\"{}\"",
        path.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}

pub struct Repo(TempDir);

impl Repo {
    pub fn new() -> Self {
        let repo = Self(TempDir::new().unwrap());
        repo.run(&["init", "--bare", "--initial-branch=main"]);
        // Stands for a `.gitattributes`, which git does not read in a bare repository.
        std::fs::create_dir_all(repo.folder().join("info")).unwrap();
        std::fs::write(repo.folder().join("info/attributes"), "*.dat binary\n").unwrap();
        repo.commit(
            &Push::to("main")
                .by(Who::Second)
                .message("Begin")
                .write("README.md", "# Demo\n"),
        );
        repo
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn commit(&self, push: &Push) -> String {
        let Push {
            branch,
            by,
            message,
            trailers,
            ..
        } = push;
        let (name, email) = (by.login(), push.email.clone().unwrap_or_else(|| by.email()));
        let message = format!("{message}\n{trailers}");
        let mut script = format!("commit refs/heads/{branch}\nauthor {name} <{email}> now\n");
        script += &format!(
            "committer {name} <{email}> now\ndata {}\n{message}\n",
            message.len()
        );
        script.extend(
            self.tip(branch)
                .filter(|_| !push.is_forced)
                .or_else(|| self.tip(&push.start))
                .map(|parent| format!("from {parent}\n")),
        );
        script.extend(
            push.merged
                .iter()
                .map(|other| format!("merge {}\n", self.tip(other).unwrap())),
        );

        let mut import = self
            .git(&["fast-import", "--quiet", "--force", "--date-format=now"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        import
            .stdin
            .take()
            .unwrap()
            .write_all(&[script.as_bytes(), &push.edits].concat())
            .unwrap();
        assert!(
            import.wait().unwrap().success(),
            "git could not commit to {branch}"
        );
        self.tip(branch).unwrap()
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    pub fn resolve(&self, name: &str) -> Option<String> {
        self.attempt(&["rev-parse", "--verify", name]).map(text)
    }

    pub fn attempt(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        let output = self.git(arguments).output().unwrap();
        output.status.success().then_some(output.stdout)
    }

    /// The output, less its last line ending.
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.git(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "git {arguments:?}: {}",
            text(output.stderr)
        );
        text(output.stdout)
    }

    pub fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        git.args([
            "-c",
            "user.name=forge",
            "-c",
            "user.email=forge@example.test",
            "--literal-pathspecs",
        ]);
        git.current_dir(self.folder()).args(arguments);
        git
    }
}

pub fn text(output: Vec<u8>) -> String {
    String::from_utf8_lossy(output.strip_suffix(b"\n").unwrap_or(&output)).into_owned()
}
