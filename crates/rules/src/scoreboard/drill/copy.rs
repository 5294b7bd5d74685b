//! Writes a parsed diff back out, with some lines added to one hunk.

use crate::change::diff::{
    Body, Diff, FileDiff, Hunk, LineKind, Mention, Opaque, Operation, quoted, withheld,
};

pub(super) struct Insertion<'a> {
    pub hunk: &'a Hunk,
    /// An index into the hunk's lines, or their count to add at the end.
    pub before: usize,
    /// Without line endings.
    pub lines: Vec<String>,
}

pub(super) fn write(diff: &Diff, insertion: &Insertion) -> String {
    let mut text: String = diff.mentioned.iter().map(notice).collect();
    for file in &diff.files {
        text += &preamble(file);
        let mut shift = 0;
        for hunk in file.hunks() {
            let is_host = std::ptr::eq(hunk, insertion.hunk);
            let added = if is_host {
                insertion.lines.as_slice()
            } else {
                &[]
            };
            text += &write_hunk(hunk, shift, insertion.before.min(hunk.lines.len()), added);
            shift += added.len();
        }
    }
    text
}

fn notice(Mention { path, cause }: &Mention) -> String {
    match cause {
        Opaque::Binary => format!("Binary file {path} has changed\n"),
        Opaque::Withheld
        | Opaque::LfsPointer
        | Opaque::Submodule
        | Opaque::TooLarge
        | Opaque::Crashed => {
            format!("Only in .: {path}\n")
        }
    }
}

fn sides(file: &FileDiff) -> [String; 2] {
    [
        format!("a/{}", file.old_path().unwrap_or(&file.path)),
        format!("b/{}", file.path),
    ]
    .map(|name| quoted(&name))
}

/// The headers, and whatever tells a file without hunks from one whose content is missing.
fn preamble(file: &FileDiff) -> String {
    let headers: String = file
        .headers()
        .iter()
        .map(|header| quote_names(header, file) + "\n")
        .collect();
    let note = match &file.body {
        Body::Opaque {
            cause: Opaque::Binary,
            blob,
        } => format!(
            "index 0000000..{blob}\nBinary files {} differ\n",
            sides(file).join(" and ")
        ),
        Body::Opaque { blob, .. } => withheld(blob),
        Body::Text(hunks) => match file.operation {
            Operation::Add if hunks.is_empty() => "index 0000000..e69de29\n".into(),
            Operation::Delete if hunks.is_empty() => "index e69de29..0000000\n".into(),
            _ => String::new(),
        },
    };
    headers + &note
}

/// `header` with its names as git writes them for a parser, rather than for a reader.
fn quote_names(header: &str, file: &FileDiff) -> String {
    if header.starts_with("diff --git ") {
        return format!("diff --git {}", sides(file).join(" "));
    }
    const LABELS: [&str; 6] = [
        "--- ",
        "+++ ",
        "rename from ",
        "rename to ",
        "copy from ",
        "copy to ",
    ];
    let named = LABELS
        .iter()
        .find_map(|label| Some(format!("{label}{}", quoted(header.strip_prefix(label)?))));
    named.unwrap_or_else(|| header.to_owned())
}

/// `shift` is how many lines were planted in the file's earlier hunks.
fn write_hunk(hunk: &Hunk, shift: usize, before: usize, added: &[String]) -> String {
    let count_without = |kind| hunk.lines.iter().filter(|line| line.kind != kind).count();
    // An empty range names the line before it.
    let range = |first: usize, count: usize| format!("{},{count}", first - usize::from(count == 0));
    let old = range(hunk.start.old as usize, count_without(LineKind::Added));
    let new = range(
        hunk.start.new as usize + shift,
        count_without(LineKind::Removed) + added.len(),
    );
    let heading = hunk.header.splitn(3, "@@").nth(2).unwrap_or_default();

    let mut rows = Vec::from_iter(hunk.lines.iter().map(|line| {
        let notice = if line.text.ends_with('\n') {
            ""
        } else {
            "\n\\ No newline at end of file\n"
        };
        format!("{}{}{notice}", line.kind.marker(), line.text)
    }));
    let ending = if hunk.lines.iter().any(|line| line.text.ends_with("\r\n")) {
        "\r\n"
    } else {
        "\n"
    };
    rows.splice(
        before..before,
        added.iter().map(|line| format!("+{line}{ending}")),
    );
    format!("@@ -{old} +{new} @@{heading}\n{}", rows.concat())
}
