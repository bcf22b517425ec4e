"""How people write numbers, dates and durations. Each reader takes a whole column of text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Array

Texts: TypeAlias = pa.LargeStringArray

#: What stands for a missing value among numbers or dates. Among categories only "" and "?" do.
MISSING = r"|\?|[-\x{2013}\x{2014}]+|\.|n[/.]?a\.?|nan|nat|none|<?(na|null)>?|#[a-z/0]+[!?]?"
MISSING += "|missing|unknown|unlabell?ed|tbd"
MISSING += r"|((000[01]|[29]999)-\d\d-\d\d|\d\d?[/.]\d\d?[/.](0001|[29]999))([ t].*)?"  # no date
#: Characters without width, which come along when text is pasted.
UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
#: A bound or an estimate, such as a detection limit: <0.8, ~3, 65+.
BOUND = r"^[<>≤≥~≈]=? ?|\+$"
#: What stands for a minus in typeset text.
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212\uff0d"
SIGNS = " ?[$€£¥₹%] ?"

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DAY, YEAR = r"\d\d?(st|nd|rd|th)?", r"(\d\d){1,2}"
CALENDAR = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}[-/]\d\d|\d\d?[-/.]\d\d?[-/.]{YEAR}|([a-z]{{3,9}},? )?"
    rf"({DAY}[-/. ]*{MONTH}[-/, ]*{YEAR}|{MONTH}[-/ ]{DAY}[-/, ]+{YEAR}|{MONTH}[-/, ]+\d{{4}}"
    rf"|\d{{4}}[-/ ]{MONTH}[-/ ]{DAY})"
)
CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?( ?(z|utc|gmt|[-+]\d\d?(:?\d\d)?))?"
DATE = rf"({CALENDAR})(,?[ t]{CLOCK})?"
#: Further notations of a date, and how to rewrite each as a ``DATE``.
RESPELLINGS = {
    r"^(0?[1-9]|1[0-2])[-/]((19|20)\d\d)$": r"\2-\1-1",
    r"^([a-z]{3})-(\d\d)$": r"1-\1-\2",  # Excel's month and year
    r"^q([1-4])[-/ ](\d{4})$": r"\2q\1",
    **{rf"^(\d{{4}})[- ]?q{q + 1}$": rf"\1-{3 * q + 1}-1" for q in range(4)},
    r"^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]": r"\1-\2-\3",
    r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)": r"\1-\2-\3 \4:\5:",
    r"(/\d{4}):| at ": r"\1 ",
    r"(:\d\d(\.\d+)?( ?[ap]m)?) ((gmt|utc)([-+].*)|[a-z]{1,2}[ds]t|[cew]et)$": r"\1\6",
}
DURATION = (
    r"(-?\d+ days?,? \+?)?\d+:\d\d(:\d\d)?(\.\d+)?( ?[ap]m)?|p(\d+d)?t([\d.]+[hms])+"
    r"|([\d.]+ ?([dhms]|ms|(day|hour|hr|minute|min|second|sec)s?),? ?)+"
)
#: Two measurements in one cell: 120/80, 1920x1080, or 59.91, 10.75.
PAIR = r"(-?\d+\.?\d*)(?: ?[/x] ?|, )(-?\d+\.?\d*)"
VECTOR = r"[\[(] ?([-+]?\d+\.?\d*(e[-+]?\d+)?( ?, ?| ))+([-+]?\d+\.?\d*(e[-+]?\d+)?)? ?[\])]"


def tidy(cell: Any) -> str:
    """Return a cell as text, without unseen differences of spacing and Unicode form."""
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(UNSEEN))
    return " ".join(text.split())


def raw_texts(column: pd.Series) -> Texts:
    """Return the text of each cell, and "" for an empty one. 1.0 is "1", as it was before a gap."""
    if not isinstance(column.dtype, pd.StringDtype):
        cells = column.astype(object).where(column.notna(), "")
        column = [str(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in cells]
    texts = pa.array(column, pa.large_string())
    return (texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts).fill_null("")


def distinct_texts(column: pd.Series) -> tuple[Texts, Array]:
    """Return each different cell as tidy text, and for each row the position of its own."""
    encoded = raw_texts(column).dictionary_encode()
    texts = pc.utf8_trim_whitespace(encoded.dictionary)
    return _rewritten(texts, "[^ -~]|  ", tidy), encoded.indices.to_numpy()


def tidy_texts(column: pd.Series) -> pd.Series:
    """Return each cell as tidy text, and "" for an empty one."""
    texts, codes = distinct_texts(column)
    return pd.Series(texts.to_numpy(zero_copy_only=False)[codes], column.index, dtype=object)


def matches(texts: Texts, pattern: str) -> Array:
    """Return which texts match a regular expression from end to end, in any letter case."""
    found = pc.match_substring_regex(texts, f"(?is)^(?:{pattern})$").fill_null(False)
    return np.asarray(found)


def read_numbers(texts: Texts, decimal: str | None = None, unit: Sequence[str] = ()) -> Array:
    """Read numbers, with NaN for any other text. Without a ``decimal`` mark, only plain ones.

    With one, the other marks may group digits, a bound is read as its number, and brackets are an
    accountant's minus, as is one behind the number. ``unit`` has regular expressions for the text
    around it. A sign may be left off, but a word only from 0: 950 beside 1.2 kg is in another unit.
    """
    if decimal is None:
        texts = _replaced(_replaced(texts, "^true$", "1"), "^false$", "0")
        return pd.to_numeric(texts.to_pandas(), errors="coerce").to_numpy(float)
    group, point = "[ '\u2019.,]".replace(decimal, ""), re.escape(decimal)
    whole = rf"\d+|[1-9]\d?\d?(,\d\d)*({group}\d\d\d)+"
    number = rf"[-+]?(({whole})({point}\d*)?|{point}\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
    is_number = matches(texts, number)
    rest = _rewritten(pc.filter(texts, ~is_number), r"[^\P{Nd}0-9]", _in_ascii_digits)
    rest = _replaced(rest, f"[{DASHES}]", "-")
    rest = _replaced(_replaced(rest, "[.,]-$"), r"^(.*\d)-$", r"-\1")  # 50,- is a round price
    rest = _replaced(_replaced(rest, "|".join(unit)) if unit else rest, BOUND)
    rest = _only(_replaced(rest, r"^\((.*)\)$", r"-\1"), number)
    plain = pc.replace_with_mask(texts, pa.array(~is_number), rest)
    for mark in group[1:-1]:
        plain = pc.replace_substring(plain, mark, "")
    values = np.array(pc.replace_substring(plain, decimal, ".").cast(pa.float64()))
    for word in filter(re.compile(r"\w").search, unit):
        values[~matches(texts, f".*{word}.*") & (values != 0)] = np.nan
    return values


def read_abbreviated(texts: Texts, decimal: str) -> Array:
    """Read amounts in thousands, millions and billions: 950, 1.2k, $3M."""
    for letter, power in {"k": 3, "m": 6, "bn?": 9}.items():
        texts = _replaced(texts, rf"(\d) ?{letter}$", rf"\1e{power}")
    return read_numbers(texts, decimal, [SIGNS])


def respell_dates(texts: Texts) -> Texts:
    """Rewrite the rarer notations of a date. A time zone given by its initials is dropped."""
    is_rare = ~matches(texts, DATE)
    rare = pc.filter(texts, is_rare)
    for pattern, replacement in RESPELLINGS.items():
        rare = _replaced(rare, pattern, replacement)
    return pc.replace_with_mask(texts, pa.array(is_rare), rare)


def read_dates(texts: Texts, day_first: bool = False) -> Array:
    """Read dates, with or without a time, as UTC; NaT for any other text."""
    texts = _only(respell_dates(texts), DATE)
    dates = _timestamps(texts, "ISO8601")
    if np.isnat(dates).sum() == texts.null_count:
        return dates
    # The general parser is slow, but a column has few different days and times of day.
    days = _replaced(texts, f",?[ t]{CLOCK}$")
    days = _replaced(days, r"^(\d\d?)[-/.](\d\d?)[-/.]", r"\2/\1/" if day_first else r"\1/\2/")
    days = pc.if_else(matches(days, r"(1[3-9]|[2-9]\d)/\d+/\d+"), None, days)  # no such month
    times = _replaced(texts, f"^(?:{CALENDAR})(,?[ t]|$)")
    return np.asarray(_timestamps(days, "mixed") + _since_midnight(times))


def read_serial_dates(texts: Texts, numbers: Callable[[Texts], Array]) -> Array:
    """Read a spreadsheet's dates, which count the days since 1899-12-30."""
    days = numbers(texts)
    seconds = np.where(abs(days) < 3e6, days * 86400, np.nan).round()  # up to the year 9999
    return np.asarray(np.datetime64("1899-12-30", "us") + seconds.astype("m8[s]"))


