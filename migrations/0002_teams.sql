-- Derived. Opening the ledger fills these from the record. -----------------------------------------------------------

-- What the `content` of an appeal or a decision holds: the run's content, and its hearing if that is not the first.
ALTER TABLE run ADD COLUMN matter TEXT AS (content || coalesce('/' || nullif(pull ->> 'hearing', 0), ''));

-- The reasons of a hold, as a JSON array.
ALTER TABLE run ADD COLUMN holds TEXT NOT NULL DEFAULT '[]';
CREATE INDEX change_in_inbox_of_repo ON change (repo, waiting_since) WHERE waiting_since IS NOT NULL;

-- The run's repository. It is '' for what everyone may see, and null for what may name any repository.
ALTER TABLE action ADD COLUMN repo TEXT COLLATE NOCASE;
CREATE INDEX action_by_repo ON action (repo);

DROP TABLE counter;
CREATE TABLE counter (
    repo  TEXT COLLATE NOCASE NOT NULL,
    name  TEXT NOT NULL,
    label TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (repo, name, label)
) STRICT, WITHOUT ROWID;

-- Every number of the overview is a sum of these rows, which is how it leads to the runs behind it.
CREATE TABLE tally (
    repo     TEXT COLLATE NOCASE NOT NULL,
    figure   TEXT NOT NULL,
    run      INTEGER NOT NULL,
    count    INTEGER NOT NULL,
    amount   INTEGER NOT NULL,
    nano_usd INTEGER NOT NULL,
    PRIMARY KEY (repo, figure, run)
) STRICT, WITHOUT ROWID;

-- The sums, by the day on which the run was opened. The repository '' is all of them, and the day -1 is all time.
CREATE TABLE tally_total (
    repo     TEXT COLLATE NOCASE NOT NULL,
    day      INTEGER NOT NULL,
    figure   TEXT NOT NULL,
    count    INTEGER NOT NULL,
    amount   INTEGER NOT NULL,
    nano_usd INTEGER NOT NULL,
    PRIMARY KEY (repo, day, figure)
) STRICT, WITHOUT ROWID;

-- Each wording of a defect that has blocked. Wordings of one defect share the id of one of them.
CREATE TABLE defect (
    repo    TEXT COLLATE NOCASE NOT NULL,
    finding TEXT NOT NULL,
    defect  TEXT NOT NULL,
    -- Set on the row whose finding is the defect.
    caught  INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (repo, finding)
) STRICT, WITHOUT ROWID;

-- Set for a past commit that was reviewed to try a panel. Nothing waits on such a run, and it settles nothing.
ALTER TABLE run ADD COLUMN is_backtest INTEGER NOT NULL DEFAULT 0;
CREATE TABLE backtest (id INTEGER PRIMARY KEY, repo TEXT COLLATE NOCASE NOT NULL, seq INTEGER NOT NULL) STRICT;

-- A model whose latest calls have failed. `seq` is the last of them.
CREATE TABLE failing_seat (
    model TEXT PRIMARY KEY,
    since INTEGER NOT NULL,
    times INTEGER NOT NULL,
    seq   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Working: neither recorded nor derived. ----------------------------------------------------------------------------

-- How many processes have taken it up since it last recorded anything or was handed back. All but the last have died.
ALTER TABLE job ADD COLUMN starts INTEGER NOT NULL DEFAULT 0;

-- The pull request's head while that has no run. It keeps the commit's status pending for every pull request on it.
ALTER TABLE watch ADD COLUMN unreviewed TEXT;

-- When each repository was first polled, and when that last worked. What was merged in between has been seen.
CREATE TABLE poll (
    repo      TEXT COLLATE NOCASE PRIMARY KEY,
    began_at  INTEGER NOT NULL,
    worked_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What went wrong the last time that a repository was polled, with the number 0, or a pull request was synced.
CREATE TABLE problem (
    repo    TEXT COLLATE NOCASE NOT NULL,
    number  INTEGER NOT NULL,
    trouble TEXT NOT NULL,
    detail  TEXT NOT NULL,
    since   INTEGER NOT NULL,
    times   INTEGER NOT NULL,
    PRIMARY KEY (repo, number)
) STRICT, WITHOUT ROWID;

-- How the last drill that someone asked for ended: on a run, or with a problem.
CREATE TABLE last_drill (
    only    INTEGER PRIMARY KEY CHECK (only = 1),
    at      INTEGER NOT NULL,
    run     INTEGER,
    problem TEXT
) STRICT;

-- The alarms that the outgoing webhook has been told of, and when each was last seen to stand.
CREATE TABLE told (alarm TEXT PRIMARY KEY, seen_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
