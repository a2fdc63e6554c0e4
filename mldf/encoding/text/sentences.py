"""Text through a pretrained sentence encoder, which a model names but does not hold."""

import hashlib
import os
import re
import threading
from collections import defaultdict
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from mldf.core.errors import InputError
from mldf.core.progress import progress
from mldf.core.threads import thread_map
from mldf.encoding.text.networks import BertNetwork, OnnxNetwork
from mldf.encoding.text.sources import Source
from mldf.storage import require, stored
from mldf.tables.cells import show

LIBRARIES = ("huggingface_hub", "onnxruntime", "safetensors", "tokenizers")  # the extra "text"
_WEIGHTS = ("onnx/model.onnx", "model.onnx", "model.safetensors")  # the first that it has is used
_USUAL_TOKENS = 256  # of one text, unless the encoder says; the rest is not read
_MOST_TOKENS = 512
_BATCH_TOKENS = 512
_REMEMBERED_BYTES = 128 * 2**20


@stored("sentence-encoder")
class SentenceEncoder(NamedTuple):
    """Where the encoder is, and enough to tell that it is still the same."""

    name: str
    folder: str
    revision: str
    weights: str  # one of _WEIGHTS
    checksum: str  # SHA-256 of the weights' and the tokenizer's own SHA-256
    first_token: bool  # whether that token's vector stands for the text, and not the mean of all
    n_tokens: int
    width: int

    @classmethod
    def find(cls, name: str | os.PathLike[str]) -> Self:
        """Open the encoder in this folder, or download the one of this name."""
        _require_libraries()
        source = Source.find(os.fspath(name))
        if not (weights := next(filter(source.file, _WEIGHTS), None)):
            raise InputError(
                f"the text encoder {show(source.name)} has none of {', '.join(_WEIGHTS)}"
            )
        first_token = bool(source.settings("1_Pooling/config.json").get("pooling_mode_cls_token"))
        n_tokens = source.settings("sentence_bert_config.json").get("max_seq_length")
        n_tokens = min(n_tokens or _USUAL_TOKENS, _MOST_TOKENS)
        files = tuple(map(_File.of, _paths(source, weights).values()))
        width = _open(source.name, files, first_token, n_tokens).width
        return cls(*source, weights, _checksum(files), first_token, n_tokens, width)

    def at(self, name: str | os.PathLike[str]) -> Self:
        """Return the same encoder, to be looked for under this name from now on."""
        name = os.fspath(name)
        return self if name == self.name else self._replace(name=name, folder="")

    def files(self) -> dict[str, Path]:
        """Return the files that it runs from, by their names in a folder, if they are unchanged."""
        _require_libraries()
        source = Source(self.name, self.folder, self.revision)
        if not (self.folder and Path(self.folder).is_dir()):
            source = self._elsewhere()
        paths = _paths(source, self.weights)
        if (found := _checksum(tuple(map(_File.of, paths.values())))) != self.checksum:
            raise InputError(
                f"the text encoder {show(self.name)} differs from the one that the model was "
                f"fitted with: its checksum is {found[:12]}, not {self.checksum[:12]}. Restore "
                "that one, or fit the model again"
            )
        return paths

    def encode(self, texts: list[str], n_threads: int = 1) -> np.ndarray:
        """Return (n_texts, width) of float32, in rows of length 1; of 0 for an empty text."""
        files = tuple(map(_File.of, self.files().values()))
        opened = _open(self.name, files, self.first_token, self.n_tokens)
        if opened.width != self.width:
            raise InputError(f"the model is damaged: its text encoder's width is {opened.width}")
        return opened.encode(texts, n_threads)

    def check(self) -> None:
        require.names([self.name, self.folder, self.revision], "text encoder's names")
        require.that(re.fullmatch("[0-9a-f]{0,64}", self.revision), "a revision is malformed")
        known = isinstance(self.weights, str) and self.weights in _WEIGHTS
        require.that(known, "a text encoder has unknown weights")
        require.that(isinstance(self.checksum, str), "a text encoder has no checksum")
        require.flag(self.first_token, "a text encoder's pooling")
        require.integer(self.n_tokens, "a text's tokens", 1, _MOST_TOKENS)
        require.integer(self.width, "a text encoder's width", 1, 2**16)

    def _elsewhere(self) -> Source:
        """What was a folder is not looked for on the hub, where its name may be another's."""
        if self.folder and not Path(self.name).expanduser().is_dir():
            raise InputError(
                f"the model's text encoder is missing: there is no folder {self.folder}. Put it "
                "back, or give its new place with --text-encoder or set_params(text_encoder=...)"
            )
        return Source.find(self.name, self.revision)


