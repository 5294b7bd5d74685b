//! The derived tables that follow a run from its opening to a person's decision.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rules::{
    Charge, Status,
    notebook::{NotebookPage, v1},
    people::Identity,
    pull::Ending,
};
use serde_json::json;
use sqlx::{SqliteConnection, query, query_scalar};

use crate::{
    Event, Result, day,
    event::{Answered, Concluded, Opened},
    search::learn_words,
};

pub(super) struct Deriver<'a> {
    pub db: &'a mut SqliteConnection,
    pub run: i64,
    pub seq: i64,
    pub at: Timestamp,
}

impl Deriver<'_> {
    pub async fn apply(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Opened(opened) => self.open(opened).await?,
            Event::Started(_) => {
                return self.execute(query("UPDATE run SET state = 'running' WHERE id = ?").bind(self.run)).await;
            }
            Event::Answered(answered) => return self.spend(answered).await,
            Event::Drilled(drill) => {
                return self
                    .charge(drill.calls.iter().fold(Charge::default(), |sum, call| sum + call.receipt.charge))
                    .await;
            }
            Event::Concluded(concluded) => self.conclude(concluded).await?,
            Event::Noted(page) => return self.index_v1_blockers(page).await,
            Event::NotebookWritten(page) => return self.index_blockers(page).await,
            Event::Failed(_) => {
                let fail = query("UPDATE run SET state = 'failed', finished_at = ? WHERE id = ?");
                self.execute(fail.bind(self.at.as_millisecond()).bind(self.run)).await?;
                self.count([("runs", "failed".to_owned())]).await?;
            }
            Event::Contributed { identities } => return self.contribute(identities).await,
            Event::Ended(ending) => {
                self.execute(
                    query("UPDATE change SET ended = 1 WHERE id = (SELECT change FROM run WHERE id = ?)")
                        .bind(self.run),
                )
                .await?;
                self.count(matches!(ending, Ending::Bypassed { .. }).then(|| ("bypasses", String::new()))).await?;
            }
            Event::Appealed(_) => {
                let appeal = query("INSERT INTO appeal SELECT change, content, ? FROM run WHERE id = ?");
                self.execute(appeal.bind(self.seq).bind(self.run)).await?;
            }
            Event::Decided(decided) => {
                let decide = query("INSERT INTO decision SELECT change, content, ?, ?, ? FROM run WHERE id = ?");
                self.execute(decide.bind(self.seq).bind(&decided.by).bind(decided.decision.to_string()).bind(self.run))
                    .await?;
                self.count([("decisions", decided.decision.to_string())]).await?;
            }
            _ => return Ok(()),
        }
        self.update_inbox().await
    }

    pub async fn execute(
        &mut self,
        query: sqlx::query::Query<'_, sqlx::Sqlite, sqlx::sqlite::SqliteArguments>,
    ) -> Result<()> {
        query.execute(&mut *self.db).await?;
        Ok(())
    }

    async fn open(&mut self, opened: &Opened) -> Result<()> {
        let Opened { subject, files, background, author, .. } = opened;
        self.execute(query("INSERT OR IGNORE INTO repo VALUES (?)").bind(&subject.repo)).await?;
        let change: i64 = query_scalar(
            "INSERT INTO change (repo, key, latest_run) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET latest_run = ?3, ended = 0 RETURNING id",
        )
        .bind(&subject.repo)
        .bind(&subject.change)
        .bind(self.run)
        .fetch_one(&mut *self.db)
        .await?;

        let insert = query(
            "INSERT INTO run (id, change, repo, content, prompt_version, policy, title, author, files, added, removed, pull, opened_at, state)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued')",
        )
        .bind(self.run)
        .bind(change)
        .bind(&subject.repo)
        .bind(subject.content.to_string())
        .bind(opened.prompt_version)
        .bind(opened.policy.to_string())
        .bind(background.title.digest().0.to_vec())
        .bind(author)
        .bind(files.iter().filter(|file| file.has_patch).count() as i64)
        .bind(files.iter().map(|file| file.added as i64).sum::<i64>())
        .bind(files.iter().map(|file| file.removed as i64).sum::<i64>())
        .bind(opened.pull.as_ref().map(|pull| json!(pull).to_string()))
        .bind(self.at.as_millisecond());
        self.execute(insert).await?;

        self.contribute(&opened.contributors).await?;
        let names = [&subject.repo, &subject.change, author].into_iter().chain(files.iter().map(|file| &file.path));
        let (title, names) = (background.title.get(), names.cloned().collect::<Vec<_>>().join("\n"));
        learn_words(self.db, &format!("{}\n{names}", title.unwrap_or_default())).await?;
        let index = query("INSERT INTO search (rowid, title, names) VALUES (?, ?, ?)").bind(self.run);
        self.execute(index.bind(title).bind(names)).await
    }

    async fn contribute(&mut self, identities: &[Identity]) -> Result<()> {
        let insert =
            query("INSERT OR IGNORE INTO contributor SELECT change, value FROM run, json_each(?) WHERE run.id = ?");
        self.execute(insert.bind(json!(identities).to_string()).bind(self.run)).await
    }

    async fn spend(&mut self, Answered { receipt, .. }: &Answered) -> Result<()> {
        let usage = receipt.usage;
        let add = query(
            "UPDATE run SET calls = calls + ?, input_tokens = input_tokens + ?, cached_tokens = cached_tokens + ?,
                output_tokens = output_tokens + ?, known_usd = known_usd + ?, unpriced_calls = unpriced_calls + ?
             WHERE id = ?",
        )
        .bind(usage.calls as i64)
        .bind(usage.input_tokens as i64)
        .bind(usage.cached_tokens as i64)
        .bind(usage.output_tokens as i64)
        .bind(usage.known_usd)
        .bind(usage.unpriced_calls as i64);
        self.execute(add.bind(self.run)).await?;
        self.charge(receipt.charge).await
    }

    async fn charge(&mut self, spent: Charge) -> Result<()> {
        let charge = query(
            "INSERT INTO spend SELECT ?1, author, ?2, ?3 FROM run WHERE id = ?4
             ON CONFLICT DO UPDATE SET tokens = tokens + ?2, usd = usd + ?3",
        );
        self.execute(charge.bind(day(self.at)).bind(spent.tokens as i64).bind(spent.usd).bind(self.run)).await
    }

    async fn conclude(&mut self, Concluded { outcome, reused }: &Concluded) -> Result<()> {
        let verdict = outcome.verdict.kind().to_string();
        let finish = query("UPDATE run SET state = 'done', verdict = ?, reused = ?, finished_at = ? WHERE id = ?");
        self.execute(finish.bind(&verdict).bind(reused).bind(self.at.as_millisecond()).bind(self.run)).await?;

        let ballots = || outcome.parts.iter().flat_map(|part| &part.ballots);
        let models: Vec<_> = ballots().map(|ballot| &ballot.model).collect();
        let seat = query("INSERT OR IGNORE INTO run_model SELECT value, ? FROM json_each(?)");
        self.execute(seat.bind(self.run).bind(json!(models).to_string())).await?;
        let claims = outcome.rulings.iter().filter(|ruling| ruling.status < Status::Dismissed);
        let claims = claims.filter_map(|ruling| ruling.finding.claim.get()).collect::<Vec<_>>().join("\n");
        if !claims.is_empty() {
            learn_words(self.db, &claims).await?;
            self.execute(query("UPDATE search SET claims = ? WHERE rowid = ?").bind(claims).bind(self.run)).await?;
        }

        let non_votes = ballots().filter_map(|ballot| Some(("non_votes", ballot.standing.non_vote()?.to_string())));
        let ties =
            outcome.rulings.iter().filter_map(|r| Some(("tiebreaks", r.judgement.as_ref()?.outcome.to_string())));
        let counted: Vec<_> = non_votes.chain(ties).filter(|_| !reused).chain([("runs", verdict)]).collect();
        self.count(counted).await
    }

    async fn index_blockers(&mut self, page: &NotebookPage) -> Result<()> {
        for blocker in page.blockers() {
            let insert = query("INSERT OR REPLACE INTO blocker SELECT repo, ?, ?, ?, change, ? FROM run WHERE id = ?");
            let insert = insert.bind(blocker.path).bind(blocker.mark).bind(blocker.finding.0.to_string());
            self.execute(insert.bind(self.seq).bind(self.run)).await?;
        }
        Ok(())
    }

    async fn index_v1_blockers(&mut self, page: &v1::Page) -> Result<()> {
        for note in page.open.iter().filter(|note| page.blocking.contains(&note.finding.id)) {
            let (finding, place) = (note.finding.id.0.to_string(), &note.finding.place);
            let insert = query("INSERT OR IGNORE INTO blocker SELECT repo, ?, ?, ?, change, ? FROM run WHERE id = ?");
            self.execute(insert.bind(&place.path).bind(&place.mark.0).bind(finding).bind(self.seq).bind(self.run))
                .await?;
        }
        Ok(())
    }

    async fn count(&mut self, events: impl IntoIterator<Item = (&'static str, String)>) -> Result<()> {
        let mut counts = BTreeMap::<_, i64>::new();
        events.into_iter().for_each(|event| *counts.entry(event).or_default() += 1);
        for ((name, label), count) in counts {
            let add = query("INSERT INTO counter VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?3");
            self.execute(add.bind(name).bind(label).bind(count)).await?;
        }
        Ok(())
    }

    async fn update_inbox(&mut self) -> Result<()> {
        let update = query(
            "UPDATE change SET waiting_since = (
                SELECT coalesce(change.waiting_since, ?) FROM run
                LEFT JOIN appeal USING (change, content) LEFT JOIN decision USING (change, content)
                WHERE run.id = change.latest_run AND decision.seq IS NULL AND NOT change.ended
                    AND (verdict = 'hold' OR (verdict = 'block' AND appeal.seq IS NOT NULL))
             ) WHERE id = (SELECT change FROM run WHERE id = ?)",
        );
        self.execute(update.bind(self.at.as_millisecond()).bind(self.run)).await
    }
}
