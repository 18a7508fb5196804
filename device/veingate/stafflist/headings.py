"""The headings that a staff list's columns are known by without being told."""

import re

from veingate.access.names import searchable

_WHO = ("employee", "staff", "person", "personnel", "user", "member", "emp", "worker")
# Each field's headings, without case, accents, spaces or punctuation.
HEADINGS = {
    "id": [
        "id",
        *(who + what for who in _WHO for what in ("id", "number", "no")),
        *("personalnummer", "personalnr", "persnr", "matricule", "matricola", "personeelsnummer"),
    ],
    "name": [
        *("name", "fullname", "displayname", "legalname", "nom", "nombre", "nome", "naam"),
        *(f"{who}name" for who in _WHO if who != "user"),
    ],
    "first_name": ["firstname", "givenname", "forename", "vorname", "prenom", "voornaam"],
    "last_name": [
        *("lastname", "surname", "familyname", "nachname", "apellido", "apellidos", "cognome"),
        "achternaam",
    ],
    "group": ["group", "groups", "accessgroup", "groupname"],
    "status": [],
    "valid_from": ["validfrom", "from", "start", "startdate"],
    "valid_until": [
        *("validuntil", "validto", "validtill", "until", "end", "enddate", "expires", "expiry"),
        *("expirydate", "expirationdate", "leavingdate", "terminationdate", "lastday"),
        *("contractend", "contractenddate", "leavedate", "dateofleaving", "exitdate"),
    ],
    "valid_from_time": [],
    "valid_until_time": [],
    "card": ["card", "cardnumber", "cardno"],
    "duress_card": ["duresscard", "duresscardnumber", "duresscardno"],
}
NAMING = ("id", "name", "first_name", "last_name")
_HARMLESS_NOTE = re.compile(
    r"[dmyjtahs\W]*|optional|required|if any|date|number|inclusive|local( time)?|iso.*"
)
_FIELDS = {heading: field for field, headings in HEADINGS.items() for heading in headings}


def bare(heading: str) -> str:
    """Notes in brackets, as in "Valid until (DD/MM/YYYY)", are not part of it."""
    return re.sub(r"\(.*\)|[\W_]", "", searchable(heading[:100]).replace(" #", "no"))


def field_of(heading: str) -> str | None:
    """A note such as "(UTC)" or "(exclusive)" may change the meaning, so it must be asked about."""
    field = _FIELDS.get(bare(heading))
    notes = re.findall(r"\((.*?)\)", searchable(heading[:100]))
    if field in NAMING or all(map(_HARMLESS_NOTE.fullmatch, notes)):
        return field
    return None


def is_usual(heading: str, field: str) -> bool:
    """Whether this is the field's own name, and not another word for it."""
    return bare(heading) == field.replace("_", "")
