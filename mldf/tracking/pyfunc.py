"""How MLflow opens a logged model. Logged models name this module, so it must keep its name."""

from typing import Any

import pandas as pd

from mldf.storage import load_model


class Scorer:
    def __init__(self, model: Any) -> None:
        self.model = model

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Return one column of scores per label."""
        scores = self.model.predict_proba(model_input)
        index = model_input.index if isinstance(model_input, pd.DataFrame) else None
        return pd.DataFrame(scores, index, self.model.label_names_)

    def get_raw_model(self) -> Any:
        return self.model


def _load_pyfunc(path: str) -> Scorer:
    return Scorer(load_model(path))
