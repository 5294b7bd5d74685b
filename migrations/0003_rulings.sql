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
