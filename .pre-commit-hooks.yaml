- id: dsclean
  name: dsclean
  description: Checks the detection and tracking records that a commit touches.
  entry: dsclean hook
  language: python
  # pre-commit passes no deleted files, so the hook runs every time and asks git for them.
  always_run: true
  require_serial: true
