"""The names by which the workflow asks Snakemake for a study's jobs.

A job's declared output is an empty stamp, `stamps/<rule>/.../<fingerprint>.<attempt>`, and
Snakemake runs the job if that is missing. The job's real files keep their plain names, and are out
of Snakemake's reach: it deletes declared outputs before a job, and those of a whole batch if one
job is cut.

Snakemake cannot see inside a file. So where a stamp's file is gone, damaged or to be tried again,
the next attempt is asked for. Where a sound file has no stamp, as after a cut batch or in a folder
of format 1, the file stands for itself and nothing is asked for.
"""

import json
import zipfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict
from functools import cache
from pathlib import Path

from mldf.methods import ABLATIONS
from mldf.study import store
from mldf.study.feature_reuse import side_by_side
from mldf.study.fingerprints import digest
from mldf.study.job import DatasetJob, FitJob
from mldf.study.plan import StudyPlan
from mldf.study.results import NOT_STORABLE, Result, StudyManifest

RULES = ("prepare", "fit", "rescore", *ABLATIONS, "report")


def dataset_stamp(job: DatasetJob) -> Path:
    """Return the stamp that the dataset's fits wait for.

    It is always the first attempt, since Snakemake reruns a job whose inputs are renamed. A fit
    that finds the prepared dataset damaged makes it again by itself.
    """
    return Path(f"{_dataset_prefix(job)}.1")


def manifest_digest(manifest: StudyManifest) -> str:
    """Digest it as text, since the order of its datasets and methods counts."""
    return digest(_text(manifest))


class Stamps:
    """The stamps to ask for. `forced` names the rules that the user wants run in any case."""

    def __init__(self, plan: StudyPlan, forced: Collection[str] = ()) -> None:
        self.plan, self.forced = plan, forced
        self.root = plan.folder / "stamps"
        self.wanted: list[Path] = []
        self.new: list[Path] = []  # those of `wanted` that do not exist yet
        self.to_score: list[FitJob] = []  # the fits and rescorings among them
        self.reuse_inputs: dict[Path, list[Path]] = {}  # by stamp of feature_reuse
        self._superseded: list[Path] = []
        self._listing = cache(_listing)
        self._results: dict[Path, Result] = {}  # those that stand as they are
        self._of_fits: dict[Path, Path | None] = {}  # by result

        for data in plan.datasets.values():
            facts = store.read_if_sound(store.read_facts, data.facts_path)
            if facts and facts.fingerprint != data.fingerprint:
                facts = None
            is_whole = not data.arrays_path.exists() or zipfile.is_zipfile(data.arrays_path)
            if not (facts and is_whole):
                self._ask("prepare", _dataset_prefix(data), False, keep_others=True)
            for job in plan.fits.values():
                if job.data is data:
                    self._ask_fit(job, facts.checksum if facts else None)
        for dataset in plan.config.ablations.get("feature_reuse", ()):
            for split in range(plan.config.splits_of(dataset, "feature_reuse")):
                self._ask_feature_reuse(dataset, split)

    def ask_report(self, is_marked: bool, software: object) -> Path | None:
        """Return the stamp of a new report, or None if the one in the folder stands.

        This stamp is not empty: it lists the report's files, so that a lost one is noticed.
        """
        manifest = manifest_digest(self.plan.manifest)
        stored = store.read_if_sound(store.read_plan, store.plan_path(self.plan.folder))
        prefix = self.root / "report" / f"study.{digest(manifest, software)}"
        is_same = stored and manifest_digest(stored) == manifest and not (self.new or self.forced)
        if is_same and not is_marked and (last := self._last_attempt(prefix)):
            files = Path(f"{prefix}.{last}").read_text("utf-8", "replace").splitlines()
            if files and all((self.plan.folder / name).exists() for name in files):
                return None
        return self._name(prefix, is_sound=False)

    def remove_superseded(self) -> None:
        """Remove the stamps and the logs that this run's jobs replace."""
        for stamp in self._superseded:
            stamp.unlink(missing_ok=True)
            log = self.plan.folder / "logs" / f"{stamp.relative_to(self.root)}.log"
            log.unlink(missing_ok=True)

    def _ask_fit(self, job: FitJob, data_checksum: str | None) -> None:
        rule = "fit" if job.recipe else job.method
        result = store.read_if_sound(store.read_result, job.result_path)
        if result and not _is_sound(job, result, data_checksum, self.plan.config.retry_failed):
            result = None
        is_forced = rule in self.forced or "prepare" in self.forced
        if result and not is_forced and store.is_measured(result, job.measure_fingerprints):
            self._results[job.result_path] = result
            # Without its input, Snakemake would take a finished fit for out of date.
            has_input = dataset_stamp(job.data).exists()
            stamp = self._ask(rule, self._fit_prefix(rule, job), True) if has_input else None
        else:
            if result and not is_forced and _has_scores(job, result):
                rule = "rescore"
            stamp = self._ask(rule, self._fit_prefix(rule, job), False)
            self.to_score.append(job)
        self._of_fits[job.result_path] = stamp

    def _ask_feature_reuse(self, dataset: str, split: int) -> None:
        paths = [job.result_path for job in self.plan.reuse_fits(dataset, split)]
        inputs = [stamp for path in paths if (stamp := self._of_fits[path])]
        fingerprint = self.plan.manifest.fingerprints[dataset]["feature_reuse"]
        path = store.ablation_path(self.plan.folder, "feature_reuse", dataset, split)
        stored = store.read_if_sound(store.read_result, path)
        is_sound = False
        if stored and all(path in self._results for path in paths):
            wanted = side_by_side([self._results[path] for path in paths], fingerprint)
            is_sound = _text(stored) == _text(wanted)
        name = f"{split}.{digest(fingerprint, list(map(str, inputs)))}"
        prefix = self.root / "feature_reuse" / store.slug(dataset) / name
        if stamp := self._ask("feature_reuse", prefix, is_sound):
            self.reuse_inputs[stamp] = inputs

    def _fit_prefix(self, rule: str, job: FitJob) -> Path:
        method = [store.slug(job.method)] if job.recipe else []
        name = f"{job.split}.{job.fingerprint}"
        return Path(self.root, rule, store.slug(job.dataset), *method, name)

    def _ask(
        self, rule: str, prefix: Path, is_sound: bool, keep_others: bool = False
    ) -> Path | None:
        is_sound = is_sound and rule not in self.forced
        if stamp := self._name(prefix, is_sound, keep_others):
            self.wanted.append(stamp)
            if not is_sound:
                self.new.append(stamp)
        return stamp

    def _name(self, prefix: Path, is_sound: bool, keep_others: bool = False) -> Path | None:
        """Return the last attempt of a sound file, if it has one, or else the next attempt."""
        last = self._last_attempt(prefix)
        if not (keep_others or (is_sound and last)):
            self._superseded += self._siblings(prefix)
        attempt = last if is_sound else last + 1
        return Path(f"{prefix}.{attempt}") if attempt else None

    def _last_attempt(self, prefix: Path) -> int:
        own = (stamp for stamp in self._siblings(prefix) if stamp.stem == prefix.name)
        return max((int(stamp.suffix[1:]) for stamp in own), default=0)

    def _siblings(self, prefix: Path) -> list[Path]:
        """Return the stamps of the same job, with any fingerprint."""
        return self._listing(prefix.parent).get(prefix.stem, [])


