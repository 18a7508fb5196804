"""An import passes over no column, row or time of day that could limit somebody's access."""

import io
import shlex
from datetime import date, datetime, time

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from veingate.access.names import fold
from veingate.errors import VeingateError
from veingate.stafflist.choices import IGNORE, Choices
from veingate.stafflist.rows import read_staff_list

LEAVERS = (
    "id,name,Team,Status,Date of expiry,E-mail\n"
    "1,Pat,Sales,Terminated,2020-01-01,pat@example.org\n"
    "2,Sam,Cleaning,Active,,sam@example.org\n"
    "3,Lee,staff,On leave,n/a,\n"
)
ANSWERS = shlex.split(
    "--column Team=group --column Status=status --column 'Date of expiry=valid-until' --blank n/a "
    "--group-for Sales=staff --group-for Cleaning=nights --status 'On leave=suspended'"
)


def with_groups(door):
    for name, hours in [("staff", "mon-fri 08:00-18:00"), ("nights", "daily 22:00-06:00")]:
        door.run("schedule", "set", name, hours)
        door.run("group", "set", name, "--schedule", name)
    return door


def run_import(door, content, *words, status=0):
    path = door.folder.with_name("staff")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return door.run("person", "import", path, *words, status=status)


def shown(door, *fields):
    return {one["id"]: tuple(one[name] for name in fields) for one in door.json("person", "list")}


def one_more_column(heading, cells):
    rows = [f'{n},Person {n},"{cell}"' for n, cell in enumerate(cells.split("|"), start=1)]
    return "\n".join([f"id,name,{heading}", *rows])


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("heading", "cells", "field"),
    [
        ("Date of expiry", "|", "valid-until"),
        ("Eintritt", "01.02.2019|", "valid-from"),
        ("Päättyy", "|" * 3000 + "31.1.2020", "valid-until"),
        ("Koniec", "31 grudnia 2020|", "valid-until"),
        ("期限", "2020年1月31日|", "valid-until"),
        ("F7", "20200131|99991231", "valid-until"),
        ("F8", "43861|44000", "valid-until"),
        ("", "Jan 31, 2020|", "valid-until"),
        ("Notes", "likes tea|here until 31/01/20 only", "valid-until"),
        ("Remarks", "|contract ends in March 2020", "valid-until"),
        ("Note", "No longer works here|", "status"),
        ("End time", "17:00|", "valid-until-time"),
        ("Comments", "|Resigned last week", "status"),
        ("EmpStat", "A|T", "group"),
        ("Tila", "Voimassa|Päättynyt", "status"),
        ("Текущее", "Работает|Уволен", "status"),
        ("Here", "TRUE|FALSE", "status"),
        ("P0000", "3|3|3|0", "status"),
        ("Abteilung", "Vertrieb|IT", "group"),
        ("Job title", "Clerk|Nights", "group"),
        ("Manager approval", "Denied|Approved|Approved", "status"),
        ("Job type", "Contractor|Intern|Intern", "group"),
        ("Position closed", "Y|N|N", "status"),
        ("Parking", "no|yes|no", "status"),
        ("Photo ID check", "failed|ok|ok", "status"),
        ("Notes", "|08:00-17:00", "group"),
        ("Arbeitszeit", "early|late", "group"),
        *(("Notes", note, "status") for note in ("BANNED", "quit", "until Friday", "nights only")),
        ("Osasto", "|".join(["K 1", "K 2", "K 3", "K 4", "K 5", "K 6"] * 3), "group"),
    ],
    ids=lambda value: value[:12],
)
def test_a_column_that_may_bear_on_access_stops_the_import(tmp_path, heading, cells, field):
    (path := tmp_path / "staff").write_text(one_more_column(heading, cells))
    label, groups = heading or "column 3", ["staff", "nights"]
    with pytest.raises(VeingateError) as refusal:
        read_staff_list(path, Choices(door_groups=groups))
    assert shlex.quote(f"{label}={field}") in str(refusal.value)
    assert f"--ignore {shlex.quote(label)}." in str(refusal.value)
    assert read_staff_list(path, Choices(door_groups=groups, columns={fold(label): IGNORE})).rows


