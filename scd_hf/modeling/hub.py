"""Upload a model. Transformers' own way would leave out the tokenizer and put a blank card in place of ours."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi, ModelCard
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from safetensors import SafetensorError
from transformers import PreTrainedModel

from .model_card import UNKNOWN_LICENSE

FILE_VECTORS = "word vectors from a file"


def upload(
    model: PreTrainedModel,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    tags: Sequence[str] | str | None = None,
    license: str | None = None,
    blocking: bool = True,
    max_shard_size: int | str = "50GB",
    **commit: Any,
) -> CommitInfo | Future[CommitInfo]:
    if may_hold_users_words(model):
        raise ValueError(
            "The model's vocabulary holds the words of your text, so it is not uploaded; "
            "if they may be shared, save the model and upload its folder with hf upload"
        )
    scratch = tempfile.TemporaryDirectory()
    try:
        model.save_pretrained(scratch.name, max_shard_size=max_shard_size)
    except (OSError, SafetensorError) as error:
        raise OSError(f"{scratch.name}: cannot hold the model for the upload ({error}); set TMPDIR") from error

    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision and not revision.startswith("refs/pr") and not commit.get("create_pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)

    card = ModelCard.load(path := Path(scratch.name, "README.md"))
    own_tags = [*card.data.tags, *(model.model_tags or ()), *([tags] if isinstance(tags, str) else tags or ())]
    with suppress(EntryNotFoundError):
        _give_way(card, ModelCard.load(api.hf_hub_download(repo_id, path.name, revision=revision)))
    card.data.tags = list(dict.fromkeys([*card.data.tags, *own_tags]))
    card.data.license = license or card.data.license
    if card.data.license == UNKNOWN_LICENSE and isinstance(card.data.base_model, str):
        with suppress(HfHubHTTPError):  # The checkpoint holds the encoder's weights, so their licence holds for it.
            card.data.license = (api.model_info(card.data.base_model).card_data or {}).get("license", UNKNOWN_LICENSE)
    card.save(path)

    def send() -> CommitInfo:
        with scratch:
            return api.upload_folder(repo_id=repo_id, folder_path=scratch.name, revision=revision, **commit)

    return send() if blocking else api.run_as_future(send)


def may_hold_users_words(model: PreTrainedModel) -> bool:
    """Word vectors that came from no file were trained on the user's text."""
    return model.config.encoder_config is None and (model.config.provenance or {}).get("encoder") != FILE_VECTORS


def _give_way(card: ModelCard, existing: ModelCard) -> None:
    """What the repository's owner wrote stays. A text of ours that nobody edited gets the new table."""

    def prose(text: str) -> list[str]:
        return [line for line in text.splitlines() if line.strip() and not line.startswith("|")]

    if prose(existing.text) not in ([], prose(card.text)):
        card.text = existing.text
    for name, value in existing.data.to_dict().items():
        card.data[name] = value
