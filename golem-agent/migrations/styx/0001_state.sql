-- What a golem keeps about its dealings with Styx. None of it is knowledge, and none of it is backed up.

CREATE TABLE identity (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    json     TEXT NOT NULL
) STRICT;

-- Sealed objects that Styx has not acknowledged. The bytes of each are in queue/<id>.
CREATE TABLE queue (
    place INTEGER PRIMARY KEY AUTOINCREMENT,
    id    TEXT NOT NULL UNIQUE,
    json  TEXT NOT NULL
) STRICT;

-- For each type of object, where its stream stands.
CREATE TABLE streams (
    type TEXT PRIMARY KEY,
    json TEXT NOT NULL
) STRICT;

CREATE TABLE spending (
    -- The request's idempotency key, so that a replay is counted once. A rise in its price adds a row.
    key     TEXT NOT NULL,
    day     TEXT NOT NULL,
    purpose TEXT NOT NULL,
    micros  INTEGER NOT NULL
) STRICT;
CREATE INDEX spending_key ON spending (key);
