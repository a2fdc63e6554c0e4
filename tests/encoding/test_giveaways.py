import numpy as np
import pandas as pd
import pytest

from mldf.encoding.table import TableEncoder
from mldf.inspection.giveaways import find_giveaways

RANDOM = np.random.default_rng(0)
Y = (RANDOM.random((400, 3)) < [0.5, 0.15, 0.01]).astype(np.uint8)
LABEL, NOISE = Y[:, 1] == 1, RANDOM.random(400)


def found(values, Y=Y):
    frame = pd.DataFrame(RANDOM.normal(size=(400, 5))).assign(c=values)
    encoder = TableEncoder.learn(frame)
    return [each[:2] for each in find_giveaways(encoder, encoder.encode(frame), Y)]


@pytest.mark.parametrize(
    "values",
    [
        LABEL,
        ~LABEL ^ (np.arange(400) < 2),
        np.where(LABEL, 2000 + NOISE, 1999 + NOISE),
        np.where(LABEL, 2020 + NOISE, np.nan),
        np.where(LABEL, "2021-03-14", None),
        [f"team {n % 7 + 7 * has}" for n, has in enumerate(LABEL)],
        [f"case {n} was {'refunded and ' * int(has)}closed" for n, has in enumerate(LABEL)],
        [[f"a{n % 9}", *["b"] * int(has)] for n, has in enumerate(LABEL)],
    ],
)
def test_a_column_that_tells_a_label_is_found(values):
    assert found(values) == [("c", 1)]


@pytest.mark.parametrize(
    "values",
    [
        LABEL + 2 * NOISE,
        Y[:, 2],  # too rare to tell from chance
        [f"town {n // 2}" for n in range(400)],
        [f"case {n} was closed" for n in range(400)],
    ],
)
def test_a_column_that_only_helps_is_not(values):
    assert found(values) == []


def test_unknown_labels_do_not_hide_it():
    assert found(LABEL, np.where(NOISE[:, None] < 0.5, np.nan, Y)) == [("c", 1)]
