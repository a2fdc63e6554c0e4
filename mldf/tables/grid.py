"""Named columns in one form, whether they came from a file or a data frame, dense or sparse."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from mldf.core.errors import InputError
from mldf.core.matrices import Matrix, to_dense
from mldf.tables.cells import show_some, tidy

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\s_.-])?(id|uuid|guid|identifier)|id[\s_.-].*|(row|doc|document|sample)id"
    r"|index|key|row|unnamed: 0|__index_level_\d+__)|.*[a-z](Id|ID)"
)


def named_like_identifier(name: str) -> bool:
    return _IDENTIFIER_NAME.fullmatch(name) is not None


@dataclass(frozen=True)
class Grid:
    """`numbers` has a column for every name. Those in `others` are only placeholders there."""

    names: list[str]
    numbers: Matrix
    others: dict[str, pd.Series] = field(default_factory=dict)
    lines: np.ndarray | None = None  # each row's line in its file

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise InputError(f"more than one column is named {show_some(repeated)}")

    @classmethod
    def of(cls, frame: "pd.DataFrame | Grid", keep: Collection[str] = ()) -> "Grid":
        """The columns `keep` go to `others` even if they are numeric."""
        if isinstance(frame, Grid):
            return frame
        names = [tidy(str(name)) for name in frame.columns.tolist()]
        dtypes = frame.dtypes.tolist()
        plain, thin, others = [], [], {}
        for position, (name, dtype) in enumerate(zip(names, dtypes, strict=True)):
            numeric = dtype.kind in "biuf" or _holds_boxed_numbers(frame, position, dtype)
            # A long identifier would lose digits as a float.
            if not numeric or name in keep or named_like_identifier(name):
                others[name] = frame.iloc[:, position].reset_index(drop=True).rename(name)
            elif isinstance(dtype, pd.SparseDtype) and dtype.fill_value in _ZERO:
                thin.append(position)
            else:
                plain.append(position)
        numbers = frame.iloc[:, plain].to_numpy(dtype=float, na_value=np.nan)
        blocks = [(plain, numbers)]
        if thin:
            alike = frame.iloc[:, thin].astype(pd.SparseDtype(float, 0.0))
            blocks.append((thin, alike.sparse.to_coo()))
        return cls(names, assemble(blocks, (len(frame), len(names))), others)

    @property
    def n_rows(self) -> int:
        return self.numbers.shape[0]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def place(self, row: int) -> str:
        return f"row {row + 1}" + ("" if self.lines is None else f" (line {self.lines[row]})")

    def column(self, name: str) -> pd.Series:
        if name in self.others:
            return self.others[name]
        return pd.Series(to_dense(self.block([name]))[:, 0], name=name)

    def block(self, names: Sequence[str]) -> Matrix:
        if names == self.names:
            return self.numbers
        positions = np.array([self.positions[name] for name in names], dtype=np.intp)
        if isinstance(self.numbers, np.ndarray):
            return self.numbers.take(positions, axis=1)
        return self.numbers[:, positions]

    def without(self, names: Iterable[str]) -> "Grid":
        unwanted = set(names)
        if not unwanted:
            return self
        kept = [name for name in self.names if name not in unwanted]
        others = {name: column for name, column in self.others.items() if name not in unwanted}
        return Grid(kept, self.block(kept), others, self.lines)

    def renamed(self, new: dict[str, str]) -> "Grid":
        """Columns that `new` omits get a mark, if their name is taken."""
        taken = set(new.values())
        names = {old: new.get(old, f"{old}'" if old in taken else old) for old in self.names}
        others = {names[old]: column.rename(names[old]) for old, column in self.others.items()}
        return Grid(list(names.values()), self.numbers, others, self.lines)

    def to_frame(self) -> pd.DataFrame:
        if isinstance(self.numbers, np.ndarray):
            frame = pd.DataFrame(self.numbers, columns=self.names)
        else:
            by_column = self.numbers.tocsc()
            arrays = (by_column[:, [position]] for position in range(len(self.names)))
            thin = map(pd.arrays.SparseArray.from_spmatrix, arrays)
            frame = pd.DataFrame(dict(zip(self.names, thin, strict=True)))
        if not self.others:
            return frame
        parts = [frame.drop(columns=list(self.others)), pd.DataFrame(self.others)]
        return pd.concat(parts, axis=1)[self.names]


_ZERO = frozenset({0})  # a set, because `pd.NA == 0` has no truth value


def _holds_boxed_numbers(frame: pd.DataFrame, position: int, dtype: object) -> bool:
    """Whether it is an object column of floats, which would be slow to treat as text."""
    if dtype != np.dtype(object):
        return False
    return infer_dtype(frame.iloc[:, position], skipna=False) == "floating"


def assemble(
    blocks: Sequence[tuple[Sequence[int], Matrix]], shape: tuple[int, int], *, thin: bool = False
) -> Matrix:
    """Place each block at its rising column positions. Sparse if `thin`, or if any block is."""
    if not (thin or any(sparse.issparse(block) for _, block in blocks)):
        if len(blocks[0][0]) == shape[1]:
            return np.ascontiguousarray(blocks[0][1])
        whole = np.zeros(shape)
        for positions, block in blocks:
            whole[:, positions] = block
        return whole
    joined = sparse.hstack([sparse.csr_matrix(block) for _, block in blocks], format="csr")
    targets = np.concatenate([np.asarray(positions, dtype=np.int32) for positions, _ in blocks])
    placed = sparse.csr_matrix((joined.data, targets[joined.indices], joined.indptr), shape=shape)
    placed.eliminate_zeros()
    placed.sort_indices()
    return placed
