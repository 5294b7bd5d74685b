//! Opening, migrating and copying the file.

use std::{
    ffi::c_int,
    fs::{DirBuilder, File},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use libsqlite3_sys::{SQLITE_DBCONFIG_ENABLE_QPSG, sqlite3_db_config};
use sqlx::{
    Sqlite, SqliteConnection, SqlitePool, Transaction,
    migrate::{MigrateError, Migrator},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use crate::{Error, Reader, Result, Tx, View, event, view::Policies};

pub(crate) static MIGRATOR: Migrator = sqlx::migrate!("../../migrations");

pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

#[derive(Clone)]
pub struct Ledger {
    pub(crate) file: PathBuf,
    pub(crate) writer: SqlitePool,
    pub(crate) readers: SqlitePool,
    clock: Clock,
    policies: Policies,
}

impl Ledger {
    pub const FILE_NAME: &str = "empanel.db";

    /// With the lock under which it was migrated.
    pub(crate) async fn connect(folder: &Path, most_readers: u32) -> Result<(Self, File)> {
        let lock = lock(folder.to_owned()).await?;
        let file = folder.join(Self::FILE_NAME);
        let options = SqliteConnectOptions::new()
            .filename(&file)
            .busy_timeout(Duration::from_secs(30))
            .synchronous(SqliteSynchronous::Full)
            .foreign_keys(true)
            // Without this, INSERT OR REPLACE slips past the triggers that guard the record.
            .pragma("recursive_triggers", "ON")
            // A purged key must not linger in a free page.
            .pragma("secure_delete", "ON");
        let pool = |connections| {
            let pool = SqlitePoolOptions::new()
                .max_connections(connections)
                .test_before_acquire(false);
            pool.after_connect(|db, _| Box::pin(plan_once(db)))
        };
        let readers = pool(most_readers).connect_lazy_with(options.clone().read_only(true));
        if is_newer(&readers).await {
            readers.close().await;
            return Err(Error::Newer);
        }
        let writable = options
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal);
        let writer = pool(1)
            .acquire_timeout(Duration::from_secs(120))
            .connect_with(writable)
            .await?;
        migrate(&writer).await?;
        Ok((
            Self {
                file,
                writer,
                readers,
                clock: Arc::new(Timestamp::now),
                policies: Policies::default(),
            },
            lock,
        ))
    }

    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Makes writes fail as on a full disk once the file would pass this many pages, or its present
    /// size if larger.
    pub async fn limit_pages(&self, pages: u32) -> Result<()> {
        sqlx::query(sqlx::AssertSqlSafe(format!(
            "PRAGMA max_page_count = {pages}"
        )))
        .execute(&self.writer)
        .await?;
        Ok(())
    }

    /// The data folder.
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new("."))
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub async fn read(&self) -> Result<View> {
        Ok(self.view(self.readers.begin().await?))
    }

    /// Its commit waits for the disk.
    pub async fn write(&self) -> Result<Tx> {
        self.begin("PRAGMA synchronous = FULL; BEGIN IMMEDIATE")
            .await
    }

    /// For work that nobody has been told of. Its commit outlasts the process at once, and a power
    /// cut after the next [`Self::write`].
    pub async fn write_unsynced(&self) -> Result<Tx> {
        self.begin("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE")
            .await
    }

    async fn begin(&self, sql: &'static str) -> Result<Tx> {
        Ok(Tx(self.view(self.writer.begin_with(sql).await?)))
    }

    fn view(&self, transaction: Transaction<'static, Sqlite>) -> View {
        View(Reader {
            transaction,
            now: self.now(),
            policies: self.policies.clone(),
            visible: Default::default(),
        })
    }

    /// Writes a consistent copy, even while others write. It appears whole or not at all, and
    /// replaces nothing.
    pub async fn backup(&self, target: &Path) -> Result<()> {
        let failed = |error| Error::File(target.to_owned(), error);
        if target.exists() {
            return Err(failed(std::io::ErrorKind::AlreadyExists.into()));
        }
        let folder = std::path::absolute(target)
            .map_err(failed)?
            .with_file_name("");
        let copy = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
        sqlx::query("VACUUM INTO ?")
            .bind(copy.path().to_string_lossy().as_ref())
            .execute(&self.readers)
            .await?;
        copy.as_file().sync_all().map_err(failed)?;
        copy.persist_noclobber(target)
            .map(drop)
            .map_err(|error| failed(error.error))
    }

    /// Empties the page caches of the connections that are not in use. The system's own cache keeps
    /// those pages.
    pub async fn shrink(&self) -> Result<()> {
        let idle = [&self.readers, &self.writer]
            .into_iter()
            .flat_map(|pool| std::iter::from_fn(|| pool.try_acquire()));
        for mut db in Vec::from_iter(idle) {
            sqlx::query("PRAGMA shrink_memory")
                .execute(&mut *db)
                .await?;
        }
        Ok(())
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// Otherwise SQLite compiles a statement again for each new value that is bound to an indexed
/// column. No pragma sets this.
#[allow(unsafe_code)]
async fn plan_once(db: &mut SqliteConnection) -> sqlx::Result<()> {
    let mut handle = db.lock_handle().await?;
    let raw = handle.as_raw_handle().as_ptr();
    // SAFETY: the connection is open and locked, and this option takes an int and a pointer that
    // may be null.
    unsafe {
        sqlite3_db_config(
            raw,
            SQLITE_DBCONFIG_ENABLE_QPSG,
            1 as c_int,
            std::ptr::null_mut::<c_int>(),
        )
    };
    Ok(())
}

/// Creates the folder and an empty ledger if need be, and takes the lock for migrating it.
async fn lock(folder: PathBuf) -> Result<File> {
    let path = folder.clone();
    let locked = tokio::task::spawn_blocking(move || {
        let mut builder = DirBuilder::new();
        // The ledger holds source code and password hashes.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        let lock = File::create(folder.join("migrate.lock"))?;
        lock.lock()?;
        // The folder may be an existing one that others can read. SQLite gives its log the file's
        // permissions.
        let mut private = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
        match private
            .write(true)
            .create_new(true)
            .open(folder.join(Ledger::FILE_NAME))
        {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(lock),
        }
    });
    locked
        .await
        .unwrap_or_else(|error| Err(error.into()))
        .map_err(|error| Error::File(path, error))
}

/// Asked before the writer connects, since that alone would put a backup into WAL mode, or fold in
/// a crash's log.
///
/// A file that cannot be read this way is empty, damaged or in need of recovery, and the writer
/// finds out which.
async fn is_newer(readers: &SqlitePool) -> bool {
    let Ok(mut db) = readers.acquire().await else {
        return false;
    };
    let mut versions = async |sql| {
        sqlx::query_scalar::<_, i64>(sql)
            .fetch_all(&mut *db)
            .await
            .unwrap_or_default()
    };
    versions("SELECT version FROM _sqlx_migrations")
        .await
        .into_iter()
        .any(|version| !MIGRATOR.version_exists(version))
        || versions("SELECT version FROM entry ORDER BY seq DESC LIMIT 1")
            .await
            .pop()
            > Some(event::VERSION)
}

pub(crate) async fn migrate(pool: &SqlitePool) -> Result<()> {
    MIGRATOR.run(pool).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => Error::Newer,
        MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => error.into(),
        other => Error::Damaged(other.to_string()),
    })
}

/// A write to an empty ledger, which lasts as long as its folder.
#[cfg(test)]
pub(crate) async fn new_ledger() -> (tempfile::TempDir, crate::Tx) {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::open(folder.path()).await.unwrap();
    (folder, ledger.write().await.unwrap())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Event;

    #[tokio::test]
    async fn insert_or_replace_cannot_rewrite_the_record() {
        let (_folder, mut tx) = new_ledger().await;
        tx.append(
            None,
            None,
            Event::PasswordSet {
                account: "ana".into(),
            },
        )
        .await
        .unwrap();

        let rewrite = sqlx::query("INSERT OR REPLACE INTO entry SELECT * FROM entry")
            .execute(tx.db())
            .await;
        assert!(
            rewrite
                .unwrap_err()
                .to_string()
                .contains("the record is append-only")
        );
    }
}
