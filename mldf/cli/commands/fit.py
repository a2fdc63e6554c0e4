"""`mldf fit`."""

import pkgutil
import re
from typing import Any

import click

from mldf.cli.console import count, note, print_json, print_table, working
from mldf.cli.options import (
    categorical_option,
    given_only,
    jobs_option,
    json_option,
    reading_options,
)
from mldf.cli.output import writable_path
from mldf.core.errors import InputError
from mldf.measures import MEASURES
from mldf.methods import METHODS

DEFAULT_METHOD = "mldf-plus"
_CLASS_METHOD = "gcforest"
# A model file holds no pipeline.
_SAVEABLE = [name for name, each in METHODS.items() if each.recipe["estimator"].startswith("mldf.")]
_PLUS_MEASURES = ("micro_f1", "macro_f1")
_FLAGS = {"windows": "--window", "input_shape": "--input-shape"}


def _shape(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    if not re.fullmatch(r"[1-9]\d{0,8}( *[x×,] *[1-9]\d{0,8})*", text):
        raise click.BadParameter(f"{text!r} is not a shape such as 28x28")
    return tuple(map(int, re.findall(r"\d+", text)))


@click.command()
@click.argument("file")
@click.option("--output", "-o", metavar="MODEL", required=True, help="The model file to write.")
@reading_options
@categorical_option
@click.option(
    "--method",
    type=click.Choice(_SAVEABLE),
    help=f"The default is {DEFAULT_METHOD}, or {_CLASS_METHOD} with --target.",
)
@click.option(
    "--measure",
    metavar="NAME",
    type=click.Choice([*MEASURES, *_PLUS_MEASURES]),
    help=f"What to optimise: {', '.join(MEASURES)}; with mldf-plus, also "
    f"{' and '.join(_PLUS_MEASURES)}. The default is average_precision.",
)
@click.option(
    "--window",
    "windows",
    metavar="N",
    type=click.IntRange(1),
    multiple=True,
    help="gcforest: scan with a window of N features, or N × N pixels. Repeat it for several.",
)
@click.option(
    "--input-shape", metavar="HxW", callback=_shape, help="gcforest: scan each row as an image."
)
@click.option("--stride", metavar="N", type=click.IntRange(1), help="gcforest: a window's step.")
@click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    help="The same seed gives the same model. The default is 0.",
)
@jobs_option
@json_option
def fit(
    file: str, output: str, method: str | None, seed: int, jobs: int, as_json: bool, **options: Any
) -> None:
    """Fit a model to a data file, and save it.

    FILE is read as by `mldf info`. The model remembers how, so `mldf predict` and
    `mldf evaluate` need none of the options again.

    \b
      mldf fit ponds.csv --labels 3 -o ponds.mldf
      mldf fit birds.arff --measure hamming_loss -o birds.mldf
      mldf fit digits.csv --target digit --input-shape 8x8 --window 4 -o d.mldf
    """
    method = method or (_CLASS_METHOD if options["target"] else DEFAULT_METHOD)
    options["windows"] = list(options["windows"]) or None
    settings = {name: options.pop(name) for name in ("measure", "windows", "input_shape", "stride")}
    settings, options = given_only(settings), given_only(options)
    _check_settings(method, settings, options)
    path = writable_path(output, file)

    from mldf.cli.inputs import training_rows
    from mldf.datasets.dataset import checksum

    data = training_rows(file, options)
    recipe = METHODS[method].recipe
    settings |= {"n_jobs": jobs, "random_state": seed}
    model = pkgutil.resolve_name(recipe["estimator"])(**recipe["params"] | settings)
    multilabel = data.target_encoder.multilabel
    try:
        if not multilabel and len(data.label_names) < 2:
            raise InputError(f"column {options['target']!r} holds only one class")
        with working(f"Fitting {method} to {count(len(data.Y), 'row')}"):
            model.fit(data.frame, data.target)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    model.source_ = data.source | {"checksum": checksum(data.X)}
    with working(f"Saving {output}"):
        model.save(path)

    if found := [name for name in data.set_aside if name != options.get("id_column")]:
        note(f"Taken as identifiers, not as features: {', '.join(map(repr, found))}")
    facts = {"model": output, "method": method, "rows": len(data.Y)} | _facts(model)
    if as_json:
        print_json(facts)
    else:
        _print(facts, "label" if multilabel else "class")


def _check_settings(method: str, settings: dict[str, Any], options: dict[str, Any]) -> None:
    scanning = [_FLAGS.get(name, f"--{name}") for name in settings if name != "measure"]
    if method == _CLASS_METHOD and "target" not in options:
        raise InputError(f"{method} predicts one class per row; name its column with --target")
    if scanning and method != _CLASS_METHOD:
        raise InputError(f"{scanning[0]} is for {_CLASS_METHOD} and --target, not for {method}")
    if scanning == ["--stride"]:
        raise InputError("--stride does nothing without --window or --input-shape")
    if "measure" in settings and not method.startswith("mldf"):
        raise InputError(f"{method} takes no --measure; --method {DEFAULT_METHOD} does")
    if settings.get("measure") in _PLUS_MEASURES and method != "mldf-plus":
        raise InputError(f"--measure {settings['measure']} needs --method mldf-plus")


def _facts(model: Any) -> dict[str, Any]:
    from mldf.cascade.explain import measure_name

    layered = hasattr(model, "history_")
    return {
        "features": model.n_features_in_,
        "labels": model.n_labels_,
        "measure": measure_name(model) if layered else None,
        "layers": model.n_layers_ if layered else None,
        "history": model.history_ if layered else [],
    }


def _print(facts: dict[str, Any], noun: str) -> None:
    if facts["history"]:
        rows = [(e["layer"], e["score"], "kept" if e["kept"] else "") for e in facts["history"]]
        print_table([("Layer", f"{facts['measure']}, out of fold", ""), *rows], ">><")
    sizes = [(facts["rows"], "row"), (facts["features"], "feature"), (facts["labels"], noun)]
    layers = f" with {count(facts['layers'], 'layer')}" if facts["layers"] else ""
    data = ", ".join(count(*size) for size in sizes)
    click.echo(f"Saved {facts['model']}: {facts['method']}{layers}, from {data}")
