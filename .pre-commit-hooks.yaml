- id: brain-check
  name: brain check
  description: Lint the project's brain for secrets, conflict markers and broken structure.
  entry: brain check
  language: rust
  files: (^|/)\.agents/project-brain/
  pass_filenames: false

- id: brain-check-system
  name: brain check
  description: The same check, with the brain that is on the PATH.
  entry: brain check
  language: system
  files: (^|/)\.agents/project-brain/
  pass_filenames: false
