-- Times are Unix milliseconds, amounts are millionths of a USDC, and flags are 0 or 1.

CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- A namespace's counter rises in commit order.
CREATE TABLE namespaces (
    name    TEXT PRIMARY KEY,
    counter BIGINT NOT NULL
);

CREATE TABLE jobs (
    kind       TEXT NOT NULL,
    key        TEXT NOT NULL,
    run_at     BIGINT NOT NULL,
    attempts   BIGINT NOT NULL DEFAULT 0,
    given_up   BIGINT NOT NULL DEFAULT 0,
    last_error TEXT,
    -- Names the run that holds the job until run_at.
    lease      TEXT,
    PRIMARY KEY (kind, key)
);
CREATE INDEX jobs_due ON jobs (run_at) WHERE given_up = 0;

-- Identity

CREATE TABLE owners (
    owner       TEXT PRIMARY KEY,
    root_signer TEXT NOT NULL UNIQUE,
    charter     TEXT NOT NULL,
    roster      TEXT NOT NULL,
    -- The roster's current epoch and fingerprint, so that a write need not parse it.
    epoch       BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    created_at  BIGINT NOT NULL
);

CREATE TABLE golems (
    owner        TEXT NOT NULL REFERENCES owners,
    golem        TEXT NOT NULL,
    name         TEXT NOT NULL,
    place        BIGINT NOT NULL,
    signed_grant TEXT NOT NULL,
    envelope     BYTEA,
    enrolled_at  BIGINT NOT NULL,
    last_seen_at BIGINT,
    died_at      BIGINT,
    revoked_at   BIGINT,
    PRIMARY KEY (owner, golem)
);

CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    role       TEXT NOT NULL,
    golem      TEXT,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_expiry ON sessions (expires_at);

CREATE TABLE used_sign_ins (
    signer     TEXT NOT NULL,
    nonce      TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (signer, nonce)
);

CREATE TABLE invitations (
    code_hash  TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- Money

-- A row is both entries of one transfer, so the books cannot fail to balance.
CREATE TABLE ledger (
    id           BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at           BIGINT NOT NULL,
    kind         TEXT NOT NULL,
    from_account TEXT NOT NULL,
    to_account   TEXT NOT NULL,
    amount       BIGINT NOT NULL CHECK (amount > 0),
    owner        TEXT NOT NULL,
    golem        TEXT,
    reference    TEXT NOT NULL
);
CREATE INDEX ledger_owner ON ledger (owner, id);
CREATE UNIQUE INDEX ledger_one_deposit ON ledger (reference) WHERE kind = 'deposit';

CREATE FUNCTION ledger_refuse() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$;
CREATE TRIGGER ledger_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger
FOR EACH STATEMENT EXECUTE FUNCTION ledger_refuse();

-- Only owners' accounts have a running balance. One for the treasury would be a row that every write locks.
CREATE TABLE balances (
    account TEXT PRIMARY KEY,
    amount  BIGINT NOT NULL CHECK (amount >= 0)
);

CREATE TABLE allowances (
    owner   TEXT NOT NULL,
    golem   TEXT NOT NULL,
    monthly BIGINT NOT NULL,
    month   TEXT NOT NULL DEFAULT '',
    spent   BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (owner, golem)
);

CREATE TABLE payments (
    id         TEXT PRIMARY KEY,
    state      TEXT NOT NULL
        CHECK (state IN ('claimed', 'settling', 'unknown', 'refused', 'settled', 'credited', 'failed')),
    payer      TEXT NOT NULL,
    -- Who may see the result again: the signed-in owner, and hashes of the request's secrets.
    caller     TEXT,
    key_hash   TEXT,
    quote_hash TEXT,
    claimed_at BIGINT NOT NULL,
    -- Set on leaving 'claimed'.
    amount     BIGINT,
    digest     TEXT,
    attempts   BIGINT NOT NULL DEFAULT 0,
    -- While the outcome is open: all that a job needs to finish the request.
    pending    TEXT,
    -- Once it is known.
    receipt    TEXT,
    result     TEXT
);
CREATE INDEX payments_unsettled ON payments (claimed_at) WHERE state NOT IN ('settled', 'credited');

CREATE TABLE idempotency_keys (
    -- A hash of the key and of whose it is.
    key_hash   TEXT PRIMARY KEY,
    digest     TEXT NOT NULL,
    -- Either the payment that holds the result, or the result itself.
    payment    TEXT,
    result     TEXT,
    charged    BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX idempotency_keys_age ON idempotency_keys (created_at);

-- The sandbox's stand-in for a chain. Nothing else writes here.
CREATE TABLE sandbox_wallets (
    address TEXT PRIMARY KEY,
    amount  BIGINT NOT NULL CHECK (amount >= 0)
);

CREATE TABLE sandbox_transfers (
    id     TEXT PRIMARY KEY,
    payee  TEXT NOT NULL,
    amount BIGINT NOT NULL
);

-- Vault

CREATE TABLE vault_entries (
    owner      TEXT NOT NULL,
    id         TEXT NOT NULL,
    golem      TEXT NOT NULL,
    type       TEXT NOT NULL,
    -- From the owner's vault namespace: the order that "latest" follows.
    position   BIGINT NOT NULL,
    epoch      BIGINT NOT NULL,
    sequence   BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    sha256     TEXT NOT NULL,
    ttl        TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    renew      BIGINT NOT NULL,
    pinned     BIGINT NOT NULL DEFAULT 0,
    damaged    BIGINT NOT NULL DEFAULT 0,
    blob_key   TEXT,
    bytes      BYTEA,
    PRIMARY KEY (owner, id),
    FOREIGN KEY (owner, golem) REFERENCES golems,
    CHECK ((blob_key IS NULL) <> (bytes IS NULL))
);
CREATE UNIQUE INDEX vault_entries_order ON vault_entries (owner, position);
CREATE INDEX vault_entries_stream ON vault_entries (owner, golem, type, position);
CREATE INDEX vault_entries_expiry ON vault_entries (expires_at) WHERE expires_at IS NOT NULL;
CREATE UNIQUE INDEX vault_entries_blob ON vault_entries (blob_key) WHERE blob_key IS NOT NULL;

-- Blobs that no entry holds: staged for a write that has not finished, or condemned. Each has a job to remove it.
CREATE TABLE loose_blobs (
    blob_key  TEXT PRIMARY KEY,
    owner     TEXT NOT NULL,
    size      BIGINT NOT NULL,
    condemned BIGINT NOT NULL
);
CREATE INDEX loose_blobs_owner ON loose_blobs (owner);
