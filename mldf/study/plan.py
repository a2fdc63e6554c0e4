"""Every job that a config calls for, whether or not it has been done. Nothing here writes."""

from dataclasses import replace
from pathlib import Path

from mldf.datasets.catalogue import CATALOGUE
from mldf.methods import METHODS, REUSE_VARIANTS
from mldf.study import fingerprints, store
from mldf.study.config import Config, manifest_of
from mldf.study.config_methods import MethodEntry
from mldf.study.job import DatasetJob, FitJob
from mldf.study.recipes import build


class StudyPlan:
    """The jobs of a study, each with the fingerprint that its output must carry."""

    def __init__(self, config: Config, root: Path = Path("reports")) -> None:
        self.config = config
        self.folder = root / config.study
        self.datasets: dict[str, DatasetJob] = {}
        self.fits: dict[tuple[str, str, int], FitJob] = {}  # by dataset, method and split
        self._earlier = store.read_if_sound(store.read_plan, store.plan_path(self.folder))
        self._fingerprints: dict[str, dict[str, str]] = {name: {} for name in config.datasets}
        self._adopted = dict(self._earlier.adopted or {}) if self._earlier else {}
        self._code: dict[str, fingerprints.Code] = {}
        self._measure_files: dict[str, str | None] = {}
        self._measures: dict[str, str] = {}

        for measure in config.measures:
            code = fingerprints.measure_code(measure)
            self._measures[measure["name"]] = fingerprints.measure_fingerprint(measure, code)
            self._measure_files |= code.files
        for name, entry in config.datasets.items():
            files = fingerprints.data_files(entry)
            fingerprint = fingerprints.data_fingerprint(entry, files)
            self.datasets[name] = DatasetJob(str(self.folder), entry, fingerprint, files)
            for method in config.methods.values():
                self._add_fits(name, method)
        for ablation, datasets in config.ablations.items():
            for name in datasets:
                self._add_ablation(name, ablation)
        self.manifest = replace(
            manifest_of(config),
            fingerprints=self._fingerprints,
            measure_fingerprints=self._measures,
            adopted=self._adopted,
        )

    def downloads(self, dataset: str) -> list[Path]:
        if self.config.datasets[dataset].path or dataset not in CATALOGUE:
            return []
        return [Path("data", dataset, file) for file in CATALOGUE[dataset].files]

    def reuse_fits(self, dataset: str, split: int) -> list[FitJob]:
        """Return the fits that the ablation `feature_reuse` sets side by side."""
        return [self.fits[dataset, name, split] for name in REUSE_VARIANTS]

    def _add_fits(self, dataset: str, method: MethodEntry) -> None:
        """`method` may be an ablation, without a recipe."""
        config = self.config
        fingerprint = self._fingerprints[dataset][method.name] = self._fingerprint(dataset, method)
        wants_model = bool(config.written.get("log_models")) and method.name in config.methods
        for split in range(config.splits_of(dataset, method.name)):
            self.fits[dataset, method.name, split] = FitJob(
                data=self.datasets[dataset],
                method=method.name,
                split=split,
                recipe=method.recipe or None,
                settings=method.settings,
                time_limit=method.time_limit,
                fingerprint=fingerprint,
                measures=config.measures,
                measure_fingerprints=self._measures if method.recipe else {},
                source_files=self._code[method.name].files | self._measure_files,
                keep_scores=config.keep_scores and bool(method.recipe),
                keep_model=wants_model and split == 0,
            )

    def _add_ablation(self, dataset: str, ablation: str) -> None:
        limit = self.config.time_limit
        if ablation != "feature_reuse":
            self._add_fits(dataset, MethodEntry(ablation, {}, limit))
            return
        for name in REUSE_VARIANTS:
            if name not in self.config.methods:
                variant = MethodEntry(name, METHODS[name].recipe, limit, built_in=name)
                self._add_fits(dataset, variant)
        known = self._fingerprints[dataset]
        known[ablation] = fingerprints.digest([known[name] for name in REUSE_VARIANTS])

    def _fingerprint(self, dataset: str, method: MethodEntry) -> str:
        if method.name not in self._code:
            self._code[method.name] = fingerprints.method_code(method)
        code, data = self._code[method.name], self.datasets[dataset]
        settings = fingerprints.settings_fingerprint(
            data.fingerprint, data.entry.protocol, method, code
        )
        if not code.others:
            return settings
        whole = fingerprints.digest(settings, code.others)
        # Format 1 recorded nothing of the code. Its results are taken to come from the code that
        # the first later run finds, and keep their fingerprint for as long as that is unchanged.
        earlier = self._earlier
        if earlier is None:
            return whole
        if earlier.adopted is None and settings in earlier.fingerprints.get(dataset, {}).values():
            self._adopted[whole] = settings
        # It also clipped what a regressor predicts. No new split may be averaged with those.
        if whole in self._adopted and self._may_fit(dataset, method) and _only_predicts(method):
            del self._adopted[whole]
        return self._adopted.get(whole, whole)

    def _may_fit(self, dataset: str, method: MethodEntry) -> bool:
        splits = range(self.config.splits_of(dataset, method.name))
        paths = (store.result_path(self.folder, dataset, method.name, split) for split in splits)
        is_same_config = self._earlier is not None and self._earlier.config == self.config.written
        return not (is_same_config and all(path.exists() for path in paths))


def _only_predicts(method: MethodEntry) -> bool:
    try:
        estimator = build(method.recipe, seed=0)
    except Exception:
        return False  # which the checks or its jobs will report
    return not (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"))
