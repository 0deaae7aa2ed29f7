-- A BLOB is a Rust value packed by postcard. Raise the index's VERSION with any change to this file.

-- What the keyword index was made from: archived sessions, and the Markdown of working trees.
CREATE TABLE IF NOT EXISTS sources (
    key INTEGER PRIMARY KEY, scope INTEGER, stamp INTEGER, passages INTEGER, blocks BLOB, retired BLOB,
    deferred INTEGER, damaged INTEGER, warnings BLOB
);
CREATE INDEX IF NOT EXISTS sources_by_scope ON sources (scope, passages);
CREATE INDEX IF NOT EXISTS sources_deferred ON sources (key) WHERE deferred;

-- How far each transcript file was read. The index lets the stamps be listed without reading the states.
CREATE TABLE IF NOT EXISTS cursors (key INTEGER PRIMARY KEY, stamp INTEGER, path TEXT, state BLOB);
CREATE INDEX IF NOT EXISTS cursors_by_stamp ON cursors (stamp);

-- A file may hold many sessions, and a session may lie in many files.
CREATE TABLE IF NOT EXISTS cursor_sessions (
    file INTEGER, session INTEGER, PRIMARY KEY (file, session)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS cursor_sessions_by_session ON cursor_sessions (session);

-- A sample of each session's events, by which its forks find it.
CREATE TABLE IF NOT EXISTS anchors (event INTEGER PRIMARY KEY, session INTEGER);

-- Where sessions ran. Files and branches are kept only for strays, to find their project by.
CREATE TABLE IF NOT EXISTS places (key INTEGER PRIMARY KEY, place BLOB, tie BLOB, recency INTEGER, files BLOB);
CREATE TABLE IF NOT EXISTS stray_branches (place INTEGER, branch TEXT, PRIMARY KEY (place, branch)) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS sessions (
    key INTEGER PRIMARY KEY, id TEXT, place INTEGER, started INTEGER, ended INTEGER, task TEXT COLLATE NOCASE,
    summary BLOB
);
CREATE INDEX IF NOT EXISTS sessions_by_end ON sessions (ended, started);
CREATE INDEX IF NOT EXISTS sessions_by_task ON sessions (task, ended, started) WHERE task IS NOT NULL;
CREATE INDEX IF NOT EXISTS sessions_by_length ON sessions (ended - started);
CREATE INDEX IF NOT EXISTS sessions_by_id ON sessions (id);

-- The larger facts about a session, which a list of sessions does not need.
CREATE TABLE IF NOT EXISTS details (key INTEGER PRIMARY KEY, tools BLOB, minutes BLOB, notes BLOB);

-- The files that a session read or changed. `name` is the last part of `path`.
CREATE TABLE IF NOT EXISTS files (
    session INTEGER, path TEXT, name TEXT, changed INTEGER, PRIMARY KEY (session, path)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_name ON files (name);
