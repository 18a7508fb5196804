"""The months in German, French, Spanish, Italian, Portuguese and Dutch, for reading dates."""

import re

from veingate.access.names import searchable

_NAMES = {
    "January": "januar janner janvier janv enero ene gennaio gen janeiro januari",
    "February": "februar fevrier fevr fev febrero febbraio fevereiro februari",
    "March": "marz maerz mrz mars marzo marco maart mrt",
    "April": "avril avr abril abr aprile",
    "May": "mai mayo maggio mag maio mei",
    "June": "juni juin junio giugno giu junho",
    "July": "juli juillet juil julio luglio lug julho",
    "August": "aout agosto ago augustus",
    "September": "septembre septiembre settembre set setembro",
    "October": "oktober okt octobre octubre ottobre ott outubro out",
    "November": "novembre noviembre novembro",
    "December": "dezember dez decembre diciembre dic dicembre dezembro",
}
_ENGLISH = {name: month for month, names in _NAMES.items() for name in names.split()}
_ENGLISH |= {name.lower(): month for month in _NAMES for name in (month, month[:3])}
_DAY_MONTH_YEAR = re.compile(r"(\d\d?)(?:er)?[-./ ]+(?:de )?([^\W\d]{3,})[-./ ]+(?:de )?(?=\d)")


def in_english(text: str) -> str:
    """A date such as "31. März 2027" as "31 March 2027". Any other text is left as it is."""
    match = _DAY_MONTH_YEAR.match(text)
    if match and (month := _ENGLISH.get(searchable(match[2]))):
        return f"{match[1]} {month} {text[match.end() :]}"
    return text
