//! From positions to a finding's status.

use crate::{Fraction, Model, Position, Ruling, Severity, Source, Status, Voice, notebook::Notebook, settings::Rule};

/// The positions that count on one finding.
pub(super) struct Tally<'a> {
    voices: &'a [Voice],
    raiser: Option<&'a Model>,
}

fn is_majority(count: usize, of: usize) -> bool {
    count * 2 > of
}

impl<'a> Tally<'a> {
    pub fn of(ruling: &'a Ruling) -> Self {
        Self { voices: ruling.voices(), raiser: ruling.source.raiser() }
    }

    fn count(&self, test: impl Fn(Position) -> bool) -> usize {
        self.voices.iter().filter(|voice| test(voice.position)).count()
    }

    fn others(&self) -> impl Iterator<Item = &'a Voice> {
        self.voices.iter().filter(|voice| Some(&voice.model) != self.raiser)
    }

    fn serious_others(&self) -> impl Iterator<Item = &'a Model> {
        self.others().filter(|voice| voice.position.is_serious()).map(|voice| &voice.model)
    }

    pub fn serious(&self) -> usize {
        self.count(Position::is_serious)
    }

    fn against(&self) -> usize {
        self.count(|position| position == Position::Against)
    }

    fn minor(&self) -> usize {
        self.count(|position| position == Position::Minor)
    }

    pub fn is_cleared(&self) -> bool {
        is_majority(self.minor() + self.against(), self.voices.len())
    }

    pub fn is_contested(&self) -> bool {
        !self.is_cleared() && self.serious_others().next().is_some() && self.against() > 0
    }

    /// `finders` are the seats that raised a serious finding of the same group in round one.
    fn is_carried(&self, finders: &[&Model]) -> bool {
        let has_second_finder = self.serious_others().any(|model| finders.contains(&model));
        self.serious() >= 2
            && is_majority(self.serious(), self.voices.len())
            && (has_second_finder || is_majority(self.serious_others().count(), self.others().count()))
    }

    fn most_serious_voters(&self, test: impl Fn(Position) -> bool) -> bool {
        is_majority(self.count(test), self.serious())
    }

    fn confidence(&self) -> Option<Fraction> {
        Fraction::mean(self.voices.iter().filter_map(|voice| match voice.position {
            Position::Serious { confidence, .. } => Some(confidence),
            _ => None,
        }))
    }
}

pub(super) fn rule_on_all(rulings: &mut [Ruling], rule: &Rule, notebook: &Notebook) {
    let decided: Vec<_> = rulings
        .iter()
        .map(|ruling| {
            let group: Vec<_> = rulings.iter().filter(|other| other.group == ruling.group).collect();
            let status = status(ruling, &group, rule);
            let is_open_matter = group.iter().any(|other| other.source == Source::Notebook);
            let advisory = (status.is_open() && !is_open_matter).then(|| as_advisory(ruling, notebook)).flatten();
            advisory.map_or((status, ruling.finding.severity), |severity| (Status::Advisory, severity))
        })
        .collect();
    for (ruling, (status, severity)) in rulings.iter_mut().zip(decided) {
        (ruling.status, ruling.finding.severity) = (status, severity);
    }
}

fn finders<'a>(group: impl Iterator<Item = &'a Ruling>) -> Vec<&'a Model> {
    group.filter(|other| other.finding.severity.is_serious()).filter_map(|other| other.source.raiser()).collect()
}

/// True if the voters carried the finding and false if they cleared it, whatever its status then became.
pub(crate) fn peers_on<'a>(ruling: &Ruling, among: impl IntoIterator<Item = &'a Ruling>) -> Option<bool> {
    let (tally, group) = (Tally::of(ruling), among.into_iter().filter(|other| other.group == ruling.group));
    if tally.is_carried(&finders(group)) { Some(true) } else { tally.is_cleared().then_some(false) }
}

fn status(ruling: &Ruling, group: &[&Ruling], rule: &Rule) -> Status {
    let tally = Tally::of(ruling);
    let confirmed = tally.serious() + tally.minor();

    if tally.is_carried(&finders(group.iter().copied())) {
        if tally.confidence() < Some(rule.consensus_confidence) {
            Status::Unresolved
        } else if tally.most_serious_voters(|p| matches!(p, Position::Serious { fixable_here: false, .. })) {
            Status::Coordination
        } else {
            Status::Blocking
        }
    } else if !tally.is_cleared() && (ruling.finding.severity.is_serious() || tally.serious() > 0) {
        Status::Unresolved
    } else if ruling.source == Source::Notebook {
        Status::Fixed
    } else if confirmed >= 2 && confirmed > tally.against() {
        Status::Suggestion
    } else {
        Status::Dismissed
    }
}

/// The severity that a late objection has as an advisory, unless it may reopen the code.
fn as_advisory(ruling: &Ruling, notebook: &Notebook) -> Option<Severity> {
    let finding = &ruling.finding;
    if !notebook.is_untouched(&finding.place) {
        return None;
    }
    if let Some(settled) = notebook.settled.iter().find(|settled| settled.finding.resembles(finding)) {
        return Some(settled.finding.severity);
    }
    let tally = Tally::of(ruling);
    // If an outage silenced every voter, the raiser's word is all there is, and silence must not soften it.
    let is_critical = match tally.serious() {
        0 => finding.severity == Severity::Critical,
        _ => tally.most_serious_voters(|p| matches!(p, Position::Serious { severity: Severity::Critical, .. })),
    };
    (!is_critical).then_some(finding.severity)
}
