//! Checks a model's reply against the text that it was shown. A reply is unwrapped, and never
//! repaired or guessed at.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::{
    Ballot, Call, Citation, CitedLines, ClaimWords, Evidence, ExcerptRole, Exhibit, FailureCause,
    Finding, Flaw, Inspection, Lookup, Opinion, Patch, Place, Question, Reference, Reply, Shown,
    Stance, Strike, StruckFinding, claims,
    grounding::Grounded,
    wire::{
        AskReply, AuditReply, JudgeReply, Quoted, RaisedFinding, ReviewReply, StancesReply,
        SummaryReply,
    },
    wrapping,
};
use crate::{
    FindingId, Hasher,
    limits::{EVIDENCE_PER_FINDING, FINDINGS_KEPT_PER_REPLY, FINDINGS_PER_REPLY},
};

/// What `content` amounts to as an answer to `call`.
pub fn read(call: &Call, shown: &Shown, content: &str) -> Reply {
    read_with(call, shown, &Shown::default(), content)
}

/// The same for the last reply of a call in which the seat was `also` shown lookups or evidence.
pub fn read_with(call: &Call, shown: &Shown, also: &Shown, content: &str) -> Reply {
    let is_undecided = !Lookup::all_in(content).is_empty();
    let reader = ReplyReader {
        call,
        shown,
        also,
        is_undecided,
    };
    let content = &wrapping::unwrapped(content);
    let reply = match &call.question {
        Question::Review => parse(content).map(|reply: ReviewReply| {
            let inspection =
                reader.inspection(reply.path, reply.quote, reply.reason, reply.findings);
            Reply::Ballot(Ballot {
                inspection,
                vote: reply.vote,
                confidence: reply.confidence,
            })
        }),
        Question::Audit => parse(content).map(|reply: AuditReply| {
            Reply::Audit(reader.inspection(reply.path, reply.quote, reply.reason, reply.findings))
        }),
        Question::Stances { .. } if is_undecided => Ok(Reply::Stances(Vec::new())),
        Question::Stances { exhibits, .. } => {
            parse(content).map(|reply| Reply::Stances(reader.stances(reply, exhibits)))
        }
        Question::Judge { exhibit, .. } => parse(content).map(|reply: JudgeReply| {
            Reply::Opinion(Opinion {
                evidence: reader.evidence(exhibit, reply.path, reply.quote, reply.reason),
                word: reply.ruling,
            })
        }),
        Question::Summary { .. } => {
            parse(content).map(|reply: SummaryReply| Reply::Summary(reply.summary.into()))
        }
        Question::Ask { .. } => {
            parse(content).map(|reply: AskReply| Reply::Summary(reply.answer.into()))
        }
    };
    reply.unwrap_or_else(|error| {
        let problem = crate::one_line(&error.to_string(), 200);
        Reply::failed(
            FailureCause::Unreadable,
            format!("The reply is not the JSON that was asked for: {problem}"),
        )
    })
}

fn parse<T: DeserializeOwned>(content: &str) -> serde_json::Result<T> {
    // Serde would also fill a struct from a list of its values.
    if content.trim_start().starts_with('[') {
        return Err(serde::de::Error::custom(
            "expected an object, and found a list",
        ));
    }
    serde_json::from_str(content)
}

struct ReplyReader<'a> {
    call: &'a Call,
    shown: &'a Shown,
    also: &'a Shown,
    is_undecided: bool,
}

