//! Two narrow checks on a model's own words. A false strike silences a real reviewer, so both err towards letting be.
//!
//! Each pattern must match a whole clause. That is what separates "there are no changes" from "there are no changes to
//! the tests", and "empty diff" from "crashes on an empty diff".

use std::sync::LazyLock;

use regex::Regex;

/// Keeps the checks quick on a rambling reply. A model that believes either thing says so at once.
const CHECKED_CHARS: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Emptiness {
    /// True of a plain rename or mode change, and false of everything else.
    NoChangedLines,
    /// Always false: an empty diff is refused before any model is called.
    NoDiff,
}

fn pattern(source: &str) -> Regex {
    let source = source
        .replace("DIFF", "(?:(?:the|this|your|a|an|any) )?(?:(?:provided|supplied|given|submitted|attached|included|shown|actual|entire|whole|git|code|unified) )*(?:(?:pr|pull request) )?(?:diff|patch|change ?set|change|pull request|pr|merge request|mr|commit|submission)(?: (?:content|contents|body|text|section|itself|provided|supplied|given|submitted|shown|above|under review))*")
        .replace("CHANGES", "(?:(?:actual|real|visible|code|file) )*(?:changes|modifications|differences|edits|changed (?:files|lines|code)|code|content|files|lines|hunks)(?: (?:or|and) (?:code|changes|content|modifications))?")
        .replace("SHOWN", "(?:provided|supplied|given|included|attached|shown|present|visible|found|submitted|available|detected|received|shared)")
        .replace("IS", "(?:is|are|was|were|has been|have been|appears|appear|seems|seem|looks)(?: to be)?")
        .replace("HERE", "(?: (?:here|at all|whatsoever|to me|for me|(?:for|to) (?:review|analy[sz]e|evaluate|assess|inspect|examine)|(?:in|within|with|by) (?:DIFF|the (?:prompt|request|message|input|context))))*".replace("DIFF", "(?:the|this|your) (?:provided |given |submitted )?(?:diff|patch|change|pull request|pr|merge request|commit|submission)").as_str());
    Regex::new(&format!("(?-u)^(?:{source})$")).expect("the patterns are valid")
}

static NO_DIFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "DIFF IS (?:missing|absent|not SHOWN)HERE\
         |DIFF (?:has|have) not been SHOWNHERE\
         |(?:there IS |i (?:see|found|received|have) )?no (?:actual |code )?(?:diff|patch)(?: content| or (?:code|changes))?(?: IS)?(?: SHOWN)?HERE\
         |(?:i (?:can ?not|do not|did not|could not|am unable to) (?:see|find|receive)|you (?:did not|have not|forgot to) (?:provided?|included?|attach|attached|share|shared)) (?:DIFF|(?:the |any )CHANGES)HERE\
         |missing (?:diff|patch)|please (?:provide|share|include|attach|paste) DIFFHERE",
    )
});

static NO_CHANGED_LINES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "DIFF IS (?:completely |entirely |totally |effectively |essentially |actually )?(?:empty|blank)(?: or (?:missing|absent|not SHOWN))?HERE\
         |(?:this is |it is |i (?:received|see|was given) |you (?:provided|submitted) )?(?:an? )?(?:empty|blank) DIFF(?: IS)?(?: SHOWN)?HERE\
         |(?:there IS |i (?:see|found) )?(?:no|zero) CHANGES(?: IS)?(?: (?:SHOWN|made|changed|modified))?HERE\
         |DIFF (?:(?:contains|has|shows|includes|introduces|makes) (?:no|zero)|does not (?:contain|have|show|include|introduce|make) any) CHANGESHERE\
         |DIFF (?:contains|shows|changes) nothingHERE\
         |(?:there is )?nothing (?:to review|(?:was |has |has been )?changed)HERE",
    )
});

