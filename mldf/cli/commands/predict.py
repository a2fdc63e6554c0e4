"""`mldf predict`."""

from typing import Any

import click

from mldf.cli.console import count, note
from mldf.cli.options import given_only, jobs_option, reading_options
from mldf.cli.output import writable_path


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option(
    "--output",
    "-o",
    metavar="OUT.csv",
    default="-",
    help="The CSV or TSV file to write. The default is standard output.",
)
@click.option("--scores", is_flag=True, help="Write scores from 0 to 1, in place of decisions.")
@click.option("--both", is_flag=True, help="Write the decisions, and then the scores.")
@click.option(
    "--verbatim", is_flag=True, help="Put no ' before text that a spreadsheet takes for a formula."
)
@reading_options
@jobs_option
def predict(
    model_file: str,
    file: str,
    output: str,
    scores: bool,
    both: bool,
    verbatim: bool,
    jobs: int,
    **options: Any,
) -> None:
    """Predict the labels of each row of a data file.

    It writes a header, and one row per row of FILE: its identifier, then 0 or 1 for each label
    (or its class, if the model was fitted with --target). FILE needs no label columns, and is
    read as the training file was unless an option says otherwise.

    \b
      mldf predict ponds.mldf new.csv -o predictions.csv
      mldf predict ponds.mldf new.csv --scores | head
    """
    path = None if output == "-" else writable_path(output, model_file, file)

    from mldf.cli.inputs import new_rows, saved_model
    from mldf.cli.predictions import delimiter_for, prediction_frame, write_predictions

    delimiter = delimiter_for(output)
    model = saved_model(model_file, jobs)
    data = new_rows(file, model, given_only(options), with_labels=False)
    frame = prediction_frame(model, data, decisions=both or not scores, scores=both or scores)
    write_predictions(frame, path, delimiter, verbatim=verbatim)
    if path:
        note(f"Wrote {count(len(frame), 'row')} to {output}")
