-- Repeats the day of runs in `one` until there are as many days as `wanted` says.
PRAGMA main.journal_mode = OFF;
PRAGMA main.synchronous = OFF;
PRAGMA main.cache_size = -1000000;
BEGIN;

CREATE TEMP TABLE copy AS
WITH RECURSIVE later (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM later, wanted WHERE n + 1 < days)
SELECT n, n * 86400000 AS millis, n * (SELECT max(id) FROM one.run) AS runs,
    n * (SELECT max(seq) FROM one.entry) AS entries, printf('%08x', n) AS tag
FROM later;

INSERT INTO entry
SELECT seq + entries, at + millis, kind, version, run + runs, actor, body, hash
FROM copy CROSS JOIN one.entry WHERE run IS NOT NULL;
UPDATE chain_head SET seq = (SELECT max(seq) FROM entry);

INSERT INTO change
SELECT id + runs, repo, key || '-' || n, latest_run + runs, waiting_since + millis, ended FROM copy CROSS JOIN one.change;
UPDATE inbox SET size = size * (SELECT days FROM wanted);

INSERT INTO run
SELECT id + runs, change + runs, repo, substr(content, 1, 56) || tag, prompt_version, policy, title, author, files, added,
    removed, pull, opened_at + millis, finished_at + millis, state, verdict, reused, calls, input_tokens, cached_tokens,
    output_tokens, known_usd, unpriced_calls, holds, is_backtest
FROM copy CROSS JOIN one.run;

INSERT INTO action SELECT seq + entries, repo FROM copy CROSS JOIN one.action JOIN one.entry USING (seq) WHERE run IS NOT NULL;
INSERT INTO run_model SELECT model, run + runs FROM copy CROSS JOIN one.run_model;
INSERT INTO search (rowid, title, names, claims)
SELECT original.rowid + runs, title, names, claims FROM copy CROSS JOIN one.search AS original;
INSERT INTO blocker SELECT repo, path, mark, finding, change + runs, seq + entries FROM copy CROSS JOIN one.blocker;
INSERT INTO label SELECT run + runs, truth, seq + entries FROM copy CROSS JOIN one.label;
INSERT INTO spot_check SELECT run + runs FROM copy CROSS JOIN one.spot_check;
INSERT INTO spend SELECT day + n, author, tokens, usd FROM copy CROSS JOIN one.spend;

INSERT INTO scorecard
SELECT run + runs, repo, substr(content, 1, 56) || tag, prompt_version, card FROM copy CROSS JOIN one.scorecard;
INSERT INTO fact SELECT run + runs, model, measure, count, amount FROM copy CROSS JOIN one.fact;
INSERT INTO fact_total
SELECT repo, day + n, prompt_version, model, measure, count, amount FROM copy CROSS JOIN one.fact_total WHERE day >= 0;
UPDATE fact_total SET count = count * days, amount = amount * days FROM wanted WHERE day = -1;

INSERT INTO tally
SELECT repo, figure, run + runs, count, amount, nano_usd FROM one.tally CROSS JOIN copy ORDER BY repo, figure, run + runs;
INSERT INTO tally_total
SELECT repo, day + n, figure, count, amount, nano_usd FROM copy CROSS JOIN one.tally_total WHERE day >= 0;
UPDATE tally_total SET count = count * days, amount = amount * days, nano_usd = nano_usd * days FROM wanted WHERE day = -1;

COMMIT;
PRAGMA main.journal_mode = WAL;
