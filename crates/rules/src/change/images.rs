//! Names the images in a Jupyter notebook, in place of their data.
//!
//! Only base64 that stands where a notebook keeps an image, and decodes to the start of one, is
//! left out. All else on its line stays, so this is no place to hide code. SVG is text that can
//! hold scripts, and is read.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};

use super::diff::LineKind;

/// PNG, JPEG, GIF, WebP, BMP and TIFF.
const SIGNATURES: [&[u8]; 7] = [
    b"\x89PNG\r\n\x1a\n",
    b"\xff\xd8\xff",
    b"GIF8",
    b"RIFF",
    b"BM",
    b"II*\0",
    b"MM\0*",
];
/// The last two are from version 3 of the format.
const KEYS: [&str; 9] = [
    "image/png",
    "image/jpeg",
    "image/jpg",
    "image/gif",
    "image/webp",
    "image/bmp",
    "image/tiff",
    "png",
    "jpeg",
];
/// Anything shorter is cheap to send, and could be a word.
const LEAST_CHARS: usize = 60;

/// Where one version of the file is, when it writes an image as a list of lines.
#[derive(Clone, Copy, Default, PartialEq)]
enum List {
    #[default]
    Outside,
    Opened,
    Inside,
}

/// Follows the old and the new file apart, or a removed line could open an image that added code
/// then sits in.
#[derive(Default)]
pub(super) struct Images {
    old: List,
    new: List,
}

impl Images {
    /// Nothing for a line that only goes on with an image.
    pub fn line<'a>(&mut self, kind: LineKind, line: &'a str) -> Option<Cow<'a, str>> {
        let before = match kind {
            LineKind::Removed => self.old,
            LineKind::Added => self.new,
            LineKind::Context if self.old == self.new => self.new,
            LineKind::Context => List::Outside,
        };
        let (after, shown) = read(before, line);
        if kind != LineKind::Added {
            self.old = after;
        }
        if kind != LineKind::Removed {
            self.new = after;
        }
        shown
    }
}

fn read(list: List, line: &str) -> (List, Option<Cow<'_, str>>) {
    let item = line
        .trim()
        .trim_end_matches(',')
        .strip_prefix('"')
        .and_then(|item| item.strip_suffix('"'));
    match (list, item) {
        (List::Opened, Some(data)) if is_image(data) => (
            List::Inside,
            Some(
                line.replacen(data, "[image, not shown, to the end of this list]", 1)
                    .into(),
            ),
        ),
        (List::Inside, Some(data)) => match decoded(data) {
            Some(bytes) if !is_mostly_text(&bytes) => (List::Inside, None),
            Some(_) => (List::Inside, Some(line.into())),
            None => (List::Outside, Some(line.into())),
        },
        _ if line.trim_end().strip_suffix('[').is_some_and(ends_with_key) => {
            (List::Opened, Some(line.into()))
        }
        _ => (List::Outside, Some(without_images(line))),
    }
}

/// A notebook may be one line, with any number of images in it.
fn without_images(line: &str) -> Cow<'_, str> {
    let (mut shown, mut done) = (String::new(), 0);
    for (at, opening) in line.match_indices(['"', ',']) {
        let (before, rest) = (&line[..at], &line[at + 1..]);
        let is_data = match opening {
            "\"" => ends_with_key(before.trim_end().strip_suffix('[').unwrap_or(before)),
            _ => ends_with_picture_address(before),
        };
        if !is_data || at < done {
            continue;
        }
        // In an address, a backslash begins the quotation mark that closes it.
        let ends: &[char] = if opening == "\"" {
            &['"']
        } else {
            &['"', '\'', ')', '\\', ' ']
        };
        if let Some((data, _)) = rest.split_once(ends)
            && is_image(data)
        {
            shown += &format!(
                "{}[image of {} KB, not shown]",
                &line[done..=at],
                (data.len() * 3).div_ceil(4_000)
            );
            done = at + 1 + data.len();
        }
    }
    if done == 0 {
        line.into()
    } else {
        (shown + &line[done..]).into()
    }
}

/// In a cell's source the quotation marks would be escaped.
fn ends_with_key(text: &str) -> bool {
    let key = text
        .trim_end()
        .strip_suffix(':')
        .and_then(|text| text.trim_end().strip_suffix('"'));
    key.and_then(|text| text.rsplit_once('"'))
        .is_some_and(|(before, key)| KEYS.contains(&key) && !before.ends_with('\\'))
}

/// A `data:` address that Markdown or HTML shows as a picture.
fn ends_with_picture_address(text: &str) -> bool {
    let Some(text) = text.strip_suffix(";base64") else {
        return false;
    };
    let Some(before) = KEYS
        .iter()
        .find_map(|key| text.strip_suffix(key)?.strip_suffix("data:"))
    else {
        return false;
    };
    ["](", " src=\\\"", " src='"]
        .iter()
        .any(|opening| before.ends_with(opening))
}

fn is_image(data: &str) -> bool {
    decoded(data).is_some_and(|bytes| {
        SIGNATURES.iter().any(|start| bytes.starts_with(start)) && !is_mostly_text(&bytes)
    })
}

/// `data` is the inside of a JSON string, whose writer may have wrapped its lines or escaped its
/// slashes.
fn decoded(data: &str) -> Option<Vec<u8>> {
    let data = data
        .replace("\\n", "")
        .replace("\\r", "")
        .replace("\\/", "/");
    let data = data.trim_end_matches('=').as_bytes();
    let (groups, rest) = data.split_at(data.len() / 4 * 4);
    if data.len() < LEAST_CHARS
        || !rest
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
    {
        return None;
    }
    STANDARD.decode(groups).ok()
}

/// Of compressed data, under two fifths is.
fn is_mostly_text(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
        .count()
        * 4
        > bytes.len() * 3
}
