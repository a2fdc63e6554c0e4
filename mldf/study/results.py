"""The files of a study, from which MLflow and the report are both made.

reports/<study>/study.json                                   the Plan
reports/<study>/datasets/<dataset>.json                      a DatasetFacts
reports/<study>/results/<dataset>/<method>/<split>.json      a Result of the comparison
reports/<study>/ablations/<ablation>/<dataset>/<split>.json  a Result of an ablation
reports/<study>/models/<dataset>/<method>.mldf               with `log_models`, split 0's model

A name that is unsafe in a path is spelt differently there, so get paths from `store`.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from mldf.inspection.removal import Removal

FORMAT_VERSION = 1
NOT_STORABLE = "a model file cannot hold this estimator"


@dataclass(frozen=True)
class Plan:
    """What the study holds. Result files that it does not name are left-overs, and ignored."""

    study: str
    protocol: dict[str, Any]
    splits: dict[str, int]  # dataset -> number of splits, in the config's order
    methods: list[str]
    ablations: dict[str, list[str]]  # ablation -> its datasets in this study
    config: dict[str, Any]
    # dataset -> method or ablation -> the fingerprint that its results must carry to count
    fingerprints: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class DatasetFacts:
    name: str
    rows: int
    features: int
    labels: int
    labels_per_row: float
    checksum: str
    credit: str
    fingerprint: str = ""  # of the data's files and of how they are read


@dataclass(frozen=True)
class Curve:
    """A measure after each layer grown, on out-of-fold training scores and on test rows."""

    kept: int  # the best layer, counted from 1
    train: list[float]
    test: list[float]


@dataclass(frozen=True)
class Result:
    """One job: a dataset, a method or ablation, and a split."""

    dataset: str
    method: str  # or the ablation's name
    split: int
    status: Literal["ok", "failed", "timeout"]
    reason: str  # why it is not ok
    n_train: int
    n_test: int
    seed: int
    params: dict[str, Any]
    data_checksum: str
    provenance: dict[str, str]  # commit, version, cpu, cores, memory, system, python
    started: float  # seconds since the epoch
    wall_seconds: float
    peak_memory_mb: float
    threads: int = 1
    approximation: str = ""  # what the method gave up to fit this dataset, if anything
    scores: dict[str, float] = field(default_factory=dict)  # by measure
    seconds: dict[str, float] = field(default_factory=dict)  # by measure, fit plus predict
    curves: dict[str, Curve] = field(default_factory=dict)  # by measure; cascades only
    reference: dict[str, float] = field(default_factory=dict)  # layer_overrun: RF-PCT's scores
    variants: dict[str, dict[str, float]] = field(default_factory=dict)  # feature_reuse: by method
    removal: Removal | None = None
    fingerprint: str = ""  # of the data, the protocol and the method's settings
    time_limit: float | None = None  # seconds
    model_checksum: str = ""  # with `log_models`: the SHA-256 of the model's file
    model_reason: str = ""  # or why there is none


@dataclass(frozen=True)
class Study:
    """A study's folder, read. Jobs that have not finished are absent."""

    plan: Plan
    datasets: dict[str, DatasetFacts]
    comparison: list[Result]
    ablations: dict[str, list[Result]]
