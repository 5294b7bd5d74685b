//! Revisions and files, from one `git cat-file --batch`.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use itertools::Itertools;
use rules::{change::Document, decode, limits::WHOLE_FILE_BYTES};

/// Far more whole files than any pack has room for.
const CONTEXT_BYTES: usize = 8 << 20;

pub(super) struct Objects {
    git: Child,
    replies: BufReader<ChildStdout>,
}

struct Object {
    id: String,
    /// Only of a file that is within the limit.
    content: Option<Vec<u8>>,
}

impl Objects {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let mut git = command
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let replies = BufReader::new(git.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { git, replies })
    }

    pub fn commit(&mut self, revision: &str) -> io::Result<Option<String>> {
        Ok(self
            .read(&format!("{revision}^{{commit}}"), 0)?
            .map(|object| object.id))
    }

    /// Nothing unless `name` is a file of at most `limit` bytes.
    pub fn blob(&mut self, name: &str, limit: usize) -> io::Result<Option<Vec<u8>>> {
        Ok(self.read(name, limit)?.and_then(|object| object.content))
    }

    /// Those of `paths` that are small files in `commit`.
    pub fn files<'a>(
        &mut self,
        commit: &str,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<Vec<Document>> {
        let (mut room, mut files) = (CONTEXT_BYTES, Vec::new());
        for path in paths {
            if let Some(bytes) =
                self.blob(&format!("{commit}:{path}"), WHOLE_FILE_BYTES.min(room))?
            {
                room -= bytes.len();
                files.push(Document {
                    path: path.to_owned(),
                    text: decode(&bytes).into(),
                });
            }
        }
        Ok(files)
    }

    fn read(&mut self, name: &str, limit: usize) -> io::Result<Option<Object>> {
        if name.contains(['\n', '\r']) {
            return Ok(None);
        }
        self.git
            .stdin
            .as_ref()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let Some((id, kind, size)) = header.split_whitespace().collect_tuple() else {
            return Ok(None);
        };
        let Ok(size) = size.parse::<u64>() else {
            return Ok(None);
        };
        let (mut rest, mut content) = ((&mut self.replies).take(size), None);
        if kind == "blob" && size <= limit as u64 {
            rest.read_to_end(content.insert(Vec::new()))?;
        }
        io::copy(&mut rest, &mut io::sink())?;
        self.replies.skip_until(b'\n')?;
        Ok(Some(Object {
            id: id.to_owned(),
            content,
        }))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // It may be in the middle of a reply that nobody will read.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
