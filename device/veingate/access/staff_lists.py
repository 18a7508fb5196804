"""Telling which staff list a file is, so that one list never suspends the people of another."""

import itertools
import re
import shlex
from collections import Counter

from veingate.access.details import ImportOptions
from veingate.access.names import fold, tidy
from veingate.access.people import Person
from veingate.access.roster import Roster
from veingate.errors import VeingateError

MAX_NAME_LENGTH = 64


def list_name(roster: Roster, known: list[Person], rows: int, options: ImportOptions) -> str:
    """The list that a file of `rows` people continues, or else the name of a new one.

    `known` are those of its people who are on the door already.
    """
    names = sorted({name for person in roster.people.values() for name in person.lists})
    if options.list_name is None:
        name = _guess(roster, names, known, rows, options)
    else:
        name = fold(tidy(options.list_name, "list's name", MAX_NAME_LENGTH))
    if name not in names and options.suspend_missing and known and not options.adopt:
        meant = f"If it is an earlier list, give {_list_options(names)}. " if names else ""
        raise VeingateError(
            f"Nothing was imported. The list {name!r} is new, so nobody can be missing from it, "
            f"yet some of its people are on the door already. {meant}To count everyone who is on "
            "no list as missing unless the file has them, give --adopt. To begin the list "
            "without suspending anyone, leave out --suspend-missing this once."
        )
    return name


def _guess(
    roster: Roster, names: list[str], known: list[Person], rows: int, options: ImportOptions
) -> str:
    stem = _without_numbers(options.file_name) or "staff"
    numbered = (f"{stem} {number}" for number in itertools.count(2))
    new = next(name for name in itertools.chain([stem], numbered) if name not in names)
    shared = Counter(name for person in known for name in person.lists)
    in_file = {person.uuid for person in known}
    current = (p for p in roster.people.values() if not p.suspended or p.uuid in in_file)
    sizes = Counter(name for person in current for name in person.lists)

    def fit(name: str) -> tuple[bool, float]:
        return _without_numbers(name) == stem, shared[name] / (rows + sizes[name] - shared[name])

    for name in sorted(shared, key=fit, reverse=True):
        count, half = shared[name], min(rows, sizes[name]) / 2
        if _without_numbers(name) == stem and count >= half:
            return name
        # Under another name it may well be a list of its own, which matters if it changes this one.
        if count > half and count >= sizes[name] / 3:
            if count == rows and not options.suspend_missing:
                return name
            raise VeingateError(
                f"Nothing was imported. The file shares many people with the list {name!r}, but "
                f"has another name. Give {_list_options([name])} if it continues that list, or "
                f"{_list_options([new])} if it is a new one."
            )
    candidates = [name for name in names if name in shared or _without_numbers(name) == stem]
    if candidates and options.suspend_missing:
        raise VeingateError(
            "Nothing was imported. The file shares few people with any earlier list, so who is "
            f"missing? Give {_list_options(candidates)}, or {_list_options([new])} if it is a "
            "new list."
        )
    return new


def _list_options(names: list[str]) -> str:
    return " or ".join(f"--list {shlex.quote(name)}" for name in names)


def _without_numbers(name: str) -> str:
    """The same for "Staff 2027-01-04" and "staff (2)"."""
    return " ".join(re.findall(r"[^\W\d_]+", fold(name)))[: MAX_NAME_LENGTH - 8].strip()
