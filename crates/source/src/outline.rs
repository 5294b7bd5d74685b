//! What a file defines and imports, and where.

use std::ops::{ControlFlow, Range};

use tree_sitter::{
    Node, ParseOptions, ParseState, Parser, QueryCursor, QueryCursorOptions, QueryCursorState,
    StreamingIterator,
};

use crate::{
    file::File,
    language::{Family, Language},
};

/// A syntax tree takes some forty times the room of its text.
const PARSED_BYTES: usize = 512 << 10;
/// Recovering from errors can take a parser far more steps than any real file does. Its reports of
/// progress are counted, and not seconds, so that a slow machine shows the seats the same.
const MOST_PROGRESS_REPORTS: u32 = 40_000;
/// Code that is nested deeper was generated, and walking it costs the square of its depth.
const DEEPEST: u32 = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum DefinitionKind {
    Function,
    Type,
    /// A constant, a field, or a declaration without a body.
    Value,
    /// Holds a type's methods without defining it, as Rust's `impl` does.
    Scope,
}

#[derive(Debug, Clone)]
pub(crate) struct Definition {
    pub kind: DefinitionKind,
    pub name: String,
    /// The type that it is a member of.
    pub owner: Option<String>,
    /// With the comments and attributes above it.
    pub lines: Range<u32>,
    pub name_line: u32,
    /// The offset of its name.
    pub name_at: usize,
    bytes: Range<usize>,
}

/// What a word is part of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum WordRole {
    Name,
    Comment,
    /// A string, or a keyword.
    Other,
}

pub(crate) struct Outline {
    pub family: Family,
    /// Outer before inner, and without local variables.
    pub definitions: Vec<Definition>,
    pub imports: Vec<Range<u32>>,
    syntax: tree_sitter::Tree,
}

impl Outline {
    /// Nothing for another language, or a file that is too large, minified or hard to parse.
    pub fn of(file: &File) -> Option<Self> {
        let (language, text) = (Language::of(&file.path)?, file.text.as_bytes());
        if text.len() > PARSED_BYTES || file.is_minified() {
            return None;
        }
        let (tags, mut parser) = (language.tags(), Parser::new());
        parser.set_language(&(language.grammar)()).ok()?;
        let mut reports = 0;
        let mut go_on = || {
            reports += 1;
            if reports <= MOST_PROGRESS_REPORTS {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let syntax = parser.parse_with_options(
            &mut |at, _| text.get(at..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut |_: &ParseState| go_on())),
        )?;

        let (mut tagged, mut imports) = (Vec::new(), Vec::new());
        let (mut cursor, mut go_on) = (QueryCursor::new(), |_: &QueryCursorState| go_on());
        cursor.set_max_start_depth(Some(DEEPEST));
        let options = QueryCursorOptions::new().progress_callback(&mut go_on);
        let mut matches = cursor.matches_with_options(tags, syntax.root_node(), text, options);
        while let Some(found) = matches.next() {
            let node = |tag| {
                found
                    .nodes_for_capture_index(tags.capture_index_for_name(tag)?)
                    .next()
            };
            imports.extend(node("import").map(lines_of));
            let kinds = [
                ("function", DefinitionKind::Function),
                ("type", DefinitionKind::Type),
                ("value", DefinitionKind::Value),
                ("scope", DefinitionKind::Scope),
            ];
            tagged.extend(kinds.into_iter().find_map(|(tag, kind)| {
                Definition::new(kind, node(tag)?, node("name")?, node("owner"), text)
            }));
        }
        drop(matches);
        (reports <= MOST_PROGRESS_REPORTS).then(|| Self {
            family: language.family,
            definitions: nested(tagged),
            imports,
            syntax,
        })
    }

    /// Outer before inner.
    pub fn around(&self, line: u32) -> impl Iterator<Item = &Definition> {
        self.definitions
            .iter()
            .filter(move |definition| definition.lines.contains(&line))
    }

    pub fn is_import(&self, line: u32) -> bool {
        self.imports.iter().any(|lines| lines.contains(&line))
    }

    /// The offsets of a `line`, without a comment at its end.
    pub fn without_comment(&self, line: Range<usize>) -> Range<usize> {
        let last = self
            .syntax
            .root_node()
            .named_descendant_for_byte_range(line.end.saturating_sub(1), line.end);
        match last.filter(|node| node.kind().contains("comment")) {
            Some(comment) => line.start..comment.start_byte().max(line.start),
            None => line,
        }
    }

    pub fn role_of(&self, word: Range<usize>) -> WordRole {
        let node = self
            .syntax
            .root_node()
            .named_descendant_for_byte_range(word.start, word.end);
        match node.map_or("", |node| node.kind()) {
            kind if kind.contains("comment") => WordRole::Comment,
            _ if node.is_some_and(is_in_a_docstring) => WordRole::Comment,
            kind if kind.contains("identifier") => WordRole::Name,
            "constant" | "simple_symbol" | "preproc_arg" | "ERROR" => WordRole::Name,
            _ => WordRole::Other,
        }
    }
}

impl Definition {
    fn new(
        kind: DefinitionKind,
        node: Node,
        name: Node,
        owner: Option<Node>,
        text: &[u8],
    ) -> Option<Self> {
        let path: Vec<_> = inwards(name).collect();
        let name = path.last()?;
        let owner = owner.or_else(|| {
            path.iter()
                .rev()
                .find_map(|node| node.child_by_field_name("scope"))
        });
        let owner = owner.and_then(|owner| inwards(owner).last()?.utf8_text(text).ok());
        Some(Self {
            kind,
            // Ruby's `valid?` and JavaScript's `#secret` are looked for as words.
            name: name
                .utf8_text(text)
                .ok()?
                .trim_matches(['?', '!', '#'])
                .to_owned(),
            owner: owner.map(str::to_owned),
            lines: lines_of(preamble(node)).start..lines_of(node).end,
            name_line: lines_of(*name).start,
            name_at: name.start_byte(),
            bytes: node.byte_range(),
        })
    }
}

/// Whether `node` is part of a string that is a statement by itself.
fn is_in_a_docstring(node: Node) -> bool {
    let string = node
        .parent()
        .filter(|parent| node.kind().starts_with("string_") && parent.kind() == "string");
    string
        .and_then(|string| string.parent())
        .is_some_and(|statement| {
            matches!(
                statement.kind(),
                "expression_statement" | "block" | "module"
            )
        })
}

/// From a declarator, a qualified name or a generic type, down to the bare name in it.
fn inwards(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), |node| {
        let fields = ["declarator", "property", "type", "name"];
        fields
            .into_iter()
            .find_map(|field| node.child_by_field_name(field))
            .or_else(|| node.named_child(0))
    })
}

