-- What the `content` of an appeal or a decision holds: the run's content, and its hearing if that is not the first.
ALTER TABLE run ADD COLUMN matter TEXT AS (content || coalesce('/' || nullif(pull ->> 'hearing', 0), ''));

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
