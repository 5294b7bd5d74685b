//! The full-text index: its list of words, and the query for what was typed.

use itertools::Itertools;
use serde_json::json;
use sqlx::{AssertSqlSafe, SqliteConnection, query, query_scalar};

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
                // The word itself also finds its spellings with accents, which the list keeps apart.
                1..=MOST_COMPLETIONS => {
                    let words = whole.into_iter().chain([word.to_ascii_lowercase()]).unique();
                    format!("({})", words.map(|word| format!("\"{word}\"")).join(" OR "))
                }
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
        let rest = start[head.len()..].to_ascii_lowercase();
        let words =
            query_scalar("SELECT ?1 || word FROM word WHERE word >= ?2 AND word < ?2 || char(0x10ffff) LIMIT ?3");
        Ok(words.bind(head).bind(rest).bind(MOST_COMPLETIONS as i64 + 1).fetch_all(self.db()).await?)
    }
}

/// As a JSON array.
fn words_of(text: &str) -> String {
    let text = text.to_ascii_lowercase();
    json!(text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).unique().collect_vec()).to_string()
}

/// For a text that has been added to the index.
pub(crate) async fn learn_words(db: &mut SqliteConnection, text: &str) -> Result<()> {
    query("INSERT OR IGNORE INTO word SELECT value FROM json_each(?)").bind(words_of(text)).execute(db).await?;
    Ok(())
}

/// Takes a run's title or claims out of the index, and with them each word that no other text has.
pub(crate) async fn unindex(db: &mut SqliteConnection, run: i64, column: &'static str) -> Result<()> {
    let text = query_scalar(AssertSqlSafe(format!("SELECT {column} FROM search WHERE rowid = ?"))).bind(run);
    let Some(text): Option<String> = text.fetch_optional(&mut *db).await?.flatten() else { return Ok(()) };
    query(AssertSqlSafe(format!("UPDATE search SET {column} = NULL WHERE rowid = ?")))
        .bind(run)
        .execute(&mut *db)
        .await?;
    let forget = query(
        r#"DELETE FROM word WHERE word IN (
            SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM search WHERE search MATCH '"' || value || '"')
         )"#,
    );
    forget.bind(words_of(&text)).execute(db).await?;
    Ok(())
}