/// The first of the comments and attributes that lead up to `node`, or else itself.
fn preamble(node: Node) -> Node {
    const MOST: usize = 12;
    let upwards = std::iter::successors(Some(node), |node| {
        node.prev_named_sibling().filter(|above| {
            let is_own_line = above.start_position().column <= node.start_position().column;
            ["comment", "attribute", "decorator"]
                .iter()
                .any(|kind| above.kind().contains(kind))
                && is_own_line
                && lines_of(*above).end == lines_of(*node).start
        })
    });
    upwards.take(MOST).last().unwrap_or(node)
}

fn lines_of(node: Node) -> Range<u32> {
    let (start, end) = (node.start_position(), node.end_position());
    // Some nodes take in the line break that ends them.
    let last = end.row - usize::from(end.column == 0 && end.row > start.row);
    start.row as u32 + 1..last as u32 + 2
}

/// Puts them in order, drops local variables, and gives each member its owner.
fn nested(mut tagged: Vec<Definition>) -> Vec<Definition> {
    tagged.sort_by_key(|one| {
        (
            one.bytes.start,
            std::cmp::Reverse(one.bytes.end),
            one.name_at,
            one.kind,
        )
    });
    tagged.dedup_by_key(|one| one.name_at);
    let (mut kept, mut open) = (Vec::<Definition>::new(), Vec::<usize>::new());
    for mut one in tagged {
        open.retain(|outer| kept[*outer].bytes.end > one.bytes.start);
        match open.last().map(|outer| &kept[*outer]) {
            Some(outer)
                if outer.kind == DefinitionKind::Function && one.kind == DefinitionKind::Value =>
            {
                continue;
            }
            Some(outer) if matches!(outer.kind, DefinitionKind::Type | DefinitionKind::Scope) => {
                one.owner.get_or_insert_with(|| outer.name.clone());
            }
            _ => {}
        }
        open.push(kept.len());
        kept.push(one);
    }
    kept
}

/// How many places of `text` do not parse. Returns None where there is no grammar to say, or the file
/// is too large or too hard for it.
pub(crate) fn syntax_errors(path: &str, text: &[u8]) -> Option<usize> {
    let mut parser = Parser::new();
    parser
        .set_language(&(Language::of(path)
            .filter(|_| text.len() <= PARSED_BYTES)?
            .grammar)())
        .ok()?;
    let mut reports = 0..MOST_PROGRESS_REPORTS;
    let mut go_on = |_: &ParseState| {
        reports
            .next()
            .map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
    };
    let options = ParseOptions::new().progress_callback(&mut go_on);
    let syntax = parser.parse_with_options(
        &mut |at, _| text.get(at..).unwrap_or_default(),
        None,
        Some(options),
    )?;
    let mut errors = 0;
    let mut faulty = vec![syntax.root_node()];
    while let Some(node) = faulty.pop() {
        errors += usize::from(node.is_error() || node.is_missing());
        faulty.extend(node.children(&mut node.walk()).filter(Node::has_error));
    }
    Some(errors.max(syntax.root_node().has_error().into()))
}
