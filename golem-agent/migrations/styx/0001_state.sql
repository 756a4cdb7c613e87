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

-- The sums of `spending`, which a budget is checked against.
CREATE TABLE spent (
    purpose TEXT NOT NULL,
    day     TEXT NOT NULL,
    micros  INTEGER NOT NULL,
    PRIMARY KEY (purpose, day)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER spending_sums AFTER INSERT ON spending BEGIN
    INSERT INTO spent VALUES (NEW.purpose, NEW.day, NEW.micros) ON CONFLICT DO UPDATE SET micros = micros + NEW.micros;
END;

-- What the gateway has relayed on each UTC day. No prompt is kept.
CREATE TABLE gateway_days (
    day        TEXT PRIMARY KEY,
    requests   INTEGER NOT NULL,
    contexts   INTEGER NOT NULL,
    downgrades INTEGER NOT NULL,
    -- The number of requests when Styx was last told.
    reported   INTEGER NOT NULL
) STRICT;

-- What Styx said that it charged for each context. The id is the reference in its ledger.
CREATE TABLE gateway_charges (
    id     TEXT PRIMARY KEY,
    url    TEXT NOT NULL,
    at     INTEGER NOT NULL,
    micros INTEGER NOT NULL
) STRICT;
CREATE INDEX gateway_charges_at ON gateway_charges (at);
