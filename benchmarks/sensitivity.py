"""Readings of the paper's feature reuse, and rules near it, against the paper's figures.

Writes two sections of docs/method.md. Each dataset, measure and repeat takes about a CPU minute.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import click
import numpy as np

from benchmarks.common import (
    SMALL_PAPER_DATASETS,
    name_repeats,
    publish,
    remembered,
    spare_repeats,
    split_of,
    table,
)
from mldf.cascade.folds import assign_folds
from mldf.cascade.forest_layer import ForestTrainer
from mldf.cascade.loop import HeldOut, Layer, Track, grow
from mldf.cascade.representation import Judge, mean_scores
from mldf.cascade.reuse import ReuseRule, fall_back
from mldf.learners.mldf import published_layer
from mldf.measures import MEASURES
from mldf.study.paper.figures import DATASETS, printed_means, tolerance

MAX_LAYERS, PATIENCE = 20, 3
TRACED_LAYERS = (2, 3, 4, 6, 8)


class Reading(NamedTuple):
    """The defaults are the published rule. G is a layer's output after reuse, and H before."""

    compare_with: str = "G"  # of the previous layer, to find the units that got worse
    fall_back_on: str = "G"
    above: bool = False  # reuse above the threshold
    on_new_rows: bool = True
    only_less_sure: bool = False  # and only where the layer is less sure than the previous one
    guarded: bool = False
    blend: float | None = None  # in place of the rule, this share of every unit is the previous G


PUBLISHED, FROM_H = "As published (`mldf-mean`)", "Predict from Hᴸ"
OPEN, NEAR, NEITHER = "The text allows it", "Found after seeing test scores", "The ablation"
READINGS = {
    PUBLISHED: (OPEN, Reading()),
    "Worse than Hᵗ⁻¹, not Gᵗ⁻¹": (OPEN, Reading(compare_with="H")),
    "Reuse above the threshold": (OPEN, Reading(above=True)),
    "No reuse for new rows": (OPEN, Reading(on_new_rows=False)),
    "Only where less sure than Gᵗ⁻¹": (NEAR, Reading(only_less_sure=True)),
    "One step (`mldf-one-step`)": (NEAR, Reading(compare_with="H", fall_back_on="H")),
    "Mean of Hᵗ and Gᵗ⁻¹": (NEAR, Reading(blend=0.5)),
    "Guarded (`mldf`)": (NEAR, Reading(guarded=True)),
    "No reuse (`mldf-no-reuse`)": (NEITHER, Reading(blend=0)),
}


@dataclass
class ReadingTrack(Track):
    """Applies a reading itself, and leaves the rest to a track without a reuse rule."""

    reading: Reading = Reading()  # noqa: RUF009
    outputs: dict[str, Any] = field(default_factory=dict)  # G and H: of training and test rows
    from_first_layer: Any = True  # a mask of the test rows' G: where it is still the first layer's

    def advance(
        self, layer: Layer, train: np.ndarray, test: np.ndarray | None, held_out: HeldOut | None
    ) -> None:
        own = passed_on = train, test
        if self.history:
            passed_on, kept = self._reuse(own)
            chained = self.reading.fall_back_on == "G" or len(self.history) == 1
            self.from_first_layer = self.from_first_layer & kept & chained
        super().advance(layer, *passed_on, held_out)
        self.outputs = {"G": passed_on, "H": own}
        self.history[-1]["own_test_score"] = Judge(self.judge.measure, held_out.Y).score(test)
        self.history[-1]["from_first_layer"] = float(np.mean(self.from_first_layer))

    def _reuse(self, own: Any) -> tuple[Any, Any]:
        """Return G for training and test rows, and where the test rows kept the previous scores."""
        reading, previous = self.reading, self.outputs[self.reading.fall_back_on]
        if reading.blend is not None:
            pairs = zip(own, previous, strict=True)
            mixed = tuple(new + reading.blend * (old - new) for new, old in pairs)
            return (mixed if reading.blend else own), False
        rule = ReuseRule(reading.guarded)
        chosen = rule.choose(self.judge, own[0], self.outputs[reading.compare_with][0])
        if chosen is None:
            return own, False
        masks = [chosen[0].mask(rows) != reading.above for rows in own]
        if reading.only_less_sure:
            by_row = self.judge.measure.unit == "row"
            masks[0] &= self._less_sure(own[0], previous[0])
            masks[1] = masks[1] & self._less_sure(own[1], previous[1]) if by_row else masks[0]
        masks[1] = masks[1] & reading.on_new_rows
        return tuple(map(fall_back, masks, own, previous)), masks[1]

    def _less_sure(self, fresh: np.ndarray, previous: np.ndarray) -> np.ndarray:
        measure, n_labels = self.judge.measure, self.judge.Y.shape[1]
        new, old = (measure.log_confidence(mean_scores(G, n_labels)) for G in (fresh, previous))
        return (new < old)[:, None] if measure.unit == "row" else np.tile(new < old, 2)


