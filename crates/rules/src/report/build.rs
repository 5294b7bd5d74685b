//! Fills a report from the count's own data.

use itertools::Itertools;

use super::*;
use crate::{
    Text,
    change::{ChangedFile, LeftOut, Subject, diff::Opaque},
    count::{Case, hold_cause},
    people::Decided,
    pull::{Ending, PullRevision},
    reading::{PlacedPatch, Reference},
    verdict::{Outcome, Position, Raiser, Ruling, Standing, Struck, Voice},
};

impl Report {
    /// A run that has no verdict yet.
    pub fn pending(
        id: RunId,
        state: RunState,
        subject: &Subject,
        title: &str,
        files: &[ChangedFile],
    ) -> Self {
        Self {
            id,
            state,
            repo: subject.repo.to_string(),
            change_key: subject.change.to_string(),
            title: title.to_owned(),
            verdict: None,
            hold_reasons: Vec::new(),
            holds: Vec::new(),
            hold_cause: None,
            failure: None,
            reused: false,
            approved: false,
            appealed: false,
            decision: None,
            lasting_approval: None,
            stuck: false,
            guarded_paths: Vec::new(),
            is_backtest: false,
            change: change(files),
            ballots: Vec::new(),
            findings: Vec::new(),
            audit: AuditState::NotRun,
            summary: None,
            usage: Usage::default(),
            chain_head: None,
            pull: None,
        }
    }

    /// `rulings` are those that people made on single defects of this content, oldest first.
    pub fn concluded(
        mut self,
        case: &Case,
        outcome: &Outcome,
        decided: Option<&Decided>,
        rulings: &[Decided],
    ) -> Self {
        self.guarded_paths = outcome.guarded_paths.clone();
        self.change.absent_files = case
            .parts
            .iter()
            .map(|part| part.absent_files)
            .max()
            .unwrap_or(0);
        self.state = RunState::Done;
        self.verdict = Some(outcome.verdict.kind());
        self.hold_cause = hold_cause(case, outcome);
        self.stuck = outcome.stuck;
        self.lasting_approval = case.approval.clone();
        self.change.parts = case.parts.len();
        self.change.shortened = case
            .parts
            .iter()
            .flat_map(|part| &part.shortened)
            .unique()
            .cloned()
            .collect();
        for hold in outcome.verdict.holds() {
            let seats = hold.seats.iter().map(ToString::to_string).collect();
            self.hold_reasons.push(hold.reason);
            self.holds.push(HoldReport {
                reason: hold.reason,
                seats,
                paths: hold.paths.clone(),
                hosts: hold.hosts.clone(),
                source_problem: hold.source_problem.as_ref().map(ToString::to_string),
                crashed: hold.reason == HoldReason::Incomplete && case.has_crashed(),
            });
        }
        for (index, part) in outcome.parts.iter().enumerate() {
            self.ballots.extend(part.ballots.iter().map(|ballot| {
                BallotReport {
                    model: ballot.model.to_string(),
                    part: index + 1,
                    vote: ballot
                        .cast
                        .as_ref()
                        .map(|cast| cast.vote)
                        .filter(|_| ballot.standing.non_vote().is_none()),
                    non_vote: ballot.standing.non_vote(),
                    confidence: ballot.cast.as_ref().map(|cast| cast.confidence.into()),
                    overruled: ballot.standing == Standing::Overruled,
                    reason: ballot.reason.to_string(),
                }
            }));
        }
        let audits = outcome.parts.iter().filter_map(|part| part.audit.as_ref());
        let audits = audits.map(|audit| {
            audit
                .fault
                .map_or(AuditState::Completed, |_| AuditState::Unavailable)
        });
        self.audit = audits.max().unwrap_or(AuditState::NotRun);

        let groups = outcome
            .rulings
            .iter()
            .map(|ruling| ruling.group)
            .max()
            .unwrap_or(0);
        let said = rulings.iter().chain(decided).collect_vec();
        self.findings = (0..outcome.rulings.len())
            .map(|index| ruled(index, &outcome.rulings, &said))
            .collect();
        for (finding, group) in outcome.struck.iter().zip(groups + 1..) {
            self.findings
                .push(struck(self.findings.len(), group, finding));
        }

        self.summary = outcome.summary.as_ref().map(|s| SummaryReport {
            model: s.model.to_string(),
            text: s.text.to_string(),
        });
        self.approved = decided.is_some_and(|decided| decided.decision.grants());
        self.decision = decided.map(|d| DecisionReport {
            decision: d.decision,
            by: d.by.clone(),
            reason: d.reason.to_string(),
        });
        self
    }
}

fn change(files: &[ChangedFile]) -> ChangeReport {
    let patched = || files.iter().filter(|file| file.has_patch);
    let unread = files.iter().filter_map(|file| {
        Some(UnreadReport {
            path: file.path.clone(),
            cause: unread_cause(file)?,
        })
    });
    ChangeReport {
        files: patched().count(),
        added: patched().map(|file| file.added).sum(),
        removed: patched().map(|file| file.removed).sum(),
        paths: patched().map(|file| file.path.clone()).collect(),
        unread: unread.collect(),
        ..ChangeReport::default()
    }
}

fn unread_cause(file: &ChangedFile) -> Option<UnreadCause> {
    if file.skipped {
        return Some(UnreadCause::Skipped);
    }
    if let Some(left_out) = file.left_out {
        return Some(match left_out {
            LeftOut::Private => UnreadCause::Private,
            LeftOut::TooLarge => UnreadCause::TooLarge,
            LeftOut::FromSkipped => UnreadCause::Withheld,
        });
    }
    Some(match file.opaque? {
        Opaque::Binary => UnreadCause::Binary,
        Opaque::Withheld => UnreadCause::Withheld,
        Opaque::LfsPointer => UnreadCause::LfsPointer,
        Opaque::Submodule => UnreadCause::Submodule,
        Opaque::TooLarge => UnreadCause::TooLarge,
        Opaque::Crashed => UnreadCause::Crashed,
    })
}

