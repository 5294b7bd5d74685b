//! One call from its question to its answer: the evidence that it shows, and its turns of lookups.
//!
//! Invariant: a seat may cite exactly what was sent to it, and what is sent fits its context.

use askama::Template;
use itertools::Itertools;
use rules::{
    change::Passage,
    limits::LOOKUPS_PER_TURN,
    reading::{
        self, Call, Excerpt, ExcerptRole, Exhibit, Looked, Lookup, Reference, Reply, Row, Shown,
        Turn,
    },
    settings::Seat,
};
use serde_json::json;

use crate::{
    Request,
    fence::Fenced,
    pack::{
        PackedPart,
        passages::{self, cost_of},
        sendable,
    },
    scrub::scrub,
    tokens::{self, Room},
};

/// The least that is worth a turn: the wording, a short reply and some thirty lines.
const LEAST_TURN: usize = 1_200;
/// However large the context, every token is paid for again in each later turn.
const MOST_ANSWERS: usize = 24_000;
const MOST_EVIDENCE: usize = 6_000;
/// The words and the fence around a message's code.
const FRAME: usize = 130;
const LOOKUP_FRAME: usize = 50;

#[derive(Template)]
enum TurnWording {
    #[template(path = "lookups.txt")]
    Lookups { turns: u32 },
    #[template(path = "answers.txt")]
    Answers { answers: Fenced, turns: u32 },
    #[template(path = "evidence.txt")]
    Evidence { code: Fenced },
}

pub struct Conversation<'a> {
    request: Request,
    part: &'a PackedPart,
    seat: &'a Seat,
    /// What the seat has been shown beyond the pack.
    also: Shown,
    turns_left: u32,
}

impl<'a> Conversation<'a> {
    pub fn new(request: Request, part: &'a PackedPart, seat: &'a Seat) -> Self {
        Self {
            request,
            part,
            seat,
            also: Shown::default(),
            turns_left: 0,
        }
    }

    /// What is to be sent next.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Whether lookups in the next reply would be answered.
    pub fn may_look(&self) -> bool {
        self.turns_left > 0
    }

    /// What `content` amounts to as the call's last reply.
    pub fn read(&self, call: &Call, content: &str) -> Reply {
        reading::read_with(call, &self.part.shown, &self.also, content)
    }

    /// Leaves out of a debate's pack what the seat can look up: all but the guidance, the diff, and
    /// the code around the hunks of the files that the findings are in.
    pub fn narrow_to(&mut self, exhibits: &[Exhibit]) {
        let has_a_finding = |path: &str| {
            exhibits
                .iter()
                .any(|exhibit| exhibit.finding.place.path == path)
        };
        self.request.prompt.pack = self.part.lean.around(has_a_finding);
    }

    /// Whether the context has room for a turn of lookups, once evidence has taken its share.
    pub fn has_room_to_look(&self) -> bool {
        self.free() >= MOST_EVIDENCE + 2 * LEAST_TURN
    }

    /// Each reference comes with the code around it, if that is known. `looked_up` is what this seat
    /// asked for when it cast its ballot.
    pub fn show_evidence(
        &mut self,
        evidence: Vec<(Reference, Option<Passage>)>,
        looked_up: Vec<Passage>,
    ) {
        let mut room = self.free().saturating_sub(FRAME).min(MOST_EVIDENCE);
        let mut around = Vec::new();
        for (reference, passage) in evidence {
            match passage.filter(|passage| cost_of(passage) <= room) {
                Some(passage) => {
                    room -= cost_of(&passage);
                    around.push(passage);
                }
                // Its quote is in the finding itself.
                None => self.also.excerpts.extend(passages::excerpts(&[Passage {
                    path: reference.path,
                    first: reference.line,
                    text: reference.quote,
                }])),
            }
        }
        for passage in looked_up {
            if let Some(left) = room.checked_sub(cost_of(&passage)) {
                room = left;
                around.push(passage);
            }
        }
        if !around.is_empty() {
            let code = Fenced(self.show(&around));
            let question = &mut self.request.prompt.question;
            *question = format!("{}\n\n{question}", TurnWording::Evidence { code }).into();
        }
    }

    /// Does nothing if the context has no room for a turn.
    pub fn offer_lookups(&mut self, turns: u32) {
        let offer = TurnWording::Lookups { turns }.to_string();
        if turns > 0
            && self.request.kind.has_lookups()
            && self.free() >= tokens::at_most(&offer) + LEAST_TURN
        {
            let prompt = &mut self.request.prompt;
            prompt.question = format!("{}\n\n{offer}", prompt.question).into();
            prompt.offers_lookups = true;
            self.turns_left = turns;
            self.request.prompt.may_go_on = true;
        }
    }

