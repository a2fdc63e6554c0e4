"""A caller's own function `measure(Y, scores)`."""

from collections.abc import Callable
from typing import Any

import numpy as np


def refuses_scores(function: Callable[..., Any], Y: np.ndarray) -> bool:
    """Whether the function wants 0/1 predictions, as scikit-learn's `f1_score` does.

    It is tried on made-up scores for `Y`, (n_rows, n_labels), so no model sways the answer.
    """
    try:
        function(Y.astype(np.int64), 0.25 + Y / 2)
    except ValueError:
        return True
    return False
