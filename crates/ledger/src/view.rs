//! The handles through which the ledger is read and written.

use std::{
    collections::HashMap,
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use jiff::Timestamp;
use rules::{Digest, settings::Policy};
use sqlx::{Sqlite, SqliteConnection, Transaction, query::Query, sqlite::SqliteArguments};

use crate::Result;

pub(crate) type Statement<'a> = Query<'a, Sqlite, SqliteArguments>;

/// One consistent reading of the ledger, for an account. It offers only the queries that leave out
/// the repositories which are hidden from it, or that are about no repository.
pub struct Reader {
    pub(crate) transaction: Transaction<'static, Sqlite>,
    pub(crate) now: Timestamp,
    pub(crate) policies: Policies,
    pub(crate) visible: VisibleRepos,
}

#[derive(Default)]
pub(crate) enum VisibleRepos {
    #[default]
    All,
    Some {
        shown: Vec<String>,
        hidden: Vec<String>,
    },
}

/// A reading that also offers what Empanel's own work needs: jobs, polls, notebooks and spending.
pub struct View(pub(crate) Reader);

/// The right to write. Nothing is kept unless it is committed.
pub struct Tx(pub(crate) View);

impl View {
    pub fn into_reader(self) -> Reader {
        self.0
    }
}

impl Reader {
    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub(crate) fn db(&mut self) -> &mut SqliteConnection {
        &mut self.transaction
    }
}

impl Tx {
    pub(crate) async fn execute(&mut self, statement: Statement<'_>) -> Result<()> {
        self.changes_any(statement).await.map(drop)
    }

    /// Executes it, and says whether it changed a row.
    pub(crate) async fn changes_any(&mut self, statement: Statement<'_>) -> Result<bool> {
        Ok(statement.execute(self.db()).await?.rows_affected() > 0)
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.0.0.transaction.commit().await?)
    }
}

impl Deref for View {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.0
    }
}

impl DerefMut for View {
    fn deref_mut(&mut self) -> &mut Reader {
        &mut self.0
    }
}

impl Deref for Tx {
    type Target = View;

    fn deref(&self) -> &View {
        &self.0
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut View {
        &mut self.0
    }
}

/// The policies that this process has met. Reading one compiles its path patterns, and a digest's
/// policy never changes.
#[derive(Clone, Default)]
pub(crate) struct Policies(Arc<Mutex<HashMap<Digest, Policy>>>);

impl Policies {
    pub fn known(&self) -> MutexGuard<'_, HashMap<Digest, Policy>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
