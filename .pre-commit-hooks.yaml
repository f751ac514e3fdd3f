- id: byheart-check
  name: byheart check
  description: Hold the staged changes to the rules in .byheart/ and to your own.
  entry: byheart check
  language: python
  # It reads the change from git, since a list of names would leave out deletions.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: byheart-commit-msg
  name: byheart check of the commit message
  description: Hold the commit message to the rules whose text_of has commit.
  entry: byheart check --message
  language: python
  always_run: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
