-- Fills the current tables from a format 1 file, attached as `old`. There, a row's id was its position, from 0.

-- Format 1 knew three sources, by name alone.
INSERT INTO sources VALUES
    ('python', 'Python', 'python', 'line branch complexity method class', 'written read serialized parsed seen', 1, 0, '', ''),
    ('pb2', 'stock _pb2', 'python', '', 'written read serialized parsed seen', 1, 0, '', ''),
    ('jacoco', 'Java', 'java', 'instruction line branch complexity method class', 'written read', 0, 1, '', '');
DELETE FROM sources WHERE name NOT IN (SELECT source FROM old.files UNION SELECT source FROM old.schemas);

INSERT INTO command_words SELECT value FROM old.info, json_each(info.json, '$.command');

INSERT INTO tests SELECT rowid - 1, name FROM old.tests;
INSERT INTO test_sets SELECT rowid - 1, members FROM old.test_sets;

-- `counters` stands for a row's twelve counter columns, joined into the text that `counts` holds.
CREATE TEMP VIEW old_files AS SELECT rowid - 1 AS id, *, {counters} AS counters FROM old.files;
CREATE TEMP VIEW old_classes AS SELECT rowid - 1 AS id, *, {counters} AS counters FROM old.classes;
CREATE TEMP TABLE old_methods AS SELECT rowid AS id, *, {counters} AS counters FROM old.methods;

INSERT INTO counts (counters)
    SELECT counters FROM old_files UNION SELECT counters FROM old_classes UNION SELECT counters FROM old_methods;
CREATE INDEX counts_by_text ON counts (counters);

INSERT INTO hits (counts_id, flow, statements, branches, tests)
    SELECT DISTINCT counts.id, flow, lines_hit, branches_hit, line_tests FROM old_methods JOIN counts USING (counters);
CREATE INDEX hits_by_content ON hits (counts_id, flow, statements, branches, tests);

INSERT INTO files
    SELECT old_files.id, source, "group", package, path, digest, lower_bound, counts.id, text, lines
    FROM old_files JOIN counts USING (counters);
INSERT INTO classes
    SELECT old_classes.id, file_id, name, binary_name, message, generated, counts.id
    FROM old_classes JOIN counts USING (counters);
INSERT INTO methods
    SELECT class_id, json_group_array(name), json_group_array(display), json_group_array(line), json_group_array(hits_id),
        json_group_array(signature), json_group_array(operation), json_group_array(field), json_group_array(part)
    FROM (
        SELECT m.*, hits.id AS hits_id
        FROM old_methods AS m
        CROSS JOIN counts USING (counters)
        CROSS JOIN hits ON (hits.counts_id, hits.flow, statements, branches, tests)
            = (counts.id, m.flow, lines_hit, branches_hit, line_tests)
        ORDER BY class_id, m.id
    )
    GROUP BY class_id;
DROP TABLE old_methods;

INSERT INTO schemas
    SELECT rowid - 1, source, name, package, digest, path, module, '',
        CASE source WHEN 'python' THEN 'builders' WHEN 'pb2' THEN 'stock' ELSE 'java' END, installed, inferred, x''
    FROM old.schemas;
INSERT INTO messages SELECT rowid - 1, schema_id, name, class_name, line, deprecated, used FROM old.messages;

-- Fields keep their ids as items, and enum values follow them.
INSERT INTO items
    SELECT f.rowid - 1, m.schema_id, m.name, f.name, f.number, f.line, f.deprecated, ''
    FROM old.fields AS f LEFT JOIN messages AS m ON m.id = f.message_id;
INSERT INTO fields
    SELECT rowid - 1, message_id, type, label, kind, type_name, key_kind, oneof, has_presence, required, example,
        example_imports, ''
    FROM old.fields;
INSERT INTO uses SELECT field_id, operation, origin, tests FROM old.uses;

CREATE TEMP VIEW old_values AS SELECT rowid + (SELECT count(*) FROM old.fields) AS id, * FROM old.enum_values;
INSERT INTO items SELECT id, schema_id, enum, name, number, line, deprecated, '' FROM old_values;
INSERT INTO enum_values SELECT id FROM old_values;
INSERT INTO uses SELECT id, 'seen', '', tests FROM old_values WHERE seen;

INSERT INTO verdicts SELECT rowid - 1, message, record, status, test, samples, '', '', 0, '', '', 0 FROM old.verdicts;
INSERT INTO findings
    SELECT verdict_id, field, kind, sent, received, declared, example, 'loss', '', 0, '', '', '' FROM old.findings;
INSERT INTO ignores SELECT verdict_id, target, reason FROM old.ignores;
INSERT INTO outcomes SELECT verdict_id, declared, outcome FROM old.outcomes;
