"""Which sections a study's report has, and in what order."""

from mldf.report.document import Report
from mldf.report.sections import ablations, claims, comparison, setting
from mldf.study.results import Study


def build_report(study: Study) -> Report:
    sections = [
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
    return Report(study.plan.study, setting.summary(study), [s for s in sections if s])
