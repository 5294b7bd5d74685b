//! How long each label takes to earn, and how often a sound model is called a confabulator.

use itertools::Itertools;
use rules::{
    Digest,
    scoreboard::{Card, Count, Fact, Label, ModelRecord, Rate},
    settings::Model,
};
use scripted::character::Character;

use crate::pipeline::{Panel, Sample};

const SURVIVAL: f64 = 0.7;
const GOAL: f64 = 0.01;
const MOST_DISSENTS: usize = 200;
const MOST_RUNS: usize = 2_000;

const SEATS: [(&str, Character); 7] = [
    ("careful", Character::CAREFUL),
    ("careful-2", Character::CAREFUL),
    ("careful-3", Character::CAREFUL),
    // It invents just enough for about 70% of its dissents to survive.
    (
        "borderline",
        Character {
            invents: 0.17,
            ..Character::CAREFUL
        },
    ),
    ("inventive", Character::INVENTIVE),
    ("agreeable", Character::AGREEABLE),
    ("dismissive", Character::DISMISSIVE),
];
const DESERVED: [(&str, Label); 5] = [
    ("careful", Label::Skeptic),
    ("borderline", Label::Skeptic),
    ("inventive", Label::Confabulator),
    ("agreeable", Label::RubberStamp),
    ("dismissive", Label::Contrarian),
];

/// The facts of one review, and those of the drill that could follow it.
type Run = (Vec<Fact>, Option<Vec<Fact>>);

/// Whether the goal is met at every fixed count of dissents.
pub fn report(samples: &[Sample], rounds: usize) -> bool {
    let panel = Panel::of(&SEATS);
    SEATS
        .iter()
        .for_each(|(model, character)| println!("{model:12}{character:?}"));
    let pool = samples
        .iter()
        .cycle()
        .take(samples.len() * rounds)
        .enumerate();
    let pool = pool.map(|(at, sample)| {
        (
            Card::new(&panel.review(sample, at)).facts(),
            panel.drill(sample, at),
        )
    });
    let (pool, drill_rate) = (
        Vec::from_iter(pool),
        f64::from(panel.policy.rule.canary_rate),
    );
    println!(
        "\nThese seven vote together. A trial draws its runs at random from their {} reviews,",
        pool.len()
    );
    println!("and a drill follows each with the default chance of {drill_rate}.\n");

    let trials = rounds * 10;
    println!(
        "{:26}{:16}{:16}Trials that got there",
        "Until first labelled", "Runs (50, 90%)", "Drills"
    );
    for (model, label) in DESERVED {
        let own = own_runs(&pool, model);
        let needs = (0..trials).filter_map(|trial| {
            let mut moments =
                live(model, &own, trial, drill_rate, |record| record.label()).zip(1..=MOST_RUNS);
            moments
                .find(|((earned, _), _)| *earned == label)
                .map(|((_, drills), runs)| (runs, drills))
        });
        let (runs, drills): (Vec<_>, Vec<_>) = needs.unzip();
        let [name, needed] = [format!("{model}: {label}"), quantiles(&runs, trials)];
        println!(
            "{name:26}{needed:16}{:16}{} of {trials}",
            quantiles(&drills, trials),
            runs.len()
        );
    }
    false_alarms(&own_runs(&pool, "borderline"), trials * 10)
}

