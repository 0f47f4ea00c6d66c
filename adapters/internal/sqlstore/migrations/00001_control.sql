-- Times are microseconds since 1970. SQLite accepts PostgreSQL's type names.

-- +goose Up
CREATE TABLE stb_accounts (
    name          TEXT PRIMARY KEY,
    role          TEXT NOT NULL,
    active        BOOLEAN NOT NULL,
    password_hash TEXT NOT NULL,
    created_at    BIGINT NOT NULL
);

CREATE TABLE stb_plans (
    id          TEXT PRIMARY KEY,
    project     TEXT NOT NULL,
    target      TEXT NOT NULL,
    db          TEXT NOT NULL,
    account     TEXT NOT NULL,
    expires_at  BIGINT NOT NULL,
    reviewed_at BIGINT,
    consumed_by TEXT NOT NULL,
    document    BYTEA
);

CREATE TABLE stb_runs (
    id         TEXT PRIMARY KEY,
    project    TEXT NOT NULL,
    target     TEXT NOT NULL,
    db         TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    seen_at    BIGINT NOT NULL,
    summary    BYTEA,
    evidence   BYTEA
);

CREATE INDEX stb_runs_by_target ON stb_runs (project, target, db, started_at);

CREATE TABLE stb_tokens (
    name       TEXT PRIMARY KEY,
    value      TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE INDEX stb_tokens_by_expiry ON stb_tokens (expires_at);
