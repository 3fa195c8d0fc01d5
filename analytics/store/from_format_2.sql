-- Fills the tables that format 3 changed, from a format 2 file attached as `old`.

INSERT INTO main.sources SELECT *, '', '' FROM old.sources;
INSERT INTO main.fields SELECT *, '' FROM old.fields;
INSERT INTO main.unloaded SELECT message, '', module_path, 0 FROM old.unloaded;
INSERT INTO main.verdicts SELECT *, '', 0 FROM old.verdicts;
INSERT INTO command_words SELECT text FROM old.info_lists WHERE list = 'command';

INSERT INTO findings SELECT *, '', '' FROM old.findings;
