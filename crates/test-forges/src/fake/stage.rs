//! A story's steps, taken on a fake.

use std::collections::HashMap;

use forge::{CheckState, CommitStatus};
use rules::settings::ForgeKind;
use url::Url;

use super::{
    Fake, Switch,
    world::{Action, Change, Check, Note, Reviewed},
};
use crate::{OauthApp, Push, Said, SaidInline, Site, Stage, Who};

impl Fake {
    fn propose(&self, branch: &str, title: &str, is_draft: bool) -> u64 {
        let mut world = self.world();
        let number = world.changes.len() as u64 + 1;
        let change = Change {
            number,
            title: title.to_owned(),
            branch: branch.to_owned(),
            target: "main".to_owned(),
            head: String::new(),
            earlier_heads: Vec::new(),
            base: String::new(),
            is_draft,
            is_open: true,
            merges: Vec::new(),
            labels: Vec::new(),
            reviews: Vec::new(),
            created: world.tick(),
            updated: world.tick(),
        };
        world.changes.push(change);
        world.update(number, Action::Opened, Who::Author, |_| {});
        number
    }
}

#[async_trait::async_trait]
impl Stage for Fake {
    fn site(&self) -> &Site {
        &self.site
    }

    fn fake(&self) -> Option<&Fake> {
        Some(self)
    }

    async fn push(&self, push: Push) -> String {
        let mut world = self.world();
        let commit = world.git.commit(&push);
        for change in world
            .changes
            .clone()
            .iter()
            .filter(|change| change.is_open && change.branch == push.branch)
        {
            world.update(change.number, Action::Pushed, push.by, |_| {});
        }
        commit
    }

    async fn open(&self, branch: &str, title: &str) -> u64 {
        self.propose(branch, title, false)
    }

    async fn open_draft(&self, branch: &str, title: &str) -> u64 {
        self.propose(branch, title, true)
    }

    async fn mark_ready(&self, number: u64) {
        self.world()
            .update(number, Action::Ready, Who::Author, |change| {
                change.is_draft = false
            });
    }

    async fn retarget(&self, number: u64, target: &str) {
        self.world()
            .update(number, Action::Edited, Who::Author, |change| {
                change.target = target.to_owned()
            });
    }

    async fn close(&self, number: u64) {
        self.world()
            .update(number, Action::Closed, Who::Author, |change| {
                change.is_open = false
            });
    }

    async fn comment(&self, number: u64, who: Who, body: &str) -> u64 {
        self.world().add_note(number, who, body, None).id
    }

    async fn reply(&self, number: u64, who: Who, body: &str) {
        let mut world = self.world();
        let first = world
            .notes_on(number)
            .find(|note| note.place.is_some())
            .cloned()
            .unwrap();
        world.add_note(number, who, body, first.place);
        world.notes.last_mut().unwrap().reply_to = Some(first.id);
    }

    async fn review(&self, number: u64, approves: bool, body: &str) {
        let mut world = self.world();
        if self.site.settings.kind == ForgeKind::Gitlab {
            world.add_note(number, Who::Second, body, None);
        }
        world.update(number, Action::Edited, Who::Second, |change| {
            change.reviews.push(Reviewed {
                approves,
                head: change.head.clone(),
                body: body.to_owned(),
            });
        });
    }

    async fn label(&self, number: u64, name: Option<&str>) {
        self.world()
            .update(number, Action::Edited, Who::Second, |change| {
                change.labels = Vec::from_iter(name.map(str::to_owned))
            });
    }

    async fn open_as_a_stranger(&self, branch: &str, title: &str) -> u64 {
        self.turn_on(Switch::Forks);
        self.turn_on(Switch::Outsider);
        self.propose(branch, title, false)
    }

    async fn edit_comment(&self, id: u64, body: &str) {
        self.world().edit_note(id, Who::Second, body).unwrap();
    }

    async fn delete_comment(&self, id: u64) {
        self.world().notes.retain(|note| note.id != id);
    }

    async fn set_check(&self, commit: &str, name: &str, state: CheckState) {
        let status = CommitStatus {
            state,
            description: String::new(),
            link: None,
        };
        self.world().add_check(
            Check {
                commit: commit.to_owned(),
                name: name.to_owned(),
                status,
                pipeline: None,
            },
            Who::Second,
        );
    }

    async fn merge_by_hand(&self, number: u64) {
        let mut world = self.world();
        let change = world.change(number).clone();
        world.merge(&change, Who::Second, false).unwrap();
    }

    async fn protect(&self) {
        self.world().is_protected = true;
    }

    async fn forbid_statuses(&self) {
        self.turn_on(super::Switch::NoStatuses);
    }

    async fn comments(&self, number: u64) -> Vec<Said> {
        let said = |note: &Note| Said {
            id: note.id,
            author: self.site.user(note.author).id,
            body: note.body.clone(),
        };
        self.world()
            .notes_on(number)
            .filter(|note| note.place.is_none())
            .map(said)
            .collect()
    }

    async fn inline_comments(&self, number: u64) -> Vec<SaidInline> {
        let said = |note: &Note| {
            note.place.clone().map(|(path, side, line)| SaidInline {
                path,
                side,
                line,
                body: note.body.clone(),
            })
        };
        self.world().notes_on(number).filter_map(said).collect()
    }

    async fn head(&self, number: u64) -> String {
        self.world().change(number).head.clone()
    }

    async fn status_on(&self, commit: &str) -> Option<CommitStatus> {
        self.world().our_status(commit).cloned()
    }

    async fn merges(&self, number: u64) -> Vec<String> {
        self.world()
            .change(number)
            .merges
            .iter()
            .map(|(head, _)| head.clone())
            .collect()
    }

    async fn add_webhook(&self, url: &str) {
        self.world().hooks.push(url.parse().unwrap());
    }

    async fn add_oauth_app(&self, redirect: &Url) -> OauthApp {
        self.world().oauth.add_app(redirect)
    }

    async fn sign_in(&self, who: Who, authorize: &Url) -> Url {
        self.world()
            .oauth
            .consent(self.site.settings.kind, who, authorize)
    }

    async fn job_token(&self) -> String {
        if self.site.settings.kind == ForgeKind::Github {
            Self::ACTIONS_TOKEN
        } else {
            &self.site.token
        }
        .to_owned()
    }

    async fn ci_variables(&self, number: u64) -> HashMap<String, String> {
        let world = self.world();
        self.site
            .ci_variables(number, &world.change(number).head, world.git.folder())
    }
}
