"""Targets and their topics: what `PAGE.csv` lists, `--topics` edits, and problems' topics are named after."""
