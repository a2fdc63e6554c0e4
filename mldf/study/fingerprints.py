"""Fingerprints: short digests of everything that decides a number.

A part is left out where it has its default, so that adding a new kind of setting changes no
fingerprint, and stored results go on counting.
"""

import hashlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mldf.datasets.catalogue import CATALOGUE, REMOTE_FILES
from mldf.methods import METHODS, own_estimators
from mldf.study.config import DatasetEntry
from mldf.study.config_methods import MethodEntry
from mldf.study.recipes import import_paths
from mldf.study.sources import find_sources
from mldf.study.store import file_checksum
from mldf.tables.parts import find_parts

# The first release put its version here. As a constant, it keeps that release's results valid.
_SCHEME = "0.1.0"
_ABLATED = ("MLDFClassifier", "PCTForestClassifier")
_ENCODER_SUFFIXES = (".json", ".onnx", ".safetensors")


class Code(NamedTuple):
    """The code that a method or a measure runs."""

    revisions: dict[str, int]  # of the built-in methods that it uses, where above 1
    others: dict[str, str | None]  # by module: a package's version, or a source's checksum
    files: dict[str, str | None]  # the user's source files, with their checksums


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def data_files(entry: DatasetEntry) -> dict[str, str | None]:
    """Return the checksum of each of the user's files that a dataset is read from."""
    return {str(path): file_checksum(path) for path in entry.files}


def data_fingerprint(entry: DatasetEntry, files: dict[str, str | None]) -> str:
    """Digest what decides a dataset's values. Where its files lie does not."""
    if entry.path is None:
        names = CATALOGUE[entry.name].files if entry.name in CATALOGUE else ()
        checksums = (REMOTE_FILES[entry.name, name].sha256 for name in names)
        return digest(_SCHEME, [entry.name, *checksums])
    test_format = [entry.test_path.suffixes] if entry.test_path else []
    # A folder's name may be a column's value, as in year=2024.
    layout = {
        key: [part.relative_to(path).as_posix() for part in find_parts(path)] or path.suffixes
        for key, path in entry.paths.items()
        if path.is_dir() or key.endswith("labels_file")
    }
    parts = [entry.options, entry.path.suffixes, *files.values(), *test_format]
    return digest(_SCHEME, [*parts, layout] if layout else parts)


def method_code(method: MethodEntry) -> Code:
    if method.built_in == method.name:
        revision = METHODS[method.name].revision
        return Code({method.name: revision} if revision > 1 else {}, {}, {})
    if not method.recipe:
        return Code(_revisions(_ABLATED), {}, {})
    return _code([method.recipe, method.settings])


def settings_fingerprint(
    data: str, protocol: dict[str, Any], method: MethodEntry, code: Code
) -> str:
    """Digest what decides a fit, but for other people's code. This is format 1's fingerprint."""
    optional = {"settings": method.settings, "revisions": code.revisions}
    given = {key: value for key, value in optional.items() if value}
    return digest(data, protocol, method.recipe, *([given] if given else []))


def measure_code(measure: dict[str, Any]) -> Code:
    return _code(measure)


def measure_fingerprint(measure: dict[str, Any], code: Code) -> str:
    """Digest a user's measure. A built-in one has "", since its name says all."""
    if "function" not in measure:
        return ""
    call = {key: measure.get(key) for key in ("function", "params", "takes")}
    return digest(call, code.others)


def _code(settings: Any) -> Code:
    sources = find_sources(import_paths(settings))
    others: dict[str, str | None] = {**sources.versions, **sources.checksums}
    encoders = {str(file): file_checksum(file) for file in _text_encoder_files(settings)}
    return Code(_revisions(sources.own_names), others | encoders, sources.files | encoders)


def _text_encoder_files(value: Any, key: str = "") -> Iterator[Path]:
    """Yield the files of each pretrained encoder that the settings name by its folder."""
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else ((key, item) for item in value)
        for name, item in pairs:
            yield from _text_encoder_files(item, str(name))
    elif key.rpartition("__")[2] == "text_encoder" and isinstance(value, str):
        found = sorted(Path(value).expanduser().rglob("*"))
        yield from (path for path in found if path.suffix in _ENCODER_SUFFIXES)


def _revisions(classes: Collection[str]) -> dict[str, int]:
    """Return the raised revisions of the built-in methods that use any of these classes."""
    return {
        name: method.revision
        for name, method in METHODS.items()
        if method.revision > 1
        and any(path.rpartition(".")[2] in classes for path in own_estimators(method.recipe))
    }