def read_durations(texts: Texts) -> Array:
    """Read durations and times of day; NaT for any other text. 1:30 is an hour and a half."""
    texts = _only(texts, DURATION)
    is_clock = matches(texts, ".*[ap]m")
    spelled = _replaced(_replaced(texts, "(hr|min|sec)s", r"\1"), r"(\d ?)d\b", r"\1days")
    # Beside 1:02:03, or with a fraction, two fields are minutes and seconds.
    if matches(texts, r"\d+:\d\d(:.*|\.\d+)").any():
        spelled = _replaced(spelled, r"^\d+:[\d.]+$", r"0:\0")
    spelled = _replaced(spelled, r"^\d+:\d\d$", r"\0:00")
    durations = pd.to_timedelta(spelled.to_pandas(), errors="coerce").to_numpy("m8[us]")
    if is_clock.any():
        durations = np.where(is_clock, _since_midnight(_only(texts, CLOCK)), durations)
    return durations


def read_vectors(texts: Texts) -> list[Array | None]:
    """Read lists of numbers as Python and NumPy print them, and pairs; None for other text."""
    texts = _replaced(texts, f"^{PAIR}$", r"[\1 \2]")
    bare = pc.replace_substring(pc.utf8_trim(_only(texts, VECTOR), "[]() "), ",", " ")
    return [text and np.fromstring(text, sep=" ") for text in bare.to_pylist()]


def _only(texts: Texts, pattern: str) -> Texts:
    return pc.if_else(matches(texts, pattern), texts, None)


def _replaced(texts: Texts, pattern: str, replacement: str = "") -> Texts:
    return pc.replace_substring_regex(texts, f"(?i){pattern}", replacement)


def _rewritten(texts: Texts, pattern: str, rewrite: Callable[[str], str]) -> Texts:
    """Apply a Python function to the few texts in which the pattern occurs."""
    which = pc.match_substring_regex(texts, pattern)
    new = pa.array(map(rewrite, pc.filter(texts, which).to_pylist()), texts.type)
    return pc.replace_with_mask(texts, which, new)


def _in_ascii_digits(text: str) -> str:
    return re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", text))


def _timestamps(texts: Texts, format: str) -> Array:
    codes, distinct = texts.to_pandas().factorize(use_na_sentinel=False)
    dates = pd.to_datetime(distinct, format=format, errors="coerce", utc=True)
    return np.asarray(dates.tz_localize(None).to_numpy("M8[us]")[codes])


def _since_midnight(times: Texts) -> Array:
    return _timestamps(_replaced(times, "^", "2000-01-01 "), "mixed") - np.datetime64("2000-01-01")
