"""Make the report of a finished study: `python render_report.py FOLDER MANIFEST_DIGEST STAMP`."""

import sys
from pathlib import Path

from mldf.core.errors import InputError
from mldf.core.files import write_text
from mldf.report import render
from mldf.study.stamps import manifest_digest
from mldf.study.store import load_study

REPORT_FILES = ("index.html", "report.md", "*.csv", "tables/**/*.*", "figures/*", "matrices/*")


def render_finished(folder: Path, planned_digest: str, stamp: Path) -> None:
    study = load_study(folder)
    plan = study.plan
    if manifest_digest(plan) != planned_digest:
        raise InputError(f"{folder}/study.json is not this run's; run again, without --no-hooks")
    planned = len(plan.jobs)
    results = [*study.comparison, *(each for found in study.ablations.values() for each in found)]
    checksums = {name: facts.checksum for name, facts in study.datasets.items()}
    current = sum(result.data_checksum == checksums.get(result.dataset) for result in results)
    if current < planned:
        raise InputError(
            f"{planned - current} results in {folder} are missing, or come from data that is now "
            "read differently; run the study again to remake them"
        )
    render(folder)
    files = (path.relative_to(folder) for pattern in REPORT_FILES for path in folder.glob(pattern))
    write_text(stamp, "".join(f"{path}\n" for path in files))


if __name__ == "__main__":
    try:
        render_finished(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
