- id: dsclean
  name: dsclean
  description: Checks the detection and tracking records that a commit touches.
  entry: dsclean hook
  language: python
  # pre-commit passes no deleted files, so the hook runs every time and asks git for them.
  always_run: true
  require_serial: true
  # Without this, pre-commit hides the warnings of a hook that passes.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"  # the first version with these names for the stages
- id: dsclean-fix
  name: dsclean (fix)
  description: Checks the records that a commit touches, and repairs them. It never quarantines.
  entry: dsclean hook --fix
  language: python
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
