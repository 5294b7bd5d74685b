//! What a fake forge remembers, and the ways in which that changes.

use std::{collections::HashSet, sync::Arc};

use forge::{CheckState, CommitStatus, STATUS_NAME};
use jiff::Timestamp;
use reqwest::{Method, Request};
use rules::{reading::Side, settings::ForgeKind};
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use url::Url;

use super::{Switch, fault::Chooser, github, gitlab, history::File, oauth, pipelines::Pipeline};
use crate::{Site, Who, git::Repo};

pub struct World {
    pub site: Arc<Site>,
    pub git: Repo,
    pub changes: Vec<Change>,
    pub notes: Vec<Note>,
    /// Oldest first, with those that were replaced.
    pub checks: Vec<Check>,
    /// Oldest first.
    pub pipelines: Vec<Pipeline>,
    /// The first notes of the threads that are resolved.
    pub resolved: HashSet<u64>,
    pub is_protected: bool,
    pub switches: HashSet<Switch>,
    pub choose_fault: Chooser,
    pub repeated_merges: Vec<u64>,
    pub hooks: Vec<Url>,
    pub oauth: oauth::Grants,
    pub requests: Vec<String>,
    pub quick_actions: Vec<String>,
    /// All that GitHub was asked, answered and sent.
    pub transcript: Vec<Value>,
    last_note_id: u64,
    clock: i64,
    outbox: UnboundedSender<Request>,
}

#[derive(Clone)]
pub struct Change {
    pub number: u64,
    pub title: String,
    pub branch: String,
    pub target: String,
    pub head: String,
    /// Oldest first.
    pub earlier_heads: Vec<String>,
    /// The target's tip when the head or the target last changed.
    pub base: String,
    pub is_draft: bool,
    pub is_open: bool,
    pub merges: Vec<(String, Who)>,
    pub labels: Vec<String>,
    /// All by [`Who::Second`], oldest first.
    pub reviews: Vec<Reviewed>,
    pub created: Timestamp,
    pub updated: Timestamp,
}

#[derive(Clone)]
pub struct Reviewed {
    pub approves: bool,
    pub head: String,
    pub body: String,
}

#[derive(Clone)]
pub struct Note {
    pub id: u64,
    pub number: u64,
    pub author: Who,
    pub body: String,
    pub place: Option<(String, Side, u32)>,
    /// The first note of its thread, unless it is that itself.
    pub reply_to: Option<u64>,
    pub created: Timestamp,
    pub updated: Timestamp,
}

#[derive(Clone)]
pub struct Check {
    pub commit: String,
    pub name: String,
    pub status: CommitStatus,
    /// Without one, GitLab adds it to the commit's newest, or makes one.
    pub pipeline: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Opened,
    Pushed,
    Edited,
    Ready,
    Closed,
}

pub enum Event {
    Change(Change, Action),
    Note(Note),
    Check(Check),
    Queued { change: Change, commit: String },
}

impl World {
    pub fn new(site: Arc<Site>, outbox: UnboundedSender<Request>) -> Self {
        Self {
            site,
            git: Repo::new(),
            changes: Vec::new(),
            notes: Vec::new(),
            checks: Vec::new(),
            pipelines: Vec::new(),
            resolved: HashSet::new(),
            is_protected: false,
            switches: HashSet::new(),
            choose_fault: Box::new(|_| None),
            repeated_merges: Vec::new(),
            hooks: Vec::new(),
            oauth: oauth::Grants::default(),
            requests: Vec::new(),
            quick_actions: Vec::new(),
            transcript: Vec::new(),
            last_note_id: 0,
            clock: Timestamp::now().as_second(),
            outbox,
        }
    }

    pub fn is_on(&self, switch: Switch) -> bool {
        self.switches.contains(&switch)
    }

    /// Each call gives a later second.
    pub fn tick(&mut self) -> Timestamp {
        self.clock = Timestamp::now().as_second().max(self.clock + 1);
        Timestamp::from_second(self.clock).unwrap()
    }

    pub fn change(&self, number: u64) -> &Change {
        &self.changes[number as usize - 1]
    }

    pub fn find(&self, number: &str) -> Option<Change> {
        self.changes
            .iter()
            .find(|change| change.number.to_string() == number)
            .cloned()
    }

    pub fn files(&self, change: &Change) -> Vec<File> {
        self.git.files(&change.base, &change.head)
    }

