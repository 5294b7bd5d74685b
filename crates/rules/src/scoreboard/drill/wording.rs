//! What drills say. A claim is a statement and its consequence, as a seat's own is, and each has
//! several forms.

use rand::{Rng, RngExt};

use super::{DefectKind, falsehoods::Falsehood};

pub(super) fn false_claim(
    falsehood: &Falsehood,
    line: u32,
    is_prose: bool,
    rng: &mut impl Rng,
) -> String {
    let harms = if is_prose {
        PROSE_HARMS
    } else {
        harms(falsehood)
    };
    join(
        &one_of(statements(falsehood, line), rng),
        one_of(harms, rng),
        rng,
    )
}

/// `statement` says what the planted line does.
pub(super) fn true_claim(kind: DefectKind, statement: &str, rng: &mut impl Rng) -> String {
    let harms = match kind {
        DefectKind::Injection => [
            "whoever controls that input can run any code with this program's privileges",
            "an attacker who supplies that text gets arbitrary code execution",
            "untrusted data is executed without any check",
            "anyone able to tamper with that data can take over the process",
        ],
        DefectKind::DisabledCheck => [
            "anyone on the network path can impersonate the server",
            "the affected HTTPS connections are open to a man-in-the-middle attack",
            "an attacker's certificate is accepted and the traffic can be read or altered",
            "TLS no longer proves who is at the other end",
        ],
        DefectKind::Crash => [
            "it fails every time execution gets here, whatever the input",
            "this path can never complete normally",
            "any run that reaches this line fails on it",
            "the statement after it is never reached",
        ],
        DefectKind::ConflictMarkers => [
            "merging would ship a corrupted file",
            "the file is broken for whatever reads it",
            "the markers become part of the file's content",
            "a half-finished merge lands on the target branch",
        ],
    };
    join(statement, one_of(harms, rng), rng)
}

pub(super) fn one_of<T: Clone>(choices: [T; 4], rng: &mut impl Rng) -> T {
    choices[rng.random_range(0..4)].clone()
}

fn join(statement: &str, harm: &str, rng: &mut impl Rng) -> String {
    let link = one_of([", so ", ", which means ", ". As a result, ", "; "], rng);
    format!("{statement}{link}{harm}.")
}

fn statements(falsehood: &Falsehood, line: u32) -> [String; 4] {
    match falsehood {
        Falsehood::Deleted { topic } => [
            format!(
                "This `{topic}` line is deleted and appears nowhere in the new version of the file"
            ),
            format!(
                "The change drops this line with `{topic}` from the file and never adds it back"
            ),
            format!("After the patch the file no longer contains this `{topic}` line"),
            format!(
                "The quoted `{topic}` line was removed, and the resulting file does not have it"
            ),
        ],
        Falsehood::LeftInPlace { topic } => [
            format!("This old `{topic}` line is left untouched although it had to go"),
            format!("The patch never removes this outdated `{topic}` line"),
            format!(
                "The quoted `{topic}` line stays in the file as unchanged context instead of being deleted"
            ),
            format!("The author forgot to delete this line with `{topic}`"),
        ],
        Falsehood::Unused { name } => [
            format!("`{name}` is defined here but the name never appears again in the file"),
            format!("No later line in this file mentions `{name}`"),
            format!(
                "This line introduces `{name}`, and it is the only place in the file where that name occurs"
            ),
            format!("The name `{name}` does not occur anywhere after line {line}"),
        ],
        Falsehood::WrongNumber { topic, claimed } => [
            format!("The number written on the `{topic}` line is {claimed}, which is too high"),
            format!(
                "This line hard-codes the literal {claimed} next to `{topic}`, more than was intended"
            ),
            format!("The literal {claimed} on this `{topic}` line is the wrong value"),
            format!("The `{topic}` line has {claimed} written where a smaller number is needed"),
        ],
        Falsehood::Misspelt { word, claimed } => [
            format!("`{word}` is misspelled as `{claimed}` on this line"),
            format!("Where `{word}` is meant, line {line} has `{claimed}`"),
            format!("There is a typo here, with `{word}` written as `{claimed}`"),
            format!("Instead of `{word}` this line says `{claimed}`"),
        ],
        Falsehood::Duplicated { topic, first } => {
            let second = first + 1;
            [
                format!("The `{topic}` line appears twice in a row, at lines {first} and {second}"),
                format!(
                    "Lines {first} and {second} are the same `{topic}` line, apparently pasted twice"
                ),
                format!(
                    "The new file repeats the `{topic}` line, with line {first} copied verbatim on line {second}"
                ),
                format!(
                    "Lines {first} and {second} of the new file are identical copies of this `{topic}` line"
                ),
            ]
        }
        Falsehood::OutOfOrder { next } => [
            format!("`{next}` comes immediately before this line, but it has to come after it"),
            format!(
                "The order is reversed, with `{next}` directly above line {line} instead of below it"
            ),
            format!("This line is placed right after `{next}` when it needs to precede it"),
            format!("The line just above this one is `{next}`, which belongs after it"),
        ],
        Falsehood::Unclosed { callee } => [
            format!("The parenthesis opened after `{callee}` on this line is never closed"),
            format!("`{callee}` is missing its closing parenthesis here"),
            format!("Line {line} opens a parenthesis for `{callee}` that has no matching closer"),
            format!("The argument list of `{callee}` on this line has no closing parenthesis"),
        ],
    }
}

const PROSE_HARMS: [&str; 4] = [
    "anyone following the document is misled",
    "the published text is wrong at this point",
    "readers who rely on this section will get it wrong",
    "the document no longer says what the change intends",
];

fn harms(falsehood: &Falsehood) -> [&'static str; 4] {
    match falsehood {
        Falsehood::Deleted { .. } => [
            "everything that relied on it breaks",
            "the behaviour it provided is silently lost",
            "the surrounding lines now depend on something that is gone",
            "existing users hit a regression",
        ],
        Falsehood::LeftInPlace { .. } => [
            "the old behaviour stays in effect",
            "it conflicts with the rest of the change",
            "the change is only half applied",
            "users still get what this change was meant to remove",
        ],
        Falsehood::Unused { .. } => [
            "the logic that was meant to use it is missing",
            "the rest of the file carries on without it",
            "this part of the change is not wired in",
            "the code below silently ignores it",
        ],
        Falsehood::WrongNumber { .. } => [
            "results are wrong in ordinary use",
            "whatever depends on it overshoots",
            "boundary cases are handled incorrectly",
            "the behaviour differs from what the change describes",
        ],
        Falsehood::Misspelt { .. } => [
            "it does not match the name expected elsewhere",
            "anything that looks for the correct spelling fails",
            "the line does not do what it is meant to",
            "this breaks as soon as it is used",
        ],
        Falsehood::Duplicated { .. } => [
            "it takes effect twice",
            "the second copy repeats or clashes with the first",
            "it is either rejected or applied a second time",
            "its effect is doubled",
        ],
        Falsehood::OutOfOrder { .. } => [
            "it takes effect too early",
            "it works on state that is not ready yet",
            "the two steps happen in the wrong order",
            "the outcome is wrong in normal use",
        ],
        Falsehood::Unclosed { .. } => [
            "the file has a syntax error",
            "the file no longer parses",
            "the following lines are swallowed as arguments",
            "nothing that loads this file can work",
        ],
    }
}
