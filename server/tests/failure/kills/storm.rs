//! Sees every request to a seat or a forge, spoils some, and picks the moments to kill.
//!
//! A moment is counted in requests, so that a slow machine gets as far between two kills as a fast
//! one.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use fastrand::Rng;
use jiff::Timestamp;
use rules::Digest;
use scripted::{Call, Latch, Reply, Seats};
use test_forges::{Fake, Fault};
use tokio::sync::watch;

use super::revision;

/// A kill waits no longer than this many requests for the write that it was meant to follow.
const PATIENCE: u64 = 150;

const FORGE_FAULTS: [Fault; 7] = [
    Fault::Error(500),
    Fault::Error(503),
    Fault::RateLimit,
    Fault::Hang,
    Fault::DoneThenError,
    Fault::DoneThenCut,
    Fault::DoneThenHang,
];

pub enum Moment {
    After {
        requests: u64,
        and: Duration,
    },
    /// The forge has made this write, and not yet answered.
    During(Write),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Write {
    Status,
    Comment,
    Merge,
}

#[derive(Clone)]
pub struct Storm(watch::Sender<State>);

struct State {
    dice: Rng,
    is_calm: bool,
    requests: u64,
    /// Taken by the write that it names.
    trap: Option<Write>,
    asked: HashMap<Digest, Timestamp>,
    tally: BTreeMap<String, usize>,
}

impl Moment {
    /// The kinds take turns, so that any eight kills have them all.
    pub fn draw(kill: u64, dice: &mut Rng) -> Self {
        match kill % 8 {
            1 => Self::During(Write::Status),
            4 => Self::During(Write::Comment),
            7 => Self::During(Write::Merge),
            _ => Self::After {
                requests: dice.u64(1..80),
                and: Duration::from_micros(dice.u64(..30_000)),
            },
        }
    }
}

impl Write {
    fn of(request: &str) -> Option<Self> {
        match request.split_once(' ')? {
            ("GET" | "HEAD", _) => None,
            (_, path) if path.ends_with("/git-upload-pack") => None,
            (_, path) if path.contains("/statuses/") => Some(Self::Status),
            (_, path) if path.ends_with("/merge") => Some(Self::Merge),
            _ => Some(Self::Comment),
        }
    }
}

impl Storm {
    pub fn new(dice: &mut Rng) -> Self {
        let (asked, tally) = Default::default();
        Self(watch::Sender::new(State {
            dice: dice.fork(),
            is_calm: false,
            requests: 0,
            trap: None,
            asked,
            tally,
        }))
    }

    fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = None;
        self.0.send_modify(|state| result = Some(change(state)));
        result.unwrap()
    }

    pub fn blow_on_seats(&self, seats: &Seats) {
        let storm = self.clone();
        seats.script_all(move |call| {
            storm
                .with(|state| state.seat_fault(call))
                .unwrap_or_else(|| revision::answer(call))
        });
    }

    pub fn blow_on_forge(&self, fake: &Fake) {
        let storm = self.clone();
        fake.inject_faults(move |request| {
            storm.with(|state| state.forge_fault(Write::of(request)))
        });
    }

    pub fn calm(&self) {
        self.with(|state| state.is_calm = true);
    }

    pub async fn until(&self, moment: Moment) {
        let (start, mut changes) = (self.0.borrow().requests, self.0.subscribe());
        match moment {
            Moment::After { requests, and } => {
                drop(
                    changes
                        .wait_for(|state| state.requests >= start + requests)
                        .await,
                );
                tokio::time::sleep(and).await;
            }
            Moment::During(write) => {
                self.with(|state| state.trap = Some(write));
                drop(
                    changes
                        .wait_for(|state| {
                            state.trap.is_none() || state.requests >= start + PATIENCE
                        })
                        .await,
                );
                if self.with(|state| state.trap.take()).is_none() {
                    return self.count(&format!("kills between a write and its answer: {write:?}"));
                }
            }
        }
        self.count("kills at other moments");
    }

    /// When this model was last sent this turn of the call that began with `prompt`.
    pub fn last_asked(&self, model: &str, prompt: &str, turn: usize) -> Option<Timestamp> {
        self.0
            .borrow()
            .asked
            .get(&question(model, prompt, turn))
            .copied()
    }

    pub fn count(&self, what: &str) {
        self.with(|state| state.count(what));
    }

    pub fn tally(&self) -> String {
        self.0
            .borrow()
            .tally
            .iter()
            .map(|(what, count)| format!("{count:>7} {what}\n"))
            .collect()
    }
}

impl State {
    fn count(&mut self, what: &str) {
        *self.tally.entry(what.to_owned()).or_default() += 1;
    }

    fn strikes(&mut self, whom: &str, chance: f64) -> bool {
        self.requests += 1;
        self.count(&format!("{whom} requests"));
        !self.is_calm && self.dice.f64() < chance
    }

    fn seat_fault(&mut self, call: &Call) -> Option<Reply> {
        let messages = call.request["messages"].as_array().unwrap().iter();
        let opening = messages.take_while(|message| message["role"] != "assistant");
        let opening: String = opening
            .filter_map(|message| message["content"].as_str())
            .collect();
        self.asked.insert(
            question(&call.model, &opening, call.turn()),
            Timestamp::now(),
        );
        let (name, reply) = match self.strikes("seat", 0.2).then(|| self.dice.u8(..4))? {
            0 => ("500", Reply::raw(500, "{}")),
            1 => ("429", Reply::raw(429, "{}").header("retry-after", "1")),
            2 => ("hang", Reply::down().held_by(&Latch::default())),
            _ => ("down", Reply::down()),
        };
        self.count(&format!("seat faults: {name}"));
        Some(reply)
    }

    fn forge_fault(&mut self, write: Option<Write>) -> Option<Fault> {
        // A sync reads some twenty times for each write, and one fault ends it.
        let strikes = self.strikes("forge", if write.is_some() { 0.25 } else { 0.02 });
        if self.trap.take_if(|trap| Some(*trap) == write).is_some() {
            return Some(Fault::DoneThenHang);
        }
        let fault = strikes.then(|| FORGE_FAULTS[self.dice.usize(..FORGE_FAULTS.len())])?;
        self.count(&format!(
            "forge faults on a {}: {fault:?}",
            if write.is_some() { "write" } else { "read" }
        ));
        Some(fault)
    }
}

/// White space is left out, since the ledger keeps a prompt in pieces.
fn question(model: &str, prompt: &str, turn: usize) -> Digest {
    Digest::of(format!(
        "{model} {turn} {}",
        prompt.split_whitespace().collect::<String>()
    ))
}
