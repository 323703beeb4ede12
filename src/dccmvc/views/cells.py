"""What the text in a cell means: a number, a missing value, a date or a word."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from dccmvc.errors import InputError, option

_SHEET_ERRORS = (
    {"#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#spill!", "#calc!", "#error!"}
    | {"#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#python!", "#getting_data"}
    | {f"err:{code}" for code in range(500, 600)}  # LibreOffice's
)
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "#n/a", "#na", "missing", "\\n"}
    | {"?", ".", "-", "--", "–", "—"}
    | _SHEET_ERRORS
)
NO_NUMBER = MISSING | {"none", "nil", "nd", "n.d."}  # among words, these may be real categories
FLAGS = {"true": 1.0, "false": 0.0}

_NO_WORDS = np.empty(0, dtype=int)
_FORMULA = re.compile(r"'*(?![+-]\d+(\.\d+)?\Z)[=+\-@\t\r]")
_DECORATION = re.compile(r"^([+-]?)[$€£¥]\s?|\s?[$€£¥]$")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group}\s'’]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"(e[+-]?\d+)?|[+-]?inf(inity)?"
    )
    for mark, group in (".,", ",.")
}
_GROUPING = {".": re.compile(r"[,\s'’]"), ",": re.compile(r"[.\s'’]")}
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|"
    r"oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
_DAY = r"[0-3]?\d(st|nd|rd|th)?"
_TIME = r"\d?\d:[0-5]\d(:[0-5]\d([.,]\d+)?)? ?([ap]\.?m\.?)? ?(z|utc|gmt)? ?([+-]\d\d(:?\d\d)?)?"
_DATE = re.compile(
    r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(\d{{4}}[-/.][01]?\d[-/.]{_DAY}|{_DAY}[-/.] ?{_DAY}[-/.] ?(\d\d){{1,2}}|"
    rf"{_DAY}\.?[-/ ]?{_MONTH}[-/, ]*(\d\d){{1,2}}|{_MONTH}[-/ ]({_DAY}[-/, ]+)?\d{{4}}|"
    rf"\d{{4}}[-/ ]{_MONTH}[-/ ]{_DAY}|(19|20)\d\d([-/](0\d|1[0-2])|-?q[1-4])|"
    rf"(0\d|1[0-2])/(19|20)\d\d)((t|,? +){_TIME})?|(-?\d+ days?,? \+?)?{_TIME}",
    re.IGNORECASE,
)


def number(text: str, decimal: str) -> float | None:
    """A cell's number, NaN if it marks a missing one, or None if it is a word."""
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if text in NO_NUMBER:
        return np.nan
    if text in FLAGS:
        return FLAGS[text]
    if text[0].isalpha() and not text.startswith("inf"):
        return None
    if text[0] + text[-1] == "()":  # an accountant's negative
        text = f"-{text[1:-1]}"
    text = _DECORATION.sub(r"\1", text.replace("−", "-"))
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER[decimal].fullmatch(digits):
        return None
    value = float(_GROUPING[decimal].sub("", digits).replace(",", "."))
    return value if digits == text else value / 100


def is_date(text: str) -> bool:
    """Whether a cell is a date, a time or both. A month or a weekday alone is not.

    >>> [is_date(text) for text in ("2024-01-31", "31 Jan 2024", "9:30 pm", "may", "10-19")]
    [True, True, True, False, False]
    """
    return bool(_DATE.fullmatch(text))


@lru_cache(maxsize=2**14)
def sort_of(text: str) -> str:
    """``"number"`` with either decimal mark, ``"missing"`` or ``"word"``."""
    value = number(text, ".")
    value = number(text, ",") if value is None else value
    return "word" if value is None else "missing" if value != value else "number"


def decimal_mark(texts: Iterable[str], where: object, usual: str | None = ".") -> str | None:
    """The decimal mark that these cells use, or None if none of them has one.

    ``1,234`` alone is ambiguous, as is ``1.234`` unless a point is ``usual`` for the file.
    """
    votes, unsure = {".": 0, ",": 0}, None
    for text in texts:
        if "." in text or "," in text:
            fits = [mark for mark in votes if number(text, mark) is not None]
            if len(fits) == 1:
                votes[fits[0]] += 1
                if votes[fits[0]] > 100:
                    break
            elif fits and sort_of(text) == "number" and not (usual and usual in text):
                unsure = text
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if unsure is not None:
        raise InputError(
            f"{where}: the mark in {unsure.strip()!r} may be a decimal mark or separate thousands. "
            f"Name the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
        )
    return None


def to_numbers(
    column: np.ndarray, decimal: str | None, missing: Sequence[str], where: object
) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, and the positions of its words, which are NaN among the numbers."""
    if column.dtype.kind in "biuf":
        codes = [value for text in missing if (value := number(text, decimal or ".")) is not None]
        marked = np.where(np.isin(column, codes), np.nan, column) if codes else column
        return marked, _NO_WORDS
    at, distinct = pd.factorize(column)
    mark = decimal or decimal_mark((c for c in distinct if isinstance(c, str)), where) or "."
    absent = {text.strip().lower() for text in missing}

    def parse(cell: object) -> float | None:
        if isinstance(cell, str):
            return np.nan if cell.strip().lower() in absent else number(cell, mark)
        return float(cell) if hasattr(cell, "__float__") else None

    parsed = [*map(parse, distinct), np.nan]  # factorize gives an empty cell the code -1
    values = np.array(parsed, dtype=float)[at]
    words = np.flatnonzero(np.array([value is None for value in parsed])[at])
    return to_numbers(values, mark, missing, where)[0], words


def text_of(cell: object) -> str:
    """A cell as its user sees it: 7.0 from a spreadsheet is ``7``."""
    if isinstance(cell, str):
        return unescape(cell.strip())
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def to_texts(column: np.ndarray) -> np.ndarray:
    cells = column.tolist()
    plain = infer_dtype(column, skipna=False) == "string" and "'" not in "".join(cells)
    return np.fromiter(map(str.strip if plain else text_of, cells), object, len(cells))


def are_missing(texts: np.ndarray, missing: Sequence[str] = ()) -> np.ndarray:
    """Which of a column's different texts mark a missing value. ``-`` beside ``+`` does not."""
    absent = MISSING - {"-"} if "+" in texts else MISSING
    absent |= {text.strip().lower() for text in missing}
    return np.fromiter((text.lower() in absent for text in texts), bool, len(texts))


def to_labels(column: np.ndarray, missing: Sequence[str] = ()) -> np.ndarray:
    """A column as objects: text, or whole numbers as ``int``, and None where it is missing."""
    at, distinct = pd.factorize(column)
    texts = to_texts(np.asarray(distinct))
    labels: list[object] = np.where(are_missing(texts, missing), np.array(None), texts).tolist()
    if all(label is None or re.fullmatch(r"0|-?[1-9]\d*", str(label)) for label in labels):
        labels = [None if label is None else int(str(label)) for label in labels]
    return np.array([*labels, None], dtype=object)[at]


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
