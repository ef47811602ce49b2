"""Choosing sentences for a person to label."""
