"""The variables of a version 5 to 7 MAT file, each checked before SciPy reads it.

SciPy unpacks whatever size a file claims, and its compiled reader trusts the file's type codes:
a wrong one ends the process.
"""

import io
import math
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

from scipy import sparse
from scipy.io import loadmat

from mldf.core.errors import InputError
from mldf.core.matrices import Matrix
from mldf.tables.cells import show
from mldf.tables.limits import check_bytes, check_shape

_HEADER_BYTES = 128
_BYTE_ORDERS = {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}
_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13}
_SPARSE_CLASS, _OBJECT_CLASS = 5, 17
_NUMBER_CLASSES = range(5, 16)
_COMPLEX_FLAG = 0x800


@dataclass(frozen=True)
class _Variable:
    stored: memoryview
    compressed: bool
    size: int
    flags: int
    shape: tuple[int, ...]
    data_start: int


class MatFile:
    def __init__(self, path: Path) -> None:
        content = memoryview(path.read_bytes())
        self.header = bytes(content[:_HEADER_BYTES])
        if self.header[-4:] not in _BYTE_ORDERS:
            raise InputError(
                "it is not a MAT file of version 5 to 7; in MATLAB or Octave, save it with -v7"
            )
        self.order = _BYTE_ORDERS[self.header[-4:]]
        self.variables: dict[str, _Variable] = {}
        position = _HEADER_BYTES
        while position < len(content):
            kind, size = struct.unpack_from(f"{self.order}II", content, position)
            end = position + 8 + size
            if end > len(content) or kind not in (_MATRIX, _COMPRESSED):
                raise ValueError(f"cut short or garbled at byte {position:,}")
            compressed = kind == _COMPRESSED
            self._note(content[position + 8 * compressed : end], compressed)
            position = end

    def matrix(self, name: str) -> Matrix:
        variable = self.variables[name]
        kind = variable.flags & 0xFF
        if (
            kind not in _NUMBER_CLASSES
            or variable.flags & _COMPLEX_FLAG
            or len(variable.shape) != 2
        ):
            raise InputError(f"the variable {show(name)} is not a matrix of real numbers")
        is_sparse = kind == _SPARSE_CLASS
        check_shape(max(variable.shape), min(variable.shape), dense=not is_sparse)
        check_bytes(variable.size, len(variable.stored))
        content = self._unpack(variable.stored, variable.compressed, variable.size)
        position = variable.data_start
        for _ in range(3 if is_sparse else 1):
            number_type, _, position = self._element(content, position)
            if number_type not in _NUMBER_TYPES:
                raise ValueError(f"{show(name)} has an unknown type of number")
        matrix = loadmat(io.BytesIO(self.header + content))[name]
        if is_sparse:
            matrix.check_format(full_check=True)
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # unchecked if it ends at 0
                raise ValueError(f"{show(name)} has a broken index")
            return sparse.csr_matrix(matrix, dtype=float)
        return matrix.astype(float)

    def _note(self, stored: memoryview, compressed: bool) -> None:
        start = self._unpack(stored, compressed, 4096)
        _, size = struct.unpack_from(f"{self.order}II", start)
        (flags,) = struct.unpack_from(f"{self.order}I", start, 16)
        if flags & 0xFF == _OBJECT_CLASS:  # a table or string, which has no dimensions here
            _, name, position = self._element(start, 24)
            shape: tuple[int, ...] = ()
        else:
            _, dimensions, position = self._element(start, 24)
            _, name, position = self._element(start, position)
            shape = struct.unpack(f"{self.order}{len(dimensions) // 4}I", dimensions)
        if name:
            variable = _Variable(stored, compressed, size + 8, flags, shape, position)
            self.variables[name.decode("latin-1")] = variable

    def _element(self, content: bytes, position: int) -> tuple[int, bytes, int]:
        """An element's type, the start of its data, and where the next one is."""
        kind, size = struct.unpack_from(f"{self.order}II", content, position)
        if kind >> 16:  # up to four bytes share the tag's eight
            return kind & 0xFFFF, content[position + 4 : position + 8][: kind >> 16], position + 8
        start = position + 8
        if start + size > len(content):
            raise ValueError("a variable is cut short")
        return kind, content[start : start + min(size, 4096)], start + 8 * math.ceil(size / 8)

    @staticmethod
    def _unpack(stored: memoryview, compressed: bool, most: int) -> bytes:
        if not compressed:
            return bytes(stored[:most])
        # One byte more than is due, so that zlib reaches its checksum.
        return zlib.decompressobj().decompress(stored, most + 1)[:most]
