//! A text file, and passages of it.

use std::{borrow::Cow, ops::Range, sync::OnceLock};

use itertools::Itertools;
use panel::scrub::Scrubber;
use rules::change::Passage;

/// A longer line is data or minified code.
pub(crate) const LONG_LINE: usize = 400;

pub(crate) struct File<'a> {
    pub path: Cow<'a, str>,
    /// As it is stored. Only [`Self::numbered`] lines are fit to leave.
    pub text: Cow<'a, str>,
    scrubbed: OnceLock<Scrubbed>,
}

/// In one buffer, since a file may have millions of short lines.
struct Scrubbed {
    text: String,
    /// Where each line starts, and then where the last ends.
    bounds: Vec<u32>,
}

impl<'a> File<'a> {
    pub fn new(path: &'a str, text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
            scrubbed: OnceLock::new(),
        }
    }

    pub fn into_owned(self) -> File<'static> {
        File {
            path: self.path.into_owned().into(),
            text: self.text.into_owned().into(),
            scrubbed: self.scrubbed,
        }
    }

    /// Scrubbed from the top, since a passage may begin inside a private key.
    fn scrubbed(&self) -> &Scrubbed {
        self.scrubbed.get_or_init(|| {
            let (mut scrubber, mut text, mut bounds) =
                (Scrubber::default(), String::new(), vec![0]);
            for line in self.text.lines() {
                text += &scrubber.line(line);
                bounds.push(text.len() as u32);
            }
            Scrubbed { text, bounds }
        })
    }

    /// With their numbers, as far as the file goes.
    pub fn numbered(&self, lines: Range<u32>) -> impl Iterator<Item = (u32, &str)> {
        let Scrubbed { text, bounds } = self.scrubbed();
        let numbers = lines.start.max(1)..lines.end.min(bounds.len() as u32);
        numbers.map(|number| {
            (
                number,
                &text[bounds[number as usize - 1] as usize..bounds[number as usize] as usize],
            )
        })
    }

    /// Each line is whole.
    pub fn passage(&self, lines: Range<u32>) -> Passage {
        self.passage_of(lines, Cow::Borrowed)
    }

    /// A long line is cut down to what is around `wanted`, or else to its start.
    pub fn clipped(&self, lines: Range<u32>, wanted: &str) -> Passage {
        self.passage_of(lines, |line| clip(line, wanted))
    }

    pub fn is_minified(&self) -> bool {
        self.text.len() > LONG_LINE * self.text.lines().count().max(4)
    }

    fn passage_of<'s>(
        &'s self,
        lines: Range<u32>,
        fit: impl Fn(&'s str) -> Cow<'s, str>,
    ) -> Passage {
        Passage {
            path: self.path.to_string(),
            first: lines.start.max(1),
            text: self
                .numbered(lines)
                .map(|(_, line)| fit(line))
                .join("\n")
                .into(),
        }
    }
}

/// `lines`, with `more` on either side.
pub(crate) fn widened(lines: &Range<u32>, more: u32) -> Range<u32> {
    lines.start.saturating_sub(more).max(1)..lines.end.saturating_add(more)
}

fn clip<'a>(line: &'a str, wanted: &str) -> Cow<'a, str> {
    if line.len() <= LONG_LINE {
        return line.into();
    }
    let start = line.find(wanted).unwrap_or(0).saturating_sub(LONG_LINE / 4);
    let [start, end] = [start, start + LONG_LINE].map(|at| line.floor_char_boundary(at));
    let mark = |is_cut| if is_cut { " [cut] " } else { "" };
    format!(
        "{}{}{}",
        mark(start > 0),
        &line[start..end],
        mark(end < line.len())
    )
    .into()
}