    /// Adds the `reply` that asked for lookups, and their answers, which are cut to what fits.
    pub fn answer(&mut self, reply: &str, looked: &mut [Looked], can_afford_more: bool) {
        let free = self.free().saturating_sub(FRAME);
        let echo = echo(reply, looked, free / 4);
        let room = free.saturating_sub(tokens::at_most(&echo));
        share_out(looked, room.min(MOST_ANSWERS));

        let mut answers = Vec::new();
        for (number, looked) in (1..).zip(&*looked) {
            answers.push(self.describe(number, looked));
        }
        if Lookup::all_in(reply).len() > looked.len() {
            answers.push(format!(
                "Only the first {LOOKUPS_PER_TURN} lookups of a turn are answered."
            ));
        }
        let answers = answers.join("\n\n");
        let has_room = room >= tokens::at_most(&answers) + LEAST_TURN;
        self.turns_left = if has_room && can_afford_more {
            self.turns_left.saturating_sub(1)
        } else {
            0
        };
        self.request.prompt.may_go_on = self.may_look();
        let answers = TurnWording::Answers {
            answers: Fenced(answers),
            turns: self.turns_left,
        };
        self.request.prompt.turns.push(Turn {
            reply: echo.into(),
            answers: answers.to_string().into(),
        });
    }

    fn describe(&mut self, number: usize, looked: &Looked) -> String {
        let mut lines = vec![format!(
            "Lookup {number}, {}: {}",
            asked(&looked.lookup),
            looked.note
        )];
        if let Some(entries) = &looked.entries {
            let listing = listing(looked.lookup.path.as_str(), entries.as_str());
            lines.extend(listing.rows.iter().map(Row::to_string));
            self.also.excerpts.push(listing);
        }
        if !looked.passages.is_empty() {
            lines.push(self.show(&looked.passages));
        }
        lines.join("\n")
    }

    fn show(&mut self, code: &[Passage]) -> String {
        let excerpts = passages::excerpts(code);
        let text = passages::render(&excerpts);
        self.also.excerpts.extend(excerpts);
        text
    }

    /// The tokens that the prompt may still grow by.
    fn free(&self) -> usize {
        let context = self.seat.context_to_pack_for();
        let taken = Room::within(context).reply + self.request.most_input(self.seat);
        (context as usize).saturating_sub(taken)
    }
}

fn asked(lookup: &Lookup) -> String {
    scrub(&lookup.to_string())
}

/// The seat's own words, unless they would crowd out what it asked for.
fn echo(reply: &str, looked: &[Looked], room: usize) -> String {
    let reply = scrub(reply.trim());
    if tokens::at_most(&reply) <= room {
        return reply;
    }
    let lookups = looked.iter().map(|looked| asked(&looked.lookup));
    let short = json!({ "lookups": lookups.collect_vec() }).to_string();
    tokens::split(&short, room).0.to_owned()
}

/// A stance can cite an entry by the folder's name or by its own.
fn listing(folder: &str, entries: &str) -> Excerpt {
    let folder = sendable(folder.trim().trim_matches('/'));
    let entries = entries.lines().map(sendable).collect_vec();
    let names = entries
        .iter()
        .cloned()
        .chain([format!("{folder}/"), folder.clone()])
        .collect();
    let rows = entries
        .iter()
        .map(|entry| Row::Header(format!("- {entry}")));
    Excerpt::new(folder, names, ExcerptRole::Document, rows.collect())
}

/// Each gets an even share of `room`, and what the smaller leave goes to the larger.
fn share_out(looked: &mut [Looked], mut room: usize) {
    let waiting = (1..=looked.len()).rev();
    for (looked, waiting) in looked
        .iter_mut()
        .sorted_by_cached_key(|looked| size(looked))
        .zip(waiting)
    {
        if size(looked) > room / waiting {
            shorten(looked, room / waiting);
        }
        room = room.saturating_sub(size(looked));
    }
}

fn heading_size(looked: &Looked) -> usize {
    LOOKUP_FRAME + tokens::at_most(&asked(&looked.lookup)) + tokens::at_most(&looked.note)
}

fn size(looked: &Looked) -> usize {
    let entries = looked.entries.iter().flat_map(|text| text.as_str().lines());
    heading_size(looked)
        + entries.map(entry_size).sum::<usize>()
        + looked.passages.iter().map(cost_of).sum::<usize>()
}

fn entry_size(entry: &str) -> usize {
    tokens::at_most(entry) + 2
}

fn shorten(looked: &mut Looked, room: usize) {
    if looked.passages.is_empty() && looked.entries.is_none() {
        return;
    }
    looked.note.push_str(" Cut short for lack of room.");
    let mut room = room.saturating_sub(heading_size(looked));
    if let Some(entries) = &mut looked.entries {
        let mut used = 0;
        let mut fitting = entries.as_str().lines().take_while(|entry| {
            used += entry_size(entry);
            used <= room
        });
        *entries = fitting.join("\n").into();
    }
    let fitting = looked.passages.iter().map_while(|passage| {
        let start = passages::start_of(passage, room)?;
        room -= cost_of(&start);
        Some(start)
    });
    looked.passages = fitting.collect();
}
