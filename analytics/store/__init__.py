"""The run file: its SQL schema, migrations, reader and writer; merging; and where runs are kept."""
