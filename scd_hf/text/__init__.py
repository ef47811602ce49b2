"""Markup, sentences, and character spans to tags and back. Nothing here needs torch."""
