"""The jobs that every format has: finding files, and reading and editing text and lists."""
