//! The full-text index: its list of words, and the query for what was typed.

use itertools::Itertools;
use rules::RunId;
use sqlx::{SqliteConnection, query, query_scalar};

use crate::{Reader, Result, columns::json};

const MOST_WORDS: usize = 20;
const MOST_COMPLETIONS: usize = 64;

/// The columns of the index that come from texts, and so can be purged.
pub(crate) enum Column {
    Title,
    Claims,
}

impl Reader {
    /// Every word is quoted, so that nothing typed is read as the index's own syntax. Empty if
    /// there are no words.
    pub(crate) async fn search_expression(&mut self, typed: &str) -> Result<String> {
        let words = typed.split(|c: char| c.is_whitespace() || c.is_control() || c == '"');
        let words = words.map(|word| word.trim_end_matches(|c: char| c.is_ascii_punctuation()));
        let words: Vec<_> = words
            .filter(|word| word.contains(char::is_alphanumeric))
            .take(MOST_WORDS)
            .collect();
        let mut terms = Vec::new();
        for word in words {
            let apart = spaced(word);
            if apart != word {
                terms.push(format!("\"{apart}\""));
                continue;
            }
            let whole = self.completions(word).await?;
            terms.push(match whole.len() {
                // The word itself also finds its spellings with accents, which the list keeps
                // apart.
                1..=MOST_COMPLETIONS => {
                    let words = whole
                        .into_iter()
                        .chain([word.to_ascii_lowercase()])
                        .unique();
                    format!("({})", words.map(|word| format!("\"{word}\"")).join(" OR "))
                }
                _ => format!("\"{word}\"*"),
            });
        }
        Ok(terms.join(" AND "))
    }

    /// The indexed words that `start` begins.
    ///
    /// The index reads every match of a prefix before it yields one, but whole words only as far as
    /// a page needs.
    async fn completions(&mut self, start: &str) -> Result<Vec<String>> {
        // Only the index knows how it divides and folds other scripts.
        if !start.is_ascii() {
            return Ok(Vec::new());
        }
        let head = start.trim_end_matches(char::is_alphanumeric);
        let rest = start[head.len()..].to_ascii_lowercase();
        let words = query_scalar!(
            r#"SELECT ?1 || word AS "word!: String" FROM word WHERE word >= ?2 AND word < ?2 || char(0x10ffff) LIMIT ?3"#,
            head,
            rest,
            MOST_COMPLETIONS as i64 + 1
        );
        Ok(words.fetch_all(self.db()).await?)
    }
}

/// Chinese, Japanese and Korean put no space before each word. So every character is indexed as one,
/// and what is typed is found as a phrase.
pub(crate) fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars() {
        match u32::from(c) {
            0x3040..=0x30ff
            | 0x3400..=0x9fff
            | 0xac00..=0xd7af
            | 0xf900..=0xfaff
            | 0xff66..=0xff9f
            | 0x2_0000..=0x3_ffff => {
                spaced.extend([' ', c, ' ']);
            }
            _ => spaced.push(c),
        }
    }
    spaced
}

/// The run that `12`, `#12` or `run 12` may mean.
pub(crate) fn run_number(typed: &str) -> Option<RunId> {
    let typed = typed.trim().to_ascii_lowercase();
    let number = typed
        .trim_start_matches("run")
        .trim_start()
        .trim_start_matches('#');
    number.parse().ok().map(RunId)
}

/// As a JSON array.
fn words_of(text: &str) -> String {
    let text = text.to_ascii_lowercase();
    json(
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .unique()
            .collect_vec(),
    )
}

/// For a text that has been added to the index.
pub(crate) async fn learn_words(db: &mut SqliteConnection, text: &str) -> Result<()> {
    query!(
        "INSERT OR IGNORE INTO word SELECT value FROM json_each(?)",
        words_of(text)
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Takes a run's title or claims out of the index, and with them each word that no other text has.
pub(crate) async fn unindex(db: &mut SqliteConnection, run: RunId, column: Column) -> Result<()> {
    let indexed = query!(
        r#"SELECT title AS "title?: String", claims AS "claims?: String" FROM search WHERE rowid = ?"#,
        run.0
    );
    let Some(indexed) = indexed.fetch_optional(&mut *db).await? else {
        return Ok(());
    };
    let (text, clear) = match column {
        Column::Title => (
            indexed.title,
            query!("UPDATE search SET title = NULL WHERE rowid = ?", run.0),
        ),
        Column::Claims => (
            indexed.claims,
            query!("UPDATE search SET claims = NULL WHERE rowid = ?", run.0),
        ),
    };
    let Some(text) = text else { return Ok(()) };
    clear.execute(&mut *db).await?;
    query!(
        r#"DELETE FROM word WHERE word IN (
            SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM search WHERE search MATCH '"' || value || '"')
        )"#,
        words_of(&text)
    ).execute(db).await?;
    Ok(())
}
