"""Make the Auto classes know our model after `import scd_hf`, without the seconds that importing torch takes.

If Transformers is not imported yet, the model is registered right after it is. So `scd-hf --help` stays instant.
"""

import importlib
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def register_with_transformers() -> None:
    if "transformers" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _AfterTransformers())


def _register() -> None:
    # This is circular if one of the model's own files is importing Transformers. Then its first use registers it.
    with suppress(ImportError):
        importlib.import_module("scd_hf.modeling.auto")


class _AfterTransformers:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "transformers":
            return None
        # A reloaded package has left a finder of its own, and the two would ask each other for ever.
        finders = [finder for finder in sys.meta_path if type(finder).__module__ != __name__]
        others = (finder.find_spec(name, path, target) for finder in finders)
        spec: Any = next(filter(None, others), None)
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register()

            spec.loader.exec_module = execute_and_register
        return spec
