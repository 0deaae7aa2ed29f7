# A session record for `brain save --from FILE`. Only `summary` is required.
summary: Large exports ran out of memory. They now stream rows to the client.
decisions:
  - text: Stream CSV exports row by row
    rationale: A year of orders does not fit in memory
    about: src/export.rs  # The paths, globs or identifiers that it applies to
    # replaces: Build each export in memory  (a live item, which is then retired)
discoveries:
  - The driver buffers every row unless the query uses a cursor
patterns:
  - text: Long queries run on the read replica
    pinned: true
gotchas:
  - The proxy closes a response after 60 seconds of silence
key_files:
  - path: src/export.rs
    role: Streaming exports
next_steps:  # Replaces your own steps; a teammate's stay
  - text: Show export progress
    context: large exports take minutes
# add_steps: [Document the export format]  (adds to the list, and replaces nothing)
# done: [Stream the exports]  (finishes anyone's step, by its text or a unique part)
state:
  phase: Reporting
  in_progress: Export progress
issues:
  - title: Exports crash the server
    status: resolved
mood: accomplished
