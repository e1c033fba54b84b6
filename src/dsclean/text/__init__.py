"""Text: its encodings, and the wording of counts, quotes and shell commands."""
