//! How each entry changes the derived tables. Replaying the record through [`apply`] rebuilds them
//! exactly.

mod defects;
mod labels;
mod runs;
mod scores;
mod tallies;

use rules::{backtest::Backtest, people::Account};
use sqlx::{SqliteConnection, query};

use crate::{
    Entry, Event, Result,
    columns::{day, json},
};

/// Raised whenever a record would come to other tables than before. A ledger that has an earlier one
/// is rebuilt when it is opened.
pub(crate) const VERSION: i64 = 3;

/// In an order that lets each be emptied before the tables that it refers to.
pub(crate) const TABLES: [&str; 29] = [
    "backtest",
    "tally",
    "tally_total",
    "defect",
    "wording",
    "failing_seat",
    "scorecard",
    "fact",
    "fact_total",
    "label",
    "spot_check",
    "case_file",
    "chain_head",
    "action",
    "settings_version",
    "repo",
    "run_model",
    "blocker",
    "contributor",
    "appeal",
    "decision",
    "spend",
    "counter",
    "run",
    "policy",
    "inbox",
    "change",
    "account_identity",
    "account",
];

pub(crate) async fn apply(db: &mut SqliteConnection, entry: &Entry<Event>) -> Result<()> {
    query!(
        "INSERT OR REPLACE INTO chain_head VALUES (1, ?, ?)",
        entry.seq,
        entry.hash
    )
    .execute(&mut *db)
    .await?;
    if entry.body.is_action() {
        let may_name_a_repo = matches!(
            entry.body,
            Event::SettingsSaved(_) | Event::Purged { .. } | Event::CaseAdded(_)
        );
        query!(
            "INSERT INTO action VALUES (?, coalesce((SELECT repo FROM run WHERE id = ?), ?))",
            entry.seq,
            entry.run.map(|run| run.0),
            (!may_name_a_repo).then_some("")
        )
        .execute(&mut *db)
        .await?;
    }
    let insert = match (&entry.body, entry.run) {
        (Event::Seated(seated), _) => query!(
            "INSERT INTO policy VALUES (?, ?)",
            seated.digest.to_string(),
            entry.seq
        ),
        (Event::SettingsSaved(saved), _) => query!(
            "INSERT INTO settings_version VALUES (?, ?)",
            saved.version,
            entry.seq
        ),
        (Event::CaseAdded(case), _) => query!(
            "INSERT OR REPLACE INTO case_file VALUES (?, ?)",
            case.name,
            entry.seq
        ),
        (Event::Spent(spent), _) => query!(
            "INSERT INTO spend VALUES (?1, '', ?2, ?3, 0)
             ON CONFLICT DO UPDATE SET tokens = tokens + ?2, usd = usd + ?3",
            day(entry.at),
            spent.tokens as i64,
            spent.usd
        ),
        (Event::Backtested(backtest), _) => return add_backtest(db, backtest, entry.seq).await,
        (Event::AccountSaved(account), _) => return save_account(db, account).await,
        (event, Some(run)) => {
            let mut deriver = runs::Deriver {
                db,
                run,
                seq: entry.seq,
                at: entry.at,
            };
            // First, since it reads how long the change has waited.
            deriver.tally(event).await?;
            deriver.apply(event).await?;
            return deriver.score(event, &entry.hash).await;
        }
        (_, None) => return Ok(()),
    };
    insert.execute(db).await?;
    Ok(())
}

async fn add_backtest(db: &mut SqliteConnection, backtest: &Backtest, seq: i64) -> Result<()> {
    let insert = query!(
        "INSERT INTO backtest (repo, seq) VALUES (?, ?)",
        backtest.repo,
        seq
    );
    let id = insert.execute(&mut *db).await?.last_insert_rowid();
    let runs = json(Vec::from_iter(backtest.runs.iter().map(|run| run.id)));
    query!(
        "UPDATE run SET backtest = ? WHERE id IN (SELECT value FROM json_each(?))",
        id,
        runs
    )
    .execute(db)
    .await?;
    Ok(())
}

async fn save_account(db: &mut SqliteConnection, account: &Account) -> Result<()> {
    query!(
        "INSERT INTO account VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET role = ?2, disabled = ?3",
        account.name,
        account.role.to_string(),
        account.disabled
    )
    .execute(&mut *db)
    .await?;
    for identity in account.identities() {
        query!(
            "INSERT OR REPLACE INTO account_identity VALUES (?, ?, ?, ?)",
            account.name,
            identity.as_str(),
            account.unproved.contains(&identity),
            account.retired.contains(&identity)
        )
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}
