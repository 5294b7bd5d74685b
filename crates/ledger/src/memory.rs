//! What the past gives a run's calls: the answers already given, and what has been spent.

use rules::reading::Charge;
use sqlx::{query, query_scalar};

use crate::{Result, RunRow, View, columns::day};

impl View {
    /// The entries of the answers that other runs got on this content.
    ///
    /// Failed calls are left out, and so made again, unless the content has a verdict other than
    /// hold or a decision. A submitter can invent the files and guidance that go with a diff, so a
    /// pull request trusts only the runs that were for its own target, or on the same context.
    pub async fn inheritance(&mut self, run: &RunRow) -> Result<Vec<i64>> {
        let answers = query_scalar!(
            r#"WITH sibling AS MATERIALIZED (
                SELECT other.id, other.verdict
                FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo, prompt_version)
                WHERE run.id = ?1 AND other.id <> ?1 AND (
                    run.pull IS NULL OR other.pull ->> 'target' IS run.pull ->> 'target'
                    OR 1 = (SELECT count(DISTINCT json_extract(body, '$.background.files', '$.background.documents'))
                            FROM entry WHERE entry.run IN (run.id, other.id) AND kind = 'opened'))
             )
             SELECT seq AS "seq!" FROM sibling JOIN entry ON entry.run = sibling.id AND kind = 'answered'
             WHERE body -> '$.answer.reply.failed' IS NULL OR ?2
                OR (SELECT verdict FROM sibling WHERE verdict IS NOT NULL ORDER BY id DESC LIMIT 1) <> 'hold'
             ORDER BY seq"#,
            run.id.0,
            run.decision.is_some()
        );
        Ok(answers.fetch_all(self.db()).await?)
    }

    /// What has been spent today: in all, and on this author's changes.
    pub async fn spent_today(&mut self, author: &str) -> Result<(Charge, Charge)> {
        let spent = query!(
            r#"SELECT total(tokens) AS "tokens!: f64", total(usd) AS "usd!: f64",
                total(tokens) FILTER (WHERE author = ?1) AS "own_tokens!: f64",
                total(usd) FILTER (WHERE author = ?1) AS "own_usd!: f64"
               FROM spend WHERE day = ?2"#,
            author,
            day(self.now())
        );
        let spent = spent.fetch_one(self.db()).await?;
        let charge = |tokens: f64, usd| Charge {
            tokens: tokens as u64,
            usd,
        };
        Ok((
            charge(spent.tokens, spent.usd),
            charge(spent.own_tokens, spent.own_usd),
        ))
    }
}
