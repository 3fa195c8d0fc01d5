-- Formats 1 and 2 stored no scope, and knew four sources. A run's kinds follow from what it holds.

UPDATE main.sources SET
    recorded_by = CASE name WHEN 'python' THEN 'roundtrip run' WHEN 'pb2' THEN 'run' WHEN 'wire' THEN 'proxy' ELSE 'import' END,
    mutation_facts = CASE name WHEN 'python' THEN 'asserted populated' WHEN 'pb2' THEN 'asserted' ELSE '' END;

WITH kinds (kind) AS (
    SELECT CASE
        WHEN name != 'python' THEN recorded_by
        WHEN (SELECT group_concat(word, ' ') FROM command_words) LIKE 'protocov roundtrip %' THEN 'roundtrip'
        ELSE 'run' END
    FROM main.sources
    UNION SELECT 'mutate' FROM main.sources WHERE facts LIKE '%asserted%'
    UNION SELECT CASE WHEN audited THEN 'audit' ELSE 'run' END FROM main.verdicts
        WHERE audited OR NOT EXISTS (SELECT 1 FROM main.sources WHERE name = 'python')
)
INSERT INTO main.scope SELECT coalesce(group_concat(kind, ' '), ''), 1 FROM kinds;