impl ReplyReader<'_> {
    fn find(&self, path: &str, quote: &str, line: u32, widest: ExcerptRole) -> Option<Grounded> {
        let citation = Citation { path, quote, line };
        [self.shown, self.also]
            .into_iter()
            .find_map(|shown| shown.ground(&citation, widest).ok())
    }

    fn reference(&self, Quoted { path, quote, line }: &Quoted) -> Option<Reference> {
        let Grounded { place, quote, .. } =
            self.find(path, quote, line.unwrap_or(0), ExcerptRole::Document)?;
        Some(Reference {
            line: place.line(),
            path: place.path,
            quote: quote.into(),
            mark: place.mark,
        })
    }

    /// What can be found of `offered`, less any that only repeats a line, and how much cannot.
    fn references(&self, mut offered: Vec<Quoted>, place: &Place) -> (Vec<Reference>, u32) {
        offered.retain(|quoted| !quoted.quote.trim().is_empty());
        offered.truncate(EVIDENCE_PER_FINDING);
        let found = offered
            .iter()
            .filter_map(|quoted| self.reference(quoted))
            .collect_vec();
        let invented = offered.len() - found.len();
        let new = found
            .into_iter()
            .filter(|found| (&found.path, found.line) != (&place.path, place.line()))
            .unique_by(|found| (found.path.clone(), found.line));
        (new.collect(), invented as u32)
    }

    /// Evidence for a stance or a ruling, which may rest on anything that the seat was shown.
    fn evidence(&self, exhibit: &Exhibit, path: String, quote: String, reason: String) -> Evidence {
        // It has no line of its own, and the finding's may be all punctuation.
        self.cite(
            path,
            quote,
            reason,
            exhibit.finding.place.line(),
            ExcerptRole::Document,
        )
    }

    /// `line` is tried only if the citation fails without it, so that one after the path has its
    /// turn.
    fn cite(
        &self,
        path: String,
        quote: String,
        reason: String,
        line: u32,
        widest: ExcerptRole,
    ) -> Evidence {
        let grounded = [0, line]
            .into_iter()
            .dedup()
            .find_map(|line| self.find(&path, &quote, line, widest));
        let is_grounded = grounded.is_some();
        let quote = grounded.map_or(quote, |grounded| grounded.quote);
        Evidence {
            path: path.into(),
            quote: quote.into(),
            reason: reason.into(),
            is_grounded,
        }
    }

    fn inspection(
        &self,
        path: String,
        quote: String,
        reason: String,
        mut raised: Vec<RaisedFinding>,
    ) -> Inspection {
        let alike = raised.iter().find(|finding| finding.quote == quote);
        let line = alike
            .and_then(|finding| u32::try_from(finding.line).ok())
            .unwrap_or_default();
        let evidence = self.cite(path, quote, reason, line, ExcerptRole::Read);
        let reason = evidence.reason.as_str();
        let flaw = if self.is_undecided {
            Some(Flaw::Undecided)
        } else if self.contradicts_facts(reason) {
            Some(Flaw::ContradictsFacts)
        } else if !evidence.is_grounded || claims::is_about_the_request(reason) {
            Some(Flaw::OffTopic)
        } else {
            None
        };
        raised.sort_by_key(|finding| Reverse(finding.severity));
        let (mut findings, mut struck, mut invented_evidence) = (Vec::new(), Vec::new(), 0);
        for (index, mut raised) in raised.into_iter().enumerate() {
            let is_debated = findings.len() < FINDINGS_PER_REPLY;
            let offered = raised
                .evidence
                .take()
                .filter(|_| is_debated)
                .unwrap_or_default();
            match self.ground(raised, index, is_debated) {
                Ok(finding) => {
                    let (evidence, invented) = self.references(offered, &finding.place);
                    invented_evidence += invented;
                    findings.push(Finding {
                        evidence,
                        ..finding
                    });
                }
                Err(finding) => struck.push(*finding),
            }
        }
        findings.truncate(FINDINGS_KEPT_PER_REPLY);
        struck.truncate(FINDINGS_KEPT_PER_REPLY);
        Inspection {
            evidence,
            flaw,
            findings,
            struck,
            invented_evidence,
        }
    }

    /// A plain rename or mode change really has no changed lines, and a seat may say so.
    fn contradicts_facts(&self, text: &str) -> bool {
        match claims::emptiness(text) {
            Some(claims::Emptiness::NoDiff) => true,
            Some(claims::Emptiness::NoChangedLines) => self.shown.has_changed_lines(),
            None => false,
        }
    }

    fn ground(
        &self,
        raised: RaisedFinding,
        index: usize,
        is_debated: bool,
    ) -> Result<Finding, Box<StruckFinding>> {
        let RaisedFinding {
            path,
            line,
            quote,
            claim,
            severity,
            fix,
            patch,
            ..
        } = raised;
        let line = u32::try_from(line).unwrap_or_default();
        let grounded = match self.contradicts_facts(&claim) {
            true => Err(Strike::ContradictsFacts),
            false => self.shown.ground(
                &Citation {
                    path: &path,
                    quote: &quote,
                    line,
                },
                ExcerptRole::Named,
            ),
        };
        let gist = if is_debated && grounded.is_ok() {
            ClaimWords::of(&claim)
        } else {
            ClaimWords::default()
        };
        let (id, claim) = (self.id(index, &claim), claim.into());
        match grounded {
            Ok(Grounded { place, quote, .. }) => Ok(Finding {
                id,
                patch: patch.and_then(|patch| {
                    Patch::check(&patch.old, &patch.new, &place, [self.shown, self.also])
                }),
                place,
                severity,
                quote: quote.into(),
                claim,
                fix: fix.into(),
                gist,
                evidence: Vec::new(),
            }),
            Err(cause) => Err(Box::new(StruckFinding {
                cause,
                severity,
                path: path.into(),
                line,
                quote: quote.into(),
                claim,
            })),
        }
    }

    /// The claim is included because another prompt version may put another finding at this index.
    fn id(&self, index: usize, claim: &str) -> FindingId {
        let mut hasher = Hasher::default();
        hasher
            .field(self.call.part.0.to_string())
            .field(&*self.call.model)
            .field(self.call.question.kind().to_string());
        FindingId(hasher.field(index.to_string()).field(claim).finish().tag())
    }

    fn stances(&self, reply: StancesReply, exhibits: &[Exhibit]) -> Vec<Stance> {
        let asked = || {
            exhibits
                .iter()
                .enumerate()
                .map(|(index, exhibit)| (Exhibit::label(index), exhibit))
        };
        let listed = || {
            asked()
                .map(|(label, exhibit)| (label, &exhibit.finding))
                .chain(Exhibit::neighbours_of(exhibits))
        };
        let stances = reply.stances.into_iter().filter_map(|taken| {
            let exhibit = labelled(asked(), &taken.id)?;
            let same_as = taken
                .same_as
                .and_then(|id| labelled(listed(), &id))
                .map(|finding| finding.id);
            let has_no_citation = taken.quote.trim().is_empty();
            let evidence = self.evidence(exhibit, taken.path, taken.quote, taken.reason);
            Some(Stance {
                finding: exhibit.finding.id,
                cited: self.lines_of(&evidence, exhibit),
                evidence,
                word: taken.stance,
                severity: taken.severity,
                fixable_here: taken.fixable_here,
                confidence: taken.confidence,
                patch_works: taken.patch_works == Some(true) && exhibit.finding.patch.is_some(),
                has_no_citation,
                same_as: same_as.filter(|id| *id != exhibit.finding.id),
            })
        });
        stances.collect()
    }

    /// Nothing for evidence from outside the change, such as a project document.
    fn lines_of(&self, evidence: &Evidence, exhibit: &Exhibit) -> Option<CitedLines> {
        if !evidence.is_grounded {
            return None;
        }
        let (path, quote) = (evidence.path.as_str(), evidence.quote.as_str());
        let citation = Citation {
            path,
            quote,
            line: exhibit.finding.place.line(),
        };
        let Grounded { place, lines, .. } = self.shown.ground(&citation, ExcerptRole::Read).ok()?;
        Some(CitedLines {
            place,
            count: lines,
        })
    }
}

fn labelled<T>(mut items: impl Iterator<Item = (String, T)>, id: &str) -> Option<T> {
    items
        .find(|(label, _)| label.eq_ignore_ascii_case(id.trim()))
        .map(|(_, item)| item)
}
