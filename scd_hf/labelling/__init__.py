"""Asking a person: to correct the model's targets, or to check a report's counts."""
