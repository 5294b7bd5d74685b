-- Pull requests by people who cannot write to the repository share one budget.
ALTER TABLE run ADD COLUMN is_outsider INTEGER NOT NULL DEFAULT 0;
-- The part of `tokens` that such runs spent.
ALTER TABLE spend ADD COLUMN outsider_tokens INTEGER NOT NULL DEFAULT 0;
