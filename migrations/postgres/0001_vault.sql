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
CREATE INDEX jobs_given_up ON jobs (kind) WHERE given_up = 1;

-- Identity

CREATE TABLE owners (
    owner       TEXT PRIMARY KEY,
    root_signer TEXT NOT NULL UNIQUE,
    charter     TEXT NOT NULL,
    successions TEXT NOT NULL DEFAULT '[]',
    heritage    BYTEA,
    roster      TEXT NOT NULL,
    -- The roster's current epoch and fingerprint, so that a write need not parse it.
    epoch       BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    created_at  BIGINT NOT NULL
);

-- The wallet of each owner that a rekey has moved from the one whose address it has. Like its credit, the row
-- outlives the account.
CREATE TABLE moved_owners (
    owner  TEXT PRIMARY KEY,
    wallet TEXT NOT NULL UNIQUE
);

-- Where an erased account's keys had got to, so that a new one uses none that were given up.
CREATE TABLE erased_owners (
    owner TEXT PRIMARY KEY,
    keys  TEXT NOT NULL
);

CREATE TABLE golems (
    owner        TEXT NOT NULL REFERENCES owners,
    golem        TEXT NOT NULL,
    name         TEXT NOT NULL,
    place        BIGINT NOT NULL,
    signed_grant TEXT NOT NULL,
    -- The ERC-8004 id that the grant names, and the wallet that signed it.
    agent        TEXT,
    agent_holder TEXT,
    -- It has no access until its owner gives it another grant.
    suspended    BIGINT NOT NULL DEFAULT 0,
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
    signer     TEXT NOT NULL,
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

CREATE TABLE audit_log (
    id      BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner   TEXT NOT NULL,
    at      BIGINT NOT NULL,
    actor   TEXT NOT NULL,
    golem   TEXT,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL
);
CREATE INDEX audit_log_owner ON audit_log (owner, id);
CREATE INDEX audit_log_age ON audit_log (at);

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
    reference    TEXT NOT NULL,
    -- The owner's credit afterwards, if the row changes it.
    balance      BIGINT
);
CREATE INDEX ledger_owner ON ledger (owner, id);
CREATE INDEX ledger_owner_age ON ledger (owner, at);
CREATE INDEX ledger_purchases ON ledger (owner, reference, id) WHERE kind = 'purchase';
CREATE UNIQUE INDEX ledger_one_deposit ON ledger (reference) WHERE kind = 'deposit';
CREATE UNIQUE INDEX ledger_one_end ON ledger (reference) WHERE kind IN ('payout', 'withdrawal_cancelled');

CREATE UNIQUE INDEX ledger_one_close ON ledger (reference) WHERE kind IN ('sale', 'refund');
CREATE INDEX ledger_debts ON ledger (owner) WHERE kind IN ('reversal', 'recovery');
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
    -- Whether the owner's wallet set it, and not the recovery code.
    by_wallet BIGINT NOT NULL,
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
    -- Set on leaving 'claimed'. The transfer is the authorization without its signature.
    owner      TEXT,
    transfer   TEXT,
    amount     BIGINT,
    digest     TEXT,
    attempts   BIGINT NOT NULL DEFAULT 0,
    -- While the outcome is open: all that a job needs to finish the request, under the master key.
    pending    TEXT,
    -- Once it is known.
    tx_hash    TEXT,
    result     TEXT,
    -- Once money is booked: what our own RPC says of it.
    standing   TEXT CHECK (standing IN ('unconfirmed', 'confirmed', 'reversed'))
);
CREATE INDEX payments_unsettled ON payments (claimed_at) WHERE state NOT IN ('settled', 'credited');
CREATE INDEX payments_owner ON payments (owner);
CREATE INDEX payments_doubted ON payments (standing, owner, claimed_at) WHERE standing <> 'confirmed';
CREATE INDEX payments_open ON payments (id) WHERE pending IS NOT NULL;
CREATE INDEX payments_transaction ON payments (tx_hash);

