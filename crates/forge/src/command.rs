//! Commands to Empanel: lines of a comment that start with `/empanel`.
//!
//! Invariant: nothing in a quotation, in code or in HTML is a command.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use rules::{
    people::Decision,
    report::{FindingReport, Report},
};

use crate::{Edits, User, markers::finding_marker};

const NAME: &str = "/empanel";
const MOST_PER_COMMENT: usize = 5;

/// Each text is the rest of its line, and the lines that follow up to the next command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    Appeal(String),
    Ask(String),
    Retry,
    Merge,
    Decide(Decision, String),
    Help,
    Unknown,
}

/// A command, with who wrote it and where.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Written {
    /// Tells it from every other command on its pull request.
    pub key: String,
    pub command: Command,
    pub author: User,
    pub edits: Edits,
    /// Its comment's id, if that is in the conversation and not in a review or a thread.
    pub conversation_id: Option<u64>,
    pub is_in_a_thread: bool,
    /// Those of the finding in whose thread it is.
    pub(crate) markers: Vec<String>,
}

impl Written {
    /// The finding in whose thread it is, with its index in `report`.
    pub fn finding_in<'a>(&self, report: &'a Report) -> Option<(usize, &'a FindingReport)> {
        let mut findings = report.findings.iter().enumerate();
        findings.find(|(_, finding)| {
            finding.status.is_published() && self.markers.contains(&finding_marker(finding))
        })
    }
}

/// The commands in the body of a comment, in order.
pub fn parse(body: &str) -> Vec<Command> {
    if !body.to_ascii_lowercase().contains(NAME) {
        return Vec::new();
    }
    let quoted = quoted_ranges(body);
    let mut starts = Vec::new();
    let mut offset = 0;
    let mut is_in_fenced_quote = false;
    for line in body.split_inclusive('\n') {
        let start = offset + line.len() - line.trim_start().len();
        offset += line.len();
        // GitLab quotes all that is between two such lines.
        is_in_fenced_quote ^= line.trim() == ">>>";
        if starts.len() <= MOST_PER_COMMENT
            && after_name(line.trim_start()).is_some()
            && !is_in_fenced_quote
            && !quoted.iter().any(|range| range.contains(&start))
        {
            starts.push(start);
        }
    }
    let ends = starts.iter().skip(1).copied().chain([body.len()]);
    let texts = starts
        .iter()
        .zip(ends)
        .filter_map(|(start, end)| after_name(&body[*start..end]));
    texts.take(MOST_PER_COMMENT).map(read).collect()
}

fn quoted_ranges(body: &str) -> Vec<Range<usize>> {
    let is_quoted = |event: &Event| {
        matches!(
            event,
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::HtmlBlock)
                | Event::Code(_)
                | Event::InlineHtml(_)
        )
    };
    let events = Parser::new(body).into_offset_iter();
    events
        .filter(|(event, _)| is_quoted(event))
        .map(|(_, range)| range)
        .collect()
}

/// What follows `/empanel` at the start of `text`.
fn after_name(text: &str) -> Option<&str> {
    let (name, rest) = text.split_at_checked(NAME.len())?;
    let ends_there = rest
        .chars()
        .next()
        .is_none_or(|next| next.is_whitespace() || next == ':');
    (name.eq_ignore_ascii_case(NAME) && ends_there).then_some(rest)
}

fn read(text: &str) -> Command {
    let text = text.trim_start_matches(|c: char| c == ':' || (c.is_whitespace() && c != '\n'));
    let (word, rest) = text.split_at(
        text.find(|c: char| !c.is_alphabetic())
            .unwrap_or(text.len()),
    );
    let rest_of_line = rest.lines().next().unwrap_or_default();
    let argument = rest
        .trim_start()
        .trim_start_matches([':', ','])
        .trim()
        .to_owned();
    match word.to_ascii_lowercase().as_str() {
        "appeal" => Command::Appeal(argument),
        "ask" => Command::Ask(argument),
        "retry" => Command::Retry,
        // "/empanel merge is what I would type next" asks for nothing.
        "merge"
            if matches!(
                rest_of_line
                    .trim()
                    .trim_end_matches(['.', '!'])
                    .trim_start_matches([',', ' ']),
                "" | "please"
            ) =>
        {
            Command::Merge
        }
        "" | "help" => Command::Help,
        word => word.parse().map_or(Command::Unknown, |decision| {
            Command::Decide(decision, argument)
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_may_be_on_any_line_and_in_any_case() {
        let appeal = || Command::Appeal("Only staff reach it".to_owned());
        assert_eq!(
            parse("I disagree.\r\n/Empanel appeal: Only staff reach it\r\n"),
            [appeal()]
        );
        assert_eq!(
            parse("/empanel appeal\nOnly staff reach it\n\n /empanel retry"),
            [appeal(), Command::Retry]
        );
        assert_eq!(
            parse("/empanel deny It is real"),
            [Command::Decide(Decision::Deny, "It is real".to_owned())]
        );
        assert_eq!(
            parse("/empanel\n/empanel apeal\n/empanel merge."),
            [Command::Help, Command::Unknown, Command::Merge]
        );
    }

    #[test]
    fn what_is_only_shown_is_no_command() {
        for body in [
            "> /empanel merge",
            "> Then type\n/empanel merge",
            "```\n/empanel merge\n```",
            "~~~text\n/empanel merge",
            "    /empanel merge",
            "`type\n/empanel merge`",
            "<!--\n/empanel merge\n-->",
            ">>>\n/empanel merge\n>>>",
            "Type /empanel merge",
            "/empanels merge",
        ] {
            assert_eq!(parse(body), [], "{body}");
        }
    }
}