def test_harmless_columns_stop_nothing(door):
    columns = {
        "Team e-mail": ["left@example.org", "a.2020-01-01@example.org"],
        "Puhelin": ["+358 40 12-11-56", "040 1234567"],
        "Téléphone": ["06.12.10.11.20", "01-23-25-11-19"],
        "Mobile": ["2025550143", "2025550178"],
        "Address": ["12 March Street", "3 May Lane"],
        "ZIP": ["43215", "43215"],
        "Job title": ["Engineer", "Engineer"],
        "Manager": ["April Jones", "April Jones"],
        "Contact": ["2025550143", "2025550199"],
        "Cupboard": ["A12", "B7"],
        "Notes": ["", "Left-handed"],
        "Home phone number": ["123", "123"],
        "Gender": ["F", "F"],
        "Spare": ["", ""],
    }
    rows = [
        ["id", "name", *columns],
        *zip(["1", "2"], ["Al", "Bo"], *columns.values(), strict=True),
    ]
    said = run_import(with_groups(door), saved(book_of(*rows)), "--group", "staff", "--dry-run")
    assert "Would add (2)" in said
    assert f"no effect: {', '.join(columns)}." in said


def test_a_mapping_is_asked_for_and_remembered_encrypted_and_in_backups(door, make_door):
    said = run_import(with_groups(door), LEAVERS, "--yes", status=1)
    for answer in ("Team=group", "Status=status", "'Date of expiry=valid-until'"):
        assert f"--column {answer}" in said
    said = run_import(door, LEAVERS, *ANSWERS[:6], status=1)
    for answer in ("--group-for Cleaning=", "--status 'On leave=suspended'", "--blank n/a"):
        assert answer in said
    run_import(door, LEAVERS, *ANSWERS, "--dry-run")
    assert "--column" in run_import(door, LEAVERS, status=1)

    run_import(door, LEAVERS, *ANSWERS, "--invite")
    assert shown(door, "group", "suspended", "awaiting_enrolment", "valid_until") == {
        "1": ("staff", True, False, "2020-01-01"),
        "2": ("nights", False, True, None),
        "3": ("staff", True, False, None),
    }
    door.enrol("2", 1)
    door.env["VEINGATE_PASSPHRASE"] = "secret"
    door.run("backup", backup := door.folder.with_name("door.backup"))
    door.stop()
    assert b"on leave" not in door.home.database.read_bytes().lower()

    next_week = (
        "Phone,STATUS,id,name,Team,Date of expiry,E-mail\n"
        ",on leave,2,Sam,Cleaning,N/A,\n,Active,4,Kim,cleaning,2040-01-31,\n,Active,3,Lee,staff,,\n"
    )
    spare = make_door().start()
    spare.env["VEINGATE_PASSPHRASE"] = "secret"
    spare.run("restore", backup, "--yes")
    for one in (spare, door.start()):
        assert "staying suspended (1): 3" in run_import(one, next_week)
        assert shown(one, "group", "suspended")["2"] == ("nights", True)
        assert shown(one, "group", "valid_until")["4"] == ("nights", "2040-01-31")
    assert door.present(1)["reason"] == "suspended"
    assert "'Sabbatical'" in run_import(door, LEAVERS.replace("Active", "Sabbatical"), status=1)
    assert "'Stores'" in run_import(door, LEAVERS.replace("Sales", "Stores"), status=1)
    assert "--column" in run_import(door, LEAVERS, "--forget", status=1)
    assert "Did you mean 'team'" in run_import(door, LEAVERS, "--ignore", "Teem", status=1)


def test_what_is_ignored_in_one_kind_of_file_is_still_asked_about_in_another(door):
    run_import(
        door,
        "Nr,Wer,Status\n1,Al,single\n",
        *["--column", "Nr=id", "--column", "Wer=name"],
        "--ignore",
        "status",
    )
    assert "Added (1): 2" in run_import(door, "Nr,Wer,Status\n2,Bo,married\n")
    assert "Status=status" in run_import(door, "id,name,Status\n3,Cy,Left\n", status=1)


def test_an_ignored_status_is_not_ignored_in_a_file_with_other_headings(door):
    run_import(door, "id,name,Email,Status\nv1,Vi,a@b.c,Confirmed\n", "--ignore", "Status")
    similar = "id,name,Email,Status,Phone\n30,Tom,a@b.c,T,\n31,Al,c@b.c,A,\n"
    assert "Nothing was imported" in run_import(door, similar, "--yes", status=1)


