"""Tables, figures and the page, made from a study's result files. Internal."""

import os
from pathlib import Path

from mldf.report.document import Section
from mldf.report.output import write_report
from mldf.report.sections import ablations, claims, comparison, setting
from mldf.study.store import load_study

__all__ = ["render"]


def render(folder: str | os.PathLike[str]) -> Path:
    """Write the report into a study's folder, and return the path of its page."""
    study = load_study(folder)
    sections: list[Section | None] = [
        claims.section(study),
        setting.datasets(study),
        setting.problems(study),
        comparison.scores(study),
        comparison.ranks(study),
        comparison.time(study),
        ablations.feature_reuse(study),
        ablations.layer_overrun(study),
        ablations.label_removal(study),
        setting.provenance(study),
    ]
    return write_report(Path(folder), study, setting.summary(study), [s for s in sections if s])
