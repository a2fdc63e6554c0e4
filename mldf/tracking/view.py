"""How a study opens in MLflow's UI, which left to itself shows tracing pages and no metric."""

import json
import time

VIEW_TAG = "mlflow.sharedViewState.scores"


def view_path(experiment_id: str) -> str:
    query = "workflowType=machine_learning&viewStateShareKey=scores"
    return f"/#/experiments/{experiment_id}/runs?{query}"


def experiment_tags() -> dict[str, str]:
    """A saved view with one row of means per dataset and method."""
    from mldf.measures import MEASURES  # slow to import, and needed once per experiment

    columns = [f"metrics.`{name}`" for name in (*MEASURES, "wall_seconds", "peak_memory_mb")]
    state = {
        "selectedColumns": [*columns, "tags.`outcome`"],
        "searchFilter": "tags.kind = 'comparison' AND tags.level = 'summary'",
        "orderByKey": "tags.`mlflow.runName`",
        "orderByAsc": True,
    }
    view = {"name": "Scores", "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    return {
        "mlflow.experimentKind": "custom_model_development",
        VIEW_TAG: json.dumps(view),
    }