CREATE TABLE withdrawals (
    place        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    owner        TEXT NOT NULL,
    -- How many of the owner's were paid before it. The transfer's nonce is made from this.
    number       BIGINT NOT NULL,
    destination  TEXT NOT NULL,
    amount       BIGINT NOT NULL CHECK (amount > 0),
    -- What the owner signed. One that was found on the chain after a restore has none.
    request      TEXT,
    requested_at BIGINT NOT NULL,
    state        TEXT NOT NULL CHECK (state IN ('waiting', 'sending', 'cancelling', 'paid', 'cancelled')),
    -- In Unix seconds: until when the transfer that the treasury signed can land.
    valid_before BIGINT NOT NULL DEFAULT 0,
    -- A signature that was made elsewhere, under the master key.
    signature    TEXT,
    tx_hash      TEXT,
    problem      TEXT
);
CREATE UNIQUE INDEX withdrawals_number ON withdrawals (owner, number) WHERE state <> 'cancelled';
CREATE INDEX withdrawals_owner ON withdrawals (owner, place);
CREATE INDEX withdrawals_state ON withdrawals (state, owner, number);
CREATE INDEX withdrawals_transaction ON withdrawals (tx_hash);

-- Authorized transfers to and from the treasury that the chain has and these books do not.
CREATE TABLE stray_transfers (
    sender    TEXT NOT NULL,
    nonce     TEXT NOT NULL,
    recipient TEXT NOT NULL,
    amount    BIGINT NOT NULL,
    tx_hash   TEXT NOT NULL,
    block     BIGINT NOT NULL,
    outgoing  BIGINT NOT NULL,
    PRIMARY KEY (sender, nonce)
);

