"""A pretrained model's files, whole and at a fixed commit."""

import json
from contextlib import suppress
from pathlib import Path

from huggingface_hub import snapshot_download
from safetensors import SafetensorError, safe_open

# Weights in the package were trained on these, so a new commit on `main` must change nothing.
PINNED_COMMITS = {
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_USUAL_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
_OTHER_FILES = (
    "model-*.safetensors",
    "model.safetensors.index.json",
    "*tokens*.json",
    "vocab.*",
    "merges.txt",
    "*.model",
)


def model_folder(name: str) -> Path:
    """`name` itself if it is a folder, or else the Hub's model in the Hugging Face cache."""
    if Path(name).is_dir():
        return Path(name)
    commit, patterns = PINNED_COMMITS.get(name), [*_USUAL_FILES, *_OTHER_FILES]
    with suppress(OSError):
        folder = Path(snapshot_download(name, revision=commit, allow_patterns=patterns, local_files_only=True))
        if all((folder / file).is_file() for file in _USUAL_FILES):
            return folder
    try:
        folder = Path(snapshot_download(name, revision=commit, allow_patterns=patterns))
    except OSError:
        raise
    except Exception as error:  # The HTTP library's errors, as when the connection breaks in the middle of a file.
        raise OSError(f"{name} could not be downloaded") from error
    # Offline, the Hub's client hands out whatever an earlier download has left.
    if commit and (missing := [file for file in _USUAL_FILES if not (folder / file).is_file()]):
        raise FileNotFoundError(f"{folder} lacks {missing[0]}")
    return folder


def damaged_file(folder: Path) -> Path | None:
    """The first that cannot be parsed. In the Hugging Face cache, that is the file behind the link."""
    for path in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
        try:
            json.loads(path.read_bytes()) if path.suffix == ".json" else safe_open(path, "numpy")
        except (ValueError, SafetensorError):
            return path.resolve()
    return None
