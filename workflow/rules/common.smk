"""The config, and how the rules learn which of their outputs are due."""

import json
import os
import sys
import tempfile
import time
from dataclasses import asdict
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from snakemake.settings.enums import RerunTrigger

from mldf.core.errors import InputError
from mldf.study import store
from mldf.study.agenda import Agenda
from mldf.study.config import load_config
from mldf.study.memory import SMALL_DATASET_MB
from mldf.methods import METHODS, own_estimators

# There is no `configfile:` here, since Snakemake would merge its mappings into the user's.
try:
    CONFIG = load_config(workflow.config_settings.configfiles, workflow.config_settings.config)
    AGENDA = Agenda(CONFIG)
    # A cluster node is told which job to run, and need not read every result.
    DUE = AGENDA.due if workflow.is_main_process else set()
except (InputError, OSError) as error:
    sys.exit(f"Error in the study: {error}")

config.clear()
config.update(CONFIG.written)

FOLDER = AGENDA.folder.as_posix()
PLAN = store.plan_path(FOLDER)
COMPILED = f"{FOLDER}/logs/compiled"
DATASET_NAMES = {store.slug(name): name for name in CONFIG.datasets}
SCRIPTS = Path(workflow.basedir, "scripts")
# -P keeps a stray file in the working folder from standing in for a library.
PYTHON = [sys.executable, "-P"]
STARTED = time.time()
SMALL_JOB_MB = 500
STUDY_LOCK = FileLock(f"{FOLDER}/.lock", thread_local=False)


wildcard_constraints:
    dataset=r"[\w.-]+",
    method=r"[\w.-]+",
    file=r"[\w.-]+",
    split=r"\d+",


@cache
def new_file():
    """Newer than any output: as an input, it has Snakemake remake one that is not current."""
    file = tempfile.NamedTemporaryFile("w", dir=".snakemake", prefix="outdated-")
    print(file.name, file=file, flush=True)  # unique, since Snakemake compares contents too
    return file


def needs(output, *files):
    """The inputs of a job. Their age never matters, and their absence only if the job is due."""
    # These lists differ from run to run, which Snakemake's other triggers would take for a change.
    workflow.dag_settings.rerun_triggers = frozenset([RerunTrigger.MTIME])
    if Path(output) not in DUE:
        return [ancient(str(file)) for file in files if Path(file).exists()]
    outdated = [os.path.relpath(new_file().name)] if Path(output).exists() else []
    return [*map(str, files), *outdated]


def step(name, /, **arguments):
    """The command line of a function in mldf.study.steps."""
    return [*PYTHON, "-m", "mldf.study.steps", name, json.dumps(arguments, default=str)]


def dataset_memory(wildcards, input):
    # Taking `input` has Snakemake ask again once the dataset is prepared, and its shape known.
    return AGENDA.memory_mb(DATASET_NAMES[wildcards.dataset])


def batch(wildcards):
    """On a cluster, jobs on small datasets are too short to be submitted one by one."""
    small = AGENDA.memory_mb(DATASET_NAMES[wildcards.dataset]) <= SMALL_DATASET_MB
    return "small" if small else None


def minutes(wildcards):
    """What to ask a cluster for. The limit counts twice, since `log_models` fits once more."""
    limits = [CONFIG.time_limit, *(method.time_limit for method in CONFIG.methods.values())]
    return max(240, *(int(2 * (limit or 0) / 60) + 10 for limit in limits))


def batched_minutes(wildcards):
    """A batch gets the sum of its jobs' minutes."""
    return 30 if batch(wildcards) else minutes(wildcards)


def estimators_to_compile(order):
    return set(own_estimators(order.recipe or METHODS["mldf"].recipe))


def fit_inputs(pattern):
    def inputs(wildcards):
        order = AGENDA.orders[Path(pattern.format(**wildcards))]
        compiled = [COMPILED] if estimators_to_compile(order) else []
        facts = store.facts_path(FOLDER, order.dataset)
        return needs(order.output, PLAN, facts, order.arrays, *compiled)

    return inputs


def fit_command(wildcards, output):
    order = AGENDA.orders[Path(output[0])]
    return [*PYTHON, "-m", "mldf.study.job", json.dumps(asdict(order))]


def lock_study():
    """Unlike Snakemake's lock, this one ends with the process, however that ends."""
    try:
        STUDY_LOCK.acquire(blocking=False)
    except Timeout:
        sys.exit(f"Error: another run is at work in {FOLDER}; wait for it, or choose another study")
