//! Checks what Empanel takes from the machine that it runs on.

use std::{fs, path::Path, process::Command};

use rules::{
    counted,
    people::Role,
    settings::{Reach, Settings},
};

use super::{Broken, Check, Doctor, Doubtful, Good, check};
use crate::{Actor, Result};

/// Any system's own bundle has more.
const PUBLIC_ROOTS: usize = 20;

impl Doctor {
    /// Nothing if there is nothing to say. `folder` may be a checkout, with workflows that run Empanel.
    pub fn examine_machine(
        &self,
        actor: &Actor,
        settings: &Settings,
        folder: &Path,
    ) -> Result<Vec<Check>> {
        actor.require(Role::Admin)?;
        let roots = self.outbound.secrets.plain("SSL_CERT_FILE");
        let checks = [
            roots.as_deref().map(roots_in),
            git(settings),
            workflows(folder),
        ];
        Ok(checks.into_iter().flatten().collect())
    }
}

fn roots_in(file: &str) -> Check {
    let count = fs::read(file).map(|pem| rules::decode(&pem).matches("BEGIN CERTIFICATE").count());
    let (health, what) = match count {
        Err(error) => (Broken, format!("cannot be read: {error}")),
        Ok(few @ ..PUBLIC_ROOTS) => (
            Doubtful,
            format!(
                "has only {}; to reach public hosts too, append the system's bundle to it",
                counted(few, "certificate")
            ),
        ),
        Ok(many) => (Good, format!("has {many} certificates")),
    };
    check(
        "roots",
        health,
        format!("SSL_CERT_FILE replaces the system's roots, and {what}"),
    )
}

fn git(settings: &Settings) -> Option<Check> {
    settings
        .watched()
        .find(|repo| settings.rule_for(Some(&repo.name)).read == Reach::Repository)?;
    let error = Command::new("git").arg("--version").output().err()?;
    Some(check(
        "git",
        Broken,
        format!("the seats read repositories through git, which cannot be run: {error}"),
    ))
}

fn workflows(folder: &Path) -> Option<Check> {
    let files = fs::read_dir(folder.join(".github/workflows"))
        .ok()?
        .flatten();
    let mut texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
    texts.find(|text| text.contains("pull_request_target") && text.contains("empanel"))?;
    let note = "if this repository is public, pull_request_target runs only once Settings, Actions, Policies allows it";
    Some(check("workflow", Good, note))
}
