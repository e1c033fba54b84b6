"""Image headers, integrity and digests: the only code that decodes."""
