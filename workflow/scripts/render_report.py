"""Make the report of the finished study in a folder."""

import sys
from pathlib import Path

from mldf.core.errors import InputError
from mldf.report import render
from mldf.study.store import load_study


def render_finished(folder: Path) -> None:
    study = load_study(folder)
    plan = study.plan
    planned = len(plan.methods) * sum(plan.splits.values())
    planned += sum(plan.splits[name] for names in plan.ablations.values() for name in names)
    found = len(study.comparison) + sum(map(len, study.ablations.values()))
    if found < planned:
        raise InputError(
            f"{planned - found} results in {folder} are from other settings and were not remade, "
            "as happens with files dated in the future; run again with --forceall"
        )
    render(folder)
    (folder / "figures").mkdir(exist_ok=True)


if __name__ == "__main__":
    try:
        render_finished(Path(sys.argv[1]))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
