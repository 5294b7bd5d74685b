//! Revisions and files, from one `git cat-file --batch`.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    process::{ChildStdin, ChildStdout, Command, Stdio},
};

use itertools::Itertools;
use rules::{change::Document, decode};

use crate::git::Running;

/// Far more whole files than any pack has room for.
const CONTEXT_BYTES: usize = 8 << 20;

pub(super) struct Objects {
    _git: Running,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

struct GitObject {
    id: String,
    /// Only of a file, and up to one byte past the limit.
    content: Option<Vec<u8>>,
}

impl Objects {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (git, replies) = Running::start(command.stdin(Stdio::piped()).stderr(Stdio::null()))?;
        Ok(Self {
            requests: git.take_input()?,
            replies: BufReader::new(replies),
            _git: git,
        })
    }

    pub fn commit(&mut self, revision: &str) -> io::Result<Option<String>> {
        match self.read(&format!("{revision}^{{commit}}"), 0) {
            // Git ends at some names that it cannot resolve, such as `main@{upstream}`.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            found => Ok(found?.map(|object| object.id)),
        }
    }

    /// The start of a file, up to one byte past `limit`. Returns None unless `name` is a file.
    pub fn blob_start(&mut self, name: &str, limit: usize) -> io::Result<Option<Vec<u8>>> {
        Ok(self.read(name, limit)?.and_then(|object| object.content))
    }

    /// Those of `paths` that are files of at most `limit` bytes in `commit`.
    pub fn files<'a>(
        &mut self,
        commit: &str,
        paths: impl IntoIterator<Item = &'a str>,
        limit: usize,
    ) -> io::Result<Vec<Document>> {
        let mut room = CONTEXT_BYTES.max(limit);
        let mut files = Vec::new();
        for path in paths {
            let limit = limit.min(room);
            let start = self.blob_start(&format!("{commit}:{path}"), limit)?;
            if let Some(bytes) = start.filter(|bytes| bytes.len() <= limit) {
                room -= bytes.len();
                files.push(Document {
                    path: path.to_owned(),
                    text: decode(&bytes).into(),
                });
            }
        }
        Ok(files)
    }

    fn read(&mut self, name: &str, limit: usize) -> io::Result<Option<GitObject>> {
        if name.contains(['\n', '\r']) {
            return Ok(None);
        }
        self.requests.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        // A git that has died must not pass for one that has no such object.
        if self.replies.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let Some((id, kind, size)) = header.split_whitespace().collect_tuple() else {
            return Ok(None);
        };
        let Ok(size) = size.parse::<u64>() else {
            return Ok(None);
        };
        let (mut rest, mut content) = ((&mut self.replies).take(size), None);
        if kind == "blob" {
            let mut start = (&mut rest).take(limit as u64 + 1);
            start.read_to_end(content.insert(Vec::new()))?;
        }
        io::copy(&mut rest, &mut io::sink())?;
        self.replies.read_exact(&mut [b'\n'])?;
        Ok(Some(GitObject {
            id: id.to_owned(),
            content,
        }))
    }
}
