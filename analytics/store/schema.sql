-- The run file, format 3. A column that is named after an attribute of the model holds that attribute.
-- An absent text is '' and an unknown line is 0. Lists of words are joined by spaces. A BLOB is zlib-compressed UTF-8.
-- Four bytes follow the last page: the CRC-32 of all the pages.

CREATE TABLE info (
    id TEXT NOT NULL,
    created TEXT NOT NULL,
    recorded TEXT NOT NULL,
    exit_code INTEGER NOT NULL,
    interrupted BOOLEAN NOT NULL,
    "commit" TEXT NOT NULL,
    branch TEXT NOT NULL,
    label TEXT NOT NULL
);

CREATE TABLE info_lists (
    list TEXT NOT NULL CHECK (list IN ('command', 'notes', 'refusals')),
    text TEXT NOT NULL
);

CREATE TABLE scope (
    kinds TEXT NOT NULL,
    inferred BOOLEAN NOT NULL
);

CREATE TABLE omissions (
    kind TEXT NOT NULL,
    cause TEXT NOT NULL,
    what TEXT NOT NULL
);

CREATE TABLE exclusions (
    what TEXT NOT NULL,
    reason TEXT NOT NULL
);

CREATE TABLE sources (
    name TEXT NOT NULL PRIMARY KEY,
    title TEXT NOT NULL,
    language TEXT NOT NULL,
    code_counters TEXT NOT NULL,
    facts TEXT NOT NULL,
    merges_exactly BOOLEAN NOT NULL,
    infers BOOLEAN NOT NULL,
    recorded_by TEXT NOT NULL,
    mutation_facts TEXT NOT NULL
);

-- What repeats is stored once: sets of tests, sets of counters, and the ways that methods ran.

CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL
);

CREATE TABLE test_sets (
    id INTEGER PRIMARY KEY,
    members TEXT NOT NULL  -- ids of tests
);

CREATE TABLE counts (
    id INTEGER PRIMARY KEY,
    counters TEXT NOT NULL  -- name:missed:covered, for each
);

CREATE TABLE hits (
    id INTEGER PRIMARY KEY,
    counts_id INTEGER NOT NULL REFERENCES counts,
    flow TEXT NOT NULL,  -- see Flow.text
    statements TEXT NOT NULL,  -- a bit mask, in hexadecimal
    branches TEXT NOT NULL,  -- likewise
    tests TEXT NOT NULL  -- offset:test_set, for each statement that a test ran
);

-- Code.

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources,
    "group" TEXT NOT NULL,
    package TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    lower_bound BOOLEAN NOT NULL,
    counts_id INTEGER NOT NULL REFERENCES counts,
    text BLOB NOT NULL,
    line_table BLOB NOT NULL  -- see CountedLine
);

CREATE TABLE classes (
    id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL REFERENCES files,
    name TEXT NOT NULL,
    binary_name TEXT NOT NULL,
    message TEXT NOT NULL,
    generated BOOLEAN NOT NULL,
    counts_id INTEGER NOT NULL REFERENCES counts
);

-- One row for each class. Each column is a JSON array with an entry for each method: a row for each of a million methods
-- would take several times as long to write and to read.
CREATE TABLE methods (
    class_id INTEGER PRIMARY KEY REFERENCES classes,
    name TEXT NOT NULL,
    display TEXT NOT NULL,
    line TEXT NOT NULL,
    hits_id TEXT NOT NULL,
    signature TEXT NOT NULL,
    operation TEXT NOT NULL,
    field TEXT NOT NULL,
    part TEXT NOT NULL
);

-- Schemas.

CREATE TABLE schemas (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources,
    name TEXT NOT NULL,
    package TEXT NOT NULL,
    digest TEXT NOT NULL,
    path TEXT NOT NULL,
    module TEXT NOT NULL,
    module_path TEXT NOT NULL,
    dialect TEXT NOT NULL,
    installed BOOLEAN NOT NULL,
    inferred BOOLEAN NOT NULL,
    text BLOB NOT NULL
);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    schema_id INTEGER NOT NULL REFERENCES schemas,
    name TEXT NOT NULL,
    class_name TEXT NOT NULL,
    line INTEGER NOT NULL,
    deprecated BOOLEAN NOT NULL,
    used BOOLEAN NOT NULL
);

CREATE TABLE unloaded (
    owner TEXT NOT NULL,
    member TEXT NOT NULL,
    path TEXT NOT NULL,
    line INTEGER NOT NULL
);

-- Items: what every kind has is here, and the rest is in the kind's own table.

