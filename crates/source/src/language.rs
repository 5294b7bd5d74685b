//! The languages whose definitions are found by their grammar.

use std::sync::OnceLock;

use tree_sitter::Query;

/// Languages whose files can use each other's definitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    C,
    CSharp,
    Go,
    Java,
    JavaScript,
    Python,
    Ruby,
    Rust,
}

impl Family {
    /// Whether a method is called through a receiver even from within its own type.
    pub fn needs_receiver(self) -> bool {
        matches!(
            self,
            Self::Go | Self::JavaScript | Self::Python | Self::Rust
        )
    }

    /// Whether the files of one folder see each other's names with no import.
    pub fn has_packages(self) -> bool {
        matches!(self, Self::Go | Self::Java | Self::CSharp)
    }
}

pub(crate) struct Language {
    pub family: Family,
    extensions: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    tags: &'static str,
    compiled: OnceLock<Query>,
}

macro_rules! language {
    ($family:ident, $extensions:expr, $grammar:path, $($tags:literal),+) => {
        Language {
            family: Family::$family,
            extensions: &$extensions,
            grammar: || $grammar.into(),
            tags: concat!($(include_str!(concat!("../queries/", $tags, ".scm"))),+),
            compiled: OnceLock::new(),
        }
    };
}

#[rustfmt::skip]
static LANGUAGES: [Language; 11] = [
    language!(C, ["c"], tree_sitter_c::LANGUAGE, "c"),
    language!(C, ["h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"], tree_sitter_cpp::LANGUAGE, "c", "cpp"),
    language!(CSharp, ["cs"], tree_sitter_c_sharp::LANGUAGE, "c_sharp"),
    language!(Go, ["go"], tree_sitter_go::LANGUAGE, "go"),
    language!(Java, ["java"], tree_sitter_java::LANGUAGE, "java"),
    language!(JavaScript, ["js", "jsx", "mjs", "cjs"], tree_sitter_javascript::LANGUAGE, "javascript"),
    language!(JavaScript, ["ts", "mts", "cts"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, "javascript", "typescript"),
    language!(JavaScript, ["tsx"], tree_sitter_typescript::LANGUAGE_TSX, "javascript", "typescript"),
    language!(Python, ["py", "pyi"], tree_sitter_python::LANGUAGE, "python"),
    language!(Ruby, ["rb", "rake"], tree_sitter_ruby::LANGUAGE, "ruby"),
    language!(Rust, ["rs"], tree_sitter_rust::LANGUAGE, "rust"),
];

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        let is_its = |known: &&str| known.eq_ignore_ascii_case(extension);
        LANGUAGES
            .iter()
            .find(|language| language.extensions.iter().any(is_its))
    }

    /// It tags each `@function`, `@type`, `@value` and `@scope` with its `@name`, and each
    /// `@import`. The grammars' own queries leave out constants, fields, constructors and imports.
    pub fn tags(&self) -> &Query {
        self.compiled
            .get_or_init(|| Query::new(&(self.grammar)(), self.tags).expect("each query is tested"))
    }
}
