//! A repository in a temporary folder.

use std::{path::Path, process::Command};

use empanel_source::{Tree, survey};
use rules::{
    change::{Bearing, ChangedFile, Related, diff::Diff},
    settings::Rule,
};
use tempfile::TempDir;

pub struct Repo(TempDir);

impl Repo {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        repo.git("init --quiet");
        repo.commit(files);
        repo
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.test"]);
        let ran = git
            .args(arguments.split(' '))
            .current_dir(self.folder())
            .output()
            .unwrap();
        assert!(ran.status.success(), "{ran:?}");
        String::from_utf8(ran.stdout).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.folder().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn commit(&self, files: &[(&str, &str)]) -> &Self {
        for (path, text) in files {
            self.write(path, text);
        }
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message Change");
        self
    }

    /// Of the last commit, with `secrets/` hidden.
    pub fn tree(&self) -> Tree {
        let commit = self.git("rev-parse HEAD");
        Tree::open(&self.folder().join(".git"), commit.trim(), |path| {
            path.starts_with("secrets/")
        })
        .unwrap()
    }

    /// Of the last commit.
    pub fn survey(&self) -> Surveyed {
        let diff = Diff::parse(self.git("diff HEAD~ HEAD").as_bytes()).unwrap();
        let files = ChangedFile::measure(&diff, &Default::default(), &Rule::default_for(3));
        Surveyed(survey(&diff, &files, &[], Some(&self.tree())).unwrap())
    }
}

pub struct Surveyed(pub Vec<Related>);

impl Surveyed {
    pub fn text(&self, bearing: Bearing) -> String {
        let passages = self.0.iter().filter(|related| related.bearing == bearing);
        passages
            .map(|related| format!("{}\n", related.passage.text))
            .collect()
    }

    /// Each as `path:line`, the best claim first.
    pub fn uses(&self, of: &str) -> Vec<String> {
        let uses = self
            .0
            .iter()
            .filter(|related| matches!(&related.bearing, Bearing::Uses { name, .. } if name == of));
        uses.map(|related| format!("{}:{}", related.passage.path, related.core.start))
            .collect()
    }
}