/// The one patch of the defect whose first finding is at `index`.
fn patch_of_defect(index: usize, rulings: &[Ruling]) -> Option<PlacedPatch> {
    let is_of_its_group = |ruling: &&Ruling| ruling.group == rulings[index].group;
    if rulings[..index]
        .iter()
        .any(|earlier| is_of_its_group(&earlier))
    {
        return None;
    }
    let mut wordings = rulings[index..].iter().filter(is_of_its_group);
    wordings.find_map(|ruling| ruling.backed_patch()?.at(&ruling.finding.place))
}

/// What a person has said of the finding: on this content, or else on an earlier one.
fn word_on(ruling: &Ruling, said: &[&Decided]) -> Option<DecisionReport> {
    let report = |decision, by: &str, reason: &Text| DecisionReport {
        decision,
        by: by.to_owned(),
        reason: reason.to_string(),
    };
    let here = said
        .iter()
        .rev()
        .find_map(|said| Some(report(said.on(ruling.finding.id)?, &said.by, &said.reason)));
    here.or_else(|| {
        ruling
            .excuse
            .as_ref()
            .map(|excuse| report(excuse.decision, &excuse.by, &excuse.reason))
    })
}

fn ruled(index: usize, rulings: &[Ruling], said: &[&Decided]) -> FindingReport {
    let ruling = &rulings[index];
    let finding = &ruling.finding;
    let ruled = word_on(ruling, said);
    let earlier = if ruling.status.is_published() {
        &rulings[..index]
    } else {
        &[]
    };
    FindingReport {
        id: finding_label(index),
        group: format!("G{}", ruling.group),
        model: ruling.source.model().map(ToString::to_string),
        path: finding.place.path.clone(),
        line: finding.place.line(),
        side: finding.place.side(),
        quote: finding.quote.to_string(),
        evidence: finding.evidence.iter().map(evidence).collect(),
        claim: finding.claim.to_string(),
        fix: finding.fix.get().unwrap_or_default().to_owned(),
        severity: finding.severity,
        panel_severity: Some(ruling.panel_severity()),
        same_as: earlier
            .iter()
            .position(|other| ruling.repeats(other))
            .map(finding_label),
        status: ruling.status,
        struck: None,
        judge: ruling.judgement.as_ref().map(|judgement| judgement.outcome),
        carried_over: ruling.source == Raiser::Notebook,
        from_audit: matches!(ruling.source, Raiser::Audit(_)),
        positions: Positions::of(ruling.voices()),
        reasons: ruling.voices().iter().filter_map(reason).collect(),
        decision: ruled.as_ref().map(|ruled| ruled.decision),
        ruled,
        patch: patch_of_defect(index, rulings),
        is_removed: ruling.status == Status::Fixed && ruling.part.is_none(),
    }
}

fn reason(voice: &Voice) -> Option<ReasonReport> {
    let stance = voice
        .stance
        .as_ref()
        .filter(|_| voice.position != Position::Silent)?;
    Some(ReasonReport {
        model: voice.model.to_string(),
        is_for: voice.position.is_serious(),
        reason: stance.evidence.reason.to_string(),
    })
}

fn evidence(reference: &Reference) -> EvidenceReport {
    EvidenceReport {
        path: reference.path.clone(),
        line: reference.line,
        quote: reference.quote.to_string(),
    }
}

fn struck(
    index: usize,
    group: usize,
    Struck {
        finding, source, ..
    }: &Struck,
) -> FindingReport {
    FindingReport {
        id: finding_label(index),
        reasons: Vec::new(),
        group: format!("G{group}"),
        model: source.model().map(ToString::to_string),
        path: finding.path.to_string(),
        line: finding.line,
        side: Side::New,
        quote: finding.quote.to_string(),
        claim: finding.claim.to_string(),
        fix: String::new(),
        evidence: Vec::new(),
        severity: finding.severity,
        panel_severity: None,
        same_as: None,
        status: Status::Struck,
        struck: Some(finding.cause),
        judge: None,
        carried_over: false,
        from_audit: matches!(source, Raiser::Audit(_)),
        positions: Positions::default(),
        decision: None,
        ruled: None,
        patch: None,
        is_removed: false,
    }
}

impl PullReport {
    pub fn new(pull: &PullRevision, ending: Option<Ending>) -> Self {
        let (ending, merged_by) = match ending {
            None => (None, None),
            Some(Ending::Closed) => (Some(PullEnding::Closed), None),
            Some(Ending::Merged { by }) => (Some(PullEnding::Merged), by),
            Some(Ending::Bypassed { by }) => (Some(PullEnding::Bypassed), by),
        };
        Self {
            number: pull.number,
            url: pull.url.clone(),
            head: pull.head.to_string(),
            target: pull.target.clone(),
            ending,
            merged_by,
            waits_for: None,
            let_in_by: None,
        }
    }
}

impl Positions {
    pub fn of(voices: &[Voice]) -> Self {
        let mut positions = Self::default();
        for voice in voices {
            *match voice.position {
                Position::Serious { .. } => &mut positions.serious,
                Position::Minor => &mut positions.minor,
                Position::Against => &mut positions.against,
                Position::Silent => &mut positions.silent,
            } += 1;
        }
        positions
    }
}