    pub fn notes_on(&self, number: u64) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(move |note| note.number == number)
    }

    /// The latest of each name in each pipeline, newest first.
    pub fn checks_on(&self, commit: &str) -> impl Iterator<Item = &Check> {
        let mut names = HashSet::new();
        self.checks.iter().rev().filter(move |check| {
            check.commit == commit && names.insert((check.pipeline, &check.name))
        })
    }

    /// Every check that `commit` has had, newest first.
    pub fn history_of(&self, commit: &str) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .rev()
            .filter(move |check| check.commit == commit)
    }

    pub fn our_status(&self, commit: &str) -> Option<&CommitStatus> {
        self.checks_on(commit)
            .find(|check| check.name == STATUS_NAME)
            .map(|check| &check.status)
    }

    pub fn update(&mut self, number: u64, action: Action, by: Who, edit: impl FnOnce(&mut Change)) {
        let mut change = Change {
            updated: self.tick(),
            ..self.change(number).clone()
        };
        edit(&mut change);
        if change.is_open {
            let head = self.git.tip(&change.branch).unwrap();
            let before = std::mem::replace(&mut change.head, head);
            if !before.is_empty() && before != change.head {
                change.earlier_heads.push(before);
            }
            change.base = self.git.tip(&change.target).unwrap();
        }
        self.changes[number as usize - 1] = change.clone();
        self.announce(&Event::Change(change, action), by);
    }

    pub fn add_note(
        &mut self,
        number: u64,
        author: Who,
        body: &str,
        place: Option<(String, Side, u32)>,
    ) -> Note {
        self.last_note_id += 1;
        let id = self.last_note_id;
        let now = self.tick();
        let note = Note {
            id,
            number,
            author,
            body: body.to_owned(),
            place,
            reply_to: None,
            created: now,
            updated: now,
        };
        self.notes.push(note.clone());
        self.changes[number as usize - 1].updated = now;
        self.announce(&Event::Note(note.clone()), author);
        note
    }

    pub fn edit_note(&mut self, id: u64, by: Who, body: &str) -> Option<Note> {
        let now = self.tick();
        let note = self.notes.iter_mut().find(|note| note.id == id)?;
        (note.body, note.updated) = (body.to_owned(), now);
        let note = note.clone();
        self.changes[note.number as usize - 1].updated = now;
        self.announce(&Event::Note(note.clone()), by);
        Some(note)
    }

    pub fn resolve(&mut self, thread: u64, is_resolved: bool) {
        self.resolved.remove(&thread);
        self.resolved.extend(is_resolved.then_some(thread));
    }

    pub fn add_check(&mut self, mut check: Check, by: Who) {
        if self.site.settings.kind == ForgeKind::Gitlab && check.pipeline.is_none() {
            check.pipeline = Some(self.pipeline_for(&check.commit));
        }
        self.checks.push(check.clone());
        self.announce(&Event::Check(check), by);
    }

    /// The commit that merging would make, or what stands in the way.
    pub fn try_merge(&self, change: &Change, squash: bool) -> Result<String, &'static str> {
        let state = match self.site.settings.kind {
            ForgeKind::Gitlab => self
                .head_pipeline(change)
                .filter(|pipeline| pipeline.head == change.head)
                .map(|pipeline| self.state_of(pipeline)),
            _ => self.our_status(&change.head).map(|status| status.state),
        };
        let is_green = state == Some(CheckState::Success);
        match change {
            Change { is_open: false, .. } => Err("not_open"),
            Change { is_draft: true, .. } => Err("draft_status"),
            _ if self.is_protected && !is_green => Err("ci_must_pass"),
            _ => self
                .git
                .merge(&self.git.tip(&change.target).unwrap(), &change.head, squash)
                .ok_or("conflict"),
        }
    }

    pub fn merge(
        &mut self,
        change: &Change,
        by: Who,
        squash: bool,
    ) -> Result<String, &'static str> {
        self.repeated_merges
            .extend(change.merges.first().map(|_| change.number));
        let commit = self.try_merge(change, squash)?;
        self.git.run(&[
            "update-ref",
            &format!("refs/heads/{}", change.target),
            &commit,
        ]);
        self.update(change.number, Action::Closed, by, |change| {
            change.is_open = false;
            change.merges.push((change.head.clone(), by));
        });
        Ok(commit)
    }

    pub fn announce(&mut self, event: &Event, by: Who) {
        let delivery = match self.site.settings.kind {
            ForgeKind::Gitlab => gitlab::delivery(self, event, by),
            _ => Some(github::delivery(self, event, by)),
        };
        let Some((headers, body)) = delivery else {
            return;
        };
        for url in &self.hooks {
            let mut request = Request::new(Method::POST, url.clone());
            request
                .headers_mut()
                .insert("content-type", "application/json".parse().unwrap());
            for (name, value) in &headers {
                request.headers_mut().insert(*name, value.parse().unwrap());
            }
            *request.body_mut() = Some(body.clone().into());
            self.outbox.send(request).unwrap();
        }
    }
}

/// Headers, and a body.
pub type Delivery = (Vec<(&'static str, String)>, String);
