"""`mldf info`."""

from typing import TYPE_CHECKING, Any

import click

from mldf.cli.console import print_json, print_table
from mldf.cli.options import categorical_option, given_only, json_option, reading_options

if TYPE_CHECKING:
    from mldf.datasets.dataset import Dataset

_MOST_LABELS_SHOWN = 30


@click.command()
@click.argument("file")
@reading_options
@categorical_option
@json_option
def info(file: str, as_json: bool, **options: Any) -> None:
    """Show how a data file is read, and what it holds.

    FILE is ARFF, CSV, TSV, Parquet, MAT, LIBSVM or Extreme Classification data, or a dataset's
    name. CSV, TSV and Parquet need one of --labels, --tags and --target.

    \b
      mldf info digit-sets
      mldf info ponds.csv --labels 3
      mldf info ponds.csv --tags birds --drop notes --json
    """
    from mldf.cli.inputs import training_rows

    facts = _facts(training_rows(file, given_only(options)))
    if as_json:
        print_json(facts)
    else:
        _print(facts)


def _facts(data: "Dataset") -> dict[str, Any]:
    import numpy as np

    Y, table = data.Y, data.table_encoder
    values = data.X if isinstance(data.X, np.ndarray) else data.X.data
    # With two categories a missing value is NaN already; with any other number it is all zeros.
    one_hot = [name for name, known in table.categories.items() if len(known) != 2]
    gaps = np.isnan(values).sum() + sum(data.frame[name].isna().sum() for name in one_hot)
    return {
        "rows": len(Y),
        "features": table.n_inputs,
        "labels": len(data.label_names),
        "multilabel": data.target_encoder.multilabel,
        "encoded_features": data.X.shape[1],
        "sparse": not isinstance(data.X, np.ndarray),
        "missing_values": int(gaps),
        "train_rows": data.n_train,
        "labels_per_row": float(Y.sum() / len(Y)),
        "label_sets": len(np.unique(np.packbits(Y, axis=1), axis=0)),
        "rows_without_labels": int((~Y.any(axis=1)).sum()),
        "identifiers": list(data.set_aside),
        "categories": table.categories,
        "label_counts": dict(zip(data.label_names, Y.sum(axis=0).tolist(), strict=True)),
        "feature_names": table.input_names,
    }


def _print(facts: dict[str, Any]) -> None:
    from mldf.tables.cells import show_some

    rows, n_train, multilabel = facts["rows"], facts["train_rows"], facts["multilabel"]
    encoded = facts["encoded_features"]
    lines = [
        ("Rows", rows, f"{n_train:,} train and {rows - n_train:,} test" if n_train else ""),
        ("Features", facts["features"], show_some(facts["feature_names"])),
    ]
    if facts["categories"]:
        lines.append(("  categorical", len(facts["categories"]), show_some(facts["categories"])))
    if encoded != facts["features"] or facts["sparse"]:
        lines.append(("  as encoded", encoded, "sparse" if facts["sparse"] else ""))
    lines.append(("Missing values", facts["missing_values"], ""))
    if facts["identifiers"]:
        lines.append(("Identifiers", len(facts["identifiers"]), show_some(facts["identifiers"])))
    lines.append(("Labels" if multilabel else "Classes", facts["labels"], ""))
    if multilabel:
        lines += [
            ("Labels per row", f"{facts['labels_per_row']:.3f}", ""),
            ("Distinct label sets", facts["label_sets"], ""),
            ("Rows without a label", facts["rows_without_labels"], ""),
        ]
    print_table(lines, "<><")

    counts = list(facts["label_counts"].items())
    if hidden := max(0, len(counts) - _MOST_LABELS_SHOWN):
        counts = sorted(counts, key=lambda pair: -pair[1])[:_MOST_LABELS_SHOWN]
    click.echo()
    shares = [(name, number, f"{number / rows:.1%}") for name, number in counts]
    print_table([("Label" if multilabel else "Class", "Rows", "Share"), *shares], "<>>")
    if hidden:
        click.echo(f"and {hidden:,} more, none more frequent; --json lists all")
