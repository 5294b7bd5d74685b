//! Lines of a diff, numbered and coloured.

use rules::change::diff::{Line, LineKind};

use super::{each, highlight::Highlighter, prelude::*};

const LONGEST_LINE: usize = 2_000;

/// Renders the lines of one hunk, in order.
pub struct Painter {
    old: Highlighter,
    new: Highlighter,
}

impl Painter {
    /// Without a path, nothing is coloured.
    pub fn new(path: Option<&str>) -> Self {
        let highlighter = path.map(Highlighter::for_path).unwrap_or_default();
        Self {
            old: highlighter.clone(),
            new: highlighter,
        }
    }

    pub fn row(&mut self, line: &Line, is_marked: bool) -> AnyView {
        let mut code = rules::visible(line.code());
        if code.len() > LONGEST_LINE {
            let kept = code.floor_char_boundary(LONGEST_LINE);
            code = format!("{} … and {} more bytes", &code[..kept], code.len() - kept);
        }
        let (class, pieces, old, new) = match line.kind {
            LineKind::Added => ("line added", self.new.line(&code), None, Some(line.new)),
            LineKind::Removed => ("line removed", self.old.line(&code), Some(line.old), None),
            LineKind::Context => {
                let pieces = self.new.line(&code);
                self.old = self.new.clone();
                ("line", pieces, Some(line.old), Some(line.new))
            }
        };
        let pieces = each(pieces, |(class, text)| {
            if class.is_empty() {
                text.rendered()
            } else {
                view! { <span class=class>{text}</span> }.rendered()
            }
        });
        view! {
            <div class=class class:cited=is_marked>
                <i>{old}</i><i>{new}</i><b>{line.kind.marker()}</b><code>{pieces}</code>
            </div>
        }
        .rendered()
    }
}
