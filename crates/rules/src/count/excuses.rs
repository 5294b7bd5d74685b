//! A person's ruling stands: the defect that they excused is excused in any words.

use crate::{
    Status,
    notebook::{ExcusedFinding, Notebook},
    verdict::Ruling,
};

/// Gives the status `excused` to each ruling that is of a defect which a person let through.
pub(super) fn excuse(rulings: &mut [Ruling], notebook: &Notebook) {
    // One that a debate has left open was not the one that the person ruled on, however alike they are.
    let is_left_open = |ruling: &Ruling| {
        let open = notebook.open_finding(ruling.finding.id);
        open.is_some_and(|open| open.record.has_blocked || open.changes.is_some())
    };
    for ruling in rulings {
        if ruling.status > Status::Suggestion || is_left_open(ruling) {
            continue;
        }
        if let Some(excused) = notebook
            .excused
            .iter()
            .find(|excused| is_wording_of(ruling, excused))
        {
            ruling.status = Status::Excused;
            ruling.excuse = Some(excused.excuse.clone());
        }
    }
}

fn is_wording_of(ruling: &Ruling, excused: &ExcusedFinding) -> bool {
    let (new, old) = (&ruling.finding, &excused.finding);
    let is_linked = ruling.same_as.contains(&old.id) && new.place.is_within_reach(&old.place);
    // The very finding that was ruled on comes back with its ballot, on any code that it was raised on.
    new.id == old.id || (excused.stands && (is_linked || new.resembles(old)))
}
