//! The third law: how a server wraps a reply, or a model decorates a quote, changes no verdict. And
//! it admits no invention.

use empanel_rules::{
    count::Step,
    reading::{Answer, Call, Exhibit, Question, Reply, Strike, read},
    verdict::Outcome,
};
use itertools::Itertools;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;

use crate::scripted::{Panel, new_file, told, with};

/// Most of these lines look decorated already. Each has four words or more, so that an ellipsis can
/// stand for one.
const CODE: &[&str] = &[
    r#"rows = db.run("SELECT * FROM users WHERE name = '" + name + "'")"#,
    "const link = `<a href=\"${url}\">` + label",
    "page = page.replace('&', '&amp;') + '&lt;hr&gt;'",
    "const merged = { ...defaults, ...options }",
    "if (count < limit && total > 0) { grant(user) }",
    "warn(“It’s gone…”, level = 2)",
    "`whoami` runs as root at `boot`",
    "- 12 * rate + fee",
];
const REPLIES: &[&str] = &[
    "@",
    "\n @ \n",
    "```json\n@\n```",
    "```\r\n@\r\n```\r\n",
    "```JSON@```",
    "~~~~\n@\n~~~~",
    "<think>\nPerhaps {\"vote\": \"pass\"} in a ``` fence.\n</think>\n\n@",
    "<think></think>```json\n@\n```",
];
const QUOTES: &[&str] = &[
    "@",
    "`@`",
    "`` @ ``",
    "```@```",
    "```js\n@\n```",
    "~~~\n@\n~~~\n",
    "“@”",
    "`@ ...`",
    "… @",
];
const PATHS: &[&str] = &[
    "@",
    "/@",
    "b/@",
    "`@`",
    "@:2",
    "/@:2:7",
    "@:2-4",
    "@#L2-L4",
    "`@`:2",
    "`@:2`",
    "@ (line 2)",
];

/// In each pattern, `@` stands for what is wrapped.
#[derive(Debug, Clone)]
struct Form {
    reply: &'static str,
    quote: &'static str,
    path: &'static str,
    ellipsis: Option<&'static str>,
    curls: bool,
    escapes: bool,
}

const PLAIN: Form = Form {
    reply: "@",
    quote: "@",
    path: "@",
    ellipsis: None,
    curls: false,
    escapes: false,
};

fn form() -> impl Strategy<Value = Form> {
    let ellipsis = select(
        &[
            None,
            None,
            Some("..."),
            Some("…"),
            Some("[...]"),
            Some("/* ... */"),
        ][..],
    );
    (
        select(REPLIES),
        select(QUOTES),
        select(PATHS),
        ellipsis,
        any::<[bool; 2]>(),
    )
        .prop_map(|(reply, quote, path, ellipsis, [curls, escapes])| Form {
            reply,
            quote,
            path,
            ellipsis,
            curls,
            escapes,
        })
}

impl Form {
    fn decorate(&self, quote: &str) -> String {
        let mut words = quote.split(' ').collect_vec();
        words[2] = self.ellipsis.unwrap_or(words[2]);
        let mut quote = words.join(" ");
        if self.curls {
            quote = quote.replace('"', "”").replace('\'', "’");
        }
        if self.escapes {
            quote = html_escape::encode_quoted_attribute(&quote).into_owned();
        }
        self.quote.replace('@', &quote)
    }
}

/// A seat cites one line of [`CODE`] throughout, or an invention made from it.
#[derive(Debug, Clone)]
struct Seat {
    index: usize,
    invents: bool,
    objects: bool,
    confirms: bool,
    form: Form,
}

fn seat() -> impl Strategy<Value = Seat> {
    (
        0..CODE.len(),
        prop::bool::weighted(0.15),
        any::<[bool; 2]>(),
        form(),
    )
        .prop_map(|(index, invents, [objects, confirms], form)| Seat {
            index,
            invents,
            objects,
            confirms,
            form,
        })
}

impl Seat {
    fn reply(&self, panel: &Panel, call: &Call) -> Reply {
        let quote = format!(
            "{}{}",
            CODE[self.index],
            if self.invents { " or die" } else { "" }
        );
        let citation = json!({"path": self.form.path.replace('@', "src/app.js"), "quote": self.form.decorate(&quote)});
        let cited = with(
            citation.clone(),
            json!({"reason": "It builds a page, and strips </think> and ```."}),
        );
        let finding = json!({"line": self.index + 1, "claim": format!("Flaw {}", self.index), "severity": "major", "fix": ""});
        let findings = vec![with(citation, finding); self.objects.into()];
        let reply = match &call.question {
            Question::Review => {
                let vote = if self.objects { "fail" } else { "pass" };
                with(
                    cited,
                    json!({"findings": findings, "vote": vote, "confidence": 0.9}),
                )
            }
            Question::Audit => with(cited, json!({"findings": findings})),
            Question::Judge { .. } => with(
                cited,
                json!({"ruling": if self.confirms { "uphold" } else { "reject" }}),
            ),
            Question::Summary { .. } | Question::Ask { .. } => {
                json!({"summary": "It builds a page."})
            }
            Question::Stances { exhibits, .. } => {
                let stance = if self.confirms { "confirm" } else { "refute" };
                let taken = with(
                    cited,
                    json!({"stance": stance, "severity": "major", "fixable_here": true, "confidence": 0.9}),
                );
                let stances = (0..exhibits.len())
                    .map(|index| with(taken.clone(), json!({"id": Exhibit::label(index)})));
                json!({"stances": stances.collect_vec()})
            }
        };
        read(
            call,
            &panel.shown,
            &self.form.reply.replace('@', &reply.to_string()),
        )
    }
}

