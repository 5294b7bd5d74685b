//! The derived tables that follow a run from its opening to a person's decision.

use itertools::Itertools;
use jiff::Timestamp;
use rules::{
    RunId, Status,
    notebook::{NotebookPage, v1},
    people::Identity,
    pull::{Ending, MergeWait},
    reading::{Charge, Receipt},
};
use sqlx::{SqliteConnection, query, query_scalar};

use crate::{
    Event, Result,
    columns::{ChangeId, day, json},
    event::{Concluded, Opened, RunKind},
    search::{learn_words, spaced},
    view::Statement,
};

pub(super) struct Deriver<'a> {
    pub db: &'a mut SqliteConnection,
    pub run: RunId,
    pub seq: i64,
    pub at: Timestamp,
}

impl Deriver<'_> {
    pub async fn apply(&mut self, event: &Event) -> Result<()> {
        let (run, seq, at) = (self.run.0, self.seq, self.at.as_millisecond());
        match event {
            Event::Opened(opened) => self.open(opened).await?,
            Event::Started(_) => {
                return self
                    .execute(query!("UPDATE run SET state = 'running' WHERE id = ?", run))
                    .await;
            }
            Event::Answered(answered) => return self.spend(&answered.receipt).await,
            Event::LookedUp(turn) => return self.spend(&turn.receipt).await,
            Event::Drilled(drill) => {
                return self
                    .charge(
                        drill
                            .calls
                            .iter()
                            .fold(Charge::default(), |sum, call| sum + call.receipt.charge),
                    )
                    .await;
            }
            Event::Concluded(concluded) => self.conclude(concluded).await?,
            Event::Noted(page) => return self.index_v1_blockers(page).await,
            Event::NotebookWritten(page) => return self.index_blockers(page).await,
            Event::Failed(_) => {
                self.execute(query!(
                    "UPDATE run SET state = 'failed', finished_at = ? WHERE id = ?",
                    at,
                    run
                ))
                .await?;
                self.count([("runs", "failed".to_owned())]).await?;
            }
            Event::Contributed { identities } => return self.contribute(identities).await,
            Event::Ended(ending) => {
                self.execute(query!(
                    "UPDATE change SET ended = 1 WHERE id = (SELECT change FROM run WHERE id = ?)",
                    run
                ))
                .await?;
                if matches!(ending, Ending::Bypassed { .. }) {
                    self.count([("bypasses", String::new())]).await?;
                }
            }
            Event::Waited { on } => {
                let needs_letting_in = on.is_some_and(MergeWait::needs_letting_in);
                let on = on.map(|wait| wait.to_string());
                self.execute(query!(
                    "UPDATE run SET merge_wait = ?, needs_letting_in = ? WHERE id = ?",
                    on,
                    needs_letting_in,
                    run
                ))
                .await?;
            }
            Event::LetIn { by, .. } => {
                self.execute(query!(
        "UPDATE run SET let_in_by = ?, merge_wait = iif(needs_letting_in, NULL, merge_wait), needs_letting_in = 0 WHERE id = ?",
        by, run
    )).await?;
            }
            Event::Appealed(_) => {
                self.execute(query!(
                    "INSERT INTO appeal SELECT change, decision_key, ? FROM run WHERE id = ?",
                    seq,
                    run
                ))
                .await?;
            }
            Event::Decided(decided) => {
                let decision = decided.decision.to_string();
                self.execute(query!(
                    "INSERT INTO decision SELECT change, decision_key, ?, ?, ? FROM run WHERE id = ?",
                    seq,
                    decided.by,
                    decision,
                    run
                ))
                .await?;
                self.count([("decisions", decision)]).await?;
            }
            _ => return Ok(()),
        }
        self.update_inbox().await
    }

    pub async fn execute(&mut self, query: Statement<'_>) -> Result<()> {
        query.execute(&mut *self.db).await?;
        Ok(())
    }

    async fn open(&mut self, opened: &Opened) -> Result<()> {
        let Opened {
            subject,
            files,
            background,
            author,
            ..
        } = opened;
        self.execute(query!(
            "INSERT OR IGNORE INTO repo VALUES (?)",
            subject.repo.as_str()
        ))
        .await?;
        let change = query_scalar!(
            r#"INSERT INTO change (repo, key, latest_run) VALUES (?1, ?2, ?3)
               ON CONFLICT DO UPDATE SET latest_run = ?3, ended = 0 RETURNING id AS "id!: ChangeId""#,
            subject.repo.as_str(),
            subject.change.as_str(),
            self.run.0
        );
        let change = change.fetch_one(&mut *self.db).await?;

        self.execute(query!(
            "INSERT INTO run (
                id, change, repo, content, prompt_version, policy, title, author, files, added, removed, pull, opened_at, is_backtest,
                is_outsider, state
             ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued')",
            self.run.0, change, subject.repo.as_str(), subject.content.to_string(), opened.prompt_version, opened.policy.to_string(),
            background.title.digest().0.to_vec(), author, files.iter().filter(|file| file.has_patch).count() as i64,
            files.iter().map(|file| file.added as i64).sum::<i64>(), files.iter().map(|file| file.removed as i64).sum::<i64>(),
            opened.kind.pull().map(json), self.at.as_millisecond(), opened.kind == RunKind::Backtest, opened.is_outsider
        )).await?;

        self.contribute(&opened.contributors).await?;
        let names = [subject.repo.as_str(), &subject.change, author]
            .into_iter()
            .chain(files.iter().map(|file| file.path.as_str()));
        let (title, names) = (
            background.title.get().map(spaced),
            spaced(&itertools::join(names, "\n")),
        );
        learn_words(
            self.db,
            &format!("{}\n{names}", title.as_deref().unwrap_or_default()),
        )
        .await?;
        self.execute(query!(
            "INSERT INTO search (rowid, title, names) VALUES (?, ?, ?)",
            self.run.0,
            title,
            names
        ))
        .await
    }

    async fn contribute(&mut self, identities: &[Identity]) -> Result<()> {
        self.execute(query!(
            "INSERT OR IGNORE INTO contributor SELECT change, value FROM run, json_each(?) WHERE run.id = ?",
            json(identities),
            self.run.0
        ))
        .await
    }

    async fn spend(&mut self, receipt: &Receipt) -> Result<()> {
        let usage = receipt.usage;
        self.execute(query!(
            "UPDATE run SET calls = calls + ?, input_tokens = input_tokens + ?, cached_tokens = cached_tokens + ?,
                output_tokens = output_tokens + ?, known_usd = known_usd + ?, unpriced_calls = unpriced_calls + ?
             WHERE id = ?",
            usage.calls as i64,
            usage.input_tokens as i64,
            usage.cached_tokens as i64,
            usage.output_tokens as i64,
            usage.known_usd,
            usage.unpriced_calls as i64,
            self.run.0
        ))
        .await?;
        self.charge(receipt.charge).await
    }

    async fn charge(&mut self, spent: Charge) -> Result<()> {
        self.execute(query!(
            "INSERT INTO spend SELECT ?1, author, ?2, ?3, ?2 * is_outsider FROM run WHERE id = ?4
             ON CONFLICT DO UPDATE
             SET tokens = tokens + ?2, usd = usd + ?3, outsider_tokens = outsider_tokens + excluded.outsider_tokens",
            day(self.at),
            spent.tokens as i64,
            spent.usd,
            self.run.0
        ))
        .await
    }

    async fn conclude(&mut self, Concluded { outcome, reused }: &Concluded) -> Result<()> {
        let verdict = outcome.verdict.kind().to_string();
        let reasons = Vec::from_iter(outcome.verdict.holds().iter().map(|hold| hold.reason));
        self.execute(query!(
            "UPDATE run SET state = 'done', verdict = ?, holds = ?, reused = ?, is_stuck = ?, finished_at = ? WHERE id = ?", verdict, json(reasons), reused, outcome.stuck,
            self.at.as_millisecond(),
            self.run.0
        ))
        .await?;

        let ballots = || outcome.parts.iter().flat_map(|part| &part.ballots);
        let models: Vec<_> = ballots().map(|ballot| &ballot.model).collect();
        self.execute(query!(
            "INSERT OR IGNORE INTO run_model SELECT value, ? FROM json_each(?)",
            self.run.0,
            json(models)
        ))
        .await?;
        let claims = outcome
            .rulings
            .iter()
            .filter(|ruling| ruling.status < Status::Dismissed);
        let claims = spaced(
            &claims
                .filter_map(|ruling| ruling.finding.claim.get())
                .join("\n"),
        );
        if !claims.is_empty() {
            learn_words(self.db, &claims).await?;
            self.execute(query!(
                "UPDATE search SET claims = ? WHERE rowid = ?",
                claims,
                self.run.0
            ))
            .await?;
        }

        let non_votes = ballots()
            .filter_map(|ballot| Some(("non_votes", ballot.standing.non_vote()?.to_string())));
        let ties = outcome
            .rulings
            .iter()
            .filter_map(|r| Some(("tiebreaks", r.judgement.as_ref()?.outcome.to_string())));
        let counted: Vec<_> = non_votes
            .chain(ties)
            .filter(|_| !reused)
            .chain([("runs", verdict)])
            .collect();
        self.count(counted).await
    }

    async fn index_blockers(&mut self, page: &NotebookPage) -> Result<()> {
        for blocker in page.blockers() {
            self.execute(query!(
                "INSERT OR REPLACE INTO blocker SELECT repo, ?, ?, ?, change, ? FROM run WHERE id = ?",
                blocker.path,
                blocker.mark,
                blocker.finding.0.to_string(),
                self.seq,
                self.run.0
            ))
            .await?;
        }
        Ok(())
    }

    async fn index_v1_blockers(&mut self, page: &v1::Page) -> Result<()> {
        for note in page
            .open
            .iter()
            .filter(|note| page.blocking.contains(&note.finding.id))
        {
            let (finding, place) = (note.finding.id.0.to_string(), &note.finding.place);
            self.execute(query!(
                "INSERT OR IGNORE INTO blocker SELECT repo, ?, ?, ?, change, ? FROM run WHERE id = ?",
                place.path,
                place.mark.0,
                finding,
                self.seq,
                self.run.0
            ))
            .await?;
        }
        Ok(())
    }

    async fn count(
        &mut self,
        events: impl IntoIterator<Item = (&'static str, String)>,
    ) -> Result<()> {
        for ((name, label), count) in events.into_iter().counts() {
            self.execute(query!(
                "INSERT INTO counter SELECT repo, ?1, ?2, ?3 FROM run WHERE id = ?4
                 ON CONFLICT DO UPDATE SET count = count + ?3",
                name,
                label,
                count as i64,
                self.run.0
            ))
            .await?;
        }
        Ok(())
    }

    /// A content that is held again, as after a retry, has waited since its first hold.
    async fn update_inbox(&mut self) -> Result<()> {
        self.execute(query!(
            "UPDATE change SET waiting_since = (
                SELECT coalesce(change.waiting_since, (
                    SELECT min(held.finished_at) FROM run AS held
                    WHERE (held.change, held.decision_key, held.verdict) = (run.change, run.decision_key, 'hold') AND run.verdict = 'hold'
                ), ?) FROM run
                LEFT JOIN appeal ON (appeal.change, appeal.content) = (run.change, decision_key)
                LEFT JOIN decision ON (decision.change, decision.content) = (run.change, decision_key)
                WHERE run.id = change.latest_run AND decision.seq IS NULL AND NOT change.ended AND NOT is_backtest
                    AND (verdict = 'hold' OR needs_letting_in OR (verdict = 'block' AND appeal.seq IS NOT NULL))
             ) WHERE id = (SELECT change FROM run WHERE id = ?)",
            self.at.as_millisecond(),
            self.run.0
        ))
        .await
    }
}
