//! Why the ledger could not be read or written.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the disk that holds the ledger is full")]
    Full,
    #[error(
        "this ledger was written by a newer version of Empanel, and was left untouched; upgrade to open it"
    )]
    Newer,
    #[error("the ledger is damaged: {0}. Run `empanel verify`")]
    Damaged(String),
    #[error("{path}: {problem}", path = .0.display(), problem = .1)]
    File(std::path::PathBuf, std::io::Error),
    #[error("the ledger cannot be used: {0}")]
    Database(sqlx::Error),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const SQLITE_FULL: &str = "13";
        let is_full = error
            .as_database_error()
            .and_then(|error| error.code())
            .is_some_and(|code| code == SQLITE_FULL);
        if is_full {
            Self::Full
        } else {
            Self::Database(error)
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}
