"""A column of dates and times, however they are spelled, as instants in UTC."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..utils import flag, quoted
from ._cells import trimmed
from ._source import Source

_DTYPE = "datetime64[us, UTC]"
_YEAR_LAST = r"^(\d\d?)([./-])(\d\d?)[./-](\d{4}|\d\d)\b,?(.*)"
_SHORT_YEAR = r"^(\d\d?[ -][A-Za-z]{3,9}[ -])(\d\d)([ ,]|$)"  # As in 14-May-19.
# Each unit has a range of its own for the years 1973 to 2286, so a number's size tells its unit.
_TICKS_PER_SECOND = (1, 1e3, 1e6, 1e9)
_SPREADSHEET_DAYS, _SPREADSHEET_DAY_OF_1970 = (20_000, 80_000), 25_569


def parse_times(values: Iterable[Any], source: Source) -> pd.Series:
    """Return the instants, with NaT and a warning for what cannot be read."""
    given = trimmed(values)
    texts = _year_first(_with_century(given.dropna()), source)
    times = pd.Series(pd.NaT, index=given.index, dtype=_DTYPE)
    for parse in (_from_numbers, _from_iso, _from_one_format, _from_any_format):
        if len(texts):
            parsed = parse(texts).dropna().astype(_DTYPE)
            times.loc[parsed.index] = parsed
            texts = texts.drop(parsed.index)
    if len(texts):
        row = texts.index[0]
        where = f"row {row + 1}, {quoted(given[row])}"
        source.count("times that cannot be read, left empty", where, len(texts))
    return times


def _with_century(texts: pd.Series) -> pd.Series:
    short = texts[texts.str.match(_SHORT_YEAR)]
    whole = [re.sub(_SHORT_YEAR, r"\g<1>20\2\3", text) for text in short]
    return texts.mask(texts.index.isin(short.index), pd.Series(whole, short.index, "str"))


def _year_first(texts: pd.Series, source: Source) -> pd.Series:
    """Turn 31/01/2026 and 1/31/26 into 2026-1-31, deciding the order once for the whole column."""
    dates = texts[texts.str.match(_YEAR_LAST)]
    if dates.empty:
        return texts
    first, mark, second, year, rest = (part for _, part in dates.str.extract(_YEAR_LAST).items())
    day_first = source.options.day_first
    if day_first is None:
        day_first = bool((first.astype(int) > 12).any() or (mark == ".").all())
        month_first = (second.astype(int) > 12).any()
        differ = first.astype(int) != second.astype(int)
        if day_first == month_first and differ.any():
            row = differ.idxmax()
            doubt = (
                f"has dates such as {quoted(dates[row])} (row {row + 1}), and does not show "
                f"whether the day or the month comes first. Say which with {flag('day_first')}."
            )
            if not source.may_lack_times:
                raise source.error(doubt)
            source.warn(f"times are left empty. It {doubt}")
            return texts.drop(dates.index)
    day, month = (first, second) if day_first else (second, first)
    if (impossible := month.astype(int) > 12).any():
        row = impossible.idxmax()
        raise source.error(
            f"has the date {quoted(dates[row])} in row {row + 1}, which cannot be read with the "
            f"{'day' if day_first else 'month'} first. Mend it, or change {flag('day_first')}."
        )
    year = year.where(year.str.len() == 4, "20" + year)
    return texts.mask(texts.index.isin(dates.index), year + "-" + month + "-" + day + rest)


def _from_numbers(texts: pd.Series) -> pd.Series:
    numbers = texts[texts.str.fullmatch(r"[0-9]+(\.[0-9]+)?([eE]\+?[0-9]+)?")].astype(float)
    days = numbers.where(numbers.between(*_SPREADSHEET_DAYS)) - _SPREADSHEET_DAY_OF_1970
    seconds = (days * 86_400).round()
    for ticks in _TICKS_PER_SECOND:
        seconds = seconds.fillna(
            (numbers / ticks).where(numbers.between(1e8 * ticks, 1e10 * ticks))
        )
    return pd.to_datetime((seconds.dropna() * 1e6).round().astype("int64"), unit="us", utc=True)


def _from_iso(texts: pd.Series) -> pd.Series:
    return _parse(texts, "ISO8601")


def _from_one_format(texts: pd.Series) -> pd.Series:
    # Many times faster than working out the format of each value.
    with warnings.catch_warnings(action="ignore"):
        return _parse(texts, guess_datetime_format(texts.iloc[0][:100]) or "ISO8601")


def _from_any_format(texts: pd.Series) -> pd.Series:
    return _parse(texts, "mixed")


def _parse(texts: pd.Series, form: str) -> pd.Series:
    # Without a year, the parser would fill in today's date or read "now".
    dated = texts[texts.str.contains(r"(?:19|20)\d\d") & (texts.str.len() < 100)]
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(dated, format=form, utc=True, errors="coerce")
