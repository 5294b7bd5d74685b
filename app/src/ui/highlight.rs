//! Syntax colouring, reduced to the few classes that the style sheet knows.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use syntect::{
    easy::ScopeRangeIterator,
    parsing::{ParseState, Scope, ScopeStack, SyntaxSet},
};

/// Grammars can take very long over a minified line.
const LONGEST_LINE: usize = 400;

/// With whether they have been used since the last sweep. Each language's patterns are compiled as
/// they are met, and take megabytes.
static GRAMMARS: Mutex<Option<(Arc<SyntaxSet>, bool)>> = Mutex::new(None);

fn grammars() -> Arc<SyntaxSet> {
    let mut kept = GRAMMARS.lock().unwrap_or_else(PoisonError::into_inner);
    let (grammars, is_used) =
        kept.get_or_insert_with(|| (two_face::syntax::extra_newlines().into(), true));
    *is_used = true;
    grammars.clone()
}

/// Drops the grammars if no page has needed them since this was last called.
pub fn drop_unused_grammars() {
    let mut kept = GRAMMARS.lock().unwrap_or_else(PoisonError::into_inner);
    kept.take_if(|(_, is_used)| !std::mem::take(is_used));
}

/// The first that matches a scope wins.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "comment"),
        ("string", "string"),
        ("constant", "constant"),
        ("keyword.operator", ""),
        ("keyword", "keyword"),
        ("storage", "keyword"),
        ("entity.name", "name"),
        ("support.function", "name"),
        ("variable.function", "name"),
        ("support.type", "constant"),
    ];
    classes
        .into_iter()
        .filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, class)))
        .collect()
});

/// Colours consecutive lines of one version of a file.
#[derive(Clone, Default)]
pub struct Highlighter(Option<(Arc<SyntaxSet>, ParseState, ScopeStack)>);

impl Highlighter {
    pub fn for_path(path: &str) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path);
        let grammars = grammars();
        let syntax = grammars
            .find_syntax_by_extension(name)
            .or_else(|| grammars.find_syntax_by_extension(name.rsplit('.').next()?));
        Self(syntax.map(|syntax| (grammars.clone(), ParseState::new(syntax), ScopeStack::new())))
    }

    /// The line in pieces, each with its class or `""`.
    pub fn line(&mut self, line: &str) -> Vec<(&'static str, String)> {
        self.pieces(line)
            .unwrap_or_else(|| vec![("", line.to_owned())])
    }

    fn pieces(&mut self, line: &str) -> Option<Vec<(&'static str, String)>> {
        let (grammars, state, scopes) = self.0.as_mut().filter(|_| line.len() <= LONGEST_LINE)?;
        let line = format!("{line}\n");
        let operations = state.parse_line(&line, grammars).ok()?;
        let mut pieces: Vec<(&str, String)> = Vec::new();
        for (range, operation) in ScopeRangeIterator::new(&operations, &line) {
            scopes.apply(operation).ok()?;
            let class_of = |scope: &Scope| {
                CLASSES
                    .iter()
                    .find(|(prefix, _)| prefix.is_prefix_of(*scope))
                    .map(|(_, class)| *class)
            };
            let class = scopes
                .as_slice()
                .iter()
                .rev()
                .find_map(class_of)
                .unwrap_or_default();
            match (pieces.last_mut(), line.get(range)?.trim_end_matches('\n')) {
                (_, "") => {}
                (Some((last, piece)), text) if *last == class => piece.push_str(text),
                (_, text) => pieces.push((class, text.to_owned())),
            }
        }
        Some(pieces)
    }
}