def test_an_ignored_column_is_asked_about_again_when_it_holds_something_new(door):
    header = "id,name,Notes,Ends on\n"
    run_import(door, f"{header}1,Al,left a message,\n", "--ignore", "Notes", "--ignore", "Ends on")
    assert "Added (1): 2" in run_import(door, f"{header}2,Bo,left his keys,\n")
    later = f"{header}3,Cy,Terminated,2026-12-01\n"
    said = run_import(door, later, "--yes", status=1)
    assert "now holds 'Terminated'. Give --column Notes=status" in said
    assert "--column 'Ends on=valid-until'" in said
    run_import(door, later, "--ignore", "Notes", "--ignore", "Ends on")
    assert "1 unchanged" in run_import(door, later)


def test_of_several_ends_or_statuses_the_strictest_counts(door):
    content = (
        "id,name,valid until,Termination date,Active,Away\n"
        "1,Al,2040-01-31,2020-01-31,yes,no\n2,Bo,2040-01-31,,yes,yes\n3,Cy,,,no,no\n"
    )
    assert "--column 'Termination date=valid-until'" in run_import(door, content, status=1)
    words = ["--column", "Termination date=valid-until"]
    words += ["--column", "Active=status", "--column", "Away=status"]
    assert "Away:yes=" in run_import(door, content, *words, "--status", "yes=active", status=1)
    for meaning in ("Active:yes=active", "Active:no=suspended", "Away:yes=suspended"):
        words += ["--status", meaning]
    run_import(door, content, *words, "--status", "Away:no=active")
    assert shown(door, "valid_until", "suspended") == {
        "1": ("2020-01-31", False),
        "2": ("2040-01-31", True),
        "3": (None, True),
    }


def test_times_of_day_are_kept(door):
    header = ["id", "name", "valid from", "valid until"]
    run_import(door, f"{','.join(header)}\n1,Al,2030-01-01 10:00,2030-01-02 00:00\n")
    run_import(
        door, saved(book_of(header, [2, "Bo", date(2030, 1, 1), datetime(2030, 1, 1, 9, 30)]))
    )
    run_import(door, saved(book_of(header, [3, "Cy", None, datetime(2030, 1, 1)])))
    apart = book_of([*header, "Leaves at"], [4, "Di", None, date(2030, 1, 1), time(17)])
    run_import(door, saved(apart), "--column", "Leaves at=valid-until-time")
    for number, choice in [(5, "exact"), (6, "whole-day")]:
        content = f"id,name,until\n{number},Ed,2030-01-01 00:00\n"
        assert f"--midnight {choice}" in run_import(door, content, status=1)
        run_import(door, content, "--midnight", choice)
    assert shown(door, "valid_from", "valid_until") == {
        "1": ("2030-01-01 10:00", "2030-01-02 00:00"),
        "2": ("2030-01-01", "2030-01-01 09:30"),
        "3": (None, "2030-01-01"),
        "4": (None, "2030-01-01 17:00"),
        "5": (None, "2030-01-01 00:00"),
        "6": (None, "2030-01-01"),
    }
    assert door.json("why", "2", "--at", "2030-01-01 14:00")["reason"] == "expired"


def test_rows_that_are_hidden_or_struck_through_count_only_when_asked(door):
    book = book_of(["id", "name"], [1, "Al"], [2, "Bo"], [3, "Cy"])
    book.active.append([4, CellRichText("Di ", TextBlock(InlineFont(strike=True), "Day"))])
    book.active.row_dimensions[3].hidden = book.active.row_dimensions[9].hidden = True
    book.active["B4"].font = Font(strike=True)
    assert ": 3, 4, 5. Give --hidden-rows skip" in run_import(door, saved(book), "--yes", status=1)
    run_import(door, saved(book), "--hidden-rows", "skip")
    assert list(shown(door)) == ["1"]
    run_import(door, saved(book), "--hidden-rows", "include")
    run_import(door, saved(book), "--hidden-rows", "skip", "--suspend-missing", "--yes")
    assert shown(door, "suspended") == {"1": (False,), "2": (True,), "3": (True,), "4": (True,)}
