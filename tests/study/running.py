"""The workflow's jobs without Snakemake: each runs if its stamp is missing."""

from mldf.study import running, store
from mldf.study.config import load_config
from mldf.study.feature_reuse import side_by_side
from mldf.study.plan import StudyPlan
from mldf.study.stamps import Stamps

PONDS = {"name": "ponds", "path": "ponds.csv", "labels": 3}


def plan_of(**settings):
    defaults = {"study": "s", "repeats": 1, "datasets": [PONDS], "ablations": {}}
    return StudyPlan(load_config([], defaults | settings))


def missing_stamps(plan, forced=()):
    """As in "fit ponds mldf 0"."""
    stamps = Stamps(plan, forced)
    missing = (path.relative_to(stamps.root) for path in stamps.wanted if not path.exists())
    return {" ".join([*path.parent.parts, path.name.partition(".")[0]]) for path in missing}


def due(**settings):
    return missing_stamps(plan_of(**settings))


def run_study(**settings):
    return run_plan(plan_of(**settings))


def run_plan(plan):
    stamps = Stamps(plan)
    store.write_plan(store.plan_path(plan.folder), plan.manifest)
    stamps.remove_superseded()
    for data in plan.datasets.values():
        running.prepare(data)
    scoring = (path.relative_to(stamps.root).parts[0] for path in stamps.new)
    rules = [rule for rule in scoring if rule not in ("prepare", "feature_reuse")]
    for rule, job in zip(rules, stamps.to_score, strict=True):
        (running.rescore if rule == "rescore" else running.fit)(job)
    for dataset in plan.config.ablations.get("feature_reuse", ()):
        for split in range(plan.manifest.splits_of(dataset, "feature_reuse")):
            parts = [store.read_result(job.result_path) for job in plan.reuse_fits(dataset, split)]
            joined = side_by_side(parts, plan.manifest.fingerprints[dataset]["feature_reuse"])
            path = store.ablation_path(plan.folder, "feature_reuse", dataset, split)
            store.write_result(path, joined)
    for path in stamps.new:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return store.load_study(plan.folder)
