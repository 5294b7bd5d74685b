//! What a branch's commits say of the change and its authors.

use itertools::Itertools;
use rules::limits::{NAME_CHARS, PROSE_CHARS};

/// Oldest first.
pub(super) struct Log<'a>(Vec<LoggedCommit<'a>>);

struct LoggedCommit<'a> {
    names: [&'a str; 2],
    emails: [&'a str; 2],
    subject: &'a str,
    body: &'a str,
}

impl<'a> Log<'a> {
    /// Git lets no field hold a NUL.
    pub const FORMAT: &'static str = "--format=%an%x00%cn%x00%ae%x00%ce%x00%s%x00%b%x00";

    pub fn parse(output: &'a str) -> Self {
        let commits = output.split('\0').map(str::trim).tuples().map(
            |(author, committer, from, by, subject, body)| LoggedCommit {
                names: [author, committer],
                emails: [from, by],
                subject,
                body,
            },
        );
        Self(commits.collect())
    }

    pub fn title(&self, branch: Option<&str>) -> String {
        let subject = self.0.last().map(|commit| commit.subject);
        let title = if self.0.len() == 1 {
            subject
        } else {
            branch.or(subject)
        };
        rules::one_line(title.unwrap_or_default(), NAME_CHARS)
    }

    /// The messages, without trailers such as `Signed-off-by`, which name people.
    pub fn description(&self) -> String {
        let messages = match &self.0[..] {
            [only] => only.body.to_owned(),
            all => all
                .iter()
                .flat_map(|commit| [commit.subject, commit.body])
                .filter(|text| !text.is_empty())
                .join("\n\n"),
        };
        let is_credit = |line: &str| {
            line.split_once(": ")
                .is_some_and(|(key, _)| key.to_lowercase().ends_with("-by") && !key.contains(' '))
        };
        messages
            .lines()
            .filter(|line| !is_credit(line))
            .join("\n")
            .trim()
            .chars()
            .take(PROSE_CHARS)
            .collect()
    }

    pub fn names(&self) -> Vec<String> {
        self.0
            .iter()
            .flat_map(|commit| commit.names)
            .unique()
            .map(str::to_owned)
            .collect()
    }

    /// With those of co-authors.
    pub fn emails(&self) -> Vec<String> {
        let own = self
            .0
            .iter()
            .flat_map(|commit| commit.emails)
            .filter(|email| !email.is_empty())
            .map(str::to_owned);
        let lines = self
            .0
            .iter()
            .flat_map(|commit| commit.body.lines().chain([commit.subject]));
        own.chain(lines.filter_map(rules::people::credited_address))
            .unique()
            .collect()
    }
}
