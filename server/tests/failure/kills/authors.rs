//! Scripted authors on one forge, who open pull requests, mend them, spoil them and give up on
//! them.

use std::{convert::Infallible, time::Duration};

use fastrand::Rng;
use forge::CheckState;
use test_forges::{Push, Stage};

use super::revision::Revision;

const OPEN: usize = 3;

pub struct Authors<'a> {
    pub stage: &'a dyn Stage,
    pub pulls: Vec<Pull>,
    dice: Rng,
}

pub struct Pull {
    pub number: u64,
    /// Oldest first, each with its commit.
    pub revisions: Vec<(String, Revision)>,
    pub is_closed: bool,
}

impl<'a> Authors<'a> {
    pub fn new(stage: &'a dyn Stage, dice: Rng) -> Self {
        Self {
            stage,
            pulls: Vec::new(),
            dice,
        }
    }

    /// A fake's steps never yield, so dropping this leaves none half done.
    pub async fn work_for_ever(&mut self) -> Infallible {
        loop {
            let open = self.open_pulls().await;
            if open.len() < OPEN {
                self.propose().await;
            } else {
                let index = open[self.dice.usize(..open.len())];
                self.tend(index).await;
            }
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    }

    /// Whether each sound pull request is merged, and each defective one is red.
    pub async fn are_served(&self) -> bool {
        for index in self.open_pulls().await {
            let (head, revision) = self.pulls[index].revisions.last().unwrap();
            let is_stopped = revision.is_defective && self.is_red(head).await;
            if !is_stopped && !self.is_set_aside(index).await {
                return false;
            }
        }
        true
    }

    async fn open_pulls(&self) -> Vec<usize> {
        let mut open = Vec::new();
        for (index, pull) in self.pulls.iter().enumerate() {
            open.extend(
                (!pull.is_closed && self.stage.merges(pull.number).await.is_empty())
                    .then_some(index),
            );
        }
        open
    }

    async fn is_red(&self, head: &str) -> bool {
        self.stage
            .status_on(head)
            .await
            .is_some_and(|status| status.state == CheckState::Failure)
    }

    /// Its review met so many kills that it waits for a person.
    async fn is_set_aside(&self, index: usize) -> bool {
        let Pull {
            number, revisions, ..
        } = &self.pulls[index];
        let comment = self.stage.comments(*number).await.pop();
        let is_of_head = |body: &str| body.contains(&revisions.last().unwrap().0);
        comment.is_some_and(|said| said.body.contains("Empanel stopped") && is_of_head(&said.body))
    }

    async fn propose(&mut self) {
        let number = self.pulls.len() as u64 + 1;
        let mut revision = Revision::draw(
            &format!("{}_{number}", self.stage.site().settings.kind),
            &mut self.dice,
        );
        // However short the test, each forge sees a merge.
        revision.is_defective &= number > 1;
        let first = self.push(number, revision).await;
        assert_eq!(
            self.stage
                .open(&format!("topic-{number}"), "List orders")
                .await,
            number
        );
        self.pulls.push(Pull {
            number,
            revisions: vec![first],
            is_closed: false,
        });
    }

    async fn tend(&mut self, index: usize) {
        let Pull {
            number,
            ref revisions,
            ..
        } = self.pulls[index];
        let (head, revision) = revisions.last().unwrap().clone();
        // A push may come at any time: during the review, or just before the merge.
        let is_red = self.is_red(&head).await;
        if number > 1 && revisions.len() == 1 && self.dice.f64() < if is_red { 0.5 } else { 0.03 } {
            let second = self
                .push(
                    number,
                    Revision {
                        is_defective: !revision.is_defective,
                        ..revision
                    },
                )
                .await;
            self.pulls[index].revisions.push(second);
        } else if is_red || (number > 1 && self.is_set_aside(index).await) {
            self.stage.close(number).await;
            self.pulls[index].is_closed = true;
        }
    }

    async fn push(&self, number: u64, revision: Revision) -> (String, Revision) {
        (
            self.stage
                .push(Push::to(&format!("topic-{number}")).write(&revision.path, revision.text()))
                .await,
            revision,
        )
    }
}
