-- The tenant leads every key, and every table is fenced by it at the end of this file.

CREATE TABLE tenants (
    tenant bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    created timestamptz NOT NULL DEFAULT now(),
    -- Tells this tenant from one of the same number in another database.
    epoch text NOT NULL DEFAULT md5(gen_random_uuid()::text),
    -- The last operation's number, and the last file change's. Writers lock this row.
    seq bigint NOT NULL DEFAULT 0,
    changed bigint NOT NULL DEFAULT 0,
    -- The operation that last changed a rule.
    rules_mark text NOT NULL DEFAULT '',
    index_version integer NOT NULL DEFAULT 0,
    passages bigint NOT NULL DEFAULT 0,
    length bigint NOT NULL DEFAULT 0
);

CREATE TABLE tokens (
    tenant bigint NOT NULL REFERENCES tenants,
    id text NOT NULL,
    hash text NOT NULL,
    name text NOT NULL,
    role text NOT NULL CHECK (role IN ('reader', 'proposer', 'writer', 'admin')),
    projects text[],
    created timestamptz NOT NULL DEFAULT now(),
    expires timestamptz,
    revoked timestamptz,
    PRIMARY KEY (tenant, id)
);

CREATE TABLE accesses (
    tenant bigint NOT NULL,
    n bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL DEFAULT now(),
    token text NOT NULL,
    name text NOT NULL,
    door text NOT NULL,
    verb text NOT NULL,
    ids text[] NOT NULL,
    outcome text NOT NULL,
    PRIMARY KEY (tenant, n)
);

-- The first answer to each idempotency key.
CREATE TABLE answers (
    tenant bigint, key text, request text NOT NULL, answer json NOT NULL,
    PRIMARY KEY (tenant, key)
);

CREATE TABLE uploads (
    tenant bigint, upload text, part integer, data bytea NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, upload, part)
);

-- The present. In `projects`, here and below, '' stands for global.

CREATE TABLE projects (tenant bigint, slug text, name text NOT NULL, PRIMARY KEY (tenant, slug));

CREATE TABLE files (
    tenant bigint,
    path text COLLATE "C",
    folder text COLLATE "C" NOT NULL,
    -- A file that has gone keeps its row, with no data, so that replicas learn of it.
    data bytea,
    version text,
    projects text[] NOT NULL,
    ever text[] NOT NULL,
    changed bigint NOT NULL,
    at timestamptz NOT NULL,
    purged boolean NOT NULL,
    PRIMARY KEY (tenant, path)
);
CREATE UNIQUE INDEX files_by_change ON files (tenant, changed);
CREATE INDEX files_by_folder ON files (tenant, folder) WHERE data IS NOT NULL;

-- The past.

CREATE TABLE operations (
    tenant bigint,
    seq bigint,
    op text NOT NULL,
    at text NOT NULL,
    by text NOT NULL,
    session text NOT NULL,
    verb text NOT NULL,
    id text NOT NULL,
    kind text NOT NULL,
    reason text NOT NULL,
    undoes text,
    -- A list of [path, digest before, digest after].
    files jsonb NOT NULL,
    projects text[] NOT NULL,
    PRIMARY KEY (tenant, seq)
);
CREATE UNIQUE INDEX operations_by_op ON operations (tenant, op);
CREATE INDEX operations_by_session ON operations (tenant, session, seq);
CREATE INDEX operations_by_undone ON operations (tenant, undoes) WHERE undoes IS NOT NULL;

-- The operations that concern each id.
CREATE TABLE touches (tenant bigint, name text, seq bigint, PRIMARY KEY (tenant, name, seq));

CREATE TABLE texts (tenant bigint, digest text, data bytea NOT NULL, PRIMARY KEY (tenant, digest));

CREATE TABLE uses (
    tenant bigint, ref text, what text, day integer, count integer NOT NULL,
    PRIMARY KEY (tenant, ref, what, day)
);

-- The index, which can be made again from `files`. An entry's id is its file's `changed`.

CREATE TABLE entries (
    tenant bigint,
    id bigint,
    path text COLLATE "C" NOT NULL,
    projects text[] NOT NULL,
    name text, problem text, state text, kind text, category text, realm text, collection text,
    project text, key text, conditions text[], tags text[], created float8, lapses float8,
    thread text, place text COLLATE "C", lesson boolean,
    passages integer NOT NULL,
    length integer NOT NULL,
    likeness bigint[] NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE UNIQUE INDEX entries_by_path ON entries (tenant, path);
CREATE INDEX entries_by_name ON entries (tenant, name);
CREATE INDEX entries_by_key ON entries (tenant, key) WHERE key IS NOT NULL;
CREATE INDEX entries_by_thread ON entries (tenant, thread, place) WHERE thread IS NOT NULL;

CREATE TABLE passages (
    tenant bigint, id bigint, label_terms text NOT NULL, terms text NOT NULL, label text NOT NULL,
    heading text NOT NULL, text text NOT NULL,
    PRIMARY KEY (tenant, id)
);

-- Row-level security keeps the planner from a GIN index, so the words have a table of their own.
CREATE TABLE postings (
    tenant bigint, passage bigint, count integer NOT NULL, length integer NOT NULL,
    term text COLLATE "C",
    PRIMARY KEY (tenant, term, passage) INCLUDE (count, length)
);

CREATE TABLE likeness (tenant bigint, key bigint, entry bigint, PRIMARY KEY (tenant, key, entry));

CREATE TABLE links (
    tenant bigint NOT NULL, entry bigint NOT NULL, kind text NOT NULL, target text NOT NULL,
    name text NOT NULL
);
CREATE INDEX links_by_entry ON links (tenant, entry);
CREATE INDEX links_by_name ON links (tenant, name);
CREATE INDEX supersessions ON links (tenant) WHERE kind = 'supersedes';

-- Searched exactly, one tenant at a time: an approximate index that tenants share loses results.
CREATE TABLE vectors (
    tenant bigint, passage bigint, vector halfvec NOT NULL, PRIMARY KEY (tenant, passage)
);
ALTER TABLE vectors ALTER vector SET STORAGE MAIN;

CREATE TABLE pending (tenant bigint, passage bigint, PRIMARY KEY (tenant, passage));

CREATE TABLE models (tenant bigint PRIMARY KEY, name text NOT NULL);

-- On a pooled connection, a setting that was once set reads as '' and not as null.
DO $$
DECLARE name text;
BEGIN
    FOR name IN
        SELECT tablename FROM pg_tables WHERE schemaname = 'byheart' AND tablename != 'migrations'
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own ON %I USING '
            '(tenant = (SELECT nullif(current_setting(''byheart.tenant'', true), '''')::bigint))',
            name
        );
    END LOOP;
END $$;

-- `byheart admin` adds and lists tenants.
CREATE POLICY operator ON tenants
USING ((SELECT current_setting('byheart.operator', true)) = 'on');
