//! A stage, with our client connected to it.

use std::{ops::Deref, sync::Arc};

use empanel_forge::{
    CheckState, CommitStatus, Forge, ForgeError, Pull, Result,
    hosts::{Credential, connect},
};
use rules::{change::diff::Diff, settings::ForgeKind};
use test_forges::{Fake, Push, Stage, http, until};

pub struct Scene {
    stage: Box<dyn Stage>,
    pub forge: Arc<dyn Forge>,
    pub repo: String,
}

impl Deref for Scene {
    type Target = dyn Stage;

    fn deref(&self) -> &Self::Target {
        &*self.stage
    }
}

impl Scene {
    pub fn on(stage: Box<dyn Stage>) -> Self {
        let site = stage.site();
        let forge = connect(
            &site.settings,
            Credential::Token(site.token.as_str().into()),
            http(),
        )
        .unwrap();
        Self {
            forge,
            repo: site.repo.clone(),
            stage,
        }
    }

    pub fn connect(&self, credential: Credential) -> Arc<dyn Forge> {
        connect(&self.site().settings, credential, http()).unwrap()
    }

    pub fn kind(&self) -> ForgeKind {
        self.site().settings.kind
    }

    pub fn switches(&self) -> &Fake {
        self.fake().unwrap()
    }

    /// A pull request from `branch`, which adds a file named after it.
    pub async fn propose(&self, branch: &str) -> Pull {
        self.push(Push::to(branch).write(&format!("{branch}.txt"), "one\n"))
            .await;
        self.pull(self.open(branch, "A change").await).await
    }

    pub async fn pull(&self, number: u64) -> Pull {
        patiently(|| self.forge.pull(&self.repo, number)).await
    }

    pub async fn diff(&self, number: u64) -> Diff {
        let pull = self.pull(number).await;
        let bytes = patiently(|| self.forge.diff(&pull)).await;
        Diff::parse(&bytes)
            .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(&bytes)))
    }

    pub fn finish(self) {
        if self.kind() == ForgeKind::Github {
            self.switches().assert_conforms();
        }
    }
}

/// Asks again for as long as the forge says that it is not ready.
pub async fn patiently<T, F: Future<Output = Result<T>>>(ask: impl Fn() -> F) -> T {
    until("the forge to be ready", || async {
        match ask().await {
            Err(ForgeError::Unavailable {
                retry_after: Some(_),
                ..
            }) => None,
            answer => Some(answer.unwrap()),
        }
    })
    .await
}

pub fn status(state: CheckState) -> CommitStatus {
    CommitStatus {
        state,
        description: format!("{state:?}"),
        link: Some("https://empanel.example/runs/1".into()),
    }
}

pub fn paths(diff: &Diff) -> Vec<&str> {
    diff.files.iter().map(|file| file.path.as_str()).collect()
}
