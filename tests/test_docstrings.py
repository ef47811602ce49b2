"""What the package exports, and what the manual imports, documents its arguments, result and errors."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

import scd_hf

ROOT = Path(__file__).parents[1]
METHODS = {
    "ScdForTokenClassification": ("from_encoder", "from_pretrained", "forward", "save_pretrained", "push_to_hub"),
    "ScdTrainer": ("train", "evaluate", "predict", "save_model", "create_model_card", "push_to_hub"),
    "TargetExtractor": ("__call__", "annotate"),
}


def public_names():
    names = {f"scd_hf:{name}" for name in scd_hf.__all__}
    names |= {f"scd_hf:{owner}.{method}" for owner, methods in METHODS.items() for method in methods}
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for module, imported in re.findall(r"^from (scd_hf[\w.]*) import ([\w, ]+)", page.read_text("utf-8"), re.M):
            names |= {f"{module}:{name.strip()}" for name in imported.split(",")}
    return sorted(names)


def section(docstring, *headings):
    found = re.search(rf"^(?:{'|'.join(headings)}):\n((?: .*\n?)+)", docstring, re.M)
    return found[1] if found else ""


@pytest.mark.parametrize("name", public_names())
def test_a_public_name_is_documented(name):
    public = resolve_name(name)
    docstring = inspect.cleandoc(public.__doc__ or "")
    assert docstring
    function = vars(public).get("__init__") if inspect.isclass(public) else inspect.unwrap(public)
    if function is None:
        return
    if hasattr(public, "__dataclass_fields__"):  # Most of its fields are Transformers'.
        assert section(docstring, "Args") and section(docstring, "Raises")
        return

    signature = inspect.signature(function)
    described = re.findall(r"\w+", " ".join(re.findall(r"^    ([\w, *]+):", section(docstring, "Args"), re.M)))
    arguments = [argument for argument in signature.parameters if argument != "self" and argument[0] != "_"]
    assert [argument for argument in arguments if argument not in (*described, "cls")] == []
    if signature.return_annotation is not None:
        assert section(docstring, "Returns", "Yields")
    if name.startswith("scd_hf:") or re.search(r"^\s+raise ", inspect.getsource(function), re.M):
        assert section(docstring, "Raises")