def _is_sound(job: FitJob, result: Result, data_checksum: str | None, retry_failed: bool) -> bool:
    """Whether a stored result comes from this very fit, has its files, and is not to be retried."""
    wanted = (job.fingerprint, job.dataset, job.method, job.split)
    if (result.fingerprint, result.dataset, result.method, result.split) != wanted:
        return False
    if data_checksum not in (None, result.data_checksum):  # a reader was corrected since
        return False
    if any(store.file_checksum(path) != was for path, was in result.other_sources.items()):
        return False
    if result.status != "ok":
        more_time = result.status == "timeout" and (
            job.time_limit is None or job.time_limit > (result.time_limit or 0)
        )
        return not (retry_failed or more_time)
    if job.keep_scores and not _has_scores(job, result):
        return False
    if job.keep_model and result.model_reason:
        return not (retry_failed and result.model_reason != NOT_STORABLE)
    return not job.keep_model or store.file_checksum(job.model_path) == result.model_checksum


def _has_scores(job: FitJob, result: Result) -> bool:
    return store.file_checksum(job.scores_path) == result.scores_checksum


def _dataset_prefix(job: DatasetJob) -> Path:
    name = f"data.{digest(job.fingerprint, job.entry.protocol)}"
    return Path(job.folder, "stamps", "prepare", store.slug(job.entry.name), name)


def _listing(folder: Path) -> dict[str, list[Path]]:
    """Return a folder's stamps by the part of the name before the fingerprint."""
    stamps = defaultdict(list)
    for path in folder.glob("*.*.*"):
        if path.suffix[1:].isdecimal():
            stamps[path.name.partition(".")[0]].append(path)
    return stamps


def _text(record: Result | StudyManifest) -> str:
    """Return a record as JSON, in which NaN equals NaN."""
    return json.dumps(asdict(record))
