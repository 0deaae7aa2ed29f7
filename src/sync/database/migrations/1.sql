CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    task_id TEXT,
    agent TEXT,
    started_at TIMESTAMPTZ,
    ended_at TIMESTAMPTZ,
    summary TEXT,
    tokens_used BIGINT,
    project TEXT NOT NULL,
    author TEXT NOT NULL,
    pushed_by NAME NOT NULL DEFAULT current_user,
    -- A hash of the id, which is all that a client keeps of a session it has forgotten.
    key BIGINT NOT NULL,
    -- The whole session as one frame of a version 1 archive, and its hash. Both are NULL once it is withdrawn.
    events BYTEA,
    digest BIGINT
);
ALTER TABLE sessions ALTER events SET STORAGE EXTERNAL;
CREATE INDEX ON sessions (project);

CREATE TABLE session_messages (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    role TEXT,
    content TEXT,
    timestamp TIMESTAMPTZ,
    tokens INTEGER
);
CREATE INDEX ON session_messages (session_id);

CREATE TABLE session_files (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    file_path TEXT,
    action TEXT
);
CREATE INDEX ON session_files (session_id);

-- Whoever is granted the tables reads every row, and changes only their own.
CREATE FUNCTION brain_is_owner() RETURNS BOOLEAN LANGUAGE sql STABLE AS
    $$ SELECT pg_has_role(datdba, 'member') FROM pg_database WHERE datname = current_database() $$;
ALTER TABLE sessions ENABLE ROW LEVEL SECURITY;
ALTER TABLE session_messages ENABLE ROW LEVEL SECURITY;
ALTER TABLE session_files ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON sessions FOR SELECT USING (true);
CREATE POLICY reading ON session_messages FOR SELECT USING (true);
CREATE POLICY reading ON session_files FOR SELECT USING (true);
CREATE POLICY writing ON sessions USING (pushed_by = current_user OR brain_is_owner());
CREATE POLICY writing ON session_messages
    USING (EXISTS (SELECT FROM sessions s WHERE s.id = session_id AND (s.pushed_by = current_user OR brain_is_owner())));
CREATE POLICY writing ON session_files
    USING (EXISTS (SELECT FROM sessions s WHERE s.id = session_id AND (s.pushed_by = current_user OR brain_is_owner())));