@remembered
def run(dataset: str, measure: str, repeat: int) -> tuple[dict[str, float], list[float]]:
    """Return each reading's test score, and the published rule's first-layer share by layer."""
    split = split_of(dataset, repeat)
    X, Y = split.X_train, split.Y_train
    trainer = ForestTrainer.on(published_layer, X, Y, None, assign_folds(Y, 5, repeat), repeat, 1)
    held_out = HeldOut(trainer.encoder.code(split.X_test), split.Y_test)
    tracks = {
        title: ReadingTrack(Judge(MEASURES[measure], Y), None, PATIENCE, reading=reading)
        for title, (_, reading) in READINGS.items()
    }
    grow(trainer, list(tracks.values()), MAX_LAYERS, held_out)
    scores = {title: t.history[t.n_kept - 1]["test_score"] for title, t in tracks.items()}
    published = tracks[PUBLISHED]
    scores[FROM_H] = published.history[published.n_kept - 1]["own_test_score"]
    published.overrun = True
    grow(trainer, [published], max(TRACED_LAYERS), held_out)
    return scores, [published.history[layer - 1]["from_first_layer"] for layer in TRACED_LAYERS]


def score_table(measure: str, datasets: list[str], runs: dict[str, list[Any]]) -> str:
    printed = np.array([printed_means()[dataset, "mldf", measure] for dataset in datasets])
    rows = [["The paper's Table 4", "", *(f"{value:.3f}" for value in printed), "", ""]]
    origins = {title: origin for title, (origin, _) in READINGS.items()} | {FROM_H: NEAR}
    for title in sorted(origins, key=lambda title: (OPEN, NEAR, NEITHER).index(origins[title])):
        means = np.array([np.mean([run[0][title] for run in runs[name]]) for name in datasets])
        n_close = np.sum(np.abs(means - printed) <= tolerance(measure))
        summary = f"{np.mean(means - printed):+.3f}", f"{n_close} of {len(datasets)}"
        rows.append([title, origins[title], *(f"{mean:.3f}" for mean in means), *summary])
    header = [MEASURES[measure].title, "Origin", *datasets, "Mean difference", "Reproduced"]
    return table(header, rows, text_columns=2)


@click.command(help=__doc__)
@click.argument("datasets", nargs=-1, type=click.Choice(DATASETS))
@click.option("--measure", "measures", multiple=True, type=click.Choice(list(MEASURES)))
@click.option("--repeats", default=10, type=click.IntRange(1), show_default=True)
def main(datasets: tuple[str, ...], measures: tuple[str, ...], repeats: int) -> None:
    names, numbers = list(datasets or SMALL_PAPER_DATASETS), spare_repeats(repeats)
    tables, shares = [], []
    for measure in measures or MEASURES:
        runs = {name: [run(name, measure, repeat) for repeat in numbers] for name in names}
        tables.append(score_table(measure, names, runs))
        for name in names:
            means = np.mean([by_layer for _, by_layer in runs[name]], axis=0)
            shares.append([MEASURES[measure].title, name, *(f"{mean:.0%}" for mean in means)])
    note = f"Test scores on {name_repeats(numbers)}, with the same folds and seeds for every rule."
    publish("method.md", "sensitivity", "\n\n".join([note, *tables]))
    header = ["Grown for", "Dataset", *(f"Layer {layer}" for layer in TRACED_LAYERS)]
    publish("method.md", "first-layer", table(header, shares, text_columns=2))


if __name__ == "__main__":
    main()
