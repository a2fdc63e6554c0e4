"""A report as the bytes of its files."""

import base64

import jinja2

from mldf.report import formats
from mldf.report.data_files import data_files, matrix_files
from mldf.report.document import Report
from mldf.report.figures.style import images
from mldf.report.staleness import MARKDOWN, PAGE
from mldf.study.results import Study

_TABLE_FORMATS = {
    "csv": formats.csv_table,
    "md": formats.markdown_table,
    "tex": formats.latex_table,
}


def report_files(study: Study, report: Report) -> dict[str, bytes | None]:
    """Return each file's content by its path in the study's folder; None if it would be empty."""
    tables = [table for section in report.sections for table in section.tables]
    charts = [chart for section in report.sections for chart in section.charts]
    files: dict[str, bytes | None] = {
        name: formats.csv_text(rows).encode() if len(rows) > 1 or name == "results.csv" else None
        for name, rows in data_files(study).items()
    }
    for name, rows in matrix_files(study).items():
        files[f"matrices/{name}"] = formats.csv_text(rows).encode()
    for table in tables:
        for suffix, formatted in _TABLE_FORMATS.items():
            files[f"tables/{table.name}.{suffix}"] = formatted(table).encode()
    files["tables/all.tex"] = formats.latex_document(tables).encode()
    pictures = {}
    for chart in charts:
        drawn = images(chart.draw)
        files |= {f"figures/{chart.name}.{suffix}": image for suffix, image in drawn.items()}
        pictures[chart.name] = base64.b64encode(drawn["png"]).decode()
    content = {"name": report.title, "summary": report.summary, "sections": report.sections}
    templates = _templates()
    files[MARKDOWN] = templates.get_template("report.md").render(content).encode()
    files[PAGE] = templates.get_template("page.html").render(content, pictures=pictures).encode()
    return files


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
