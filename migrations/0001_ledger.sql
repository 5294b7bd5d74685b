-- Times are milliseconds since 1970, days are UTC days since 1970, and hashes are SHA-256.

-- The record: append-only and hash-chained. -------------------------------------------------------------------------

CREATE TABLE entry (
    seq     INTEGER PRIMARY KEY,
    at      INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    version INTEGER NOT NULL,
    run     INTEGER,
    -- The account that acted. Null for Empanel itself and for the command line.
    actor   TEXT,
    -- JSON, in which {"$ref": HASH} stands for a row of `text`.
    body    TEXT NOT NULL,
    -- Covers every column above and the hash of the entry before.
    hash    TEXT NOT NULL
) STRICT;
CREATE INDEX entry_by_run ON entry (run, kind);

CREATE TRIGGER entry_is_never_updated BEFORE UPDATE ON entry
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
CREATE TRIGGER entry_is_never_deleted BEFORE DELETE ON entry
BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;

-- Free text, stored once and compressed with zstd. A row is removed only together with a `purged` entry.
CREATE TABLE text (
    hash    BLOB NOT NULL UNIQUE,
    used_on INTEGER NOT NULL,
    -- Titles, reasons and the notebook's findings do not expire with age.
    lasting INTEGER NOT NULL,
    body    BLOB NOT NULL
) STRICT;
CREATE INDEX text_by_age ON text (used_on) WHERE NOT lasting;

-- Derived: written in the record's transaction, and rebuilt from it by `empanel rebuild`. ---------------------------

-- Shows that entries were cut from the end, which the chain alone cannot.
CREATE TABLE chain_head (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    seq  INTEGER NOT NULL,
    hash TEXT NOT NULL
) STRICT;

-- The entries that the audit log shows.
CREATE TABLE action (seq INTEGER PRIMARY KEY) STRICT;

