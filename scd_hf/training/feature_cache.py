"""A frozen encoder's word features, computed once for each sentence and kept on disk.

A shard is three files: the float16 features, a checksum, and an index of sentence keys and word counts. Each appears by
a rename and the index comes last, so a half-written shard is never read. A damaged one is computed again.
"""

import logging
import mmap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
import xxhash
from accelerate import PartialState
from tqdm.auto import tqdm

from scd_hf.inference.backends.choice import open_backend
from scd_hf.inference.backends.weights import linear_weights
from scd_hf.inference.batching import batches_by_length
from scd_hf.inference.windows import Window, pad
from scd_hf.modeling import ScdForTokenClassification
from scd_hf.storage.cache import cache_root, evict, mark_used
from scd_hf.storage.files import atomic_write
from scd_hf.storage.fingerprints import fingerprint

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
SHARD_TOKENS = 32768
HAS_BF16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
# A large encoder is over twice as fast in bfloat16, and 99.9% of the spans stay the same. A small one gains little.
MIN_WEIGHTS_FOR_BF16 = 12_000_000
_CHUNK = 4 * 2**20


class Shard:
    def __init__(self, path: Path, width: int) -> None:
        with path.open("rb") as file:
            self.memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.rows = np.frombuffer(self.memory, dtype=np.float16).reshape(-1, width)
        self.checksum_path = path.with_suffix(".checksum")

    def checksum(self, index: np.ndarray) -> bytes:
        digest = xxhash.xxh3_64(index.tobytes())
        for start in range(0, len(self.memory), _CHUNK):
            digest.update(self.memory[start : start + _CHUNK])
            self.release()
        return digest.hexdigest().encode()

    def is_whole(self, index: np.ndarray) -> bool:
        """A shard without a checksum is taken on trust."""
        return not self.checksum_path.exists() or self.checksum_path.read_bytes() == self.checksum(index)

    def release(self) -> None:
        """Pages once read would count as this process's memory. The system's own file cache still holds them."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self.memory.madvise(mmap.MADV_DONTNEED)


class Features:
    """The features of a list of sentences, mapped into memory."""

    # Mapping pages anew costs time, so they are let go only after this much was read.
    HELD_BYTES = 64 * 2**20

    def __init__(self, places: list[tuple[Shard, int, int]]) -> None:
        self.places = places
        self.shards = {shard for shard, _, _ in places}
        self.bytes_read = 0

    def read(self, sentences: np.ndarray) -> torch.Tensor:
        places = (self.places[index] for index in sentences)
        rows = np.concatenate([shard.rows[start:stop] for shard, start, stop in places])
        self.bytes_read += rows.nbytes
        if self.bytes_read > self.HELD_BYTES:
            self.bytes_read = 0
            for shard in self.shards:
                shard.release()
        return torch.from_numpy(rows)


class FeatureCache:
    def __init__(
        self, model: ScdForTokenClassification, processes: PartialState, show_progress: bool, backend: str = "torch"
    ) -> None:
        self.model, self.processes, self.show_progress = model, processes, show_progress
        config = model.config
        settings = config.encoder_config.to_diff_dict() if config.encoder_config else {}
        settings = {
            name: value for name, value in settings.items() if name not in ("transformers_version", "_name_or_path")
        }
        # A sentence's key covers its tokens, so the text and the tokenizer; the folder's name covers all else.
        self.is_half = processes.device.type == "cuda"
        self.backend = open_backend(model, backend)
        precision = ["float16"] if self.is_half else ["int8"] if self.backend.name == "onnx" else []
        is_large = self.backend.name == "float32" and linear_weights(model.encoder) >= MIN_WEIGHTS_FOR_BF16
        self.dtype = torch.float16 if self.is_half else torch.bfloat16 if HAS_BF16 and is_large else None
        self.key = fingerprint(
            FORMAT_VERSION, model.encoder, model.piece_kinds, config.encoder_layers, settings, *precision
        )
        # `key` also names stored phases, which must be found again on a processor without bfloat16.
        self.folder = cache_root() / f"features-{fingerprint(self.key, str(self.dtype))}"

    def features(self, windows: Sequence[Window], name: str) -> Features:
        keys = [xxhash.xxh3_64_intdigest(window.input_ids.data) for window in windows]
        wanted = dict(zip(keys, windows, strict=True))
        places = self._open(wanted)
        if places:
            logger.info("Features of the %s: %d of %d sentences are cached", name, len(places), len(wanted))
        self.processes.wait_for_everyone()
        # The processes share the work. If they have no disk in common, each then does the rest itself.
        for part in (slice(self.processes.process_index, None, self.processes.num_processes), slice(None)):
            if missing := {key: window for key, window in wanted.items() if key not in places}:
                self._compute(missing, part, name)
            self.processes.wait_for_everyone()
            places |= self._open({key: window for key, window in wanted.items() if key not in places})
        evict()
        return Features([places[key] for key in keys])

    def _open(self, wanted: dict[int, Window]) -> dict[int, tuple[Shard, int, int]]:
        places = {}
        for index_path in sorted(self.folder.glob("*.index")) if wanted else []:
            with suppress(OSError, ValueError):  # Evicted meanwhile, or damaged: its sentences are computed again.
                index = np.fromfile(index_path, dtype=np.uint64)
                keys, counts = index.reshape(2, -1).tolist()
                if wanted.keys().isdisjoint(keys):
                    continue
                shard = Shard(index_path.with_suffix(".features"), self.model.config.feature_size)
                if len(shard.rows) == sum(counts) and shard.is_whole(index):
                    for key, count, stop in zip(keys, counts, np.cumsum(counts).tolist(), strict=True):
                        if key in wanted:
                            places[key] = (shard, stop - count, stop)
                    mark_used(index_path)
        return places

    def _compute(self, missing: dict[int, Window], part: slice, name: str) -> None:
        keys, windows = np.array(list(missing), dtype=np.uint64), list(missing.values())
        lengths = np.array([len(window.input_ids) for window in windows])
        shards = list(batches_by_length(lengths, SHARD_TOKENS))[part]
        total = sum(int(lengths[shard].sum()) for shard in shards)
        with tqdm(desc=f"Encoding the {name}", total=total, unit=" tokens", disable=not self.show_progress) as progress:
            for shard in shards:
                path = self.folder / fingerprint(keys[shard])
                with atomic_write(path.with_suffix(".features"), "wb") as file:
                    for batch in batches_by_length(lengths[shard], self.backend.max_batch_tokens):
                        file.write(self._encode([windows[index] for index in shard[batch]]))
                        progress.update(int(lengths[shard[batch]].sum()))
                counts = np.array([len(windows[index].words) for index in shard], dtype=np.uint64)
                entries = np.stack([keys[shard], counts])
                checksum = Shard(path.with_suffix(".features"), self.model.config.feature_size).checksum(entries)
                for suffix, content in ((".checksum", checksum), (".index", entries.tobytes())):
                    with atomic_write(path.with_suffix(suffix), "wb") as file:
                        file.write(content)

    @torch.no_grad()
    def _encode(self, windows: Sequence[Window]) -> bytes:
        inputs = pad(windows, self.model)
        with torch.autocast("cuda" if self.is_half else "cpu", self.dtype, enabled=self.dtype is not None):
            tokens = self.backend.model.encoder.eval()(**inputs)
        return self.model.word_layout(**inputs).pool(tokens.float()).half().cpu().numpy().tobytes()
