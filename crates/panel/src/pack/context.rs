//! Fills the room that the diff leaves in a part, from the most useful context to the least.

use std::collections::{HashMap, HashSet};

use askama::Template;
use itertools::Itertools;
use rules::{
    PartId, Text,
    change::{
        Background, Bearing, ChangedFile, LeftOut, Part, Related, Span, diff::FileDiff,
        is_lock_file,
    },
    reading::{ChangedNames, Excerpt, ExcerptRole, Row, Shown},
};

use super::{
    PackedPart,
    documents::{Documents, Headed},
    passages,
    related::Choice,
    roles::Roles,
    rows::{among, cost},
    sendable,
    space::Space,
    split::Cut,
};
use crate::{fence::Fenced, scrub::scrub, tokens};

/// For the code beyond a usual diff, by [`tokens::at_most`]. A large context is no reason to fill
/// it: every token is paid for by every seat in every round.
const CODE_TOKENS: usize = 6_200;
/// The heading and the fence of the related code.
const RELATED_FRAME: usize = 90;

/// What all parts of one change share, scrubbed once.
pub(super) struct Context<'a> {
    files: usize,
    added: usize,
    removed: usize,
    parts: usize,
    changed_names: ChangedNames,
    /// The title and description.
    claims: String,
    discussion: String,
    /// How many patches each path has: a series can change one several times.
    patches: HashMap<&'a str, usize>,
    wholes: HashMap<&'a str, &'a str>,
    documents: Documents<'a>,
    related: &'a [Related],
    /// A line about each changed file, those that nobody reads first.
    listing: Vec<(&'a ChangedFile, String)>,
}

/// The pieces of a pack that has only the guidance and the diff, with the code around some files' hunks.
#[derive(Debug)]
pub(crate) struct LeanPack {
    text: PackText,
    prose: String,
    files: Vec<LeanFile>,
}

#[derive(Debug)]
struct LeanFile {
    path: String,
    hunks: String,
    /// Present if the whole pack shows more of it.
    surrounded: Option<String>,
}

impl LeanPack {
    /// The pack, with the code around the hunks only in the files that are `wanted`.
    pub fn around(&self, wanted: impl Fn(&str) -> bool) -> Text {
        let files = self.files.iter().map(|file| {
            file.surrounded
                .as_ref()
                .filter(|_| wanted(&file.path))
                .unwrap_or(&file.hunks)
        });
        let pieces = [&self.prose]
            .into_iter()
            .chain(files)
            .filter(|piece| !piece.is_empty());
        let change = Fenced(pieces.format("\n\n").to_string());
        PackText {
            change,
            ..self.text.clone()
        }
        .to_string()
        .into()
    }
}

#[derive(Debug, Clone, Template)]
#[template(path = "pack.txt")]
struct PackText {
    documents: Vec<(String, Fenced)>,
    change: Fenced,
    related: Option<Fenced>,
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