fn false_alarms(own: &[Run], trials: usize) -> bool {
    let survival = ModelRecord::of([], own.iter().flat_map(|(facts, _)| facts.clone()))
        .remove(0)
        .survival()
        .unwrap();
    // For each trial, whether it had the label on reaching each count of settled dissents.
    let histories = (0..trials).map(|trial| {
        let mut history = Vec::new();
        let look = |record: &ModelRecord| {
            (
                record.survival().map_or(0, |rate| rate.of as usize),
                record.label(),
            )
        };
        for ((settled, label), _) in live("borderline", own, trial, 0.0, look) {
            history.resize(settled.min(MOST_DISSENTS), label == Label::Confabulator);
            if settled >= MOST_DISSENTS {
                break;
            }
        }
        history
    });
    let histories: Vec<_> = histories.collect();
    let print = |when: String, is_called: &dyn Fn(&[bool]) -> bool, exact: f64| {
        let called = histories
            .iter()
            .filter(|history| is_called(history))
            .count();
        let simulated = format!(
            "{:.2}% ({called} of {trials})",
            100.0 * called as f64 / trials as f64
        );
        let verdict = if exact < GOAL {
            "under 1%"
        } else {
            "NOT under 1%"
        };
        println!("{when:34}{simulated:24}{:.3}%  {verdict}", exact * 100.0);
    };
    println!("\nThe borderline seat's survival is {survival}.");
    println!(
        "{:34}{:24}Exactly, at a true 70%",
        "Called a confabulator", "Simulated"
    );
    let fixed = exact(false);
    for count in [4, 5, 8, 10, 20, 50, MOST_DISSENTS] {
        print(
            format!("at {count} settled dissents"),
            &|history| history[count - 1],
            fixed[count - 1],
        );
    }
    print(
        format!("at any moment up to {MOST_DISSENTS}"),
        &|history| history.contains(&true),
        exact(true).iter().sum(),
    );
    fixed.iter().all(|chance| *chance < GOAL)
}

/// The chance of having the label at each count of independent dissents, or of having it then for
/// the first time.
fn exact(is_first_time: bool) -> Vec<f64> {
    // Indexed by how many have survived.
    let mut chances = vec![1.0];
    let at_each_count = (1..=MOST_DISSENTS as u64).map(|count| {
        let padded = [0.0].iter().chain(&chances).chain(&[0.0]);
        chances = padded
            .tuple_windows()
            .map(|(fewer, same)| fewer * SURVIVAL + same * (1.0 - SURVIVAL))
            .collect();
        let low = (0..=count)
            .take_while(|hits| Rate::new(*hits, count).unwrap().is_surely_under_half())
            .count();
        let chance = chances[..low].iter().fold(0.0, |sum, chance| sum + chance);
        if is_first_time {
            chances[..low].fill(0.0);
        }
        chance
    });
    at_each_count.collect()
}

/// Only what bears on one model's label.
fn own_runs(pool: &[Run], model: &str) -> Vec<Run> {
    let own = |facts: &Vec<Fact>| {
        Vec::from_iter(facts.iter().filter(|fact| *fact.model == *model).cloned())
    };
    let is_fate = |fact: &Fact| matches!(fact.measure.parse(), Ok(Count::Survived | Count::Fell));
    let runs = pool.iter().map(|(facts, drill)| {
        (
            own(facts).into_iter().filter(is_fate).collect(),
            drill.as_ref().map(own),
        )
    });
    runs.collect()
}

/// One endless trial: after each run, what `look` sees in the record, and how many drills there
/// have been.
fn live<T>(
    model: &str,
    own: &[Run],
    trial: usize,
    drill_rate: f64,
    look: impl Fn(&ModelRecord) -> T,
) -> impl Iterator<Item = (T, usize)> {
    let (mut record, mut drills) = (ModelRecord::new(Model::from(model)), 0);
    (0_u64..).map(move |run| {
        let [a, b, c, d, e, f, ..] =
            Digest::of([(trial as u64).to_le_bytes(), run.to_le_bytes()].concat()).0;
        let (facts, drill) = &own[u32::from_le_bytes([a, b, c, d]) as usize % own.len()];
        let drill = drill
            .as_ref()
            .filter(|_| f64::from(u16::from_le_bytes([e, f])) / 65_536.0 < drill_rate);
        drills += usize::from(drill.is_some());
        facts
            .iter()
            .chain(drill.into_iter().flatten())
            .for_each(|fact| record.add(fact.clone()));
        (look(&record), drills)
    })
}

/// The median and the 90th percentile. A trial that never got there counts as the longest.
fn quantiles(values: &[usize], trials: usize) -> String {
    let sorted: Vec<_> = values.iter().sorted().collect();
    [50, 90]
        .map(|percent| {
            sorted
                .get(trials * percent / 100)
                .map_or("never".to_owned(), ToString::to_string)
        })
        .join(", ")
}
