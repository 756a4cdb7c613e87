-- Each `record` is a line of the record format, so a bundle is a copy and unknown fields survive.
-- Each `change` is the value of replica.change when the row was last written.
-- A row is `unshared` from when this golem writes it until it is seen in the clade's log.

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
    -- If 1, it is kept from siblings: it is local, or has yet to pass its gate.
    private INTEGER NOT NULL,
    unshared INTEGER NOT NULL,
    -- These repeat the record, to find it by. A finding has a pattern.
    kind      TEXT,
    finding   INTEGER NOT NULL,
    from_lethe INTEGER NOT NULL,
    record    TEXT NOT NULL
) STRICT;
CREATE INDEX entries_change ON entries (change, forgotten);
CREATE INDEX entries_unshared ON entries (place) WHERE unshared = 1 AND private = 0;

-- Records that never change, and so merge as a set: edits, validations, confidence history, activations,
-- playbook versions, testaments, and types that this version does not know.
CREATE TABLE facts (
    type   TEXT NOT NULL,
    -- The stamp, or the hash of an unknown record.
    key    TEXT NOT NULL,
    entry  BLOB,
    change INTEGER NOT NULL,
    record TEXT NOT NULL,
    unshared INTEGER NOT NULL,
    PRIMARY KEY (type, key)
) STRICT;
CREATE INDEX facts_entry ON facts (entry) WHERE entry IS NOT NULL;
CREATE INDEX facts_change ON facts (change);
CREATE INDEX facts_unshared ON facts (entry) WHERE unshared = 1 AND entry IS NOT NULL;

-- How far this copy has got with Styx, as JSON. It commits with the records that it speaks of, and is not
-- backed up.
CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    json TEXT NOT NULL
) STRICT;

-- How each entry stands with Styx's searchable index. It is not backed up.
CREATE TABLE searchable (
    id BLOB PRIMARY KEY,
    -- The revision that the index should have, and the one that it may have. Null is none.
    -- An empty `sent` asks for it to be taken out of every namespace, whoever put it there.
    wanted TEXT,
    sent TEXT,
    -- What was sent is of a text that has been changed since.
    outdated INTEGER NOT NULL DEFAULT 0,
    -- Of the text that the verdict is about.
    digest BLOB,
    -- 'open' has passed the rules, and waits for the Reasoner.
    verdict TEXT NOT NULL CHECK (verdict IN ('open', 'cleared', 'held')),
    reason TEXT
) STRICT;
CREATE INDEX searchable_held ON searchable (id) WHERE verdict = 'held';
CREATE INDEX searchable_due ON searchable (id) WHERE wanted IS NOT sent;

-- How each entry stands with Lethe. It is not backed up.
CREATE TABLE lethe (
    id      BLOB PRIMARY KEY,
    -- Of the text that was published, or was held back for good.
    settled BLOB,
    -- Its id in Lethe, and whether this golem has withdrawn it for good.
    published BLOB,
    withdrawn INTEGER NOT NULL DEFAULT 0,
    -- The Reasoner's wording or refusal, as JSON, so that what was previewed is what leaves.
    draft   TEXT,
    -- For an entry that came from Lethe: the vote that Lethe has.
    vote    TEXT
) STRICT;

-- The few entries that a heartbeat reads, among the many that it does not.
CREATE INDEX entries_findings ON entries (change) WHERE finding;
CREATE INDEX entries_warnings ON entries (place) WHERE kind = 'warning';
CREATE INDEX entries_episodes ON entries (forgotten) WHERE kind = 'episode';
CREATE INDEX entries_lethe ON entries (place) WHERE from_lethe;
CREATE INDEX entries_dreams ON entries (place) WHERE kind = 'dream_journal';

-- The lineage's own waking episodes, as the Curator counts them. It is made from the entries, as they are written.
CREATE TABLE experience (
    place    INTEGER PRIMARY KEY AUTOINCREMENT,
    id       BLOB NOT NULL UNIQUE,
    local    INTEGER NOT NULL,
    domain   TEXT NOT NULL,
    -- One a line.
    signals  TEXT NOT NULL,
    outcome  TEXT,
    -- 1 if it went well, -1 if badly, else 0.
    valence  INTEGER NOT NULL,
    pnl      REAL,
    -- How much it calls for replay.
    salience REAL NOT NULL
) STRICT;
CREATE INDEX experience_domain ON experience (domain, place) WHERE outcome IS NOT NULL;

-- Those that wait for their outcome, and the latest events. Neither is backed up.
CREATE TABLE predictions (
    place INTEGER PRIMARY KEY AUTOINCREMENT,
    id    BLOB NOT NULL UNIQUE,
    json  TEXT NOT NULL
) STRICT;

CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    topic    TEXT NOT NULL,
    json     TEXT NOT NULL
) STRICT;

-- A Sleepwalker's: what it knew of its chain at some recent blocks, and what it has found. Neither is backed up.
CREATE TABLE checkpoints (
    block INTEGER PRIMARY KEY,
    hash  BLOB NOT NULL,
    json  TEXT NOT NULL
) STRICT;

CREATE TABLE artifacts (
    place INTEGER PRIMARY KEY AUTOINCREMENT,
    id    BLOB NOT NULL UNIQUE,
    json  TEXT NOT NULL
) STRICT;
CREATE INDEX artifacts_open ON artifacts (place)
    WHERE json ->> 'verdict' IS NULL OR json ->> 'doubted' OR json ->> 'state' IN ('staged', 'unlisted', 'retracting');
CREATE INDEX artifacts_probe ON artifacts (json ->> '$.artifact.probe', place);
