"""Reports as text, JSON, GitHub annotations and HTML."""
