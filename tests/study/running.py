"""The workflow's jobs without Snakemake."""

from dataclasses import asdict

from mldf.study import job, steps, store
from mldf.study.agenda import Agenda
from mldf.study.config import load_config

PONDS = {"name": "ponds", "path": "ponds.csv", "labels": 3}


def agenda_of(**settings):
    defaults = {"study": "s", "repeats": 1, "datasets": [PONDS], "ablations": {}}
    return Agenda(load_config([], defaults | settings))


def run_study(**settings):
    agenda = agenda_of(**settings)
    due, folder, config = agenda.due, agenda.folder, agenda.config
    steps.plan(folder, asdict(agenda.plan))
    for name, entry in config.datasets.items():
        fingerprint = agenda.data_fingerprints[name]
        steps.prepare(folder, name, entry.path, entry.options, config.protocol, fingerprint)
    for path in due & agenda.orders.keys():
        job.run(agenda.orders[path])
    return store.load_study(folder)
