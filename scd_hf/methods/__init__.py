"""A method is one file, found by its name: a function `run(trainer)` that lists its phases, and their losses.

It may also hold `SETTINGS`, which replace the defaults, and `READS_POOL = False`.
"""
