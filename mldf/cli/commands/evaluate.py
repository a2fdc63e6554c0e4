"""`mldf evaluate`."""

from typing import Any

import click

from mldf.cli.console import note, print_json, print_table
from mldf.cli.options import given_only, jobs_option, json_option, reading_options

_MORE_TITLES = {
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "row_f1": "F1 per row",
    "subset_accuracy": "Subset accuracy",
}


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@reading_options
@jobs_option
@json_option
def evaluate(model_file: str, file: str, jobs: int, as_json: bool, **options: Any) -> None:
    """Score a model on a data file with known labels.

    It prints the six measures, F1, subset accuracy and a table by label. Columns and labels are
    matched by name. FILE is read as the training file was, unless an option says otherwise.

    \b
      mldf evaluate ponds.mldf test.csv
      mldf evaluate ponds.mldf tagged.csv --tags birds --json
    """
    from mldf.cli.assessment import assess
    from mldf.cli.inputs import new_rows, saved_model
    from mldf.cli.predictions import predict_rows
    from mldf.datasets.dataset import checksum
    from mldf.tables.cells import show_some

    model = saved_model(model_file, jobs)
    data = new_rows(file, model, given_only(options), with_labels=True)
    facts = assess(data.Y, *predict_rows(model, data), data.label_names)
    multilabel = data.target_encoder.multilabel
    if not multilabel:
        facts = {"accuracy": facts["subset_accuracy"]} | facts

    if unknown := data.unknown_labels:
        fate = "left out" if multilabel else "counted as wrong"
        note(f"Not seen in training, and {fate}: {show_some(unknown)}")
    if checksum(data.X) == (model.source_ or {}).get("checksum"):
        note("These are the rows that the model was fitted on; new rows will score worse")
    if as_json:
        print_json(facts | {"unknown_labels": unknown})
    else:
        _print(facts)


def _print(facts: dict[str, Any]) -> None:
    from mldf.measures import MEASURES

    lines = [("Rows", facts["rows"], "")]
    if "accuracy" in facts:
        lines.append(("Accuracy", facts["accuracy"], "higher is better"))
    for name, measure in MEASURES.items():
        better = "higher" if measure.higher_is_better else "lower"
        lines.append((measure.title, facts[name], f"{better} is better"))
    lines += [(title, facts[name], "higher is better") for name, title in _MORE_TITLES.items()]
    print_table(lines, "<><")
    click.echo()
    headings = ("Label", "Rows", "Predicted", "Precision", "Recall", "F1", "AUC")
    print_table([headings, *(list(row.values()) for row in facts["per_label"])], "<>>>>>>")
