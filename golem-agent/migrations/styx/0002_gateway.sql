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
