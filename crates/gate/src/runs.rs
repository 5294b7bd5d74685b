//! Reading runs: one report, the whole story of one, or a page of many.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use ledger::{
    CallRecord, Entry, Phase, Reader, RunFilter, RunRow, Texts,
    event::{Answered, Drilled, Labelled, LookupTurn},
};
use rules::{
    CommitId, RunId, Text,
    change::diff::Diff,
    count::{Case, Step, advance},
    notebook::Defect,
    people::{Appeal, Decided, Role},
    reading::{Answer, Call, CallKey},
    report::{Report, RunState},
    scoreboard::TrialFinding,
    settings::{Model, Policy},
    verdict::Outcome,
};
use serde_json::json;

use crate::{Access, Actor, Eligibility, Error, Result, stored, system::blocking};

const REVISIONS_SHOWN: u32 = 20;
const MOST_PUSHES: u32 = 1_000;

/// All that the Run page shows.
pub struct RunDetail {
    pub row: RunRow,
    pub report: Report,
    pub description: Text,
    /// Absent once it has expired or been purged.
    pub diff: Option<Diff>,
    pub policy: Policy,
    pub settings_version: Option<i64>,
    pub case: Option<Case>,
    pub outcome: Option<Outcome>,
    /// With those inherited from earlier runs of the same content.
    pub calls: Vec<Entry<CallRecord>>,
    /// The commit that the seats could read.
    pub source_commit: Option<CommitId>,
    /// Those of these calls. None until the run is over, as with its replies.
    pub turns: Vec<LookupTurn>,
    /// The change's latest runs, oldest first.
    pub revisions: Vec<RevisionSummary>,
    pub appeal: Option<Entry<Appeal>>,
    pub decision: Option<Entry<Decided>>,
    pub eligibility: Eligibility,
    /// When a server will submit this held run again by itself, if it will.
    pub next_try: Option<Timestamp>,
    /// It is a pull request's, in a repository that is no longer watched under that name.
    pub is_unwatched: bool,
    /// The latest of `labels`.
    pub label: Option<Entry<Labelled>>,
    /// Those of its content, oldest first.
    pub labels: Vec<Entry<Labelled>>,
    /// Each with its claim.
    pub trial_findings: Vec<(TrialFinding, Text)>,
    /// It was drawn at random for a person to label.
    pub is_spot_check: bool,
    /// Absent for a change that has had one run.
    pub timeline: Option<Timeline>,
    pub drills: Vec<Entry<Drilled>>,
    /// Present until the run is over.
    pub activity: Option<Activity>,
}

/// How far an unfinished run has come. The answers are without their words.
pub struct Activity {
    pub state: RunState,
    pub seats: Vec<Model>,
    pub answered: Vec<Answer>,
    pub awaited: Vec<CallKey>,
}

pub struct RevisionSummary {
    pub row: RunRow,
    pub outcome: Option<Outcome>,
}

pub struct Timeline {
    /// Oldest first.
    pub pushes: Vec<RunRow>,
    /// There were more before those.
    pub is_cut: bool,
    /// As they stand after the latest verdict.
    pub defects: Vec<Defect>,
}

impl Timeline {
    async fn of(
        view: &mut Reader,
        row: &RunRow,
        latest: &[RevisionSummary],
    ) -> Result<Option<Self>> {
        if latest.len() < 2 {
            return Ok(None);
        }
        let mut pushes = view.revisions(row, MOST_PUSHES + 1).await?;
        let is_cut = pushes.len() > MOST_PUSHES as usize;
        pushes.truncate(MOST_PUSHES as usize);
        let mut defects = Vec::new();
        if let Some(last) = pushes.iter().find(|push| push.verdict.is_some())
            && let Some(page) = view.notebook_page(last.id).await?
        {
            let outcomes = latest
                .iter()
                .filter_map(|revision| Some((revision.row.id, revision.outcome.as_ref()?)));
            let decided = view.decision(last).await?.map(|entry| entry.body);
            defects = page.defects(&outcomes.collect_vec(), decided.as_ref());
        }
        pushes.reverse();
        Ok(Some(Self {
            pushes,
            is_cut,
            defects,
        }))
    }
}

pub struct RunList {
    pub runs: Vec<RunRow>,
    /// The cursor for the page after this one.
    pub next: Option<RunId>,
}

/// What the history can be filtered by.
pub struct Facets {
    pub repos: Vec<String>,
    pub models: Vec<String>,
}

async fn activity(view: &mut Reader, row: &RunRow, phase: &Phase) -> Result<Option<Activity>> {
    if row.is_finished() {
        return Ok(None);
    }
    let policy = view.policy(row.policy).await?;
    let seats = policy.seats.iter().map(|seat| seat.model.clone());
    let (mut answered, mut awaited) = (Vec::new(), Vec::new());
    if let Phase::Running(started) = phase {
        answered = view.transcript(row.id, started, Texts::Omit).await?;
        let transcript = answered.iter().cloned().collect();
        if let Step::Need(calls) = advance(&started.case, &policy, &transcript) {
            awaited = calls.iter().map(Call::key).collect();
        }
    }
    Ok(Some(Activity {
        state: row.state,
        seats: seats.unique().collect(),
        answered,
        awaited,
    }))
}

pub struct Runs {
    access: Arc<Access>,
}

impl Runs {
    pub(crate) fn new(access: Arc<Access>) -> Self {
        Self { access }
    }

    pub async fn activity(&self, actor: &Actor, run: RunId) -> Result<Option<Activity>> {
        let (mut view, row) = self.access.read_run(actor, run).await?;
        let phase = view.phase(&row).await?;
        activity(&mut view, &row, &phase).await
    }

