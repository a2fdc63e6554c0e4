"""What was run: the data, the jobs that went wrong, and where the numbers come from."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

import yaml

from mldf.report import wording
from mldf.report.document import MISSING, Listing, Paragraph, Section, Table
from mldf.study.results import Result, Study
from mldf.study.verdicts import NO_REUSE, SUBJECTS

STATUS = {"failed": "failed", "timeout": "timed out"}
NOT_RUN = "not run"
_REASON_LENGTH = 600


def summary(study: Study) -> str:
    plan = study.plan
    text = (
        f"A comparison of {wording.count(len(plan.methods), 'method')} on "
        f"{wording.count(len(plan.splits), 'dataset')}, by {_protocol(study)}."
    )
    jobs = _jobs(study)
    if unfinished := sum(result is None or result.status != "ok" for result in jobs.values()):
        text += f" Of {wording.count(len(jobs), 'job')}, {unfinished} gave no result."
    return text


def _protocol(study: Study) -> str:
    protocol, counts = study.plan.protocol, study.plan.splits.values()
    fewest, most = min(counts, default=0), max(counts, default=0)
    splits = wording.count(most, "split") if fewest == most else f"{fewest} to {most} splits"
    if protocol["kind"] == "kfold":
        return f"{protocol['folds']}-fold cross-validation ({splits} of each)"
    if protocol["kind"] == "given":
        return "each dataset's own training and test parts"
    share = f"{100 * protocol['train_share']:.3g}%"
    return f"hold-out with {share} of the rows to train ({splits} of each)"


def datasets(study: Study) -> Section:
    rows = []
    for name, splits in study.plan.splits.items():
        if facts := study.datasets.get(name):
            shape = [f"{number:,}" for number in (facts.rows, facts.features, facts.labels)]
            rows.append(
                [name, *shape, f"{facts.labels_per_row:.3f}", str(splits), facts.credit or MISSING]
            )
        else:
            rows.append([name, *[MISSING] * 4, str(splits), "not loaded"])
    header = ["Dataset", "Rows", "Features", "Labels", "Labels per row", "Splits", "Credit"]
    return Section(
        "datasets",
        "Datasets",
        [Table("datasets", "Size and origin of each dataset", header, rows, "lrrrrrp")],
    )


def problems(study: Study) -> Section | None:
    """Jobs that failed, ran out of time, have not run, or used an approximation."""
    splits = defaultdict(list)
    for (dataset, method, split), result in _jobs(study).items():
        if result is None:
            splits[dataset, method, NOT_RUN, MISSING].append(split)
        elif result.status != "ok":
            splits[dataset, method, STATUS[result.status], result.reason].append(split)
        elif result.approximation:
            splits[dataset, method, "approximate", result.approximation].append(split)
    if not splits:
        return None
    by_method = sorted(splits.items(), key=lambda item: item[0][1])
    rows = [
        [method, dataset, _ranges(numbers), status, _shorten(reason) or MISSING]
        for (dataset, method, status, reason), numbers in by_method
    ]
    header = ["Method", "Dataset", "Splits", "Status", "Reason"]
    table = Table("caveats", "Jobs with no result or an approximate one", header, rows, "llllp")
    return Section("caveats", "Caveats", [table])


def _shorten(reason: str) -> str:
    return reason if len(reason) <= _REASON_LENGTH else reason[:_REASON_LENGTH] + "…"


def _ranges(numbers: list[int]) -> str:
    """0, 1, 2 and 5 as "0–2, 5"."""
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    return ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in zip(starts, ends, strict=True))


def _results(study: Study) -> list[Result]:
    return [*study.comparison, *(r for results in study.ablations.values() for r in results)]


def _jobs(study: Study) -> dict[tuple[str, str, int], Result | None]:
    """Every planned dataset, method or ablation, and split, with its result if there is one."""
    plan = study.plan
    results = {(r.dataset, r.method, r.split): r for r in _results(study)}
    return {
        (dataset, method, split): results.get((dataset, method, split))
        for dataset, splits in plan.splits.items()
        for method in [*plan.methods, *(a for a, on in plan.ablations.items() if dataset in on)]
        for split in range(splits)
    }


def provenance(study: Study) -> Section:
    results = _results(study)
    keys = dict.fromkeys(key for result in results for key in result.provenance)
    rows = [
        [
            "CPU" if key == "cpu" else key.capitalize(),
            _distinct(r.provenance.get(key) for r in results),
        ]
        for key in keys
    ]
    if results:
        times = [(result.started, _own_seconds(study, result)) for result in results]
        start, end = min(times)[0], max(map(sum, times))
        total = wording.duration(sum(seconds for _, seconds in times))
        rows += [
            ["Threads per job", _distinct(result.threads for result in results)],
            ["Total time", f"{total}, summed over the jobs"],
            ["Run", f"from {_moment(start)} to {_moment(end)} UTC"],
        ]
    rows += [[f"Checksum of {name}", facts.checksum] for name, facts in study.datasets.items()]
    config = yaml.safe_dump(
        study.plan.config, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    return Section(
        "provenance",
        "Provenance",
        [
            Paragraph(
                "Every number here is computed from the study's result files. In the study's "
                "folder, results.csv holds each score, tables/ the tables as CSV, Markdown and "
                "LaTeX, and figures/ the figures as PNG and PDF."
            ),
            Table("provenance", "Code, hardware and data", ["Item", "Value"], rows, "lp"),
            Listing("Configuration", config),
        ],
    )


def _own_seconds(study: Study, result: Result) -> float:
    """The reuse ablation takes over the comparison's fits, which must not be counted twice."""
    if result.method != "feature_reuse":
        return result.wall_seconds
    shared = sum(
        other.wall_seconds
        for other in study.comparison
        if (other.dataset, other.split) == (result.dataset, result.split)
        and other.method in (*SUBJECTS, NO_REUSE)
    )
    return max(result.wall_seconds - shared, 0)


def _distinct(values: Iterable[object]) -> str:
    return "; ".join(dict.fromkeys(str(value) for value in values if value)) or MISSING


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"
