"""How a study opens in MLflow's UI, which left to itself shows tracing pages and no metric."""

import json
from collections.abc import Iterable

DESCRIPTION_TAG = "mlflow.note.content"
VIEW_TAG = "mlflow.sharedViewState.scores"


def view_path(experiment_id: str) -> str:
    query = "workflowType=machine_learning&viewStateShareKey=scores"
    return f"#/experiments/{experiment_id}/runs?{query}"


def view_tags(metrics: Iterable[str], created_ms: int) -> dict[str, str]:
    """Return an experiment's tags for a saved view, with a row of means per dataset and method."""
    state = {
        "selectedColumns": [*(f"metrics.`{name}`" for name in metrics), "tags.`outcome`"],
        "searchFilter": "tags.kind = 'comparison' AND tags.level = 'summary'",
        "orderByKey": "tags.`mlflow.runName`",
        "orderByAsc": True,
    }
    view = {"name": "Scores", "createdAt": created_ms, "state": json.dumps(state)}
    return {"mlflow.experimentKind": "custom_model_development", VIEW_TAG: json.dumps(view)}
