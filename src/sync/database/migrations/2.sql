-- The tables of version 1 are in the schema `brain` by now, which is the whole search path.

-- A withdrawal looks for its author's sessions in every project, and every client asks what was withdrawn.
CREATE INDEX ON sessions (author);
CREATE INDEX ON sessions (key);
CREATE INDEX ON sessions (key) WHERE digest IS NULL;

-- A session's id changes when a text in it is redacted.
ALTER TABLE session_messages DROP CONSTRAINT session_messages_session_id_fkey,
    ADD FOREIGN KEY (session_id) REFERENCES sessions (id) ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE session_files DROP CONSTRAINT session_files_session_id_fkey,
    ADD FOREIGN KEY (session_id) REFERENCES sessions (id) ON DELETE CASCADE ON UPDATE CASCADE;

-- Each row says that two origins are one project, which was renamed.
CREATE TABLE renames (
    old_name TEXT NOT NULL,
    new_name TEXT NOT NULL,
    pushed_by NAME NOT NULL DEFAULT current_user,
    PRIMARY KEY (old_name, new_name)
);
ALTER TABLE renames ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON renames FOR SELECT USING (true);
CREATE POLICY writing ON renames USING (pushed_by = current_user OR brain_is_owner());