    pub async fn report(&self, actor: &Actor, run: RunId) -> Result<Report> {
        let (mut view, row) = self.access.read_run(actor, run).await?;
        stored::report(&mut view, &row).await
    }

    pub async fn history(&self, actor: &Actor, filter: &RunFilter, limit: u32) -> Result<RunList> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let filter = RunFilter {
            repo: view
                .narrow_to(filter.repo.as_deref())
                .await?
                .map(str::to_owned),
            ..filter.clone()
        };
        let mut runs = view.runs(&filter, limit + 1).await?;
        let has_more = runs.len() > limit as usize;
        runs.truncate(limit as usize);
        Ok(RunList {
            next: runs.last().filter(|_| has_more).map(|row| row.id),
            runs,
        })
    }

    pub async fn facets(&self, actor: &Actor) -> Result<Facets> {
        let mut view = self.access.read(actor, Role::Service).await?;
        Ok(Facets {
            repos: view.repos().await?,
            models: view.models().await?,
        })
    }

    pub async fn authors(&self, actor: &Actor) -> Result<Vec<String>> {
        Ok(self
            .access
            .read(actor, Role::Service)
            .await?
            .authors()
            .await?)
    }

    /// The paths that the latest runs changed, in `repo` or anywhere.
    pub async fn recent_paths(&self, actor: &Actor, repo: Option<&str>) -> Result<Vec<String>> {
        let mut view = self.access.read(actor, Role::Service).await?;
        let filter = RunFilter {
            repo: view.narrow_to(repo).await?.map(str::to_owned),
            ..RunFilter::default()
        };
        let runs = view
            .runs(&filter, 300)
            .await?
            .iter()
            .map(|run| run.id)
            .collect_vec();
        Ok(view.paths_in(&runs, 5_000).await?)
    }

    pub async fn detail(&self, actor: &Actor, run: RunId) -> Result<RunDetail> {
        let (mut view, row) = self.access.read_run(actor, run).await?;
        let opened = view.opened(run, Texts::Load).await?;
        let phase = view.phase(&row).await?;
        let mut revisions = Vec::new();
        for row in view
            .revisions(&row, REVISIONS_SHOWN)
            .await?
            .into_iter()
            .rev()
        {
            let outcome = view
                .concluded(row.id, Texts::Load)
                .await?
                .map(|entry| entry.body.outcome);
            revisions.push(RevisionSummary { row, outcome });
        }
        let calls = match phase.started() {
            Some(started) => view.calls(run, started).await?,
            None => Vec::new(),
        };
        let mut turns = Vec::new();
        if row.is_finished() && opened.source.is_some() {
            let earlier = view
                .lookup_turns(run)
                .await?
                .into_iter()
                .filter(|entry| entry.run <= Some(run));
            turns.extend(earlier.map(|entry| entry.body));
        }
        let labels = view.labels(&row).await?;
        let mut trial_findings = Vec::new();
        if let Phase::Done { concluded, .. } = &phase {
            for trial in view
                .card(run)
                .await?
                .trial_findings(&concluded.body.outcome)
            {
                let claim = view.text(trial.words).await?;
                trial_findings.push((trial, claim));
            }
        }
        Ok(RunDetail {
            report: stored::report_in(&mut view, &row, &phase).await?,
            description: opened.background.description,
            diff: blocking(move || opened.diff.parse().ok()).await?,
            policy: view.policy(row.policy).await?,
            settings_version: opened.settings_version,
            calls,
            turns,
            source_commit: opened.source.map(|origin| origin.commit),
            case: phase.case().cloned(),
            timeline: Timeline::of(&mut view, &row, &revisions).await?,
            revisions,
            label: labels.last().cloned(),
            labels,
            trial_findings,
            is_spot_check: view.is_spot_check(&row).await?,
            drills: view.drills(run).await?,
            appeal: view.appeal(&row).await?,
            decision: view.decision(&row).await?,
            eligibility: Eligibility::of(&mut view, actor, &row).await?,
            next_try: view.next_try(&row).await?,
            is_unwatched: row.pull.is_some()
                && stored::settings_in(&mut view)
                    .await?
                    .hosted(&row.subject.repo)
                    .is_none(),
            activity: activity(&mut view, &row, &phase).await?,
            outcome: match phase {
                Phase::Done { concluded, .. } => Some(concluded.body.outcome),
                _ => None,
            },
            row,
        })
    }

    /// The report and every entry of the run, with prompts and raw replies.
    pub async fn artifact(&self, actor: &Actor, run: RunId) -> Result<serde_json::Value> {
        let (mut view, row) = self.access.read_run(actor, run).await?;
        let report = stored::report(&mut view, &row).await?;
        let describe = |entry: Entry<_>| json!({"seq": entry.seq, "at": entry.at, "hash": entry.hash, "event": entry.body});
        let entries = view
            .record_of(run)
            .await?
            .into_iter()
            .map(describe)
            .collect_vec();
        Ok(json!({"version": ledger::event::VERSION, "report": report, "entries": entries}))
    }

    /// One call, with the prompt as it was sent and every attempt.
    pub async fn call(&self, actor: &Actor, run: RunId, seq: i64) -> Result<Entry<Answered>> {
        let (mut view, row) = self.access.read_run(actor, run).await?;
        // An author who could read ballots early could cancel a run that was going badly.
        if !row.is_finished() {
            return Err(Error::conflict(
                "A run's replies can be read once it is over.",
            ));
        }
        view.call(run, seq)
            .await?
            .ok_or_else(|| Error::NotFound(format!("call {seq} in run {run}")))
    }
}
