"""Checking and comparing the names that users type."""

import re
import shlex
import unicodedata
from collections.abc import Iterable

from veingate.errors import NotFound, VeingateError

# Controls, line breaks and direction overrides. Joiners stay: Persian and Indic names need them.
FORBIDDEN_CATEGORIES = frozenset({"Cc", "Cs", "Zl", "Zp"})
DIRECTION_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
INVISIBLE_PADDING = " \u200b\u200e\u200f\ufeff"
# Unicode's default-ignorable code points, the blank braille pattern and the null note head.
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d159\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)


def _plain(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isascii() else unicodedata.normalize("NFC", text).strip(INVISIBLE_PADDING)


def tidy(text: str, what: str, limit: int) -> str:
    """`text` with its spacing and accents in one form, or an error that calls it `what`."""
    text = _plain(text)
    if not text:
        raise VeingateError(f"The {what} is blank.")
    if len(text) > limit:
        raise VeingateError(f"The {what} has {len(text):,} characters, and the limit is {limit}.")
    if not text.isprintable():
        for letter in text:
            if (
                letter in DIRECTION_OVERRIDES
                or unicodedata.category(letter) in FORBIDDEN_CATEGORIES
            ):
                raise VeingateError(f"The {what} holds the control character U+{ord(letter):04X}.")
    return text


def fold(text: str) -> str:
    """The form in which IDs and the names of groups and schedules are compared."""
    return _plain(text).casefold()


def visible(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", text)


def appearance(text: str) -> str:
    """A form that is the same for two texts that a reader could not tell apart."""
    return fold(text if text.isascii() else unicodedata.normalize("NFKC", visible(text)))


def spelled_out(text: str) -> str:
    """`text` as one word for bash, with any invisible characters shown."""
    if visible(text) == text:
        return shlex.quote(text)
    escaped = text.encode("unicode_escape").decode().replace("\\x", "\\u00").replace("'", "\\'")
    return f"$'{escaped}'"


def searchable(text: str) -> str:
    """`text` in lower-case ASCII, so that "soren" finds Søren."""
    from anyascii import anyascii

    return anyascii(fold(text)).lower()


def nearest(typed: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches  # only a mistake pays for this import

    return next(iter(get_close_matches(fold(typed), list(known), n=1, cutoff=0.6)), None)


def some(names: list[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def unknown(what: str, typed: str, meant: str | None, remedy: str) -> VeingateError:
    hint = f"Did you mean {meant!r}?" if meant else remedy
    return NotFound(f"There is no {what} {typed[:80]!r}. {hint}")
