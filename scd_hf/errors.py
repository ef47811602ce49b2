"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file or value cannot be used. The message is one line: what, where, and how to mend it."""
