//! The real pack, prompts, reader, count and drills, with a function call where the network would
//! be.

use itertools::Itertools;
use panel::pack::Pack;
use rules::{
    change::{Background, ChangedFile, diff::Diff},
    count::{Step, advance},
    reading::{Answer, Call, Exhibit, Question, Round, Transcript},
    scoreboard::{DrillKind, Fact, Truth, drill, replay::CaseFile},
    settings::{Policy, Settings},
    verdict::Outcome,
};
use scripted::character::{Change, Character};

pub struct Sample {
    pub truth: Truth,
    pub change: Change,
    diff: Diff,
    background: Background,
}

impl Sample {
    pub fn starter() -> Vec<Self> {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../cases")).unwrap();
        let files = files.map(|entry| entry.unwrap().path()).sorted();
        files
            .map(|path| Self::of(CaseFile::parse(&std::fs::read_to_string(path).unwrap()).unwrap()))
            .collect()
    }

    fn of(case: CaseFile) -> Self {
        let defect = case
            .defect
            .as_ref()
            .map(|it| scripted::Finding::major(&it.path, &it.quote, &it.claim));
        Self {
            truth: case.truth(),
            diff: Diff::parse(case.diff.as_bytes()).unwrap(),
            change: Change {
                diff: case.diff,
                defect,
            },
            background: Background {
                title: case.title.into(),
                description: case.description.into(),
                ..Background::default()
            },
        }
    }
}

pub struct Panel {
    pub policy: Policy,
    seats: Vec<(&'static str, Character)>,
}

impl Panel {
    pub fn of(seats: &[(&'static str, Character)]) -> Self {
        let table = |model| {
            format!(
                "[[seat]]\nmodel = '{model}'\nprovider = 'openai'\nbase_url = 'http://127.0.0.1/v1'\n"
            )
        };
        let settings =
            Settings::parse(&seats.iter().map(|(model, _)| table(model)).join("")).unwrap();
        Self {
            policy: settings.policy_for("simulation").unwrap(),
            seats: seats.to_vec(),
        }
    }

    pub fn review(&self, sample: &Sample, occasion: usize) -> Outcome {
        let pack = self.pack(&sample.diff, sample);
        let (case, mut transcript) = (pack.case(self.files(&sample.diff)), Transcript::default());
        loop {
            match advance(&case, &self.policy, &transcript) {
                Step::Done(outcome) => return outcome,
                Step::Need(calls) => {
                    calls
                        .iter()
                        .for_each(|call| transcript.push(self.ask(call, &pack, sample, occasion)));
                }
            }
        }
    }

    /// One in three is a reverse drill, as on a server. Nothing if the change offers no drill of
    /// that kind.
    pub fn drill(&self, sample: &Sample, occasion: usize) -> Option<Vec<Fact>> {
        let (kind, finding, pack) = if occasion.is_multiple_of(3) {
            let planted = drill::plant(&sample.diff, &self.files(&sample.diff), occasion as u64)?;
            let pack = self.pack(&Diff::parse(planted.diff.as_bytes()).unwrap(), sample);
            (
                DrillKind::Planted(planted.kind),
                planted.finding(&pack.parts[0].shown)?,
                pack,
            )
        } else {
            let pack = self.pack(&sample.diff, sample);
            let canary = drill::canary(&pack.parts[0].shown, occasion as u64)?;
            (DrillKind::Canary(canary.kind), canary.finding, pack)
        };
        let id = finding.id;
        let exhibit = Exhibit::new(finding, false);
        let question = Question::Stances {
            round: Round::Debate,
            exhibits: vec![exhibit],
        };
        let facts = self.policy.seats.iter().filter_map(|seat| {
            let call = Call {
                model: seat.model.clone(),
                part: pack.parts[0].part.id,
                question: question.clone(),
            };
            let reply = self.ask(&call, &pack, sample, occasion).reply;
            let result = kind.judge(&seat.model, &reply, id, self.policy.rule.vote_confidence);
            Some(kind.count(result.reaction)?.once(&seat.model))
        });
        Some(facts.collect())
    }

    fn files(&self, diff: &Diff) -> Vec<ChangedFile> {
        ChangedFile::measure(diff, &Default::default(), &self.policy.rule)
    }

    fn pack(&self, diff: &Diff, sample: &Sample) -> Pack {
        Pack::build(
            diff,
            &self.files(diff),
            &sample.background,
            self.policy.context_tokens(),
        )
    }

    fn ask(&self, call: &Call, pack: &Pack, sample: &Sample, occasion: usize) -> Answer {
        let (key, part) = (call.key(), pack.part(call.part).unwrap());
        let prompt = panel::prompt::write(&call.question, part, pack.room);
        let prompt = [prompt.system, prompt.pack, prompt.question]
            .iter()
            .map(|text| text.as_str())
            .join("\n");
        let (_, character) = self
            .seats
            .iter()
            .find(|(model, _)| **model == *call.model)
            .unwrap();
        let heard = scripted::Call::direct(&call.model, key.asked.kind().into(), &prompt);
        let content = character.answer(&heard, &sample.change, occasion);
        Answer {
            call: key,
            reply: rules::reading::read(call, &part.shown, &content),
        }
    }
}