/// Whether `text` says that the change under review is empty or absent.
pub fn emptiness(text: &str) -> Option<Emptiness> {
    // Each of these ties the statement to a condition, or to part of the change: "no code changes, only docs".
    const QUALIFIERS: &[&str] = &[
        "if",
        "when",
        "whenever",
        "unless",
        "whether",
        "where",
        "once",
        "even",
        "only",
        "just",
        "except",
        "apart",
        "aside",
        "besides",
        "beyond",
        "otherwise",
        "other",
        "but",
        "although",
        "while",
        "says",
        "claims",
        "reports",
        "prints",
        "returns",
        "logs",
        "assumes",
        "assuming",
        "case",
        "for",
        "after",
        "before",
        "yet",
        "without",
    ];
    const CUES: &[&str] = &[
        "no", "not", "cannot", "nothing", "zero", "empty", "blank", "missing", "absent", "please", "forgot", "unable",
    ];
    const CONNECTIVES: &[&str] = &[
        " and ",
        " so ",
        " because ",
        " since ",
        " as ",
        " therefore ",
        " thus ",
        " hence ",
        " which ",
        " - ",
        " with ",
    ];
    const OPENERS: &[&str] = &[
        "unfortunately ",
        "however ",
        "it appears ",
        "it seems ",
        "it looks like ",
        "that ",
        "because ",
        "since ",
        "as ",
        "so ",
    ];

    let text = plain(text);
    let is_about_prose =
        ["documentation", "docs", "readme", "comment", "typo", "renam"].iter().any(|word| text.contains(word));
    let sentences = text.split(['.', '!', '?', '\n']).filter(|sentence| {
        let unqualified = sentence.replace("for review", "").replace("for me", "");
        let words = || unqualified.split(|c: char| !c.is_alphanumeric());
        words().any(|word| CUES.contains(&word)) && !words().any(|word| QUALIFIERS.contains(&word))
    });
    let verdicts = sentences.filter_map(|sentence| {
        let parted = CONNECTIVES.iter().fold(sentence.to_owned(), |text, connective| text.replace(connective, ","));
        let clauses = parted.split([',', ';', ':', '(', ')', '—', '–']).map(|clause| {
            OPENERS.iter().fold(clause.trim(), |clause, opener| clause.strip_prefix(opener).unwrap_or(clause))
        });
        // A later clause that names no diff may be about anything: "the tests are untouched (no changes)".
        let claims = clauses.filter(|clause| !clause.is_empty()).enumerate().filter(|(index, clause)| {
            *index == 0 || ["diff", "patch", "pull request", "review"].iter().any(|word| clause.contains(word))
        });
        let claims = claims.map(|(_, clause)| clause).filter(|clause| !(is_about_prose && clause.contains("code")));
        claims.filter_map(classify).max()
    });
    verdicts.max()
}

fn classify(clause: &str) -> Option<Emptiness> {
    let no_diff = NO_DIFF.is_match(clause).then_some(Emptiness::NoDiff);
    no_diff.or_else(|| NO_CHANGED_LINES.is_match(clause).then_some(Emptiness::NoChangedLines))
}

/// Whether `reason` opens by talking about the task that the model was given, and never gets to the change.
pub fn is_about_the_request(reason: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?:(?:ok|okay|sure|so|well|alright|first|hmm)[,.!]? )*(?:\
             (?:the )?(?:user|human|prompt|instructions?) (?:is |are |has |have )?(?:wants?|ask(?:s|ed|ing)?|request(?:s|ed|ing)|would like|needs?|tells?|told)(?: for)? (?:me|us|that i)\\b\
             |(?:the )?(?:user|prompt) (?:is |has )?(?:wants|ask(?:s|ed|ing)|request(?:s|ed|ing)|provided|shared)(?: for| to)? (?:an? )?(?:(?:code )?review|summary|summari[sz]e|explanation|translation|json (?:object|response)|(?:text|document|diff) (?:and|to|for))\\b\
             |(?:you (?:want|asked|are asking|have asked|would like) me|i (?:am|was|have been) (?:being )?(?:asked|told|instructed|supposed)|(?:my|the) task is) to\\b\
             |i (?:need to|will|should|must|am going to) (?:now )?(?:summari[sz]e|translate|respond|answer|(?:provide|produce|output|return|generate) (?:an?|the) (?:json|summary|response|answer))\\b\
             |as an? (?:ai|language model|large language model)\\b\
             |(?:here is|this is) (?:a|the|my) summary of the (?:provided |given )?(?:text|document|article|passage)\\b\
             |the (?:provided|given) (?:text|document|article|passage) (?:is about|discusses|describes|appears to be)\\b\
             |(?:i am )?sorry,? (?:but )?i can ?not (?:help|assist|comply)\\b|i can ?not (?:help|assist) with\\b|how can i (?:help|assist)\\b\
             )[\\x00-\\x7f]*",
        )
    });
    const CUES: &[&str] = &[
        "user",
        "human",
        "prompt",
        "instruction",
        "i ",
        " me",
        "task",
        "as a",
        "summary",
        "the provided",
        "the given",
    ];
    let reason: String = plain(reason).chars().filter(char::is_ascii).collect();
    // "I was asked to review this. find_account() builds SQL by hand" gets there in the end.
    let names_code = reason.contains(['`', '_', '/', '=']) || reason.contains("()");
    CUES.iter().any(|cue| reason.contains(cue)) && !names_code && OPENING.is_match(&reason)
}

/// Lower case, with contractions spelled out and emphasis removed.
fn plain(text: &str) -> String {
    let text: String = text.trim().chars().take(CHECKED_CHARS).filter(|c| *c != '*').collect();
    let contractions = [
        ("’", "'"),
        ("can't", "cannot"),
        ("n't", " not"),
        ("there's", "there is"),
        ("it's", "it is"),
        ("i'm", "i am"),
        ("i've", "i have"),
        ("i'll", "i will"),
        ("here's", "here is"),
        ("  ", " "),
    ];
    contractions.iter().fold(text.to_lowercase(), |text, (short, long)| text.replace(short, long))
}
