"""Columns of dates, with or without a time of day."""

from typing import NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd

from mldf.core.errors import InputError
from mldf.encoding import date_spellings as spellings
from mldf.storage import require, stored
from mldf.tables.cells import distinct, show
from mldf.tables.frames import place

# A kind's name keeps the order of day and month, which a few rows may no longer show.
DATE_KINDS = {"date": None, "day-first date": True, "month-first date": False}
_FEATURES = ("year", "month", "day", "weekday", "hour")
_DAYS_IN_YEAR = 365.2425
_WAYS_OUT = "correct or empty it, or mark the column as categorical"


@stored("date", role="column encoder")
class Dates(NamedTuple):
    """The year with its fraction, which orders all dates; the month, day, weekday and hour."""

    day_first: bool | None  # in a date such as 03/04/2021; None if the training rows had none
    has_hours: bool

    @classmethod
    def learn(cls, column: pd.Series, day_first: bool | None = None) -> Self:
        if day_first is None and not _is_typed(column):
            day_first = _order(column)
        moments = _moments(column, day_first)
        return cls(day_first, bool((moments > moments.astype("M8[D]")).any()))

    def relearn(self, column: pd.Series) -> Self:
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind, order in DATE_KINDS.items() if order is self.day_first)

    @property
    def parts(self) -> list[tuple[str, int]]:
        return [("numbers", 4 + self.has_hours)]

    def output_names(self, name: str) -> list[str]:
        return [f"{name} ({feature})" for feature in _FEATURES[: 4 + self.has_hours]]

    def encode(self, column: pd.Series) -> np.ndarray:
        moments = _moments(column, self.day_first)
        months, days = moments.astype("M8[M]"), moments.astype("M8[D]")
        features = [
            1970 + (moments - np.datetime64(0, "D")) / np.timedelta64(1, "D") / _DAYS_IN_YEAR,
            months.astype(np.int64) % 12 + 1,
            (days - months).astype(np.int64) + 1,
            (days.astype(np.int64) + 3) % 7,  # Monday is 0
            (moments - days) / np.timedelta64(1, "h"),
        ]
        X = np.column_stack(features[: 4 + self.has_hours])
        X[np.isnat(moments)] = np.nan
        return X

    def check(self) -> None:
        require.that(type(self.day_first) in (bool, type(None)), "a date's order is unknown")
        require.flag(self.has_hours, "whether dates have hours")


def share_of_dates(values: list[str]) -> float:
    """Return the share of these distinct texts that are spelt like dates; 0 if it is small."""
    probe = values[:: 1 + len(values) // 20]
    if 2 * sum(spellings.date_fields(text) is not None for text in probe) <= len(probe):
        return 0
    return sum(spellings.date_fields(text) is not None for text in values) / len(values)


def _is_typed(column: pd.Series) -> bool:
    return column.dtype.kind == "M"


def _order(column: pd.Series) -> bool | None:
    """Return whether the day comes first. The column is refused if that matters and is open."""
    texts = distinct(column)[1]
    dates = {text: fields for text in texts if (fields := spellings.date_fields(text))}
    shown = {spellings.day_comes_first(fields): text for text, fields in dates.items()}
    if True in shown and False in shown and shown[True] != shown[False]:
        raise InputError(
            f"column {show(column.name)} has dates with the day first, as {show(shown[True])}, and "
            f"with the month first, as {show(shown[False])}; write them alike, or mark the column "
            "as categorical"
        )
    if True in shown or False in shown:
        return True in shown
    for text in (text for text, fields in dates.items() if spellings.is_ambiguous(fields)):
        raise InputError(
            f"column {show(column.name)} holds dates such as {show(text)}, and none shows whether "
            "the day or the month comes first; say so with --day-first or --month-first "
            "(day_first= in Python and in a config), or convert a frame's with pandas.to_datetime. "
            "If they are no dates, mark the column as categorical"
        )
    return None


def _moments(column: pd.Series, day_first: bool | None) -> np.ndarray:
    """Return each row's time on the wall clock, (n_rows,) of datetime64[us]; NaT if missing."""
    if _is_typed(column):
        return pd.DatetimeIndex(column).tz_localize(None).to_numpy("M8[us]")
    codes, texts = distinct(column)
    moments: list[object] = [None] * (len(texts) + 1)
    for code in pd.unique(codes[codes >= 0]).tolist():
        if (fields := spellings.date_fields(texts[code])) is None:
            _refuse(column, codes == code, f"is not a date; {_WAYS_OUT}")
        if day_first is None and spellings.is_ambiguous(fields):
            advice = "the training rows did not show which comes first, so write it as 2021-12-31"
            _refuse(column, codes == code, f"could have the day or the month first; {advice}")
        try:
            moments[code] = spellings.moment(fields, day_first)
        except (ValueError, OverflowError):
            order = f" with the {'day' if day_first else 'month'} first"
            ordered = "first" in fields and day_first is not None
            _refuse(column, codes == code, f"is not a date{order * ordered}; {_WAYS_OUT}")
    return np.array(moments, "M8[us]")[codes]


def _refuse(column: pd.Series, faulty: np.ndarray, fault: str) -> NoReturn:
    row = int(faulty.argmax())
    where = f"{place(column, row)}, column {show(column.name)}"
    raise InputError(f"{where}: {show(column.iloc[row])} {fault}") from None
