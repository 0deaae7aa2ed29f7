//! Agents that keep their history in SQLite: Cursor, OpenCode and Kilo.
