//! The project's own words: guidance for reviewers, and a little background.

use itertools::Itertools;
use rules::{
    change::Background,
    reading::{Excerpt, ExcerptRole, Row},
};

use super::{
    rows::{RowWriter, cost},
    sendable,
    space::{CUT_MARK, Space},
};

/// For all of the background together.
const BACKGROUND_TOKENS: usize = 1_000;
/// A document's heading, its fence and the mark of a cut.
const FRAME_TOKENS: usize = 90;
/// A paragraph is often one line, and must not be all or nothing.
const LONGEST_ROW: usize = 250;
/// What a stance cites the setting by.
const SETTING: &str = "guidance";

pub(super) struct Documents<'a> {
    /// Each with the folder whose files it is about.
    guidance: Vec<(&'a str, Document)>,
    background: Vec<Document>,
}

struct Document {
    name: String,
    heading: String,
    rows: Vec<Row>,
}

/// As much of a document as is shown, under its heading.
pub(super) type Headed = (String, Excerpt);

impl<'a> Documents<'a> {
    pub fn new(background: &'a Background) -> Self {
        let setting = background.guidance.iter().filter_map(|text| {
            let heading = format!("The team's guidance for reviewers, cited as {SETTING}");
            Some(("", Document::new(SETTING, heading, text.get()?)))
        });
        let files = || background.documents.iter().unique_by(|file| &file.path);
        let text_of = |file: &'a rules::change::Document| {
            let target = file
                .link_target()
                .and_then(|target| files().find(|other| other.path == target));
            target.unwrap_or(file).text.get()
        };
        let guides = files().filter_map(|file| {
            let folder = file.guided_folder()?;
            // A folder's name is the author's to choose, and so stays out of our own words.
            let heading = match folder {
                "" => "REVIEW.md from the base revision, as the project's guidance for reviewers",
                _ => "A folder's REVIEW.md from the base revision, as guidance for reviewers",
            };
            let mut document = Document::new(&file.path, heading.to_owned(), text_of(file)?);
            if !folder.is_empty() {
                document
                    .rows
                    .insert(0, Row::Header(format!("File {}:", document.name)));
            }
            Some((folder, document))
        });
        let others = Background::BACKGROUND
            .into_iter()
            .filter_map(|name| Some((name, text_of(files().find(|file| file.path == name)?)?)));
        // One is often a link to the other, or a copy of it.
        let others = others.unique_by(|(_, text)| *text).map(|(name, text)| {
            let heading = format!("{name} from the base revision, as background");
            // Far more than will be shown, and enough to spare scrubbing the rest.
            let start = &text[..text.floor_char_boundary(8 * BACKGROUND_TOKENS)];
            Document::new(name, heading, start)
        });
        Self {
            guidance: setting.chain(guides).collect(),
            background: others.collect(),
        }
    }

    /// What bears on the files of `diff`, in at most half of the room.
    pub fn guidance(&self, diff: &[Excerpt], room: &mut Space) -> Vec<Headed> {
        let bears = |folder: &str| diff.iter().any(|file| file.path.starts_with(folder));
        let bearing = self.guidance.iter().filter(|(folder, _)| bears(folder));
        share_out(
            bearing.map(|(_, document)| document).collect(),
            room.tokens / 2,
            room,
        )
    }

    pub fn background(&self, room: &mut Space) -> Vec<Headed> {
        let (most, known) = (BACKGROUND_TOKENS.min(room.tokens), room.shortened.len());
        let shown = share_out(self.background.iter().collect(), most, room);
        // Its own limit is no lack of room, and would be reported on nearly every run.
        if most == BACKGROUND_TOKENS {
            room.shortened.truncate(known);
        }
        shown
    }
}

/// Each gets an even share of `most`, and what the shorter leave goes to the longer.
fn share_out(documents: Vec<&Document>, most: usize, room: &mut Space) -> Vec<Headed> {
    let (reserve, waiting) = (room.tokens - most, (1..=documents.len()).rev());
    let by_length = documents
        .into_iter()
        .enumerate()
        .sorted_by_cached_key(|(_, document)| cost(&document.rows));
    let shown = by_length
        .zip(waiting)
        .filter_map(|((index, document), waiting)| {
            Some((
                index,
                document.within((room.tokens - reserve) / waiting, room)?,
            ))
        });
    shown
        .sorted_by_key(|(index, _)| *index)
        .map(|(_, shown)| shown)
        .collect()
}

impl Document {
    fn new(path: &str, heading: String, text: &str) -> Self {
        let mut writer = RowWriter::new(path, LONGEST_ROW);
        for (number, line) in (1..).zip(text.lines()) {
            writer.unchanged(number, line, None);
        }
        Self {
            name: sendable(path),
            heading,
            rows: writer.rows,
        }
    }

    fn within(&self, most: usize, room: &mut Space) -> Option<Headed> {
        let mut used = FRAME_TOKENS;
        let fitting = self.rows.iter().take_while(|row| {
            used += cost([*row]);
            used <= most
        });
        let mut kept = fitting.cloned().collect_vec();
        let is_cut = kept.len() < self.rows.len();
        if is_cut {
            room.shortened.push(self.name.clone());
        }
        if kept.is_empty() {
            return None;
        }
        room.take(FRAME_TOKENS + cost(&kept));
        if is_cut {
            kept.push(Row::Header(CUT_MARK.trim().to_owned()));
        }
        let names = vec![self.name.clone()];
        Some((
            self.heading.clone(),
            Excerpt::new(self.name.clone(), names, ExcerptRole::Document, kept),
        ))
    }
}