class _File(NamedTuple):
    """With its size and time, so that what is cached of a file goes when the file changes."""

    path: Path
    size: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(path, path.stat().st_size, path.stat().st_ctime_ns)


class _Opened:
    """An encoder in memory. It remembers recent texts, which cross-validation meets many times."""

    def __init__(self, paths: list[Path], first_token: bool, n_tokens: int) -> None:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(paths[0])
        tokenizer.padding, tokenizer.truncation = None, Truncation(n_tokens)
        self._tokenizer, self._first_token = tokenizer.compile(), first_token
        self._network = OnnxNetwork(paths[1]) if len(paths) == 2 else BertNetwork(*paths[1:])
        self._pools, self._lock = ThreadpoolController(), threading.Lock()
        self._remembered: dict[bytes, np.ndarray] = {}
        self.width = self._vectors([self._tokenizer.encode("a word").ids]).shape[1]

    def encode(self, texts: list[str], n_threads: int) -> np.ndarray:
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
        with self._lock:
            known = {key: self._remembered[key] for key in keys if key in self._remembered}
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        known |= zip(new, self._embed(list(new.values()), n_threads), strict=True)
        with self._lock:
            if 4 * self.width * (len(self._remembered) + len(new)) > _REMEMBERED_BYTES:
                self._remembered.clear()
            if 4 * self.width * len(new) <= _REMEMBERED_BYTES:
                self._remembered |= {key: known[key] for key in new}
        return np.array([known[key] for key in keys], np.float32).reshape(len(keys), self.width)

    def _embed(self, texts: list[str], n_threads: int) -> np.ndarray:
        by_length: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for row, text in enumerate(texts):
            # A lone surrogate is no Unicode, and the tokenizer refuses it.
            if text and (
                tokens := self._tokenizer.encode(text.encode(errors="replace").decode()).ids
            ):
                by_length[len(tokens)].append((row, tokens))
        batches = [
            alike[start : start + _BATCH_TOKENS // length]
            for length, alike in by_length.items()
            for start in range(0, len(alike), _BATCH_TOKENS // length)
        ]
        vectors = np.zeros((len(texts), self.width), np.float32)

        def embed(batch: list[tuple[int, list[int]]]) -> None:
            vectors[[row for row, _ in batch]] = self._vectors([tokens for _, tokens in batch])
            bar.update(len(batch))

        bar = progress(None, "Embedding text", total=sum(map(len, batches)), unit=" texts")
        with bar, self._pools.limit(limits=1, user_api="blas"):
            thread_map(embed, batches, n_threads)
        return vectors

    def _vectors(self, tokens: list[list[int]]) -> np.ndarray:
        vectors = self._network(np.array(tokens, np.int64))
        if vectors.ndim == 3:  # otherwise the network has pooled them itself
            vectors = vectors[:, 0] if self._first_token else vectors.mean(axis=1)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _require_libraries() -> None:
    if missing := [name for name in LIBRARIES if not find_spec(name)]:
        raise InputError(
            f"a text encoder needs the extra mldf[text]; run pip install {' '.join(missing)}"
        )


def _paths(source: Source, weights: str) -> dict[str, Path]:
    names = ["tokenizer.json", weights] + ["config.json"] * (not weights.endswith(".onnx"))
    return {name: source.needed(name) for name in names}


@lru_cache(8)
def _checksum(files: tuple[_File, ...]) -> str:
    digest = hashlib.sha256()
    for each in files:
        with each.path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@lru_cache(2)
def _open(name: str, files: tuple[_File, ...], first_token: bool, n_tokens: int) -> _Opened:
    try:
        return _Opened([each.path for each in files], first_token, n_tokens)
    except Exception as error:  # ONNX Runtime's and safetensors' errors have no narrower base
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"the text encoder {show(name)} cannot be run: {cause}") from error
