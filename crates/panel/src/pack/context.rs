//! Fills the room that the diff leaves in a part, from the most useful context to the least.

use std::collections::{HashMap, HashSet};

use askama::Template;
use itertools::Itertools;
use rules::{
    change::{Background, ChangedFile},
    reading::{Excerpt, ExcerptRole, Row},
};

use super::{
    roles::Roles,
    rows::{RowWriter, cost, within_whole},
    sendable,
    split::Cut,
};
use crate::{fence::Fenced, scrub::scrub, tokens};

const CUT_MARK: &str = "\n[the rest is left out for lack of room]";

/// What all parts of one change share, scrubbed once.
pub(super) struct Context<'a> {
    files: usize,
    added: usize,
    removed: usize,
    parts: usize,
    /// The title and description.
    claims: String,
    discussion: String,
    /// How many patches each path has: a series can change one several times.
    patches: HashMap<&'a str, usize>,
    wholes: HashMap<&'a str, &'a str>,
    documents: Vec<(&'a str, Vec<Row>)>,
    /// A line about each changed file, those that nobody reads first.
    listing: Vec<(&'a ChangedFile, String)>,
}

pub(super) struct Filled {
    pub excerpts: Vec<Excerpt>,
    pub shortened: Vec<String>,
    pub text: String,
}

#[derive(Template)]
#[template(path = "pack.txt")]
struct PackText {
    documents: Vec<(String, Fenced)>,
    change: Fenced,
    files: usize,
    added: usize,
    removed: usize,
    part: usize,
    parts: usize,
}

impl<'a> Context<'a> {
    pub fn new(files: &'a [ChangedFile], background: &'a Background, parts: usize) -> Self {
        let mut roles = Roles::new(background);
        let title = quoted(&mut roles, "Title", background.title.as_str());
        let claims = title + &quoted(&mut roles, "Description", background.description.as_str());
        let comments = background.discussion.iter().map(|comment| {
            let heading = format!("Comment by {}", roles.of(&comment.author));
            quoted(&mut roles, &heading, comment.body.as_str())
        });
        let documents = Background::DOCUMENTS.iter().filter_map(|name| {
            let text = background
                .documents
                .iter()
                .find(|document| document.path == *name)?
                .text
                .get()?;
            let mut writer = RowWriter::new(name, usize::MAX / 3);
            for (number, line) in (1..).zip(text.lines()) {
                writer.unchanged(number, line, None);
            }
            Some((*name, writer.rows))
        });
        let patches = files.iter().counts_by(|file| file.path.as_str());
        let wholes = background
            .files
            .iter()
            .filter(|file| patches.get(file.path.as_str()) == Some(&1));
        Self {
            files: files.len(),
            added: files.iter().map(|file| file.added).sum(),
            removed: files.iter().map(|file| file.removed).sum(),
            parts,
            claims,
            discussion: comments.collect(),
            wholes: wholes
                .filter_map(|file| Some((file.path.as_str(), file.text.get()?)))
                .collect(),
            patches,
            documents: documents.collect(),
            listing: files
                .iter()
                .sorted_by_key(|file| file.is_read())
                .map(|file| (file, listed(file)))
                .collect(),
        }
    }

    pub fn fill(&self, index: usize, cut: Cut, capacity: usize) -> Filled {
        let Cut {
            mut excerpts,
            entire,
            tokens,
        } = cut;
        let mut room = Space {
            tokens: capacity.saturating_sub(tokens),
            shortened: Vec::new(),
        };

        let claims = room.prose("the description", &self.claims, room.tokens / 2);
        let mut extras = Vec::new();
        let others = self.other_files(&excerpts, &mut extras, &mut room);
        let (guidance, background): (Vec<_>, Vec<_>) = self
            .documents
            .iter()
            .partition(|(name, _)| *name == Background::DOCUMENTS[0]);
        extras.extend(
            guidance
                .into_iter()
                .filter_map(|(name, rows)| room.document(name, rows, room.tokens / 2)),
        );

        let wholes = entire
            .into_iter()
            .filter_map(|(at, file)| Some((at, file, *self.wholes.get(file.path.as_str())?)));
        for (at, file, whole) in wholes.sorted_by_key(|(.., whole)| whole.len()) {
            let might_fit = whole.len() / 3 <= room.tokens + cost(&excerpts[at].rows);
            if might_fit
                && let Some(rows) = within_whole(file, whole, capacity)
                && room.take(cost(&rows).saturating_sub(cost(&excerpts[at].rows)))
            {
                excerpts[at].rows = rows;
            }
        }
        let discussion = room.prose("the discussion", &self.discussion, room.tokens);
        extras.extend(
            background
                .into_iter()
                .filter_map(|(name, rows)| room.document(name, rows, room.tokens / 2)),
        );

        let code = excerpts
            .iter()
            .map(|excerpt| excerpt.rows.iter().join("\n"))
            .join("\n\n");
        let documents = extras
            .iter()
            .filter(|excerpt| excerpt.role == ExcerptRole::Document);
        let text = PackText {
            documents: documents
                .map(|d| (d.path.clone(), Fenced(d.rows.iter().join("\n"))))
                .collect(),
            change: Fenced(
                [claims, discussion, others, code]
                    .iter()
                    .filter(|text| !text.is_empty())
                    .map(|text| text.trim_end_matches('\n'))
                    .join("\n\n"),
            ),
            files: self.files,
            added: self.added,
            removed: self.removed,
            part: index + 1,
            parts: self.parts,
        };
        excerpts.extend(extras);
        Filled {
            excerpts,
            shortened: room.shortened,
            text: text.to_string(),
        }
    }

    fn other_files(&self, here: &[Excerpt], named: &mut Vec<Excerpt>, room: &mut Space) -> String {
        let here: HashSet<_> = here.iter().map(|excerpt| &excerpt.path).collect();
        let others = self
            .listing
            .iter()
            .filter(|(file, _)| !here.contains(&file.path));
        let reserve = room.tokens * 2 / 3;
        let mut lines = Vec::new();
        for (file, line) in others {
            let tokens = tokens::at_most(line) + 1;
            if room.tokens < reserve + tokens {
                // Walking the rest to count it would cost parts times files.
                let shown: usize = here
                    .iter()
                    .filter_map(|path| self.patches.get(path.as_str()))
                    .sum();
                lines.push(format!("and {} more", self.files - shown - lines.len()));
                break;
            }
            room.take(tokens);
            lines.push(line.clone());
            if !file.is_read() {
                let names = file.names().map(sendable).collect();
                named.push(Excerpt::new(
                    file.path.clone(),
                    names,
                    ExcerptRole::Named,
                    vec![Row::Header(line.clone())],
                ));
            }
        }
        if lines.is_empty() {
            String::new()
        } else {
            format!("Also changed, and not shown here:\n{}", lines.join("\n"))
        }
    }
}

/// Each line is marked, so that no prose can pass for one of the prompt's own lines.
fn quoted(roles: &mut Roles, heading: &str, prose: &str) -> String {
    if prose.trim().is_empty() {
        return String::new();
    }
    let prose = roles.replace_in(&scrub(prose.trim()));
    format!(
        "{heading}:\n{}",
        prose
            .lines()
            .map(|line| format!("> {}\n", rules::visible(line)))
            .join("")
    )
}

fn listed(file: &ChangedFile) -> String {
    let why = match file.opaque {
        _ if file.skipped => "skipped by policy".to_owned(),
        Some(cause) => cause.to_string(),
        None => "in another part".to_owned(),
    };
    format!(
        "- {} (+{} -{}, {why})",
        sendable(&file.path),
        file.added,
        file.removed
    )
}

/// The tokens left in a part, and what has had to be shortened to fit.
struct Space {
    tokens: usize,
    shortened: Vec<String>,
}

impl Space {
    fn take(&mut self, tokens: usize) -> bool {
        self.tokens
            .checked_sub(tokens)
            .inspect(|left| self.tokens = *left)
            .is_some()
    }

    fn prose(&mut self, name: &str, text: &str, most: usize) -> String {
        let (kept, lost) = tokens::split(text, most);
        self.take(tokens::at_most(kept));
        if lost.is_empty() {
            return kept.to_owned();
        }
        self.shortened.push(name.to_owned());
        format!("{kept}{CUT_MARK}")
    }

    fn document(&mut self, name: &str, rows: &[Row], most: usize) -> Option<Excerpt> {
        // Its heading, its fence and the mark of a cut.
        let mut used = 90;
        let fitting = rows.iter().take_while(|row| {
            used += cost([*row]);
            used <= most
        });
        let mut kept: Vec<_> = fitting.cloned().collect();
        if kept.len() < rows.len() {
            self.shortened.push(name.to_owned());
        }
        if kept.is_empty() {
            return None;
        }
        self.take(90 + cost(&kept));
        if kept.len() < rows.len() {
            kept.push(Row::Header(CUT_MARK.trim().to_owned()));
        }
        Some(Excerpt::new(
            name.to_owned(),
            vec![name.to_owned()],
            ExcerptRole::Document,
            kept,
        ))
    }
}
