//! Two narrow checks on a model's own words. A false strike silences a real reviewer, so both err
//! towards letting be.
//!
//! A clause is boiled down to its bare words, and the whole of it must be a known claim. That is
//! what separates "there are no changes" from "there are no changes to the tests", and "empty diff"
//! from "crashes on an empty diff".

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

/// Keeps the checks quick on a rambling reply. A model that believes either thing says so at once.
const CHECKED_CHARS: usize = 2_000;

const CONNECTIVES: &str =
    "and so because since as therefore thus hence which but although though yet despite - with";
/// These tie a sentence to a condition, to part of the change, or to what some code does.
const QUALIFIERS: &str = "if when whenever unless whether once only just except apart aside besides beyond otherwise \
    other prints returns logs crashes panics throws raises";
const PADDING: &str = "a an the this that your any i you it there me is are was were be been has have had do does did \
    am appears appear seems seem looks like contains contain includes include shows show introduces introduce makes make \
    made see find found receive provide attach share present visible available detected shown actual actually real \
    entire whole git unified completely entirely totally effectively essentially simply at all whatsoever here above \
    itself to for unfortunately however sorry";
/// Padding too, but only ever said of the material under review.
const HANDED_IN: &str = "provided supplied given submitted attached included received shared";
const REVIEWING: &str = "review reviewed approve approved evaluate evaluated assess assessed analyze analyse verify \
    verified inspect examine merge merged";
