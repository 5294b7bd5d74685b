-- Pull requests by people who cannot write to the repository share one budget.
ALTER TABLE run ADD COLUMN is_outsider INTEGER NOT NULL DEFAULT 0;
-- The part of `tokens` that such runs spent.
ALTER TABLE spend ADD COLUMN outsider_tokens INTEGER NOT NULL DEFAULT 0;

ALTER TABLE run RENAME COLUMN matter TO decision_key;
-- The commit and the target branch of a pull request's run.
ALTER TABLE run ADD COLUMN head TEXT AS (pull ->> 'head');
ALTER TABLE run ADD COLUMN target TEXT AS (pull ->> 'target');
DROP INDEX run_by_head;
CREATE INDEX run_by_head ON run (head) WHERE pull IS NOT NULL;


-- Why Empanel has not merged a run that passed, whether a person must end that, and who has.
ALTER TABLE run ADD COLUMN merge_wait TEXT;
ALTER TABLE run ADD COLUMN needs_letting_in INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD COLUMN let_in_by TEXT;
ALTER TABLE run ADD COLUMN is_stuck INTEGER NOT NULL DEFAULT 0;

-- The run whose verdict the pull request's comment shows.
ALTER TABLE watch ADD COLUMN shown_run INTEGER;

-- A working table: the commands that have been read on pull requests, so that each is obeyed once.
CREATE TABLE command (
    repo    TEXT COLLATE NOCASE NOT NULL,
    number  INTEGER NOT NULL,
    key     TEXT NOT NULL,
    -- As JSON.
    state   TEXT NOT NULL,
    is_question INTEGER NOT NULL,
    PRIMARY KEY (repo, number, key)
) STRICT, WITHOUT ROWID;

-- The size of a review's diff, by which the executor bounds its memory.
ALTER TABLE job ADD COLUMN bytes INTEGER NOT NULL DEFAULT 0;

-- A token that was made before this has none.
ALTER TABLE token ADD COLUMN expires_at INTEGER;
-- The last sign-in of an account that OpenID Connect vouches for. For those that exist, the upgrade counts as one.
ALTER TABLE password ADD COLUMN vouched_at INTEGER;
UPDATE password SET vouched_at = unixepoch() * 1000 WHERE hash = '';
-- A forge identity that its holder has not proved, and one that an admin has retired.
ALTER TABLE account_identity ADD COLUMN is_unproved INTEGER NOT NULL DEFAULT 0;
ALTER TABLE account_identity ADD COLUMN is_retired INTEGER NOT NULL DEFAULT 0;

-- The latest backtest that a run is a part of.
ALTER TABLE run ADD COLUMN backtest INTEGER;

-- Derived: each defect that has blocked, under the id of its first wording.
DROP TABLE defect;
CREATE TABLE defect (
    repo       TEXT COLLATE NOCASE NOT NULL,
    id         TEXT NOT NULL,
    -- The change that it was last seen in.
    change     INTEGER NOT NULL,
    is_fixed   INTEGER NOT NULL DEFAULT 0,
    -- Its change has passed with it fixed.
    has_passed INTEGER NOT NULL DEFAULT 0,
    -- What people have said of it, if they have.
    is_real    INTEGER,
    -- The run under which the overview counts it as caught.
    caught_in  INTEGER,
    PRIMARY KEY (repo, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX defect_by_change ON defect (change);
CREATE TABLE wording (
    repo    TEXT COLLATE NOCASE NOT NULL,
    finding TEXT NOT NULL,
    defect  TEXT NOT NULL,
    PRIMARY KEY (repo, finding)
) STRICT, WITHOUT ROWID;
CREATE INDEX wording_by_defect ON wording (repo, defect);

-- A working table: each seat that has passed a test, with the end of the record at that time.
CREATE TABLE tested_seat (model TEXT PRIMARY KEY, seq INTEGER NOT NULL) STRICT, WITHOUT ROWID;
