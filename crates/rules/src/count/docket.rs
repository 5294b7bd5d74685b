//! The findings that one part's debate is about.

use super::part::PartCount;
use crate::{
    Status,
    limits::FINDINGS_PER_REPLY,
    reading::{Answer, Reply},
    verdict::{Raiser, Ruling, Struck},
};

#[derive(Default)]
pub(super) struct Docket {
    pub rulings: Vec<Ruling>,
    /// Grounded, and not debated: beyond a reply's worst ten, or minor remarks of the audit.
    pub surplus: Vec<Ruling>,
    pub struck: Vec<Struck>,
}

impl PartCount<'_> {
    /// Every finding starts with the status that it keeps if no debate is held.
    pub(super) fn docket<'h>(&self, heard: impl Iterator<Item = &'h Answer>) -> Docket {
        let notebook = &self.case.notebook;
        let mut docket = Docket::default();
        for Answer { call, reply } in heard {
            let (source, inspection) = match reply {
                Reply::Ballot(ballot) => (Raiser::Seat(call.model.clone()), &ballot.inspection),
                Reply::Audit(audit) => (Raiser::Audit(call.model.clone()), audit),
                _ => continue,
            };
            for (rank, finding) in inspection.findings.iter().enumerate() {
                let is_serious = finding.severity.is_serious();
                let mut ruling = Ruling::new(
                    finding.clone(),
                    source.clone(),
                    Some(self.index),
                    Status::Dismissed,
                );
                ruling.finding.place.rebase(self.hunks);
                if rank >= FINDINGS_PER_REPLY || (source.raiser().is_none() && !is_serious) {
                    docket.surplus.push(ruling);
                    continue;
                }
                if is_serious || notebook.open_finding(finding.id).is_some() {
                    ruling.status = Status::Unresolved;
                }
                docket.rulings.push(ruling);
            }
            let struck = inspection.struck.iter().cloned();
            docket.struck.extend(struck.map(|finding| Struck {
                finding,
                source: source.clone(),
                part: self.index,
            }));
        }
        for open in notebook
            .open
            .iter()
            .filter(|open| open.part == Some(self.index))
        {
            // On the content that it was raised on, it has just come back with its ballot.
            if !docket
                .rulings
                .iter()
                .any(|ruling| ruling.finding.id == open.finding.id)
            {
                docket.rulings.push(Ruling::new(
                    open.finding.clone(),
                    Raiser::Notebook,
                    open.part,
                    Status::Unresolved,
                ));
            }
        }
        docket
            .rulings
            .sort_by(|a, b| a.reading_order().cmp(&b.reading_order()));
        docket
    }
}