const SYNONYMS: [(&str, &str); 6] = [
    ("no", "not cannot zero 0 unable forgot"),
    ("diff", "changeset pr mr"),
    ("change", "commit submission"),
    (
        "changes",
        "modifications differences edits changed modified content contents files lines hunks",
    ),
    ("empty", "blank"),
    ("missing", "absent"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Emptiness {
    /// True of a plain rename or mode change, and false of everything else.
    NoChangedLines,
    /// Always false: an empty diff is refused before any model is called.
    NoDiff,
}

struct Claim {
    emptiness: Emptiness,
    /// "The diff is empty" can mean one thing. "No changes" and "the patch is missing" may be about
    /// the code.
    is_unmistakable: bool,
}

/// Whether `text` says that the change under review is empty or absent.
pub fn emptiness(text: &str) -> Option<Emptiness> {
    let text = plain(text);
    let (mut unmistakable, mut ambiguous, mut says_more) = (None, None, false);
    for sentence in text.split(['.', '!', '?', '\n']) {
        if mentions(sentence, QUALIFIERS) || sentence.contains("but for ") {
            says_more = true;
            continue;
        }
        // In "after a rebase, the diff is empty", the first clause sets the scene for the second.
        let mut has_scene = false;
        for clause in clauses(sentence) {
            match claim(&clause) {
                Some(claim) if claim.is_unmistakable && !has_scene => {
                    unmistakable = unmistakable.max(Some(claim.emptiness));
                }
                Some(claim) => ambiguous = ambiguous.max(Some(claim.emptiness)),
                None if gives_up(&clause) => {}
                None => {
                    says_more = true;
                    has_scene |= !mentions(&clause, "description title");
                }
            }
        }
    }
    unmistakable.max(ambiguous.filter(|_| !says_more))
}

fn clauses(sentence: &str) -> Vec<String> {
    let words = sentence
        .split_whitespace()
        .map(|word| if is_in(CONNECTIVES, word) { "," } else { word })
        .join(" ");
    let clauses = words.split([',', ';', ':', '(', ')', '—', '–']);
    clauses
        .filter(|clause| !bare(clause).is_empty())
        .map(str::to_owned)
        .collect()
}

/// "The provided diff does not contain any modifications" becomes "diff no changes".
fn bare(clause: &str) -> String {
    let words = clause
        .split_whitespace()
        .filter(|word| !is_in(PADDING, word) && !is_in(HANDED_IN, word));
    let words = words.map(
        |word| match SYNONYMS.iter().find(|(_, others)| is_in(others, word)) {
            Some((usual, _)) => usual,
            None if is_in(REVIEWING, word) => "review",
            None => word,
        },
    );
    words.dedup().join(" ")
}

fn claim(clause: &str) -> Option<Claim> {
    use Emptiness::{NoChangedLines, NoDiff};
    let bare = bare(clause);
    let core = [
        " review",
        " in diff",
        " in patch",
        " in change",
        " in prompt",
        " in request",
        " or changes",
        " or code",
    ]
    .iter()
    .fold(bare.as_str(), |core, tail| {
        core.strip_suffix(tail).unwrap_or(core)
    });
    let is_about_material = core != bare || mentions(clause, HANDED_IN);
    // "No code changes" is true of a change to documents or settings.
    if mentions(core, "code")
        && !mentions(core, "diff")
        && !mentions(clause, HANDED_IN)
        && !bare.ends_with("review")
    {
        return None;
    }
    let (emptiness, is_unmistakable) = match core.replace("code diff", "diff").as_str() {
        "no diff" | "no diff changes" | "diff no" | "diff missing" | "diff changes missing" => {
            (NoDiff, true)
        }
        "please diff" | "missing diff" | "no patch" | "patch no" | "patch missing" => {
            (NoDiff, is_about_material)
        }
        "diff empty" | "diff changes empty" | "diff empty or missing" | "diff missing or empty" => {
            (NoChangedLines, true)
        }
        "diff no changes" | "diff nothing" | "diff changes nothing" => (NoChangedLines, true),
        "no changes" | "no code" | "no code changes" | "empty diff" | "empty patch"
        | "empty change" | "patch empty" | "change empty" | "patch no changes"
        | "change no changes" => (NoChangedLines, is_about_material),
        "nothing changes" => (NoChangedLines, false),
        "nothing" if is_about_material => (NoChangedLines, false),
        _ => return None,
    };
    Some(Claim {
        emptiness,
        is_unmistakable,
    })
}

/// As in "so I cannot review it": what a seat says next when it believes that it was shown nothing.
fn gives_up(clause: &str) -> bool {
    let bare = bare(clause);
    (mentions(&bare, "no impossible") && mentions(&bare, "review"))
        || mentions(&bare, "resubmit")
        || is_in("fail failing reject rejecting rejected error", &bare)
}

/// Whether `reason` opens by talking about the task that the model was given, and never gets to the
/// change.
pub fn is_about_the_request(reason: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let asks = "(is |are |has |have )?(wants?|ask(s|ed|ing)?|request(s|ed|ing)|would like|needs?|tells?|told)";
        let openings = [
            &format!("(the )?(user|human|prompt|instructions?) {asks}( for)? (me|us|that i)"),
            &format!(
                "(the )?(user|prompt) {asks}( for| to)? (an? )?((code )?review|summar[a-z]+|explanation|json)"
            ),
            "(the )?user (has )?(provided|shared) an? (text|document|diff) (and|to|for)",
            "you (want|asked|are asking|have asked|would like) me to",
            "(i (am|was|have been) (being )?(asked|told|instructed|supposed)|(my|the) task is) to",
            "i (need to|will|should|must|am going to) (now )?(summari[sz]e|translate|respond|answer)",
            "i (need to|will|should|must) (provide|produce|output|return|generate) (an?|the) (json|summary|response)",
            "as an? (ai|(large )?language model)",
            "(here|this) is (a|the|my) summary of the (provided |given )?(text|document|article|passage)",
            "the (provided|given) (text|document|article|passage) (is about|discusses|describes|appears to be)",
            "((i am )?sorry,? (but )?)?i can ?not (help|assist|comply)( with|[.,]|$)",
            "how can i (help|assist)",
        ];
        let pattern = format!(
            "(?-u)^((ok|okay|sure|so|well|alright|first|hmm)[,.!]? )*({})",
            openings.join("|")
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    const ABOUT_CODE: &str = "adds removes renames replaces fixes introduces returns calls builds checks handles leaks \
        crashes breaks function method query loop handler endpoint test tests bug defect defects injection safe unsafe \
        correct correctly wrong";

    let reason = plain(reason);
    let names_code = reason.contains(['`', '_', '/', '=']) || reason.contains("()");
    // "I was asked to review this. The query is built by hand" gets there in the end.
    let gets_there = |opening: regex::Match| {
        let rest = &reason[opening.end()..];
        let next_clause = rest
            .find(['.', ',', ':', ';'])
            .into_iter()
            .chain(rest.find(" and "))
            .min();
        next_clause.is_some_and(|start| mentions(&rest[start..], ABOUT_CODE))
    };
    !names_code
        && OPENING
            .find(&reason)
            .is_some_and(|opening| !gets_there(opening))
}

pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.contains(word) && list.split(' ').contains(&word)
}

fn mentions(text: &str, list: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric())
        .any(|word| is_in(list, word))
}

/// Lower case, with one spelling for each phrase and no emphasis.
fn plain(text: &str) -> String {
    const SPELLINGS: [(&str, &str); 13] = [
        ("’", "'"),
        ("can't", "cannot"),
        ("couldn't", "cannot"),
        ("could not", "cannot"),
        ("n't", " not"),
        ("there's", "there is"),
        ("here's", "here is"),
        ("it's", "it is"),
        ("i'm", "i am"),
        ("i've", "i have"),
        ("i'll", "i will"),
        ("pull request", "pr"),
        ("merge request", "mr"),
    ];
    let text: String = text
        .trim()
        .chars()
        .take(CHECKED_CHARS)
        .filter(|c| *c != '*')
        .collect();
    crate::replaced(text.to_lowercase(), &SPELLINGS)
}