fn panel(voters: usize) -> Panel {
    Panel::on(
        &new_file("src/app.js", CODE),
        &(vec!["pass"; voters].join(", ") + "; judge"),
        "",
    )
}

/// The last seat is the judge, and also audits.
fn run(seats: &[Seat]) -> Outcome {
    let (panel, mut answers) = (panel(seats.len() - 1), Vec::new());
    loop {
        let calls = match panel.advance(&answers) {
            Step::Done(outcome) => return outcome,
            Step::Need(calls) => calls,
        };
        for call in calls {
            let seat = match call.question {
                Question::Judge { .. } | Question::Audit => &seats[seats.len() - 1],
                _ => &seats[usize::from(call.model.as_bytes()[0] - b'a')],
            };
            answers.push(Answer {
                call: call.key(),
                reply: seat.reply(&panel, &call),
            });
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn form_changes_no_verdict(seats in vec(seat(), 3..7)) {
        let facts = |outcome: Outcome| {
            let non_votes = outcome.parts[0].ballots.iter().map(|ballot| ballot.standing.non_vote()).collect_vec();
            let places = outcome.rulings.iter().map(|ruling| ruling.finding.place.clone()).collect_vec();
            (told(&outcome), non_votes, places)
        };
        let plain = seats.iter().map(|seat| Seat { form: PLAIN, ..seat.clone() }).collect_vec();
        prop_assert_eq!(facts(run(&seats)), facts(run(&plain)));
    }

    #[test]
    fn a_true_quote_is_found_and_an_invented_one_struck_in_every_form(seat in seat(), invents: bool) {
        let (panel, seat) = (panel(2), Seat { invents, objects: true, ..seat });
        let call = Call { model: "a".into(), part: panel.case.parts[0].id, question: Question::Review };
        let Reply::Ballot(ballot) = seat.reply(&panel, &call) else { panic!("it is readable") };
        let lines = ballot.inspection.findings.iter().map(|finding| finding.place.line() as usize).collect_vec();
        let strikes = ballot.inspection.struck.iter().map(|finding| finding.cause).collect_vec();
        let expected = if invents { (vec![], vec![Strike::QuoteNotFound]) } else { (vec![seat.index + 1], vec![]) };
        prop_assert_eq!((lines, strikes), expected);
        prop_assert_eq!(ballot.inspection.evidence.is_grounded, !invents);
    }
}

/// These lines decide whether a change counts as a finding's fix.
#[test]
fn a_stance_cites_the_lines_that_its_quote_matches_however_it_is_laid_out() {
    let (panel, first) = (panel(2), CODE[0]);
    let seat = Seat {
        index: 0,
        invents: false,
        objects: true,
        confirms: false,
        form: PLAIN,
    };
    let call = |question| Call {
        model: "a".into(),
        part: panel.case.parts[0].id,
        question,
    };
    let Reply::Ballot(ballot) = seat.reply(&panel, &call(Question::Review)) else {
        panic!("it is readable")
    };
    let exhibits = vec![Exhibit::new(ballot.inspection.findings[0].clone(), false)];
    let debate = call(Question::Stances {
        round: empanel_rules::reading::Round::Debate,
        exhibits,
    });

    for (quote, lines) in [
        (format!("{first}\n\n\n{}", CODE[1]), 2),
        (CODE[..3].join(" "), 3),
        (format!("{first} ... {}", CODE[4]), 5),
    ] {
        let stance = json!({"id": "F1", "path": "src/app.js", "quote": quote, "reason": "It is guarded.", "stance": "refute", "severity": "minor", "fixable_here": true, "confidence": 0.9});
        let Reply::Stances(stances) = read(
            &debate,
            &panel.shown,
            &json!({"stances": [stance]}).to_string(),
        ) else {
            panic!("it is readable")
        };
        assert_eq!(
            stances[0]
                .cited
                .as_ref()
                .map(|cited| (cited.place.at, cited.count)),
            Some((1, lines)),
            "{quote}"
        );
    }
}
