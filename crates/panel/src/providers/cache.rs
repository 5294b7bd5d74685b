//! Which parts of a prompt are marked for a provider's cache.
//!
//! A write to the cache costs a quarter more, and only a later call with the same schema can read it. So only a
//! prefix that will be sent again is marked.

use rules::{reading::CallKind, settings::Seat};
use serde_json::{Value, json};

use crate::Request;

/// The pack and the question as one message, and then any turns of lookups. `mark` marks one block of text.
pub(super) fn marked_messages(seat: &Seat, request: &Request, mark: fn(&mut Value)) -> Vec<Value> {
    let text = |text: &str| json!({"type": "text", "text": text});
    let mut pack = text(request.prompt.pack.as_str());
    // With no lookups, each round of a debate has the same pack.
    if matches!(request.kind, CallKind::Debate | CallKind::Rebuttal)
        && !request.prompt.offers_lookups
    {
        mark(&mut pack);
    }
    let asked = json!({"role": "user", "content": [pack, text(&request.question(seat))]});
    let later = request
        .later_messages()
        .map(|(role, words)| json!({"role": role, "content": [text(words)]}));
    let mut messages = Vec::from_iter([asked].into_iter().chain(later));

    let mut asking = messages
        .iter_mut()
        .rev()
        .step_by(2)
        .filter_map(|message| message["content"].as_array_mut()?.last_mut());
    if let Some(latest) = asking.next().filter(|_| request.prompt.may_go_on) {
        mark(latest);
    }
    // The mark of the turn before is kept, since a request with no mark reads nothing from the cache.
    asking.take(1).for_each(mark);
    messages
}
