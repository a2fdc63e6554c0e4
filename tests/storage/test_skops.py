"""skops opens any of our models with `trusted_types`, and nothing else with it."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from skops import io
from skops.io.exceptions import UntrustedTypesFoundException

from mldf import load_model, trusted_types
from tests.storage import examples


@pytest.mark.parametrize("file", examples.kept_files(), ids=lambda file: file.stem)
def test_the_list_is_enough_for_every_kind_of_model(file):
    model, X = load_model(file), examples.rows(file.stem)
    again = io.loads(io.dumps(model), trusted=trusted_types())
    assert np.array_equal(examples.answer(again, X), examples.answer(model, X))


def test_it_lets_no_other_code_in():
    forest = examples.fitted("pct-forest")
    with pytest.raises(UntrustedTypesFoundException, match="answer"):
        pipeline = make_pipeline(FunctionTransformer(examples.answer), forest)
        io.loads(io.dumps(pipeline), trusted=trusted_types())
