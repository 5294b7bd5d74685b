//! Turns what was typed into a query for the full-text index.

use sqlx::query_scalar;

use crate::{Result, View};

const MOST_WORDS: usize = 20;
const MOST_COMPLETIONS: usize = 64;

impl View {
    /// Every word is quoted, so that nothing typed is read as the index's own syntax. Empty if there are no words.
    pub(crate) async fn search_expression(&mut self, typed: &str) -> Result<String> {
        let words = typed.split(|c: char| c.is_whitespace() || c.is_control() || c == '"');
        let words = words.map(|word| word.trim_end_matches(|c: char| c.is_ascii_punctuation()));
        let words: Vec<_> = words.filter(|word| word.contains(char::is_alphanumeric)).take(MOST_WORDS).collect();
        let mut terms = Vec::new();
        for word in words {
            let whole = self.completions(word).await?;
            terms.push(match whole.len() {
                1..=MOST_COMPLETIONS => format!("(\"{}\")", whole.join("\" OR \"")),
                _ => format!("\"{word}\"*"),
            });
        }
        Ok(terms.join(" AND "))
    }

    /// The indexed words that `start` begins.
    ///
    /// The index reads every match of a prefix before it yields one, but whole words only as far as a page needs.
    async fn completions(&mut self, start: &str) -> Result<Vec<String>> {
        // Only the index knows how it divides and folds other scripts.
        if !start.is_ascii() {
            return Ok(Vec::new());
        }
        let head = start.trim_end_matches(char::is_alphanumeric);
        let words = query_scalar(
            "WITH RECURSIVE next (word) AS (
                SELECT (SELECT term FROM search_word WHERE term >= ?2 LIMIT 1)
                UNION ALL SELECT (SELECT term FROM search_word WHERE term >= word || ' ' LIMIT 1) FROM next
                WHERE instr(word, ?2) = 1
             ) SELECT ?1 || word FROM next WHERE instr(word, ?2) = 1 LIMIT ?3",
        );
        let words = words.bind(head).bind(start[head.len()..].to_ascii_lowercase()).bind(MOST_COMPLETIONS as i64 + 1);
        Ok(words.fetch_all(self.db()).await?)
    }
}
