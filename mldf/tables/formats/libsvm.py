"""LIBSVM's multi-label format, and Extreme Classification's, which adds a line of sizes.

Features are named f0, f1, ... and labels 0, 1, ... by the numbers in the file, so that two files
agree on a column whichever numbers they happen to use.
"""

import io
import re
from itertools import chain, islice, takewhile

import numpy as np
import pandas as pd
from scipy import sparse

from mldf.core.errors import InputError
from mldf.tables.cells import as_number, numbered, show
from mldf.tables.frames import make_frame
from mldf.tables.limits import MAX_COLUMNS, check_filled, check_shape
from mldf.tables.reading import FileInfo, Request
from mldf.tables.source import Source

_SIZES = re.compile(r"\s*(\d{1,30})\s+(\d{1,30})\s+(\d{1,30})\s*", re.ASCII)
_ROW = re.compile(r"\s*+([-+\d]++(,\s?[-+\d]++)*+\s++)?(\d++:[^\s,]++\s*+)++(#.*)?")
_ROW_WITH_WORDS = re.compile(r"\s*+([^\s:]++\s++)++(\d++:[^\s,:]++\s*+){2,}+(#.*)?")
_LABELS = re.compile(r"\s*+\d++(,\s*+\d++)++(?!:)")

Parsed = tuple[sparse.csr_matrix, list[tuple[float, ...]]]


def recognises(source: Source) -> bool:
    if source.suffix in (".svm", ".libsvm", ".csv", ".tsv"):
        return source.suffix.endswith("svm")
    sample = list(islice(filter(_has_content, source), 50))
    if len(sample) == 1 and _SIZES.fullmatch(sample[0]):
        return True
    if sample and ":" in sample[0] and any(map(_ROW_WITH_WORDS.fullmatch, sample)):
        return True  # to be refused for its words, since it has no header as a table would
    return any(map(_ROW.fullmatch, sample))


def read(source: Source, request: Request) -> tuple[pd.DataFrame, FileInfo]:
    lines = source.lines
    # A lone space is how scikit-learn writes a row that has neither labels nor features.
    rows = {n: line for n, line in enumerate(lines, 1) if line == " " or _has_content(line)}
    if not rows:
        raise InputError("it has no data rows")
    first = min(rows)
    if sizes := _SIZES.fullmatch(rows[first]):
        n_rows, n_features, n_labels = map(int, sizes.groups())
        check_shape(n_rows, n_features, "features", dense=False)
        check_shape(n_rows, n_labels, "labels")
        del rows[first]
        if len(rows) < n_rows == len(lines) - first:  # so the empty lines are rows
            rows = dict(enumerate(lines[first:], first + 1))
        if len(rows) != n_rows or not rows:
            raise InputError(f"line {first} promises {n_rows:,} rows, but there are {len(rows):,}")

    numbers = np.array(list(rows))
    X, label_sets = _parse_or_locate(list(rows.values()), numbers)
    labels = np.fromiter(chain.from_iterable(label_sets), float)
    label_starts = np.cumsum([0, *map(len, label_sets)])
    feature_range = _span(X.indices, X.indptr, numbers, "feature", n_features if sizes else None)
    label_range = _span(labels, label_starts, numbers, "label", n_labels if sizes else None)
    check_shape(len(rows), len(label_range), "labels")
    check_filled(len(label_range), "labels", len(labels))
    check_filled(len(feature_range), "features", X.nnz, request.n_features)

    X = sparse.csr_matrix(
        (X.data, X.indices - feature_range.start, X.indptr), shape=(len(rows), len(feature_range))
    )
    Y = sparse.csr_matrix(
        (np.ones(len(labels)), labels.astype(int) - label_range.start, label_starts),
        shape=(len(rows), len(label_range)),
    )
    Y.sum_duplicates()
    label_names = list(map(str, label_range))
    names = numbered("f", len(feature_range), feature_range.start) + label_names
    frame = make_frame(names, sparse.hstack([X, Y.sign()], format="csr"), lines=numbers)
    return frame, FileInfo(label_names or None, named=False, indexed=True)


def _has_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _span(
    indices: np.ndarray, starts: np.ndarray, lines: np.ndarray, what: str, declared: int | None
) -> range:
    """The numbers of all the features or labels. Without sizes, they start at 1 unless 0 occurs."""
    end = MAX_COLUMNS if declared is None else declared
    for at in np.flatnonzero(~((indices >= 0) & (indices < end) & (indices == np.floor(indices)))):
        bound = "the limit" if declared is None else "the size line"
        raise InputError(
            f"line {lines[np.searchsorted(starts, at, side='right') - 1]}: {what} "
            f"{show(indices[at])} should be a whole number from 0 to {end - 1:,} ({bound})"
        )
    if declared is not None:
        return range(declared)
    return range(int(indices.min(initial=1)), int(indices.max(initial=0)) + 1)


def _parse_or_locate(rows: list[str], lines: np.ndarray) -> Parsed:
    try:
        return _parse(rows)
    except (ValueError, OverflowError) as error:
        if len(rows) > 1:
            # scikit-learn does not say where, so halve the rows until one is left.
            half = len(rows) // 2
            _parse_or_locate(rows[:half], lines[:half])
            _parse_or_locate(rows[half:], lines[half:])
        raise InputError(f"line {lines[0]}: {_fault(rows[0], error)}, in {show(rows[0])}") from None


def _fault(row: str, error: Exception) -> str:
    if isinstance(error, OverflowError):
        return f"a feature's number is over the limit of {MAX_COLUMNS:,}"
    words = list(takewhile(lambda word: ":" not in word, _spelt_out(row).split()))
    if words and as_number(words[0].split(",")[0]) is None:
        return (
            f"a LIBSVM row starts with its labels' numbers, but {show(words[0])} is an identifier "
            "or a name; remove the identifiers, or number the labels"
        )
    if len(words) > 1 and ":" in row:
        return (
            "a LIBSVM row starts with one list of labels, such as 1,4; remove any identifier "
            "before it, and put commas between the labels"
        )
    return "expected labels such as 1,4 and then index:value pairs in rising order"


def _parse(rows: list[str]) -> Parsed:
    from sklearn.datasets import load_svmlight_file  # slow to import

    text = io.BytesIO("\n".join(map(_spelt_out, rows)).encode())
    return load_svmlight_file(text, multilabel=True, zero_based=True)


def _spelt_out(row: str) -> str:
    if not _has_content(row):
        return "qid:0"  # a row that scikit-learn does not skip, and that holds nothing
    if labels := _LABELS.match(row):
        return "".join(labels.group().split()) + row[labels.end() :]
    return row
