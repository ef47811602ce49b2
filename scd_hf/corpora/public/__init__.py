"""The readers of the public corpora."""
