"""Which sections a study's report has, and in what order."""

from mldf.methods import METHODS
from mldf.report.comparison import Comparison
from mldf.report.document import Report, Section
from mldf.report.sections import caveats, labels, overview, ranks, scores, setting, time
from mldf.report.sections.answer import answer
from mldf.study.results import Study, StudyManifest

_PAPER_DATASETS = frozenset(
    "cal500 enron image scene yeast corel16k-s1 corel16k-s2 eurlex-sm mediamill".split()  # noqa: SIM905
)


def build_report(study: Study) -> Report:
    plan, comparison = study.plan, Comparison(study)
    on_claims, on_ablations = _paper_sections(study) if is_about_the_paper(plan) else ([], [])
    possible = [
        overview.section(comparison),
        *on_claims,
        caveats.section(study),
        scores.section(comparison),
        labels.section(comparison),
        ranks.section(comparison),
        time.section(comparison),
        setting.tuning(study),
        *on_ablations,
        setting.datasets(study),
        setting.provenance(study),
    ]
    sections = [section for section in possible if section]
    findings = [finding for section in sections for finding in section.findings]
    untitled = f"Multi-label deep forest: {plan.study}" if on_claims else plan.study
    return Report(
        plan.title or untitled, setting.summary(study), answer(comparison, findings), sections
    )


def is_about_the_paper(plan: StudyManifest) -> bool:
    """Whether the study runs one of the paper's ablations, or its method on one of its datasets."""
    return any(plan.ablations.values()) or (
        "mldf-mean" in plan.methods
        and not _PAPER_DATASETS.isdisjoint(plan.splits)
        and (not plan.reference or plan.reference in METHODS)
    )


def _paper_sections(study: Study) -> tuple[list[Section | None], list[Section | None]]:
    """Return the sections that come before the comparison's tables, and those that come after."""
    from mldf.report.sections import ablations, claims  # slow to import, and often not needed

    return [claims.section(study)], [
        ablations.feature_reuse(study),
        ablations.layer_overrun(study),
        ablations.label_removal(study),
    ]