CREATE TABLE policy (digest TEXT PRIMARY KEY, seq INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE settings_version (version INTEGER PRIMARY KEY, seq INTEGER NOT NULL) STRICT;

CREATE TABLE repo (name TEXT COLLATE NOCASE PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE change (
    id            INTEGER PRIMARY KEY,
    repo          TEXT COLLATE NOCASE NOT NULL,
    key           TEXT NOT NULL,
    latest_run    INTEGER NOT NULL,
    -- Set while the latest run is held or appealed, and undecided.
    waiting_since INTEGER,
    -- Its pull request is closed or merged.
    ended         INTEGER NOT NULL DEFAULT 0,
    UNIQUE (repo, key)
) STRICT;
CREATE INDEX change_in_inbox ON change (waiting_since) WHERE waiting_since IS NOT NULL;

-- Every page shows this number, so it is kept and not counted.
CREATE TABLE inbox (only INTEGER PRIMARY KEY CHECK (only = 1), size INTEGER NOT NULL) STRICT;
CREATE TRIGGER inbox_is_counted AFTER UPDATE OF waiting_since ON change
WHEN (OLD.waiting_since IS NULL) <> (NEW.waiting_since IS NULL)
BEGIN
    INSERT INTO inbox VALUES (1, iif(NEW.waiting_since IS NULL, -1, 1))
    ON CONFLICT DO UPDATE SET size = size + excluded.size;
END;

CREATE TABLE run (
    id             INTEGER PRIMARY KEY,
    change         INTEGER NOT NULL REFERENCES change,
    repo           TEXT COLLATE NOCASE NOT NULL,
    content        TEXT NOT NULL,
    prompt_version INTEGER NOT NULL,
    policy         TEXT NOT NULL REFERENCES policy,
    title          BLOB NOT NULL,
    author         TEXT COLLATE NOCASE NOT NULL,
    files          INTEGER NOT NULL,
    added          INTEGER NOT NULL,
    removed        INTEGER NOT NULL,
    -- JSON: the head and target that were reviewed, for a pull request that the server watches.
    pull           TEXT,
    opened_at      INTEGER NOT NULL,
    finished_at    INTEGER,
    state          TEXT NOT NULL CHECK (state IN ('queued', 'running', 'done', 'failed')),
    verdict        TEXT CHECK (verdict IN ('merge', 'block', 'hold')),
    reused         INTEGER NOT NULL DEFAULT 0,
    calls          INTEGER NOT NULL DEFAULT 0,
    input_tokens   INTEGER NOT NULL DEFAULT 0,
    cached_tokens  INTEGER NOT NULL DEFAULT 0,
    output_tokens  INTEGER NOT NULL DEFAULT 0,
    known_usd      REAL NOT NULL DEFAULT 0,
    unpriced_calls INTEGER NOT NULL DEFAULT 0,
    CHECK ((state = 'done') = (verdict IS NOT NULL))
) STRICT;
CREATE INDEX run_by_change ON run (change);
CREATE INDEX run_by_content ON run (content);
CREATE INDEX run_by_repo ON run (repo);
CREATE INDEX run_by_verdict ON run (verdict);
CREATE INDEX run_by_author ON run (author);
CREATE INDEX run_by_head ON run (pull ->> 'head') WHERE pull IS NOT NULL;
CREATE INDEX run_by_time ON run (opened_at);

CREATE TABLE run_model (
    model TEXT NOT NULL,
    run   INTEGER NOT NULL REFERENCES run,
    PRIMARY KEY (model, run)
) STRICT, WITHOUT ROWID;

-- The row id is the run's.
CREATE VIRTUAL TABLE search USING fts5 (title, names, claims);
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);

-- The words in `search`, for completing a typed one. FTS5's own list reads every use of a word to reach the next.
CREATE TABLE word (word TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Blocking findings by the line that they quote, so that moving the code to a new change does not lose them.
CREATE TABLE blocker (
    repo    TEXT COLLATE NOCASE NOT NULL,
    path    TEXT NOT NULL,
    mark    TEXT NOT NULL,
    finding TEXT NOT NULL,
    change  INTEGER NOT NULL REFERENCES change,
    -- The `noted` entry that holds the finding.
    seq     INTEGER NOT NULL,
    PRIMARY KEY (repo, path, mark, finding, change)
) STRICT, WITHOUT ROWID;

CREATE TABLE account (
    name     TEXT PRIMARY KEY,
    role     TEXT NOT NULL,
    disabled INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE account_identity (
    account  TEXT NOT NULL REFERENCES account,
    identity TEXT NOT NULL,
    PRIMARY KEY (account, identity)
) STRICT, WITHOUT ROWID;

CREATE TABLE contributor (
    change   INTEGER NOT NULL REFERENCES change,
    identity TEXT NOT NULL,
    PRIMARY KEY (change, identity)
) STRICT, WITHOUT ROWID;

CREATE TABLE appeal (
    change  INTEGER NOT NULL REFERENCES change,
    content TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    PRIMARY KEY (change, content)
) STRICT, WITHOUT ROWID;

CREATE TABLE decision (
    change   INTEGER NOT NULL REFERENCES change,
    content  TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    decider  TEXT NOT NULL REFERENCES account,
    decision TEXT NOT NULL,
    PRIMARY KEY (change, content)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER decider_is_no_contributor BEFORE INSERT ON decision
WHEN EXISTS (
    SELECT 1 FROM account_identity JOIN contributor USING (identity)
    WHERE account = NEW.decider AND change = NEW.change
)
BEGIN SELECT RAISE(ABORT, 'a contributor cannot decide on their own change'); END;

-- Without an identity on the contributors' forge, a decider cannot be shown to be someone else.
CREATE TRIGGER decider_is_known_on_the_forge BEFORE INSERT ON decision
WHEN EXISTS (
    SELECT rtrim(identity, '0123456789') FROM contributor WHERE change = NEW.change AND identity LIKE 'forge:%'
    EXCEPT SELECT rtrim(identity, '0123456789') FROM account_identity WHERE account = NEW.decider
)
BEGIN SELECT RAISE(ABORT, 'a decider needs an identity on the forge'); END;

CREATE TRIGGER decider_is_an_operator BEFORE INSERT ON decision
WHEN NOT EXISTS (SELECT 1 FROM account WHERE name = NEW.decider AND role IN ('operator', 'admin') AND NOT disabled)
BEGIN SELECT RAISE(ABORT, 'only an operator can decide'); END;

CREATE TRIGGER decision_is_final BEFORE UPDATE ON decision
BEGIN SELECT RAISE(ABORT, 'a decision is final'); END;

CREATE TABLE spend (
    day    INTEGER NOT NULL,
    author TEXT COLLATE NOCASE NOT NULL,
    tokens INTEGER NOT NULL,
    usd    REAL NOT NULL,
    PRIMARY KEY (day, author)
) STRICT, WITHOUT ROWID;

CREATE TABLE counter (
    name  TEXT NOT NULL,
    label TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (name, label)
) STRICT, WITHOUT ROWID;

-- Derived, for the scoreboard. ---------------------------------------------------------------------------------------

-- One for each reviewed content, as JSON. A later run of the same content takes its place.
CREATE TABLE scorecard (
    run            INTEGER PRIMARY KEY REFERENCES run,
    repo           TEXT COLLATE NOCASE NOT NULL,
    content        TEXT NOT NULL,
    prompt_version INTEGER NOT NULL,
    card           TEXT NOT NULL,
    UNIQUE (content, repo, prompt_version)
) STRICT;
-- Leads from a ruling on a carried-over finding to the change where it was raised.
CREATE INDEX blocker_by_finding ON blocker (finding);

-- Every number on the scoreboard is a sum of these rows, which is how it leads to the runs behind it.
CREATE TABLE fact (
    run     INTEGER NOT NULL REFERENCES run,
    model   TEXT NOT NULL,
    measure TEXT NOT NULL,
    count   INTEGER NOT NULL,
    amount  INTEGER NOT NULL,
    PRIMARY KEY (run, model, measure)
) STRICT, WITHOUT ROWID;
CREATE INDEX fact_by_measure ON fact (model, measure, run) WHERE count > 0;

-- The sums. The repository '' is all of them, and the day -1 is all time.
CREATE TABLE fact_total (
    repo           TEXT COLLATE NOCASE NOT NULL,
    day            INTEGER NOT NULL,
    prompt_version INTEGER NOT NULL,
    model          TEXT NOT NULL,
    measure        TEXT NOT NULL,
    count          INTEGER NOT NULL,
    amount         INTEGER NOT NULL,
    PRIMARY KEY (repo, day, prompt_version, model, measure)
) STRICT, WITHOUT ROWID;
CREATE INDEX canary_total ON fact_total (repo, day, count) WHERE measure IN ('canaries_killed', 'canaries_nodded');

-- At most one for each content of a repository.
CREATE TABLE label (
    run     INTEGER PRIMARY KEY REFERENCES run,
    truth   TEXT NOT NULL,
    -- Null when it is only implied by a decision, which a label outranks.
    seq     INTEGER
) STRICT;

-- Merges and blocks that were drawn at random, until someone labels them.
CREATE TABLE spot_check (run INTEGER PRIMARY KEY REFERENCES run) STRICT;

CREATE TABLE case_file (name TEXT PRIMARY KEY, seq INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Working: neither recorded nor derived. ----------------------------------------------------------------------------

CREATE TABLE job (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    task        TEXT NOT NULL,
    -- Jobs in one lane run one at a time.
    lane        TEXT NOT NULL,
    -- Belongs to a `review` command that is waiting for it. No server takes it over.
    attended    INTEGER NOT NULL,
    due_at      INTEGER NOT NULL,
    holder      TEXT,
    lease_until INTEGER NOT NULL DEFAULT 0,
    failures    INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX job_by_lane ON job (lane);
CREATE INDEX job_by_task ON job (task);

-- Open pull requests, with what the last poll saw and the status that was last sent.
CREATE TABLE watch (
    repo   TEXT COLLATE NOCASE NOT NULL,
    number INTEGER NOT NULL,
    stamp  TEXT NOT NULL,
    status TEXT NOT NULL,
    PRIMARY KEY (repo, number)
) STRICT, WITHOUT ROWID;

-- Whom webhooks have named as pushing, until a sync finds whether the push changed the diff.
CREATE TABLE pusher (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    repo     TEXT COLLATE NOCASE NOT NULL,
    number   INTEGER NOT NULL,
    identity TEXT NOT NULL
) STRICT;

CREATE TABLE password (
    account TEXT PRIMARY KEY,
    hash    TEXT NOT NULL,
    -- A session is good only while this is what it was at sign-in.
    epoch   INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TABLE token (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    account    TEXT NOT NULL,
    label      TEXT NOT NULL,
    hash       TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE session (
    id_hash    TEXT PRIMARY KEY,
    data       TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
