"""`mldf evaluate`."""

from typing import TYPE_CHECKING, Any

import click

from mldf.cli.console import note, print_json, print_labels, print_table
from mldf.cli.model_options import (
    checked_quota,
    measures_option,
    moved_encoder_option,
    quota_options,
)
from mldf.cli.options import given_only, jobs_option, json_option, reading_options

if TYPE_CHECKING:
    from mldf.measures import Measure


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@measures_option(
    "A measure to print in place of the usual ten, such as precision_at_3. Repeat it, or write "
    "a,b,c."
)
@quota_options
@moved_encoder_option
@reading_options
@jobs_option
@json_option
def evaluate(
    model_file: str,
    file: str,
    measures: list[str],
    top: int | None,
    at_least: int | None,
    text_encoder: str | None,
    jobs: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Score a model on a data file with known labels.

    It prints the six measures, F1, subset accuracy and a table by label. Columns and labels are
    matched by name. FILE is read as the training file was, unless an option says otherwise.

    \b
      mldf evaluate ponds.mldf test.csv
      mldf evaluate ponds.mldf test.csv --measure micro_f1 --measure precision_at_3
      mldf evaluate ponds.mldf tagged.csv --tags birds --json
    """
    from mldf.cli.inputs import new_rows
    from mldf.cli.predictions import model_to_apply, predict_rows
    from mldf.cli.unlabelled import note_unlabelled, share_without_label
    from mldf.datasets.dataset import checksum
    from mldf.inspection.assessment import DEFAULT_MEASURES, assess
    from mldf.measures import find_measure
    from mldf.tables.cells import show_some

    chosen = [find_measure(name) for name in measures or DEFAULT_MEASURES]
    model = model_to_apply(model_file, jobs, text_encoder)
    quota = checked_quota(top, at_least, model.target_encoder_)
    data = new_rows(file, model, given_only(options), with_labels=True)
    scores, decided = predict_rows(model, data, quota)
    facts = assess(data.Y, scores, decided, data.label_names, [each.name for each in chosen])
    multilabel = data.target_encoder.multilabel
    if not multilabel:
        facts = {"accuracy": find_measure("subset_accuracy").score(data.Y, decided)} | facts

    if unknown := data.unknown_labels:
        fate = "left out" if multilabel else "counted as wrong"
        note(f"Not seen in training, and {fate}: {show_some(unknown)}")
    if checksum(data.X) == (model.source_ or {}).get("checksum"):
        note("These are the rows that the model was fitted on; new rows will score worse")
    n_without = int((~decided.any(axis=1)).sum())
    note_unlabelled(n_without, len(decided), share_without_label(data.Y), "file's")
    if as_json:
        print_json(facts | {"unknown_labels": unknown})
    else:
        _print(facts, chosen)


def _print(facts: dict[str, Any], measures: list["Measure"]) -> None:
    lines = [("Rows", facts["rows"], "")]
    if "accuracy" in facts:
        lines.append(("Accuracy", facts["accuracy"], "higher is better"))
    for measure in measures:
        better = "higher" if measure.higher_is_better else "lower"
        lines.append((measure.title, facts[measure.name], f"{better} is better"))
    print_table(lines, "<><")
    click.echo()
    print_labels(facts["per_label"])
