"""`mldf validate`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from mldf.cli import model_options
from mldf.cli.console import count, note, print_json, print_labels, print_table, working
from mldf.cli.options import (
    categorical_option,
    given_only,
    jobs_option,
    json_option,
    reading_options,
)
from mldf.core.errors import InputError

if TYPE_CHECKING:
    from mldf.datasets.dataset import Dataset
    from mldf.study.validation import Fold, Guess, Validated

_MARKS = {1: " +", -1: " -", 0: "  "}


@click.command()
@click.argument("file")
@reading_options
@categorical_option
@click.option("--folds", metavar="N", type=click.IntRange(2), default=5, help="The default is 5.")
@click.option(
    "--groups",
    metavar="NAME",
    help="A column, such as the patient, whose rows stay in one fold. It is no feature.",
)
@click.option(
    "--method",
    "methods",
    type=click.Choice(model_options.SAVEABLE),
    multiple=True,
    help="As for fit. Repeat it to compare several on the same folds.",
)
@model_options.measures_option(
    "A measure to print in place of the usual ten. Repeat it, or write a,b,c. A method that can "
    "optimise the first does so, as with fit."
)
@model_options.fitting_options
@model_options.quota_options
@jobs_option
@json_option
def validate(
    file: str,
    folds: int,
    groups: str | None,
    methods: tuple[str, ...],
    measures: list[str],
    precision: float | None,
    seed: int,
    top: int | None,
    at_least: int | None,
    jobs: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Estimate how well a model will do on new rows, by cross-validation.

    Each of the stratified folds is predicted by the model that `mldf fit` makes of the others.
    It prints each measure with its spread, beside that of always guessing the label frequencies,
    and a table by label. Nothing is saved.

    \b
      mldf validate ponds.csv --labels 3
      mldf validate ponds.csv --labels 3 --method mldf-plus --method rf-pct
      mldf validate visits.csv --tags codes --groups patient --precision 0.9
    """
    options = given_only(options)
    chosen = list(dict.fromkeys(methods)) or [model_options.default_method(options)]
    settings = model_options.take_settings(chosen, options)
    fit_options = model_options.fit_options(precision, options)

    from mldf.cli.fitting import note_identifiers, rows_to_fit
    from mldf.cli.unlabelled import note_unlabelled, share_without_label
    from mldf.inspection.assessment import DEFAULT_MEASURES
    from mldf.measures import find_measure
    from mldf.study import validation
    from mldf.study.reading import setting_aside
    from mldf.tables.cells import tidy

    if groups := groups and tidy(groups):
        options = setting_aside(options, [groups])
    names = [find_measure(name).name for name in measures or DEFAULT_MEASURES]
    for method in chosen:
        if measures and measures[0] in model_options.measures_of(method):
            settings[method]["measure"] = measures[0]
    data = rows_to_fit(file, options, settings)
    quota = model_options.checked_quota(top, at_least, data.target_encoder)

    def guess(method: str, data: "Dataset", fold: "Fold") -> "Guess":
        make = partial(model_options.make_model, method, settings[method], jobs)
        with working(f"Fitting {method}, fold {fold.split % folds + 1} of {folds}"):
            return validation.guess_by_fitting(make, fit_options, data, fold)

    guesses: dict[str, Any] = {method: partial(guess, method) for method in chosen}
    guesses[validation.FREQUENCIES] = validation.guess_frequencies
    try:
        parts = validation.make_folds(data, groups, folds, seed)
        results = {
            method: validation.Validated.of(data, parts, each, names, quota)
            for method, each in guesses.items()
        }
    except InputError as error:
        raise InputError(f"{file}: {error}") from None

    note_identifiers(data, options)
    for warning in validation.warnings_about(data, parts):
        note(f"Warning: {warning}")
    first = results[chosen[0]]
    note_unlabelled(first.n_without_label, len(data.Y), share_without_label(data.Y), "file's")
    if as_json:
        print_json({method: result.summary() for method, result in results.items()})
        return
    by = f", each {groups} in one" if groups else ""
    click.echo(f"{count(len(data.Y), 'row')} in {folds} folds{by}; mean ± standard deviation")
    _print_measures(results, names)
    for method in chosen:
        _print_method(method, settings[method].get("measure"), results[method])


def _print_measures(results: dict[str, "Validated"], names: list[str]) -> None:
    from mldf.measures import find_measure
    from mldf.study.validation import against_first, mean_and_std

    lines: list[list[str]] = [["", *(f"{method}{_MARKS[0]}" for method in results), ""]]
    for measure in map(find_measure, names):
        marks = [0, *against_first(list(results.values()), measure.name)]
        spreads = (mean_and_std(each.by_fold[measure.name]) for each in results.values())
        cells = [_spread(**each) + _MARKS[mark] for each, mark in zip(spreads, marks, strict=True)]
        better = "higher" if measure.higher_is_better else "lower"
        lines.append([measure.title, *cells, f"{better} is better"])
    print_table(lines, f"<{'>' * len(results)}<")
    click.echo(f"+ and - mark what is clearly better and clearly worse than {next(iter(results))}")


def _spread(mean: float, std: float) -> str:
    return " ± ".join(f"{value:.4f}" for value in (mean, std) if value == value) or "undefined"


def _print_method(method: str, measure: str | None, result: "Validated") -> None:
    from mldf.cli.model_report import decisions_in_words

    fitted = f", fitted for {measure}" if measure else ""
    click.echo(f"\n{method}{fitted}: {decisions_in_words(result.precision, result.recall)}")
    print_labels(result.per_label)
