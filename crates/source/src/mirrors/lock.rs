//! A lock on a file, which ends when it is dropped or its process dies.

use std::{
    fs::{File, TryLockError},
    io,
};

pub(super) struct Lock(File);

impl Lock {
    /// Nothing if anyone else holds it.
    pub fn exclusive(file: File) -> io::Result<Option<Self>> {
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn shared(file: File) -> io::Result<Self> {
        file.lock_shared()?;
        Ok(Self(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a program that another thread is starting has a copy of the file.
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_ends_with_its_owner_though_a_copy_of_the_file_is_open() {
        let path = tempfile::NamedTempFile::new().unwrap();
        let is_free = || Lock::exclusive(path.reopen().unwrap()).unwrap().is_some();
        let file = path.reopen().unwrap();
        let _copy = file.try_clone().unwrap();

        let lock = Lock::shared(file).unwrap();
        assert!(!is_free());
        drop(lock);
        assert!(is_free());
    }
}