CREATE TABLE items (
    id INTEGER PRIMARY KEY,
    schema_id INTEGER NOT NULL REFERENCES schemas,
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    number INTEGER NOT NULL,
    line INTEGER NOT NULL,
    deprecated BOOLEAN NOT NULL,
    unknown TEXT NOT NULL
);

CREATE TABLE uses (
    item_id INTEGER NOT NULL REFERENCES items,
    operation TEXT NOT NULL,
    detail TEXT NOT NULL,
    tests INTEGER NOT NULL REFERENCES test_sets
);

CREATE TABLE fields (
    id INTEGER PRIMARY KEY REFERENCES items,
    message_id INTEGER NOT NULL REFERENCES messages,
    type TEXT NOT NULL,
    label TEXT NOT NULL CHECK (label IN ('singular', 'repeated', 'map')),
    value_kind TEXT NOT NULL,
    type_name TEXT NOT NULL,
    key_kind TEXT NOT NULL,
    oneof TEXT NOT NULL,
    has_presence BOOLEAN NOT NULL,
    required BOOLEAN NOT NULL,
    example TEXT NOT NULL,
    example_imports TEXT NOT NULL,
    set_by TEXT NOT NULL
);

CREATE TABLE sites (
    id INTEGER PRIMARY KEY REFERENCES items,
    field_id INTEGER NOT NULL REFERENCES fields,
    path TEXT NOT NULL,
    function TEXT NOT NULL,
    operation TEXT NOT NULL CHECK (operation IN ('write', 'read'))
);

CREATE TABLE handlers (
    message_id INTEGER NOT NULL REFERENCES messages,
    path TEXT NOT NULL,
    line INTEGER NOT NULL,
    function TEXT NOT NULL,
    operation TEXT NOT NULL CHECK (operation IN ('write', 'read')),
    counterpart TEXT NOT NULL,
    carried TEXT NOT NULL,
    spare TEXT NOT NULL,
    elsewhere TEXT NOT NULL,
    is_whole BOOLEAN NOT NULL,
    builds BOOLEAN NOT NULL,
    member_lines TEXT NOT NULL  -- name:line, for each
);

CREATE TABLE calls (
    message_id INTEGER NOT NULL REFERENCES messages,
    owner TEXT NOT NULL,
    method TEXT NOT NULL,
    path TEXT NOT NULL,
    line INTEGER NOT NULL,
    ran INTEGER CHECK (ran IN (0, 1))  -- NULL if it is not known
);

CREATE TABLE misuses (
    message_id INTEGER NOT NULL REFERENCES messages,
    path TEXT NOT NULL,
    line INTEGER NOT NULL,
    function TEXT NOT NULL,
    name TEXT NOT NULL,
    rule TEXT NOT NULL
);

CREATE TABLE site_files (
    path TEXT NOT NULL,
    text BLOB NOT NULL
);

CREATE TABLE enum_values (
    id INTEGER PRIMARY KEY REFERENCES items
);

CREATE TABLE rpcs (
    id INTEGER PRIMARY KEY REFERENCES items,
    request TEXT NOT NULL,
    response TEXT NOT NULL,
    streams_requests BOOLEAN NOT NULL,
    streams_responses BOOLEAN NOT NULL
);

-- Round trips.

CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    message TEXT NOT NULL,
    record TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('passed', 'failed', 'skipped')),
    test TEXT NOT NULL,
    samples INTEGER NOT NULL,
    to_proto TEXT NOT NULL,
    from_proto TEXT NOT NULL,
    audited BOOLEAN NOT NULL,
    reason TEXT NOT NULL,
    path TEXT NOT NULL,
    line INTEGER NOT NULL
);

CREATE TABLE findings (
    verdict_id INTEGER NOT NULL REFERENCES verdicts,
    field TEXT NOT NULL,
    kind TEXT NOT NULL,
    sent TEXT NOT NULL,
    received TEXT NOT NULL,
    declared TEXT NOT NULL,
    example TEXT NOT NULL,
    severity TEXT NOT NULL CHECK (severity IN ('loss', 'note')),
    path TEXT NOT NULL,
    line INTEGER NOT NULL,
    script TEXT NOT NULL,
    helper TEXT NOT NULL,
    extension TEXT NOT NULL
);

CREATE TABLE ignores (
    verdict_id INTEGER NOT NULL REFERENCES verdicts,
    target TEXT NOT NULL,
    reason TEXT NOT NULL
);

CREATE TABLE outcomes (
    verdict_id INTEGER NOT NULL REFERENCES verdicts,
    declared TEXT NOT NULL,
    outcome TEXT NOT NULL
);
