"""The one error that users are meant to see."""

from importlib.util import find_spec


class InputError(ValueError):
    """A file or value cannot be used. The message is one line: what, where, and how to fix it."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f'{module} is not installed; in scd-hf\'s folder, run pip install ".[{extra}]"')
