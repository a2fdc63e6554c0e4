"""Writes a report's files, and removes those of an earlier report."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2

from mldf.core.files import atomic_path, write_text
from mldf.report import formats
from mldf.report.data_files import data_files, matrix_files
from mldf.report.document import Chart, Section, Table
from mldf.report.figures.style import images
from mldf.study.results import Study

_TABLE_FORMATS = {
    "csv": formats.csv_table,
    "md": formats.markdown_table,
    "tex": formats.latex_table,
}


def write_report(folder: Path, study: Study, summary: str, sections: Sequence[Section]) -> Path:
    """The page comes last, so that it stands for a whole report."""
    _write_data(folder, study)
    _write_tables(folder / "tables", [table for s in sections for table in s.tables])
    pictures = _write_charts(folder / "figures", [chart for s in sections for chart in s.charts])
    content = {"name": study.plan.study, "summary": summary, "sections": sections}
    templates = _templates()
    write_text(folder / "report.md", templates.get_template("report.md").render(content))
    page = folder / "index.html"
    write_text(page, templates.get_template("page.html").render(content, pictures=pictures))
    return page


def _write_data(folder: Path, study: Study) -> None:
    for name, rows in data_files(study).items():
        if len(rows) > 1 or name == "results.csv":
            write_text(folder / name, formats.csv_text(rows))
        else:
            (folder / name).unlink(missing_ok=True)
    matrices = {name: formats.csv_text(rows).encode() for name, rows in matrix_files(study).items()}
    _replace_files(folder / "matrices", matrices, ["csv"])


def _write_tables(folder: Path, tables: Sequence[Table]) -> None:
    files = {
        f"{table.name}.{suffix}": formatted(table).encode()
        for table in tables
        for suffix, formatted in _TABLE_FORMATS.items()
    }
    files["all.tex"] = formats.latex_document(tables).encode()
    _replace_files(folder, files, list(_TABLE_FORMATS))


def _write_charts(folder: Path, charts: Sequence[Chart]) -> dict[str, str]:
    """Return each chart's PNG in base 64, by name, for the page to embed."""
    files = {
        f"{chart.name}.{suffix}": image
        for chart in charts
        for suffix, image in images(chart.draw).items()
    }
    _replace_files(folder, files, ["png", "pdf"])
    return {chart.name: base64.b64encode(files[f"{chart.name}.png"]).decode() for chart in charts}


def _replace_files(folder: Path, files: dict[str, bytes], suffixes: Sequence[str]) -> None:
    """Leave `files` as the folder's only ones with these suffixes."""
    for old in list(folder.glob("*")):
        if old.suffix[1:] in suffixes and old.name not in files:
            old.unlink()
    for name, content in files.items():
        with atomic_path(folder / name) as draft:
            draft.write_bytes(content)


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mldf.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "md": formats.markdown,
        "md_table": formats.markdown_table,
    }
    return environment
