-- The scoreboard's derived tables.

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