CREATE TABLE idempotency_keys (
    -- A hash of the key and of whose it is.
    key_hash   TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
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
CREATE INDEX vault_entries_log ON vault_entries (owner, type, position);
CREATE INDEX vault_entries_expiry ON vault_entries (expires_at) WHERE expires_at IS NOT NULL;
CREATE UNIQUE INDEX vault_entries_blob ON vault_entries (blob_key) WHERE blob_key IS NOT NULL;

-- In bytes. A null quota is the server's setting.
CREATE TABLE usage (
    owner          TEXT PRIMARY KEY,
    stored         BIGINT NOT NULL DEFAULT 0,
    day            TEXT NOT NULL DEFAULT '',
    downloaded     BIGINT NOT NULL DEFAULT 0,
    storage_quota  BIGINT,
    download_quota BIGINT
);

-- Blobs that no entry holds: staged for a write that has not finished, or condemned. Each has a job to remove it.
CREATE TABLE loose_blobs (
    blob_key  TEXT PRIMARY KEY,
    owner     TEXT NOT NULL,
    size      BIGINT NOT NULL,
    condemned BIGINT NOT NULL
);
CREATE INDEX loose_blobs_owner ON loose_blobs (owner);

-- The searchable index. The vector store follows these tables, and can be made again from them.

CREATE TABLE search_owners (
    owner TEXT PRIMARY KEY,
    -- Random. When it changes, every follower starts again.
    generation TEXT NOT NULL,
    -- The last position given to one of its entries. It rises in commit order.
    head BIGINT NOT NULL,
    -- How many of its entries have a record, and the size of those.
    entries BIGINT NOT NULL,
    bytes BIGINT NOT NULL
);

CREATE TABLE search_entries (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    position BIGINT NOT NULL,
    -- Null once no namespace has it. The row stays, so that followers learn of that.
    record TEXT,
    PRIMARY KEY (owner, id)
);
CREATE UNIQUE INDEX search_entries_order ON search_entries (owner, position);

-- Which namespaces have an entry. Each copy has a life of its own.
CREATE TABLE search_copies (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    -- Empty for the clade's.
    golem TEXT NOT NULL,
    position BIGINT NOT NULL,
    provenance TEXT NOT NULL,
    generations BIGINT NOT NULL,
    revision TEXT,
    promoted BIGINT NOT NULL,
    -- It lasts as long as one of its golem's bundles does.
    linked BIGINT NOT NULL,
    expires_at BIGINT,
    PRIMARY KEY (owner, id, golem)
);
CREATE INDEX search_copies_order ON search_copies (owner, golem, position);
CREATE INDEX search_copies_expiry ON search_copies (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE search_vectors (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    model TEXT NOT NULL,
    chunks BYTEA NOT NULL,
    PRIMARY KEY (owner, id, model)
);

-- Each entry up to the position `done` has its vectors from the model.
CREATE TABLE search_models (
    owner TEXT NOT NULL,
    model TEXT NOT NULL,
    done BIGINT NOT NULL,
    PRIMARY KEY (owner, model)
);

-- Those that await feedback.
CREATE TABLE augments (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    golem TEXT,
    at BIGINT NOT NULL,
    judged BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX augments_age ON augments (at);

CREATE TABLE activity (
    owner TEXT NOT NULL,
    day TEXT NOT NULL,
    -- Empty for the owner, and for the clade.
    golem TEXT NOT NULL,
    name TEXT NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (owner, day, golem, name)
);
CREATE INDEX activity_day ON activity (day);

-- Reputation

CREATE TABLE reputations (
    owner TEXT PRIMARY KEY,
    -- The channels' evidence, and when it last changed.
    record TEXT,
    granted BIGINT NOT NULL DEFAULT 0,
    -- What ERC-8004 said, and when.
    chain_score BIGINT NOT NULL DEFAULT 0,
    asked_at BIGINT
);

-- The marketplace

CREATE TABLE listings (
    place BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    owner TEXT NOT NULL,
    golem TEXT,
    state TEXT NOT NULL CHECK (state IN ('draft', 'listed', 'delisted', 'taken_down')),
    terms TEXT NOT NULL,
    -- Those from before its seller's account was erased, while a purchase may yet be disputed.
    promised TEXT,
    tier_of TEXT,
    -- Of the artifact as it is stored, and 0 once that is removed.
    size BIGINT NOT NULL,
    sha256 TEXT,
    blob_key TEXT,
    -- Under the master key, if it is escrowed.
    artifact_key TEXT,
    -- From the namespace `market`: when it last changed.
    position BIGINT,
    listed_at BIGINT NOT NULL,
    ended_at BIGINT,
    takedown_reason TEXT,
    sales BIGINT NOT NULL DEFAULT 0,
    reviews BIGINT NOT NULL DEFAULT 0,
    -- The reviewers' commissions, and the sum of each mark times its commission.
    review_weight BIGINT NOT NULL DEFAULT 0,
    accuracy BIGINT NOT NULL DEFAULT 0,
    actionability BIGINT NOT NULL DEFAULT 0,
    novelty BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX listings_owner ON listings (owner, place);
CREATE INDEX listings_held ON listings (owner, size) WHERE size > 0;
CREATE INDEX listings_order ON listings (position);
CREATE INDEX listings_tiers ON listings (tier_of) WHERE tier_of IS NOT NULL;
CREATE UNIQUE INDEX listings_blob ON listings (blob_key) WHERE blob_key IS NOT NULL;

-- Scaled and perturbed. The source is `preview` or `content`.
CREATE TABLE listing_vectors (
    listing TEXT NOT NULL,
    model TEXT NOT NULL,
    source TEXT NOT NULL,
    chunks BYTEA NOT NULL,
    PRIMARY KEY (listing, model, source)
);

CREATE TABLE quotes (
    listing TEXT NOT NULL,
    price BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (listing, price)
);

CREATE TABLE purchases (
    place BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    listing TEXT NOT NULL,
    buyer TEXT NOT NULL,
    seller TEXT NOT NULL,
    own BIGINT NOT NULL,
    price BIGINT NOT NULL CHECK (price > 0),
    commission BIGINT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('awaiting_key', 'held', 'disputed', 'paid', 'refunded')),
    public_key TEXT,
    -- From the seller, in a direct delivery.
    wrapped_key BYTEA,
    created_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    closed_at BIGINT,
    refund_reason TEXT,
    accesses BIGINT NOT NULL DEFAULT 0,
    access_day TEXT NOT NULL DEFAULT '',
    accesses_that_day BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX purchases_once ON purchases (listing, buyer) WHERE state <> 'refunded';
CREATE INDEX purchases_listing ON purchases (listing, buyer);
CREATE INDEX purchases_buyer ON purchases (buyer, place);
CREATE INDEX purchases_seller ON purchases (seller, place);
CREATE INDEX purchases_open ON purchases (seller, place) WHERE closed_at IS NULL;

CREATE TABLE reviews (
    place BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    purchase TEXT NOT NULL UNIQUE,
    listing TEXT NOT NULL,
    at BIGINT NOT NULL,
    marks TEXT NOT NULL
);
CREATE INDEX reviews_listing ON reviews (listing, place);

CREATE TABLE disputes (
    place BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    purchase TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL CHECK (state IN ('open', 'upheld', 'rejected', 'void')),
    fee BIGINT NOT NULL,
    opened_at BIGINT NOT NULL,
    claim TEXT NOT NULL,
    answer TEXT,
    ruled_at BIGINT,
    arbiter TEXT,
    reason TEXT,
    slashed BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX disputes_open ON disputes (place) WHERE state = 'open';

CREATE TABLE bonds (
    owner TEXT PRIMARY KEY,
    amount BIGINT NOT NULL CHECK (amount >= 0),
    strikes BIGINT NOT NULL DEFAULT 0,
    released_at BIGINT
);

-- Lethe. No row of it pairs an owner's address with its own lineage's hash, and times that a member causes are coarse.

CREATE TABLE lethe_domains (
    name TEXT PRIMARY KEY,
    description TEXT NOT NULL,
    -- What its members voted for. Null is the server's rule.
    quota BIGINT,
    fee BIGINT,
    epoch BIGINT NOT NULL DEFAULT 1,
    rotated_at BIGINT,
    -- From the namespace `lethe`: when one of its entries last changed.
    position BIGINT NOT NULL DEFAULT 0,
    opened_at BIGINT,
    -- A keyed hash of its own, since Trusted owners are few and a lineage's would give one away.
    founder TEXT
);
INSERT INTO lethe_domains (name, description) VALUES
    ('dex-lp', 'Providing liquidity to exchanges: pools, ranges, fees and losses'),
    ('lending', 'Lending markets: rates, collateral, oracles and liquidations'),
    ('yield', 'Vaults, staking and incentives'),
    ('gas', 'Fees, congestion and getting transactions included'),
    ('governance', 'Proposals, votes and changes of parameters'),
    ('risk', 'Exploits, depegs, scams and what golems died of');

CREATE TABLE lethe_lineages (
    lineage TEXT PRIMARY KEY,
    -- The last day on which it published or voted, and what it did on that day, as JSON.
    day TEXT NOT NULL DEFAULT '',
    deeds TEXT NOT NULL DEFAULT '{}',
    -- How many rows of lethe_votes are its own.
    votes BIGINT NOT NULL DEFAULT 0,
    -- What its last review found, as JSON.
    verdict TEXT,
    -- Its `term`: entries and votes record the one that they were made in.
    suspensions BIGINT NOT NULL DEFAULT 0,
    suspended_until BIGINT,
    due BIGINT NOT NULL DEFAULT 0 CHECK (due >= 0)
);
CREATE INDEX lethe_lineages_active ON lethe_lineages (day);

CREATE TABLE lethe_entries (
    id TEXT PRIMARY KEY,
    domain TEXT NOT NULL,
    lineage TEXT NOT NULL,
    pseudonym TEXT NOT NULL,
    term BIGINT NOT NULL,
    state TEXT NOT NULL,
    -- Kind, confidence and the like, as JSON.
    traits TEXT NOT NULL,
    -- Keyed hashes: of the entry that it was drawn from, and of its words. An entry that has ended and still has a
    -- source is published again only on its owner's word.
    source TEXT,
    fingerprint TEXT NOT NULL,
    -- Of the domain's key that `sealed` and `vectors` are under.
    epoch BIGINT NOT NULL,
    sealed BYTEA,
    model TEXT,
    vectors BYTEA,
    -- An arbiter has found it sound.
    cleared BIGINT NOT NULL DEFAULT 0,
    -- It has been public. If it is withdrawn and published again, it keeps its age and its term.
    released BIGINT NOT NULL DEFAULT 0,
    -- When its delay ends; once it has, rounded down to the hour.
    published_at BIGINT NOT NULL,
    -- Null until the index is told of it.
    position BIGINT
);
CREATE INDEX lethe_entries_order ON lethe_entries (domain, position);
CREATE INDEX lethe_entries_lineage ON lethe_entries (lineage, published_at);
CREATE INDEX lethe_entries_source ON lethe_entries (source) WHERE source IS NOT NULL;
CREATE INDEX lethe_entries_words ON lethe_entries (fingerprint);
CREATE INDEX lethe_entries_age ON lethe_entries (published_at);
CREATE INDEX lethe_entries_state ON lethe_entries (state, domain, published_at);
CREATE INDEX lethe_entries_keys ON lethe_entries (domain, epoch, COALESCE(model, ''))
    WHERE sealed IS NOT NULL AND state <> 'waiting';

CREATE TABLE lethe_votes (
    entry TEXT NOT NULL,
    voter TEXT NOT NULL,
    term BIGINT NOT NULL,
    confirms BIGINT NOT NULL,
    PRIMARY KEY (entry, voter)
);
CREATE INDEX lethe_votes_voter ON lethe_votes (voter);
CREATE INDEX lethe_votes_against ON lethe_votes (entry) WHERE confirms = 0;

CREATE TABLE lethe_log (
    place BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at BIGINT NOT NULL,
    measure TEXT NOT NULL,
    domain TEXT,
    entry TEXT,
    lineage TEXT,
    detail TEXT NOT NULL
);
CREATE INDEX lethe_log_lineage ON lethe_log (lineage, place);
CREATE INDEX lethe_log_age ON lethe_log (at);

CREATE TABLE lethe_proposals (
    place BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    proposer TEXT NOT NULL,
    terms TEXT NOT NULL,
    state TEXT NOT NULL,
    closes_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX lethe_proposals_one ON lethe_proposals (proposer) WHERE state = 'open';

CREATE TABLE lethe_ballots (
    proposal TEXT NOT NULL,
    voter TEXT NOT NULL,
    yes BIGINT NOT NULL,
    PRIMARY KEY (proposal, voter)
);

CREATE TABLE lethe_appeals (
    place BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    lineage TEXT NOT NULL,
    entry TEXT,
    -- What it is against. Each thing is appealed against once.
    matter TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    UNIQUE (lineage, matter)
);
CREATE INDEX lethe_appeals_open ON lethe_appeals (place) WHERE state = 'open';

-- What a reader's fee owes to each lineage that answered, until our RPC has confirmed the reader's payments.
CREATE TABLE lethe_shares (
    id TEXT PRIMARY KEY,
    reader TEXT NOT NULL,
    lineages TEXT NOT NULL,
    amount BIGINT NOT NULL,
    at BIGINT NOT NULL
);
CREATE INDEX lethe_shares_reader ON lethe_shares (reader, at);

-- The key registry.
CREATE TABLE lethe_readers (
    owner TEXT NOT NULL,
    golem TEXT NOT NULL,
    public_key TEXT NOT NULL,
    PRIMARY KEY (owner, golem)
);

CREATE TABLE lethe_pulses (
    until BIGINT PRIMARY KEY,
    sealed BYTEA NOT NULL
);

CREATE TABLE lethe_subscriptions (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    -- Its URL, which may hold a token, and its domains. Null once its owner has ended it; the row stays for a day.
    sealed BYTEA,
    -- The end of the next Pulse to send, and of the last that was accepted.
    next_until BIGINT NOT NULL,
    delivered_until BIGINT,
    failing_since BIGINT,
    failure TEXT,
    ended BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL
);
CREATE INDEX lethe_subscriptions_owner ON lethe_subscriptions (owner);
