"""Columns of dates and times. They are recognised, so that none passes for a category."""

import re

import pandas as pd

from mldf.tables.cells import distinct

DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([T ]\d\d?:.*)?")


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind not in "OU" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.dtype.kind in "mM"
    texts = distinct(column)[1]
    return bool(texts) and all(map(DATE.fullmatch, texts))
