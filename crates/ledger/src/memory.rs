//! What the past gives a run's calls: the answers already given, and what has been spent.

use rules::{RunId, reading::Charge};
use sqlx::{query, query_scalar};

use crate::{
    Result, RunRow, View,
    columns::{day, json},
};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SpentToday {
    pub all: Charge,
    /// On the changes of the author who was asked about.
    pub by_author: Charge,
    /// On the pull requests of all who cannot write to their repository.
    pub outsider_tokens: u64,
}

impl View {
    /// The other runs on this content whose answers stand in this one.
    ///
    /// Answers given with no source do not stand in a review that has one. A submitter can invent
    /// the files, guidance and repository around a diff, so a pull request trusts only the runs that
    /// were for its own target, or on the same context. A backtest trusts only its own earlier tries,
    /// since any other run may have seen later history, and nothing else trusts a backtest.
    pub async fn siblings(&mut self, run: RunId) -> Result<Vec<RunId>> {
        let siblings = query_scalar!(
            r#"SELECT other.id AS "id!"
               FROM run JOIN run AS other INDEXED BY run_by_content USING (content, repo, prompt_version)
                JOIN entry AS ours ON ours.run = run.id AND ours.kind = 'opened'
                JOIN entry AS theirs ON theirs.run = other.id AND theirs.kind = 'opened'
               WHERE run.id = ?1 AND other.id <> ?1
                AND other.is_backtest = run.is_backtest AND (NOT run.is_backtest OR other.change = run.change)
                AND (ours.body -> '$.source' IS NULL OR theirs.body -> '$.source' IS NOT NULL)
                AND (run.pull IS NULL OR other.pull ->> 'target' IS run.pull ->> 'target'
                    OR json_extract(ours.body, '$.background.files', '$.background.documents', '$.source.commit')
                     = json_extract(theirs.body, '$.background.files', '$.background.documents', '$.source.commit'))"#,
            run.0
        );
        self.run_ids(siblings).await
    }

    /// The entries of the answers that its siblings got. Failed calls are left out, and so made
    /// again, unless the content has a verdict other than hold or a decision.
    pub async fn inheritance(&mut self, run: &RunRow) -> Result<Vec<i64>> {
        let siblings = self.siblings(run.id).await?;
        let answers = query_scalar!(
            r#"WITH sibling AS MATERIALIZED (SELECT run.id, verdict FROM json_each(?1) CROSS JOIN run ON run.id = value)
             SELECT seq AS "seq!" FROM sibling JOIN entry ON entry.run = sibling.id AND kind = 'answered'
             WHERE body -> '$.answer.reply.failed' IS NULL OR ?2
                OR (SELECT verdict FROM sibling WHERE verdict IS NOT NULL ORDER BY id DESC LIMIT 1) <> 'hold'
             ORDER BY seq"#,
            json(siblings),
            run.decision.is_some()
        );
        Ok(answers.fetch_all(self.db()).await?)
    }

    /// In US dollars, on the days of this UTC month that are over.
    pub async fn spent_earlier_this_month(&mut self) -> Result<f64> {
        let (today, days_over) = (
            day(self.now()),
            self.now().to_zoned_datetime(jiff::tz::TimeZone::UTC).day() - 1,
        );
        let spent = query_scalar!(
            r#"SELECT total(usd) AS "usd!: f64" FROM spend WHERE day >= ?1 - ?2 AND day < ?1"#,
            today,
            days_over
        );
        Ok(spent.fetch_one(self.db()).await?)
    }

    /// On all days together.
    pub async fn spent_ever(&mut self) -> Result<Charge> {
        let spent = query!(
            r#"SELECT coalesce(sum(tokens), 0) AS "tokens!: i64", total(usd) AS "usd!: f64" FROM spend"#
        );
        let spent = spent.fetch_one(self.db()).await?;
        Ok(Charge {
            tokens: spent.tokens as u64,
            usd: spent.usd,
        })
    }

    pub async fn spent_today(&mut self, author: &str) -> Result<SpentToday> {
        let spent = query!(
            r#"SELECT total(tokens) AS "tokens!: f64", total(usd) AS "usd!: f64",
                      total(tokens) FILTER (WHERE author = ?1) AS "own_tokens!: f64",
                      total(usd) FILTER (WHERE author = ?1) AS "own_usd!: f64",
                      total(outsider_tokens) AS "outsider_tokens!: f64"
               FROM spend WHERE day = ?2"#,
            author,
            day(self.now())
        );
        let spent = spent.fetch_one(self.db()).await?;
        let charge = |tokens: f64, usd| Charge {
            tokens: tokens as u64,
            usd,
        };
        Ok(SpentToday {
            all: charge(spent.tokens, spent.usd),
            by_author: charge(spent.own_tokens, spent.own_usd),
            outsider_tokens: spent.outsider_tokens as u64,
        })
    }
}
