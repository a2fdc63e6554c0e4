"""The built-in datasets, made from the handwritten digits that scikit-learn ships."""

from typing import Any

import numpy as np
from sklearn.datasets import load_digits

CREDIT = "Made from the UCI handwritten digits (Alpaydin, Kaynak 1998)"

_SLOTS = 3
_SET_ROWS = 600
_TRAIT_ROWS = 800
TRAITS = {
    "even": (0, 2, 4, 6, 8),
    "prime": (2, 3, 5, 7),
    "five or more": (5, 6, 7, 8, 9),
    "multiple of three": (0, 3, 6, 9),
    "power of two": (1, 2, 4, 8),
    "has a loop": (0, 6, 8, 9),
    "straight strokes": (1, 4, 7),
}


def digit_sets() -> dict[str, Any]:
    """Images of three slots side by side, holding one to three digits; the labels say which."""
    digits = load_digits()
    # RandomState's stream is frozen, so the data is the same under every NumPy.
    random = np.random.RandomState(0)
    unused = iter(random.permutation(len(digits.target)))
    images = np.zeros((_SET_ROWS, 8, 8 * _SLOTS))
    Y = np.zeros((_SET_ROWS, 10), dtype=np.uint8)
    for row, count in enumerate(random.choice([1, 2, 3], size=_SET_ROWS, p=[0.15, 0.35, 0.5])):
        for slot in random.permutation(_SLOTS)[:count]:
            drawn = next(unused)
            images[row, :, 8 * slot : 8 * slot + 8] = digits.images[drawn]
            Y[row, digits.target[drawn]] = 1
    return _fields(images, Y, [f"digit {digit}" for digit in range(10)])


def digit_traits() -> dict[str, Any]:
    """Images of one digit, labelled with its traits."""
    digits = load_digits()
    drawn = np.random.RandomState(0).permutation(len(digits.target))[:_TRAIT_ROWS]
    Y = np.column_stack([np.isin(digits.target[drawn], members) for members in TRAITS.values()])
    return _fields(digits.images[drawn], Y, list(TRAITS))


def _fields(images: np.ndarray, Y: np.ndarray, label_names: list[str]) -> dict[str, Any]:
    shape = images.shape[1:]
    return {
        "X": images.reshape(len(images), -1),
        "Y": Y,
        "feature_names": [f"pixel_{row}_{column}" for row, column in np.ndindex(shape)],
        "label_names": label_names,
        "credit": CREDIT,
        "input_shape": shape,
    }
