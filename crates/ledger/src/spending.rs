//! What has been spent on calls.

use rules::reading::Charge;
use sqlx::{query, query_scalar};

use crate::{Result, View, columns::day};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SpentToday {
    pub all: Charge,
    /// On the changes of the author who was asked about.
    pub by_author: Charge,
    /// On the pull requests of all who cannot write to their repository.
    pub outsider_tokens: u64,
}

impl View {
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