        let patches = files.iter().counts_by(|file| file.path.as_str());
        let wholes = background.files.iter().filter(|file| {
            patches.get(file.path.as_str()) == Some(&1) && !is_lock_file(&file.path)
        });
        Self {
            files: files.len(),
            added: files.iter().map(|file| file.added).sum(),
            removed: files.iter().map(|file| file.removed).sum(),
            parts,
            changed_names: files
                .iter()
                .filter(|file| file.left_out != Some(LeftOut::Private))
                .flat_map(ChangedFile::names)
                .map(sendable)
                .collect(),
            claims,
            discussion: comments.collect(),
            wholes: wholes
                .filter_map(|file| Some((file.path.as_str(), file.text.get()?)))
                .collect(),
            patches,
            documents: Documents::new(background),
            related: &background.related,
            listing: files
                .iter()
                .sorted_by_key(|file| file.is_read())
                .map(|file| (file, listed(file)))
                .collect(),
        }
    }

    pub fn fill(&self, id: PartId, index: usize, cut: Cut, capacity: usize) -> PackedPart {
        let Cut {
            mut excerpts,
            entire,
            tokens,
        } = cut;
        let mut room = Space::of(capacity.saturating_sub(tokens));
        let claims = room.prose("the description", &self.claims, room.tokens / 2);
        let mut named = Vec::new();
        let others = self.other_files(&excerpts, &mut named, &mut room);
        let brief = (index == 0).then(|| {
            self.text(index, &[], [&claims, &others], &excerpts, "")
                .to_string()
        });
        let hunks = excerpts.iter().map(rows).collect_vec();

        let mut documents = self.documents.guidance(&excerpts, &mut room);
        let allowance = CODE_TOKENS.max(tokens / 2);
        let (related, elsewhere) =
            self.add_code(&mut excerpts, &entire, allowance, capacity, &mut room);
        let files = excerpts.iter().zip(hunks).map(|(excerpt, hunks)| {
            let surrounded = rows(excerpt);
            LeanFile {
                path: excerpt.path.clone(),
                surrounded: (surrounded != hunks).then_some(surrounded),
                hunks,
            }
        });
        let text = self.text(index, &documents, [&claims, &others], &[], "");
        let lean = LeanPack {
            prose: text.change.0.clone(),
            text,
            files: files.collect(),
        };
        let discussion = room.prose("the discussion", &self.discussion, room.tokens);
        documents.extend(self.documents.background(&mut room));

        let text = self.text(
            index,
            &documents,
            [&claims, &discussion, &others],
            &excerpts,
            &related,
        );
        excerpts.extend(named.into_iter().chain(elsewhere));
        excerpts.extend(documents.into_iter().map(|(_, document)| document));
        let shown = Shown {
            excerpts,
            changed_names: self.changed_names.clone(),
        };
        let part = Part {
            id,
            spans: shown.read().map(span).collect(),
            shortened: room.shortened,
            absent_files: self.absent_files(),
        };
        PackedPart {
            part,
            shown,
            text: text.to_string().into(),
            lean,
            brief: brief.map(Text::from),
        }
    }

    /// Sets each changed file's hunks among its related lines, or in the whole of a small one. Gives
    /// the text and the excerpts of the related code that is elsewhere.
    fn add_code(
        &self,
        diff: &mut [Excerpt],
        entire: &[(usize, &FileDiff)],
        allowance: usize,
        longest: usize,
        room: &mut Space,
    ) -> (String, Vec<Excerpt>) {
        let frame = if self.related.is_empty() {
            0
        } else {
            RELATED_FRAME.min(room.tokens)
        };
        let allowance = allowance.min(room.tokens - frame);
        let choice = Choice::make(self.related, diff, allowance, room.tokens - frame);
        room.take(frame + choice.tokens);

        let mut elsewhere = Vec::new();
        for (path, lines) in &choice.files {
            let is_own = |(_, file): &&(usize, &FileDiff)| {
                file.path == *path && self.patches.get(path) == Some(&1)
            };
            match entire.iter().find(is_own) {
                Some((at, file)) => diff[*at].rows = among(file, lines, longest),
                None => elsewhere.push(passages::excerpt(path, lines)),
            }
        }

        let mut left = allowance.saturating_sub(choice.tokens);
        let wholes = entire
            .iter()
            .filter_map(|&(at, file)| Some((at, file, *self.wholes.get(file.path.as_str())?)));
        for (at, file, whole) in wholes.sorted_by_key(|(.., whole)| whole.len()) {
            let shown = cost(&diff[at].rows);
            if whole.len() / 3 > left + shown || !file.leads_to(whole) {
                continue;
            }
            let lines = (1..).zip(whole.trim_start_matches('\u{feff}').lines());
            let rows = among(file, &lines.collect(), longest);
            let more = cost(&rows).saturating_sub(shown);
            if more <= left && room.take(more) {
                left -= more;
                diff[at].rows = rows;
            }
        }
        let absent = self.absent_files();
        let absent = (absent > 0).then(|| {
            format!(
                "This clone lacks {absent} of the repository's files, so a search may miss a use."
            )
        });
        let text = absent
            .into_iter()
            .chain(choice.tallies())
            .chain([passages::render(&elsewhere)])
            .join("\n");
        (text, elsewhere)
    }

    fn absent_files(&self) -> usize {
        let count = |related: &Related| match related.bearing {
            Bearing::Absent { files } => Some(files),
            _ => None,
        };
        self.related.iter().find_map(count).unwrap_or(0)
    }

    fn text<'p>(
        &self,
        index: usize,
        documents: &[Headed],
        prose: impl IntoIterator<Item = &'p String>,
        diff: &[Excerpt],
        related: &str,
    ) -> PackText {
        let prose = prose.into_iter().filter(|text| !text.is_empty());
        let prose = prose.map(|text| text.trim_end_matches('\n').to_owned());
        PackText {
            documents: documents
                .iter()
                .map(|(heading, document)| (heading.clone(), Fenced(rows(document))))
                .collect(),
            change: Fenced(prose.chain(diff.iter().map(rows)).join("\n\n")),
            related: (!related.is_empty()).then(|| Fenced(related.trim_end().to_owned())),
            files: self.files,
            added: self.added,
            removed: self.removed,
            part: index + 1,
            parts: self.parts,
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
            if !file.is_read() && file.left_out != Some(LeftOut::Private) {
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

fn rows(excerpt: &Excerpt) -> String {
    excerpt.rows.iter().join("\n")
}

fn span(excerpt: &Excerpt) -> Span {
    let positions = || excerpt.lines().map(|line| line.new);
    Span {
        path: excerpt.path.clone(),
        first: positions().min().unwrap_or(0),
        last: positions().max().unwrap_or(0),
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

/// The line that stands for a file that a part does not show. A private one is not named.
fn listed(file: &ChangedFile) -> String {
    let (name, why) = match (file.left_out, file.opaque) {
        (Some(LeftOut::Private), _) => ("a file".to_owned(), LeftOut::Private.to_string()),
        _ if file.skipped => (sendable(&file.path), "skipped by policy".to_owned()),
        (Some(cause), _) => (sendable(&file.path), cause.to_string()),
        (None, Some(cause)) => (sendable(&file.path), cause.to_string()),
        (None, None) => (sendable(&file.path), "in another part".to_owned()),
    };
    format!("- {name} (+{} -{}, {why})", file.added, file.removed)
}
