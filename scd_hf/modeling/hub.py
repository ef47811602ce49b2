"""Upload a model. Transformers' own way would leave out the tokenizer and put a blank card in place of ours."""

import tempfile
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from huggingface_hub import CommitInfo, HfApi, ModelCard
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from safetensors import SafetensorError
from transformers import PreTrainedModel

from .model_card import CARD_NAME, UNKNOWN_LICENSE, CardDetails, checked_details, model_card, updated_text

FILE_VECTORS = "word vectors from a file"


def upload(
    model: PreTrainedModel,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    commit_message: str | None = None,
    commit_description: str | None = None,
    create_pr: bool = False,
    blocking: bool = True,
    max_shard_size: int | str = "50GB",
    **details: Unpack[CardDetails],
) -> CommitInfo | Future[CommitInfo]:
    card = model_card(model.config, checked_details(details))
    card.data.tags = _joined(card.data.tags, model.model_tags)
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
    if revision and not revision.startswith("refs/pr") and not create_pr:
        api.create_branch(repo_id, branch=revision, exist_ok=True)

    with suppress(EntryNotFoundError):
        _keep_owners_edits(card, ModelCard.load(api.hf_hub_download(repo_id, CARD_NAME, revision=revision)), api)
    if card.data.license == UNKNOWN_LICENSE:  # The checkpoint holds the encoder's weights, so their licence holds.
        card.data.license = _license_of(card.data.base_model, api)
    card.save(Path(scratch.name, CARD_NAME))

    def send() -> CommitInfo:
        with scratch:
            return api.upload_folder(
                repo_id=repo_id,
                folder_path=scratch.name,
                revision=revision,
                commit_message=commit_message,
                commit_description=commit_description,
                create_pr=create_pr,
            )

    return send() if blocking else api.run_as_future(send)


def may_hold_users_words(model: PreTrainedModel) -> bool:
    """Word vectors that came from no file were trained on the user's text."""
    return model.config.encoder_config is None and (model.config.provenance or {}).get("encoder") != FILE_VECTORS


def _keep_owners_edits(card: ModelCard, old: ModelCard, api: HfApi) -> None:
    """The old card fills in what the new one leaves open, except for what it said of the old encoder."""
    card.text = updated_text(old.text, card.text)
    card.data.tags = _joined(old.data.tags, card.data.tags)
    kept = old.data.to_dict()
    old_encoder = kept.pop("base_model", None)
    if old_encoder != card.data.base_model and old.data.license == _license_of(old_encoder, api):
        del kept["license"]
    for name, value in kept.items():
        if card.data.get(name) in (None, UNKNOWN_LICENSE):
            card.data[name] = value


def _license_of(repo_id: object, api: HfApi) -> str:
    if isinstance(repo_id, str):
        with suppress(HfHubHTTPError):
            return (api.model_info(repo_id).card_data or {}).get("license") or UNKNOWN_LICENSE
    return UNKNOWN_LICENSE


def _joined(first: list[str] | None, second: list[str] | None) -> list[str]:
    return list(dict.fromkeys([*(first or ()), *(second or ())]))
