-- Each `record` is a line of the record format, so a bundle is a copy and unknown fields survive.
-- Each `change` is the value of replica.change when the row was last written.

CREATE TABLE replica (
    only_row   INTEGER PRIMARY KEY CHECK (only_row = 1),
    -- The last stamp issued, with its clock moved up to the newest seen.
    stamp      TEXT NOT NULL,
    change     INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    -- The golems that held this Grimoire before, as JSON.
    ancestors  TEXT NOT NULL,
    -- While it stands in for a Grimoire that has yet to be restored or inherited: the command that does it.
    awaits     TEXT
) STRICT;

CREATE TABLE entries (
    -- The order of arrival, which exports and bundles keep.
    place     INTEGER PRIMARY KEY,
    id        BLOB NOT NULL UNIQUE,
    change    INTEGER NOT NULL,
    -- If 1, the record is a tombstone.
    forgotten INTEGER NOT NULL,
    record    TEXT NOT NULL
) STRICT;
CREATE INDEX entries_change ON entries (change, forgotten);

-- Records that never change, and so merge as a set: edits, validations, confidence history, activations,
-- playbook versions, testaments, and types that this version does not know.
CREATE TABLE facts (
    type   TEXT NOT NULL,
    -- The stamp, or the hash of an unknown record.
    key    TEXT NOT NULL,
    entry  BLOB,
    change INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (type, key)
) STRICT;
CREATE INDEX facts_entry ON facts (entry) WHERE entry IS NOT NULL;
