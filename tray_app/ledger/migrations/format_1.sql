CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- What has been read, and from where.
CREATE TABLE homes (
    id INTEGER PRIMARY KEY,
    host TEXT NOT NULL,  -- empty for this machine
    path TEXT NOT NULL,
    profile TEXT NOT NULL,
    state_signature TEXT NOT NULL DEFAULT '',
    state_digests TEXT NOT NULL DEFAULT '{}',
    state_read_at REAL,
    state_error TEXT NOT NULL DEFAULT '',
    UNIQUE (host, path)
);
CREATE TABLE cursors (
    home INTEGER NOT NULL,
    file TEXT NOT NULL,
    position INTEGER NOT NULL,  -- after the last whole line
    size INTEGER NOT NULL,  -- of the file, when it was read
    PRIMARY KEY (home, file)
) WITHOUT ROWID;
CREATE TABLE writers (
    id TEXT PRIMARY KEY,
    home INTEGER NOT NULL,
    numbers TEXT NOT NULL,  -- JSON: the runs of record numbers already taken in
    missing INTEGER NOT NULL,  -- numbers that the runs skip
    last_at REAL NOT NULL,
    started_at REAL,
    pid INTEGER,
    machine TEXT,
    bridge TEXT,
    hermes TEXT,
    stream_timing INTEGER
) WITHOUT ROWID;
CREATE INDEX writers_by_time ON writers (home, last_at);
CREATE TABLE early_supplements (
    writer TEXT NOT NULL,
    number INTEGER NOT NULL,
    record BLOB NOT NULL,
    PRIMARY KEY (writer, number)
) WITHOUT ROWID;
CREATE TABLE marks (session INTEGER PRIMARY KEY, marks BLOB NOT NULL, unsettled INTEGER NOT NULL);
CREATE INDEX unsettled_marks ON marks (session) WHERE unsettled;
CREATE TABLE notices (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    at REAL NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (kind, subject, detail)
) WITHOUT ROWID;

-- The record itself.
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    home INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    head INTEGER NOT NULL,  -- the conversation's first session: itself, unless it continues one
    parent INTEGER,
    link TEXT NOT NULL,
    source TEXT NOT NULL,
    project TEXT NOT NULL,
    job TEXT NOT NULL,
    first_at REAL,
    last_at REAL,
    closed_at REAL,
    writer TEXT NOT NULL,
    revision INTEGER NOT NULL,
    cleared_at REAL NOT NULL DEFAULT 0,  -- history shows the session if it was active after this
    UNIQUE (session_id, home)
);
CREATE INDEX sessions_by_time ON sessions (last_at);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
CREATE TABLE routes (
    id INTEGER PRIMARY KEY,
    provider TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    inferred INTEGER NOT NULL,
    charges INTEGER NOT NULL DEFAULT 0,
    UNIQUE (provider, endpoint, model, inferred)
);
CREATE TABLE quotes (id INTEGER PRIMARY KEY, quote TEXT NOT NULL UNIQUE);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    route INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    at REAL NOT NULL,
    day INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    reasoning_tokens INTEGER NOT NULL,
    cost_nano INTEGER NOT NULL,
    list_nano INTEGER NOT NULL,
    savings_nano INTEGER NOT NULL,
    quote INTEGER,
    duration_ms INTEGER,
    ttft_ms INTEGER,
    http_status INTEGER,
    step INTEGER,
    number INTEGER
);
CREATE INDEX entries_by_session ON entries (session, at);
CREATE INDEX entries_by_day ON entries (day);
CREATE TABLE prompts (entry INTEGER PRIMARY KEY, sizes BLOB NOT NULL);
CREATE TABLE toolsets (fingerprint TEXT PRIMARY KEY, sizes BLOB NOT NULL);
CREATE TABLE events (
    session INTEGER NOT NULL,
    at REAL NOT NULL,
    tool TEXT,  -- NULL for the end of a turn
    duration_ms INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL  -- of a tool's arguments, keyed; 0 if unknown
);
CREATE INDEX events_by_session ON events (session, at);

-- The user's prices, and rates once seen in Hermes' caches.
CREATE TABLE rules (
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    kind TEXT,
    alias TEXT,
    input REAL,
    output REAL,
    cache_read REAL,
    cache_write REAL,
    PRIMARY KEY (provider, model)
) WITHOUT ROWID;
CREATE TABLE remembered_rates (
    catalogue TEXT NOT NULL,
    model TEXT NOT NULL,
    as_of TEXT NOT NULL,
    periods TEXT NOT NULL,
    PRIMARY KEY (catalogue, model)
) WITHOUT ROWID;

CREATE TABLE suggestions (
    fingerprint TEXT PRIMARY KEY,
    facts TEXT NOT NULL,
    saving_tokens INTEGER NOT NULL,
    saving_nano INTEGER NOT NULL,
    week TEXT NOT NULL,
    found_by TEXT NOT NULL,  -- empty once it no longer holds
    status TEXT NOT NULL DEFAULT 'open',
    decided_at REAL NOT NULL DEFAULT 0,
    decided_tokens INTEGER NOT NULL DEFAULT 0,
    decided_nano INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE budgets (
    period TEXT NOT NULL,
    scope TEXT NOT NULL,
    target TEXT NOT NULL,
    unit TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (period, scope, target, unit)
) WITHOUT ROWID;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    occasion TEXT NOT NULL,
    session INTEGER,
    facts TEXT NOT NULL,
    at REAL NOT NULL,
    snoozed_until REAL NOT NULL,
    delivered INTEGER NOT NULL DEFAULT 0,  -- a bit for each channel
    UNIQUE (kind, subject, occasion)
);
CREATE TABLE quotas (
    provider TEXT NOT NULL,
    name TEXT NOT NULL,
    used_pct REAL,
    remaining REAL,
    resets_at REAL,
    at REAL NOT NULL,
    PRIMARY KEY (provider, name)
) WITHOUT ROWID;
CREATE TABLE remotes (
    name TEXT PRIMARY KEY,
    target TEXT NOT NULL,
    ssh TEXT NOT NULL,
    program TEXT NOT NULL,
    revision INTEGER NOT NULL,
    error TEXT NOT NULL,
    heard_at REAL
) WITHOUT ROWID;

-- Derived from entries, and rebuilt from them when the time zone changes.
CREATE TABLE rollups (
    facet INTEGER NOT NULL,
    key NOT NULL,
    flags INTEGER NOT NULL,
    day INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    reasoning_tokens INTEGER NOT NULL,
    cost_nano INTEGER NOT NULL,
    list_nano INTEGER NOT NULL,
    savings_nano INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    PRIMARY KEY (facet, key, flags, day)
) WITHOUT ROWID;
CREATE TABLE session_routes (
    route INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    head INTEGER NOT NULL,
    PRIMARY KEY (route, purpose, head)
) WITHOUT ROWID;
CREATE TABLE day_summaries (
    day INTEGER NOT NULL, kind TEXT NOT NULL, summary BLOB NOT NULL, PRIMARY KEY (day, kind)
);
