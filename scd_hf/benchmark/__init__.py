"""The published tables: which runs make them, how runs share work, and how results become Markdown."""
