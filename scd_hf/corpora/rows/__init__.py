"""A row of columns, from any file or from memory, as a checked record."""
